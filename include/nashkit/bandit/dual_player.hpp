#pragma once

#include <cstdint>
#include <iosfwd>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/methods/independent.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/clock.hpp>
#include <nashkit/detail/bandit/dual_learner.hpp>
#include <nashkit/detail/bandit/erased_method.hpp>
#include <nashkit/detail/bandit/player_support.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/sets/row_bounds.hpp>
#include <nashkit/game/convex_constraints.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <nashkit/sets/linear_constraints.hpp>

namespace nashkit {

/// Prices shared constraints in the user's own loop. Give it the players' method.
template <Method Options = Independent>
class DualPlayer {
 public:
  /// For `count` constraints g(a) <= 0. `initial_multipliers` has one price for each, or is empty.
  explicit DualPlayer(Index count, const Options& method = {},
                      const Vector& initial_multipliers = {})
      : DualPlayer{make_inequalities(count), method, initial_multipliers} {}

  /// The same for the `count` of these constraints. It never calls their function.
  explicit DualPlayer(const ConvexConstraints& constraints, const Options& method = {},
                      const Vector& initial_multipliers = {})
      : DualPlayer{constraints.count, method, initial_multipliers} {}

  /// For the bounds of these rows, which may be equalities and ranges.
  explicit DualPlayer(const LinearConstraints& constraints, const Options& method = {},
                      const Vector& initial_multipliers = {})
      : DualPlayer{extract_bounds(constraints), method, initial_multipliers} {}

  /// The signed prices of this round. A player whom the rows A a bind is charged prices' A_i a_i.
  [[nodiscard]] const Vector& prices() const { return learner_.get_prices(); }

  /// Takes this round's g(a), or for `LinearConstraints` its `matrix * a`.
  void observe(VectorView values) {
    detail::require(values.size() == prices().size() && detail::all_finite(values),
                    "the dual player got the constraint values {}; it needs {}, all finite",
                    to_string(values), prices().size());
    clock_.start_round();
    learner_.observe(clock_.get_round(), values);
  }

  /// Records that this round's values are missing.
  void skip() {
    clock_.start_round();
    learner_.observe(clock_.get_round(), Vector{});
  }

  /// Its best estimate of the multipliers.
  [[nodiscard]] Vector strategy() const { return learner_.compute_strategy(); }
  /// Whether it has met its tolerance.
  [[nodiscard]] bool settled() const { return learner_.is_settled(); }

  /// Writes the whole state, to a stream opened in binary mode.
  void save(std::ostream& stream) const { detail::save_state(*this, stream); }
  /// Loads the state of a dual player with the same rows and method. If it throws, this one is
  /// unchanged.
  void load(std::istream& stream) { detail::load_state(*this, stream); }
  /// Saves or loads the state as part of a larger archive.
  void serialize(Archive& archive) {
    archive.record("DualPlayer",
                   [this](Archive& record) { record.expect("shared limit", limits_digest_); });
    archive.field("clock", clock_);
    archive.field("dual", learner_);
  }

 private:
  DualPlayer(const SharedConstraints& rows, const Options& method,
             const Vector& initial_multipliers)
      : limits_digest_{rows.compute_digest()},
        clock_{method.assemble().schedule},
        learner_{{rows.lower(), rows.upper()},
                 detail::erase_method<Box>(method),
                 {},
                 rows.resolve_initial_multipliers(initial_multipliers)} {}

  static SharedConstraints make_inequalities(Index count) {
    require_rows(count);
    return SharedConstraints::from_entries({}, Vector::Constant(count, -infinity),
                                           Vector::Zero(count));
  }

  static SharedConstraints extract_bounds(const LinearConstraints& constraints) {
    require_rows(constraints.matrix.rows());
    const detail::RowBounds bounds{constraints};
    return SharedConstraints::from_entries({}, bounds.lower, bounds.upper);
  }

  static void require_rows(Index count) {
    detail::require(count >= 1, "the number of shared constraints is {}; it must be at least 1",
                    count);
  }

  std::uint64_t limits_digest_;
  detail::Clock<decltype(detail::AssemblyOf<Options>::schedule)> clock_;
  detail::DualLearner learner_;
};

}  // namespace nashkit

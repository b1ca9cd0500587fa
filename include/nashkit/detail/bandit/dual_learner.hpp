#pragma once

#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/clipping_level.hpp>
#include <nashkit/detail/bandit/constraint_sides.hpp>
#include <nashkit/detail/bandit/erased_method.hpp>
#include <optional>
#include <vector>

namespace nashkit::detail {

/// The player who pays -lambda' g(a) for its choice of prices lambda. It sees its gradient -g(a),
/// so it needs no probe, and moves by the same step rule as the others at the end of each block.
class DualLearner {
 public:
  /// `multipliers` has the initial price of each row.
  DualLearner(ConstraintSides sides, SharedMethod method, std::optional<SlotRange> slots,
              const Vector& multipliers);

  [[nodiscard]] bool is_settled() const { return learner_->get_state().settled; }

  /// The signed price of each row in this round.
  [[nodiscard]] const Vector& get_prices() const { return multipliers_; }

  /// The estimate of the multipliers.
  [[nodiscard]] Vector compute_strategy() const;

  /// lambda' g(a), from the rows' values.
  [[nodiscard]] double compute_penalty(const VectorView& values) const;

  /// Takes the rows' values. Empty `values` stand for a lost reading.
  void observe(const Round& round, const VectorView& values);

  /// Restarts, to learn each row's price in this unit. A unit that is too small costs a few blocks,
  /// and one that is far too large drives the players to their bounds.
  void set_units(const Vector& row_units);

  void restart(const Vector& multipliers);

  void serialize(Archive& archive);

 private:
  [[nodiscard]] AnyLearner make_learner(const Vector& multipliers) const;

  void clip_gradient(const Round& round, Vector& gradient);

  void update_prices();

  ConstraintSides sides_;
  SharedMethod method_;
  std::optional<SlotRange> slots_;
  Vector slack_sum_;
  Vector prices_;       // one for each side
  Vector multipliers_;  // one for each row
  Vector units_;
  double count_ = 0;
  std::vector<ClippingLevel> clipping_levels_;
  AnyLearner learner_;
};

}  // namespace nashkit::detail

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/bandit/dual_learner_impl.hpp>
#endif

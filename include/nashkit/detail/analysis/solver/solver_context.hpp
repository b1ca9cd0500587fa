#pragma once

#include <functional>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/differences/game_map.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/failure_status.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/residual/natural_residual.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/outcome.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// What the methods of one `solve` share: the oracle, the differences, the observer and the answer
/// so far.
class SolverContext {
 public:
  SolverContext(const ErasedGame& game, Index budget, double tolerance, Candidate start,
                ErasedObserver<Progress> observer)
      : oracle_{game, budget},
        map_{oracle_, game.default_units},
        tolerance_{tolerance},
        incumbent_{std::move(start)},
        observer_{std::move(observer)} {}

  [[nodiscard]] const ErasedGame& game() const { return oracle_.game(); }
  [[nodiscard]] Index dimension() const { return game().layout().dimension(); }
  [[nodiscard]] GameOracle& oracle() { return oracle_; }
  [[nodiscard]] GameMap& map() { return map_; }
  [[nodiscard]] double tolerance() const { return tolerance_; }
  [[nodiscard]] bool is_noisy() const { return map_.noise().maxCoeff() > 0; }
  [[nodiscard]] Vector compute_lengths(const Vector& z) const {
    return detail::compute_lengths(z.head(dimension()), game().widths, map_.units());
  }
  [[nodiscard]] Vector compute_sizes(const Vector& z) const {
    return game().compute_sizes(z.head(dimension()), map_.units());
  }

  /// The answer if the run ends now.
  [[nodiscard]] const Candidate& incumbent() const { return incumbent_; }
  void set_incumbent(Candidate candidate) { incumbent_ = std::move(candidate); }

  [[nodiscard]] Candidate make_candidate(const Vector& z, double error = infinity,
                                         Vector curvature = {}) const {
    return {.profile = z.head(dimension()),
            .multipliers = z.tail(z.size() - dimension()),
            .error = error,
            .curvature = std::move(curvature)};
  }

  /// The field at z, or none if it is not finite.
  [[nodiscard]] std::optional<Iterate> evaluate(const Vector& z, const Vector& curvature,
                                                bool is_precise) {
    const Vector profile = z.head(dimension());
    const bool is_finite =
        map_.evaluate(profile, curvature) && (!(is_precise || is_noisy()) || map_.correct());
    notify(profile);
    return is_finite ? std::optional{Iterate{
                           .z = z, .field = map_.compute_field(z.tail(z.size() - dimension()))}}
                     : std::nullopt;
  }

  /// The field at `to`, or at the first point on the way back to `from` where it is finite.
  [[nodiscard]] std::optional<Iterate> evaluate_toward(const Vector& from, Vector to,
                                                       const Vector& curvature, bool is_precise) {
    constexpr int max_backtracks = 24;
    for (int backtrack = 0; backtrack < max_backtracks && all_finite(to); ++backtrack) {
      std::optional<Iterate> iterate = evaluate(to, curvature, is_precise);
      if (iterate) {
        return iterate;
      }
      to = from + (to - from) / (2 + backtrack);
      game().sets.project(to.head(dimension()));
    }
    return std::nullopt;
  }

  /// Ends the run if the multipliers prove that no profile is feasible.
  void check_feasibility(const Vector& profile, const Vector& multipliers) const {
    const auto project = [this](Index player, VectorRef action) {
      game().sets.factor(player).project(action);
    };
    if (multipliers.size() > 0 && all_finite(multipliers) &&
        proves_infeasible(profile, multipliers, game().constraints, game().layout(), project)) {
      throw RunEnded{Status::infeasible};
    }
  }

  [[nodiscard]] Outcome make_outcome(Status status) const {
    return {.profile = incumbent_.profile,
            .multipliers = incumbent_.multipliers,
            .violation = game().constraints.compute_violation(incumbent_.profile),
            .rounds = oracle_.rounds(),
            .status = status,
            .error = incumbent_.error,
            .noise = map_.noise().maxCoeff(),
            .method = "solve"};
  }

  /// Tells the observer of a gradient, and ends the run if it says so.
  void notify(const Vector& profile) {
    if (observer_ &&
        !report(profile, Status::running, [this] { return make_outcome(Status::running); })) {
      throw RunEnded{Status::stopped};
    }
  }

  void notify_end(const Outcome& outcome) {
    if (observer_ && outcome.status != Status::stopped) {
      report(outcome.profile, outcome.status, [&] { return outcome; });
    }
  }

 private:
  bool report(const Vector& profile, Status status, const std::function<Outcome()>& result) {
    return observer_({.round = oracle_.rounds(),
                      .rounds = oracle_.budget(),
                      .status = status,
                      .action = profile,
                      .costs = map_.costs(),
                      .result = result});
  }

  GameOracle oracle_;
  GameMap map_;
  double tolerance_;
  Candidate incumbent_;
  ErasedObserver<Progress> observer_;
};

}  // namespace nashkit::detail

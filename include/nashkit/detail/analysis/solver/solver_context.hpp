#pragma once

#include <functional>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/failure_status.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/outcome.hpp>
#include <optional>
#include <string_view>
#include <utility>

namespace nashkit::detail {

/// What one run of a method returns.
struct MethodResult {
  Candidate candidate;
  /// `infeasible` if the method has proved that, or `stalled` if no method can verify the candidate
  /// or improve on it.
  Status status = Status::running;
  /// The reason for `stalled`.
  std::string_view message = {};
};

/// What the methods of one `solve` share: the oracle, the differences, the observer and the answer
/// so far.
class SolverContext {
 public:
  SolverContext(const ErasedGame& game, Index budget, Index thread_count, double tolerance,
                Candidate start, ErasedObserver<Progress> observer)
      : oracle_{game, budget, thread_count},
        map_{oracle_, game.default_units},
        tolerance_{tolerance},
        incumbent_{std::move(start)},
        observer_{std::move(observer)} {
    if (observer_) {
      map_.set_listener([this](const Vector& profile, const Vector& costs) {
        if (!notify(profile, costs, Status::running,
                    [this] { return make_outcome(Status::running); })) {
          throw RunEnded{Status::stopped};
        }
      });
    }
  }
  SolverContext(const SolverContext&) = delete;
  SolverContext& operator=(const SolverContext&) = delete;

  [[nodiscard]] const ErasedGame& game() const { return oracle_.game(); }
  [[nodiscard]] Index dimension() const { return game().layout().dimension(); }
  [[nodiscard]] GameOracle& oracle() { return oracle_; }
  [[nodiscard]] const GameOracle& oracle() const { return oracle_; }
  [[nodiscard]] GameMap& map() { return map_; }
  [[nodiscard]] const GameMap& map() const { return map_; }
  [[nodiscard]] double tolerance() const { return tolerance_; }
  [[nodiscard]] Vector compute_lengths(const Vector& z) const {
    return detail::compute_lengths(z.head(dimension()), game().widths, map_.units());
  }

  /// Sets the answer for the case that the run ends before its next check. `error` is the method's
  /// estimate, which only the observer sees.
  void set_incumbent(Candidate candidate, double error = infinity) {
    incumbent_ = std::move(candidate);
    incumbent_error_ = error;
  }

  [[nodiscard]] Candidate make_candidate(const Vector& z) const {
    return detail::make_candidate(z, dimension());
  }

  /// The field at z, or none if it is not finite.
  [[nodiscard]] std::optional<Iterate> evaluate(const Vector& z, const Vector& curvature,
                                                bool is_precise) {
    if (map_.evaluate(z.head(dimension()), curvature) &&
        (!(is_precise || map_.is_noisy()) || map_.correct())) {
      return map_.make_iterate(z);
    }
    return std::nullopt;
  }

  /// The field at `to`, or at the first point on the way back to `from` where it is finite.
  [[nodiscard]] std::optional<Iterate> evaluate_toward(const Vector& from, Vector to,
                                                       const Vector& curvature, bool is_precise) {
    constexpr int max_backtracks = 24;
    for (int backtrack = 0; backtrack < max_backtracks && all_finite(to); ++backtrack) {
      if (std::optional<Iterate> iterate = evaluate(to, curvature, is_precise)) {
        return iterate;
      }
      to = from + (to - from) / (2 + backtrack);
      game().sets.project(to.head(dimension()));
    }
    return std::nullopt;
  }

  [[nodiscard]] bool has_diverged(const Vector& z) const {
    return detail::has_diverged(z.head(dimension()).norm(), z.tail(z.size() - dimension()).norm());
  }

  /// Whether the multipliers prove that no profile is feasible.
  [[nodiscard]] bool is_infeasibility_certificate(const Candidate& candidate) const {
    const auto project = [this](Index player, VectorRef action) {
      game().sets.factor(player).project(action);
    };
    return candidate.multipliers.size() > 0 && all_finite(candidate.multipliers) &&
           proves_infeasible(candidate.profile, candidate.multipliers, game().constraints,
                             game().layout(), project);
  }

  [[nodiscard]] Outcome make_outcome(Status status) const {
    return {.profile = incumbent_.profile,
            .multipliers = incumbent_.multipliers,
            .violation = game().constraints.compute_violation(incumbent_.profile),
            .rounds = oracle_.rounds(),
            .status = status,
            .error = incumbent_error_,
            .noise = map_.noise().maxCoeff(),
            .method = "solve"};
  }

  void notify_end(const Outcome& outcome) {
    if (observer_ && outcome.status != Status::stopped) {
      notify(outcome.profile, map_.costs(), outcome.status, [&] { return outcome; });
    }
  }

 private:
  /// Returns false if the observer stops the run.
  bool notify(const Vector& profile, const Vector& costs, Status status,
              const std::function<Outcome()>& result) {
    return observer_({.round = oracle_.rounds(),
                      .rounds = oracle_.budget(),
                      .status = status,
                      .action = profile,
                      .costs = costs,
                      .result = result});
  }

  GameOracle oracle_;
  GameMap map_;
  double tolerance_;
  Candidate incumbent_;
  double incumbent_error_ = infinity;
  ErasedObserver<Progress> observer_;
};

}  // namespace nashkit::detail

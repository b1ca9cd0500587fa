#pragma once

#include <cmath>
#include <exception>
#include <limits>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/call_user.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/penalty_detector.hpp>
#include <nashkit/game/cost_error.hpp>
#include <vector>

namespace nashkit::detail {

/// Unwinds a computation whose run has ended, as when its budget is spent.
struct RunEnded : std::exception {
  explicit RunEnded(Status final_status) : status{final_status} {}
  Status status;
};

/// Plays a game and counts the rounds. A cost that is not finite reads as +infinity, so that
/// callers backtrack from it. A play beyond the budget throws `RunEnded`.
class GameOracle {
 public:
  explicit GameOracle(const ErasedGame& game, Index budget = std::numeric_limits<Index>::max())
      : game_{game}, budget_{budget}, costs_{Vector::Zero(game.layout().parts())} {}

  [[nodiscard]] const ErasedGame& game() const { return game_; }
  [[nodiscard]] Index rounds() const { return rounds_; }
  [[nodiscard]] Index budget() const { return budget_; }

  double play(Index player, const Vector& profile) {
    game_.costs(start_round(), profile, costs_, player, player + 1);
    return std::isfinite(costs_[player]) ? filter_penalty(player, profile) : infinity;
  }

  /// Every player's cost. One that is NaN stays so.
  const Vector& play_all(const Vector& profile) {
    game_.costs(start_round(), profile, costs_, 0, costs_.size());
    for (Index player = 0; player < costs_.size(); ++player) {
      costs_[player] =
          std::isfinite(costs_[player]) ? filter_penalty(player, profile) : costs_[player];
    }
    return costs_;
  }

  /// Calls the user's map, and returns whether all its values are finite.
  [[nodiscard]] bool evaluate_gradient(const Vector& profile, Vector& map) {
    map.setConstant(profile.size(), not_a_number);
    call_user(start_round(), {}, profile, [&] { game_.gradient(profile, map); });
    return all_finite(map);
  }

 private:
  double filter_penalty(Index player, const Vector& profile) {
    return penalties_[player].filter(costs_[player], game_.layout().view(profile, player));
  }

  Index start_round() {
    if (rounds_ >= budget_) {
      throw RunEnded{Status::out_of_budget};
    }
    return ++rounds_;
  }

  const ErasedGame& game_;
  Index budget_;
  Index rounds_ = 0;
  Vector costs_;
  std::vector<PenaltyDetector> penalties_ = std::vector<PenaltyDetector>(costs_.size());
};

/// Evaluates a profile from which there is no way back, and throws `CostError` unless all is
/// finite.
inline void require_finite_values(GameOracle& oracle, const Vector& profile) {
  if (Vector map; oracle.game().gradient && !oracle.evaluate_gradient(profile, map)) {
    throw CostError{oracle.rounds(), {}, profile, "the gradient must be written, and finite"};
  }
  if (!oracle.game().gradient) {
    for (Index player = 0; const double cost : oracle.play_all(profile)) {
      if (!std::isfinite(cost)) {
        throw_non_finite_cost(oracle.rounds(), player, profile, cost);
      }
      ++player;
    }
  }
  Vector values(oracle.game().constraints.size());
  oracle.game().constraints.evaluate(oracle.rounds(), profile, values);
  check_constraint_values(oracle.rounds(), profile, values);
}

}  // namespace nashkit::detail

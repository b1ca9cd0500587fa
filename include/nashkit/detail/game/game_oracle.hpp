#pragma once

#include <algorithm>
#include <cmath>
#include <exception>
#include <iterator>
#include <limits>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/call_user.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/penalty_detector.hpp>
#include <nashkit/detail/game/play_prefetcher.hpp>
#include <nashkit/game/cost_error.hpp>
#include <tuple>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Unwinds a computation whose run has ended, as when its budget is spent.
struct RunEnded : std::exception {
  explicit RunEnded(Status final_status) : status{final_status} {}
  Status status;
};

/// Whether two readings of one profile differ in a finite value, by more than the order of a
/// parallel sum explains.
inline bool differ_beyond_rounding(const Vector& first, const Vector& second) {
  constexpr double max_rounding = 1e-11;
  const auto difference = (first - second).array().abs();
  return (difference > max_rounding * first.array().abs() && difference < infinity).any();
}

/// Plays a game and counts the rounds. A cost that is not finite reads as +infinity, so that
/// callers backtrack from it. A play beyond the budget throws `RunEnded`.
class GameOracle {
 public:
  explicit GameOracle(const ErasedGame& game, Index budget = std::numeric_limits<Index>::max(),
                      Index thread_count = 1)
      : game_{game},
        budget_{budget},
        costs_{Vector::Zero(game.layout().parts())},
        prefetcher_{game, thread_count} {}

  [[nodiscard]] const ErasedGame& game() const { return game_; }
  [[nodiscard]] Index rounds() const { return rounds_; }
  [[nodiscard]] Index budget() const { return budget_; }

  double play(Index player, const Vector& profile) {
    const Index round = start_round();
    if (!prefetcher_.take(player, profile, costs_[player])) {
      has_drawn_ = game_.costs({round}, profile, costs_, player, player + 1) || has_drawn_;
    }
    return std::isfinite(costs_[player]) ? record_cost(player, profile) : infinity;
  }

  /// Every player's cost. One that is NaN stays so.
  const Vector& play_all(const Vector& profile) {
    has_drawn_ = game_.costs({start_round()}, profile, costs_, 0, costs_.size()) || has_drawn_;
    for (Index player = 0; player < costs_.size(); ++player) {
      costs_[player] =
          std::isfinite(costs_[player]) ? record_cost(player, profile) : costs_[player];
    }
    return costs_;
  }

  /// Calls the user's map, and returns whether all its values are finite.
  [[nodiscard]] bool evaluate_gradient(const Vector& profile, Vector& map) {
    has_drawn_ = game_.evaluate_gradient({start_round()}, profile, map) || has_drawn_;
    return all_finite(map);
  }

  [[nodiscard]] bool is_parallel() const { return prefetcher_.is_parallel(); }

  /// Announces the next calls of `play`, so that they can run in parallel.
  void prefetch(const Vector& profile, std::vector<PlayPrefetcher::Play> plays) {
    plays.resize(std::min(std::ssize(plays), budget_ - rounds_));
    prefetcher_.run(rounds_ + 1, profile, std::move(plays));
  }

  /// The costs, or the map if it is given.
  [[nodiscard]] Vector read_values(const Vector& profile) {
    Vector map;
    std::ignore = game_.gradient && evaluate_gradient(profile, map);
    return game_.gradient ? map : play_all(profile);
  }

  /// Whether a cost has drawn from its stream, or `profile` no longer gives `values`.
  [[nodiscard]] bool is_random(const Vector& profile, const Vector& values) {
    return has_drawn_ || differ_beyond_rounding(read_values(profile), values);
  }

  /// Whether a cost has drawn from its stream, or the largest so far, which a rare event may have
  /// caused, differs when it is played again.
  [[nodiscard]] bool was_any_play_random() {
    if (has_drawn_ || largest_.profile.size() == 0) {
      return has_drawn_;
    }
    const LargestCost earlier = largest_;
    return differ_beyond_rounding(Vector::Constant(1, play(earlier.player, earlier.profile)),
                                  Vector::Constant(1, earlier.cost));
  }

 private:
  struct LargestCost {
    Index player = 0;
    double cost = 0;
    Vector profile = {};
  };

  double record_cost(Index player, const Vector& profile) {
    constexpr double min_growth = 1.5;  // it limits the number of copies of a large profile
    if (std::abs(costs_[player]) > min_growth * std::abs(largest_.cost)) {
      largest_.player = player;
      largest_.cost = costs_[player];
      largest_.profile = profile;
    }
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
  bool has_drawn_ = false;
  Vector costs_;
  LargestCost largest_;
  std::vector<PenaltyDetector> penalties_ = std::vector<PenaltyDetector>(costs_.size());
  PlayPrefetcher prefetcher_;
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

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/learner_parameters.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <vector>

namespace nashkit::detail {

/// Decides from each player's own moves, over windows that grow with time, whether it has met its
/// tolerance. Only the equilibrium check decides that a run has converged.
class SettlingTest {
 public:
  explicit SettlingTest(double tolerance) : tolerance_{tolerance} {
    require(tolerance >= 0 && tolerance < 1, "tolerance is {}; it must be from 0 to below 1",
            tolerance);
  }

  [[nodiscard]] double get_tolerance() const { return tolerance_; }

  void start(const Vector& point, Index player_count) {
    origin_ = point;
    distances_ = Vector::Zero(point.size());
    players_.assign(point.size() > 0 ? player_count : 0, {});
    block_count_ = 0;
  }

  /// The state is settled when all its players are.
  void update(const Round& round, LearnerState& state) {
    const SettlingParameters& parameters = round.parameters->settling;
    distances_ = distances_.cwiseMax((state.point - origin_).cwiseAbs());
    if (++block_count_ <
        std::max(parameters.min_window, parameters.window_fraction * round.blocks())) {
      return;
    }
    state.settled = true;
    state.players.for_each([&](Index player, Index first, Index last) {
      double distance = 0;
      bool is_biased = false;
      for (Index k = first; k < last; ++k) {
        if (state.widths[k] > 0) {
          const double length = std::clamp(
              state.scale[k], working_length(state.point[k], state.widths[k], state.units[k]),
              state.widths[k]);
          distance = std::max(distance, distances_[k] / length);
          // A forward difference is biased by half its step.
          is_biased = is_biased || (round.is_sequential && state.delta[k] > tolerance_ * length);
        }
      }
      close_window(parameters, distance, players_[player]);
      players_[player].is_settled = players_[player].is_settled && !is_biased;
      state.settled = state.settled && players_[player].is_settled;
    });
    block_count_ = 0;
    origin_ = state.point;
    distances_.setZero();
  }

  void serialize(Archive& archive) {
    archive.field("origin", origin_);
    archive.field("distances", distances_);
    archive.field("block_count", block_count_);
    archive.field("players", players_);
  }

 private:
  struct Player {
    void serialize(Archive& archive) {
      archive.field("speed", speed);
      archive.field("is_settled", is_settled);
    }

    double speed = 0;
    bool is_settled = false;
  };

  /// If the speed falls geometrically, the sum of the series bounds the remaining distance. In a
  /// continuum of equilibria it does not fall, because the probe's bias causes a slow drift.
  void close_window(const SettlingParameters& parameters, double distance, Player& player) const {
    const double speed = distance / block_count_;
    const double ratio = speed > 0 ? speed / player.speed : 0;
    const bool is_near =
        ratio < parameters.max_contraction
            ? distance * std::max(ratio, parameters.min_contraction) / (1 - ratio) <= tolerance_ / 2
            : speed <= parameters.settling_drift * tolerance_;
    const bool stays_settled = player.is_settled && speed <= parameters.max_drift * tolerance_;
    player = {.speed = speed, .is_settled = (is_near || stays_settled) && tolerance_ > 0};
  }

  double tolerance_;
  Vector origin_;     // the point at the start of the window
  Vector distances_;  // the largest distance of each coordinate from there
  double block_count_ = 0;
  std::vector<Player> players_;
};

}  // namespace nashkit::detail

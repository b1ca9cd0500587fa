#pragma once

#include <cmath>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/sets/concepts.hpp>

// The one-point update of [Tatarenko2019] and [Tatarenko2020], with one policy for each term:
//   a ~ N(mu, sigma^2 I),    mu <- Proj[mu - beta (J (a - mu) / sigma^2 + epsilon mu)].

namespace nashkit {

/// a = mu + sigma z, with z standard normal. The action may lie outside the set.
struct GaussianProbe {
  /// Draws `action` with sigma = `round.probe`.
  template <ConvexSet Set>
  static void play(const Set& /*set*/, const Round& round, LearnerState& state, VectorRef& action) {
    state.draw_normals(state.direction);
    action = state.point + round.probe * state.direction;
    state.gain = 1 / round.probe;
  }
};

/// g = J (a - mu) / sigma^2 = J z / sigma, whose mean is the gradient of the smoothed cost.
struct CostEstimator {
  /// Sets `state.gradient` from each player's cost. A NaN is a lost reading, and returns false.
  static bool observe_batch(const Round& /*round*/, LearnerState& state, const double* costs) {
    if (std::isnan(costs[0])) {
      return false;
    }
    const auto cost = state.players.broadcast(costs, state.gradient);
    state.gradient = (cost * state.gain).cwiseProduct(state.direction);
    return true;
  }

  /// The same for one player.
  static bool observe(const Round& round, LearnerState& state, double cost) {
    return observe_batch(round, state, &cost);
  }
};

/// g <- g + epsilon mu, which makes a monotone game strongly monotone.
struct Tikhonov {
  /// Adds the term with epsilon = `round.tikhonov`.
  static void apply(const Round& round, LearnerState& state) {
    if (round.tikhonov > 0) {
      state.gradient += round.tikhonov * state.point;
    }
  }
};

/// mu <- Proj[mu - beta g].
struct ProjectedStep {
  /// Takes one step with beta = `round.step`.
  template <ConvexSet Set>
  static void move(const Set& set, const Round& round, LearnerState& state) {
    state.point -= round.step * state.gradient;
    set.project(state.point);
  }
};

/// Leaves the gradient unchanged.
struct NoRegularizer {
  /// Does nothing.
  static void apply(const Round& /*round*/, LearnerState& /*state*/) {}
};

/// Reports the current point, without averaging.
struct LastPoint {
  /// Does nothing.
  static void add(const Round& /*round*/, const LearnerState& /*state*/) {}
  /// Copies `state.point` to `strategy`.
  static void write(const LearnerState& state, VectorRef& strategy) { strategy = state.point; }
};

}  // namespace nashkit

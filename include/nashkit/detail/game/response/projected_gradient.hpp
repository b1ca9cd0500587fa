#pragma once

#include <algorithm>
#include <cstddef>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/response/feasible_region.hpp>
#include <nashkit/detail/game/response/player_problem.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit::detail {

struct ProjectedGradientParameters {
  Index max_iterations = 2000;
  Index max_misses = 12;  ///< Consecutive iterations that do not improve the best cost.
  Index max_backtracks = 12;
  std::size_t memory = 8;  ///< A step must fall below the largest of this many costs.
  double max_step = 16;    ///< In lengths.
};

/// The spectral projected gradient method [Birgin2000], for smooth costs of any dimension. Returns
/// false if it ran out of iterations.
inline bool minimize_by_projected_gradient(PlayerProblem& problem,
                                           const ProjectedGradientParameters& parameters = {}) {
  ActionSample current = problem.best();
  const Vector lengths = problem.compute_lengths();
  const Vector metric = lengths.cwiseAbs2();
  std::optional<HalfSpace> previous;
  std::vector<double> recent_costs(parameters.memory, current.cost);
  for (Index iteration = 0, misses = 0; iteration < parameters.max_iterations; ++iteration) {
    std::optional<HalfSpace> plane = problem.linearize(current.action, false);
    const double slope = plane ? plane->normal.cwiseProduct(lengths).cwiseAbs().maxCoeff() : 0;
    if (!plane || slope == 0) {
      return true;
    }
    double rate = 0.1 / slope;
    if (previous) {
      const Vector move = plane->point - previous->point;
      const double curvature = move.dot(plane->normal - previous->normal);
      const double distance =
          (lengths.array() > 0).select(move.cwiseQuotient(lengths), 0.0).squaredNorm();
      rate = std::min(curvature > 0 ? distance / curvature : infinity,
                      parameters.max_step * static_cast<double>(iteration) / slope);
    }
    const Vector direction =
        problem.region()
            .project(current.action - rate * metric.cwiseProduct(plane->normal), lengths)
            .value_or(current.action) -
        current.action;
    const double threshold = std::ranges::max(recent_costs);
    ActionSample trial{.action = {}, .cost = infinity};
    double length = 1;
    for (Index backtrack = 0; !(trial.cost < threshold); ++backtrack, length /= 4) {
      if (backtrack == parameters.max_backtracks ||
          -length * plane->normal.dot(direction) <= problem.resolution()) {
        return true;
      }
      trial = problem.evaluate(current.action + length * direction);
    }
    misses = trial.cost < problem.best().cost - problem.resolution() ? 0 : misses + 1;
    problem.offer(trial);
    if (misses == parameters.max_misses) {
      return true;
    }
    recent_costs[static_cast<std::size_t>(iteration) % parameters.memory] = trial.cost;
    current = std::move(trial);
    previous = std::move(plane);
  }
  return false;
}

}  // namespace nashkit::detail

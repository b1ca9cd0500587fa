#pragma once

#include <algorithm>
#include <cstddef>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/problem/natural_residual.hpp>
#include <nashkit/detail/game/response/feasible_region.hpp>
#include <nashkit/detail/game/response/player_problem.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit::detail {

struct ProjectedGradientParameters {
  Index max_iterations = 2000;
  /// It ends after so many consecutive iterations that do not improve the best cost.
  Index max_stalled_iterations = 12;
  Index max_backtracks = 12;
  double backtrack_factor = 4;
  /// A step must fall below the largest of this many recent costs.
  std::size_t memory = 8;
  /// The length of the first step, and its greatest growth in each iteration, in lengths.
  double first_step = 0.1;
  double max_step = 16;
};

/// The spectral projected gradient method [Birgin2000], for smooth costs of any dimension. Returns
/// false if it ran out of iterations, or ended at the sufficient distance.
inline bool minimize_by_projected_gradient(PlayerProblem& problem,
                                           const ProjectedGradientParameters& parameters = {}) {
  ActionSample current = problem.best();
  const Vector lengths = problem.compute_lengths();
  const Vector metric = lengths.cwiseProduct(lengths);
  const Vector inverse_lengths = invert_positive(lengths);
  std::optional<HalfSpace> previous;
  std::vector<double> recent_costs(parameters.memory, current.cost);
  for (Index iteration = 0, stalled_count = 0;
       iteration < parameters.max_iterations && !problem.has_moved_sufficiently(); ++iteration) {
    std::optional<HalfSpace> plane = problem.linearize(current.action, false);
    const double slope = plane ? compute_relative_norm(plane->normal, inverse_lengths) : 0;
    if (!plane || slope == 0) {
      return true;
    }
    double rate = parameters.first_step / slope;
    if (previous) {
      const Vector move = plane->point - previous->point;
      const double curvature = move.dot(plane->normal - previous->normal);
      const Vector scaled_move = move.cwiseProduct(inverse_lengths);
      const double distance = scaled_move.squaredNorm();
      rate = std::min(curvature > 0 ? distance / curvature : infinity,
                      parameters.max_step * static_cast<double>(iteration) / slope);
    }
    const Vector scaled_gradient = metric.cwiseProduct(plane->normal);
    const Vector direction = problem.region()
                                 .project(current.action + -rate * scaled_gradient, lengths)
                                 .value_or(current.action) -
                             current.action;
    const double threshold = std::ranges::max(recent_costs);
    ActionSample trial{.action = {}, .cost = infinity};
    double length = 1;
    for (Index backtrack = 0; !(trial.cost < threshold);
         ++backtrack, length /= parameters.backtrack_factor) {
      if (backtrack == parameters.max_backtracks ||
          -length * plane->normal.dot(direction) <= problem.resolution()) {
        return true;
      }
      trial = problem.evaluate(current.action + length * direction);
    }
    stalled_count = trial.cost < problem.best().cost - problem.resolution() ? 0 : stalled_count + 1;
    problem.update_best(trial);
    if (stalled_count == parameters.max_stalled_iterations) {
      return true;
    }
    recent_costs[static_cast<std::size_t>(iteration) % parameters.memory] = trial.cost;
    current = std::move(trial);
    previous = std::move(plane);
  }
  return false;
}

}  // namespace nashkit::detail

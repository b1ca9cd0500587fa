#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/penalty_detector.hpp>
#include <nashkit/detail/game/problem/stencil.hpp>
#include <nashkit/detail/game/response/deviations.hpp>
#include <nashkit/detail/game/response/domain_extension.hpp>
#include <nashkit/detail/game/response/level_bundle.hpp>
#include <nashkit/detail/game/response/line_scan.hpp>
#include <nashkit/detail/game/response/noise.hpp>
#include <nashkit/detail/game/response/parameters.hpp>
#include <nashkit/detail/game/response/player_problem.hpp>
#include <nashkit/detail/game/response/projected_gradient.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <utility>

namespace nashkit::detail {

struct BestResponse {
  [[nodiscard]] bool is_significant() const { return gain > max_spurious_jumps * jump; }

  Vector action;
  double gain = 0;  ///< 0 if it is below the rounding of doubles.
  double jump = 0;  ///< The size of the cost's rounding steps or noise, or 0 if it is exact.
  Vector resolution_lengths;  ///< How far a minimum could be from the start, and show no gain.
  bool is_complete = true;    ///< False if an iteration limit was reached.
  bool is_constant = false;   ///< Whether every sample had the same cost.
};

/// Makes a constant above the starting cost read as infinity. No minimum is lost by that.
inline void filter_penalties(PlayerProblem& problem, const BestResponseParameters& parameters) {
  const double cost = problem.best().cost;
  PenaltyDetector detector{cost + parameters.penalty_margin * std::abs(cost) +
                           parameters.min_penalty_excess};
  ActionFunction function = problem.exchange_cost({});
  problem.exchange_cost([detector, function = std::move(function)](const Vector& action) mutable {
    return detector.filter(function(action), action);
  });
}

/// Samples the whole set, for a cost that is constant along every axis.
inline void sample_plateau(PlayerProblem& problem, const BestResponseParameters& parameters) {
  const double extent =
      std::min(compute_relative_norm(problem.region().set().widths, problem.compute_lengths()),
               unbounded_reach);
  for (double radius = 2 * extent; radius > parameters.min_plateau_radius; radius /= 2) {
    for (const ActionSample& sample : sample_neighborhood(problem, radius)) {
      problem.update_best(sample);
    }
  }
}

/// Searches in directions that follow no axis. Returns false if an iteration limit was reached.
inline bool minimize_off_axes(PlayerProblem& problem, bool is_exact,
                              const BestResponseParameters& parameters) {
  if (problem.variation() == 0 && parameters.samples_plateau) {
    sample_plateau(problem, parameters);
  }
  if (problem.is_constant()) {
    return true;
  }
  const bool is_complete =
      !parameters.uses_projected_gradient || minimize_by_projected_gradient(problem);
  if (problem.dimension() > parameters.max_bundle_dimension || !is_exact ||
      problem.has_moved_sufficiently()) {
    return is_complete;
  }
  if (!parameters.extends_domain) {
    return LevelBundle{problem}.run() && !is_on_domain_boundary(problem);
  }
  if (!is_on_domain_boundary(problem)) {
    if (const bool has_converged = LevelBundle{problem}.run();
        problem.has_moved_sufficiently() || !is_on_domain_boundary(problem)) {
      return has_converged;
    }
  }
  return minimize_along_boundary(problem);
}

/// Minimises one player's cost from its values alone. `assumed_jump` applies if it finds no jumps
/// itself.
inline BestResponse find_best_response(PlayerProblem problem,
                                       const BestResponseParameters& parameters = {},
                                       double assumed_jump = 0) {
  const ActionSample start = problem.best();
  const Index dimension = problem.dimension();
  BestResponse response{
      .action = {}, .jump = measure_jumps(problem), .resolution_lengths = Vector::Zero(dimension)};
  if (response.jump == 0) {
    response.jump = assumed_jump;
    problem.raise_resolution(max_spurious_jumps * assumed_jump);
  }
  if (response.jump == 0 && parameters.detects_penalty) {
    filter_penalties(problem, parameters);
  }
  const Index stride = 1 + (dimension - 1) / parameters.max_scanned_coordinates;
  for (Index k = 0; k < dimension; k += stride) {
    if (problem.region().set().widths[k] > 0 && !problem.has_moved_sufficiently()) {
      response.resolution_lengths[k] = LineScan{problem, k}.run();
    }
  }
  if (dimension > 1) {
    response.is_complete = minimize_off_axes(problem, response.jump == 0, parameters);
    // Along a kink only the curvature is left, which the scans across it do not see.
    const double hidden =
        problem.variation() > 0 ? std::sqrt(problem.resolution() / problem.variation()) : 0;
    response.resolution_lengths =
        response.resolution_lengths.cwiseMax(hidden * problem.compute_lengths());
  }
  const double gain = start.cost - problem.best().cost;
  const bool is_resolved =
      gain > (response.jump > 0 ? relative_rounding * std::abs(start.cost) : problem.resolution());
  response.action = is_resolved ? problem.best().action : start.action;
  response.gain = is_resolved ? gain : 0;
  response.is_constant = problem.is_constant();
  response.resolution_lengths *= response.is_constant ? 0 : 1;
  return response;
}

/// Lets each player in turn play a best response. Returns the largest move, relative to `sizes`.
inline double sweep_best_responses(Deviations& deviations, const Vector& sizes, bool skips_priced,
                                   const BestResponseParameters& parameters) {
  const Vector previous = deviations.profile();
  for (Index player = 0; player < deviations.game().layout().parts(); ++player) {
    if (skips_priced && deviations.is_priced(player)) {
      continue;
    }
    if (const BestResponse response =
            find_best_response(deviations.make_problem(player), parameters);
        response.is_significant()) {
      deviations.set_action(player, response.action);
    }
  }
  return compute_relative_norm(deviations.profile() - previous, sizes);
}

}  // namespace nashkit::detail

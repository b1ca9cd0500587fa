#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/noise_estimator.hpp>
#include <nashkit/detail/game/penalty_detector.hpp>
#include <nashkit/detail/game/response/domain_extension.hpp>
#include <nashkit/detail/game/response/level_bundle.hpp>
#include <nashkit/detail/game/response/line_scan.hpp>
#include <nashkit/detail/game/response/player_problem.hpp>
#include <nashkit/detail/game/response/projected_gradient.hpp>
#include <nashkit/detail/numerics/line_search.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <utility>

namespace nashkit::detail {

struct BestResponseParameters {
  Index max_scanned_coordinates = 32;
  Index max_bundle_dimension = 40;
};

struct BestResponse {
  static constexpr double jump_factor = 3;  ///< Rounding or noise can fake a gain of so many jumps.

  [[nodiscard]] bool is_significant() const { return gain > jump_factor * jump; }

  Vector action;
  double gain = 0;  ///< 0 if it is below the rounding of doubles.
  double jump = 0;  ///< The size of the cost's rounding steps or noise, or 0 if it is exact.
  Vector resolution_lengths;  ///< How far a minimum could be from the start, and show no gain.
  bool is_complete = true;    ///< False if an iteration limit was reached.
};

/// Raises the problem's resolution to the cost's jumps along a random direction. Returns their
/// size, or 0 if they are only the rounding of doubles.
inline double measure_jumps(PlayerProblem& problem) {
  const Vector origin = problem.best().action;
  const Vector lengths = problem.compute_lengths();
  const Vector target = problem.region().set().perturb(origin, lengths / 2, problem.random());
  const Vector segment = problem.region().project(target, lengths).value_or(origin) - origin;
  if (compute_relative_norm(segment, lengths) < 1e-6) {
    return 0;
  }
  double magnitude = 0;
  const auto evaluate = [&](double fraction) {
    const double cost = problem.evaluate(origin + fraction * segment).cost;
    magnitude = cost < infinity ? std::max(magnitude, std::abs(cost)) : magnitude;
    return cost;
  };
  const double jump = estimate_resolution(evaluate, 1);
  problem.raise_resolution(BestResponse::jump_factor * jump);
  return jump > negligible_noise * magnitude ? jump : 0;
}

/// Samples the whole set, for a cost that is constant along every axis.
inline void leave_plateau(PlayerProblem& problem) {
  const double extent =
      std::min(compute_relative_norm(problem.region().set().widths, problem.compute_lengths()),
               LineScanParameters{}.unbounded_reach);
  for (double radius = 2 * extent; radius > 0.25; radius /= 2) {
    for (const ActionSample& sample : sample_neighborhood(problem, radius)) {
      problem.offer(sample);
    }
  }
}

/// Minimises one player's cost from its values alone. It shares no step with `solve` or the
/// learners.
/// `assumed_jump` applies if it finds no jumps itself.
inline BestResponse find_best_response(PlayerProblem problem, double assumed_jump = 0,
                                       const BestResponseParameters& parameters = {}) {
  const ActionSample start = problem.best();
  const Index dimension = problem.dimension();
  BestResponse response{
      .action = {}, .jump = measure_jumps(problem), .resolution_lengths = Vector::Zero(dimension)};
  if (response.jump == 0) {
    response.jump = assumed_jump;
    problem.raise_resolution(BestResponse::jump_factor * assumed_jump);
  }
  if (response.jump == 0) {
    // No minimum is lost if a constant above the start counts as infinite.
    PenaltyDetector detector{start.cost + 1e-3 * std::abs(start.cost) + 1e-200};
    ActionFunction cost = problem.exchange_cost({});
    problem.exchange_cost([detector, cost = std::move(cost)](const Vector& action) mutable {
      return detector.filter(cost(action), action);
    });
  }
  const Index stride = 1 + (dimension - 1) / parameters.max_scanned_coordinates;
  for (Index k = 0; k < dimension; k += stride) {
    if (problem.region().set().widths[k] > 0) {
      response.resolution_lengths[k] = LineScan{problem, k}.run();
    }
  }
  if (dimension > 1) {
    if (problem.variation() == 0) {
      leave_plateau(problem);
    }
    response.is_complete = minimize_by_projected_gradient(problem);
    if (dimension <= parameters.max_bundle_dimension && response.jump == 0) {
      const bool is_blocked = is_on_domain_boundary(problem);
      response.is_complete = !is_blocked && LevelBundle{problem}.run();
      if (is_blocked || is_on_domain_boundary(problem)) {
        response.is_complete = minimize_along_boundary(problem);
      }
    }
    // Along a kink only the curvature is left, which the scans across it do not see.
    const double hidden =
        problem.variation() > 0 ? std::sqrt(problem.resolution() / problem.variation()) : 0;
    response.resolution_lengths =
        response.resolution_lengths.cwiseMax(hidden * problem.compute_lengths());
  }
  const double gain = start.cost - problem.best().cost;
  const bool is_resolved =
      gain >
      (response.jump > 0 ? PlayerProblem::rounding * std::abs(start.cost) : problem.resolution());
  response.action = is_resolved ? problem.best().action : start.action;
  response.gain = is_resolved ? gain : 0;
  return response;
}

}  // namespace nashkit::detail

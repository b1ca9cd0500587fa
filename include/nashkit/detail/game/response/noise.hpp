#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/noise_estimator.hpp>
#include <nashkit/detail/game/response/player_problem.hpp>
#include <nashkit/detail/numerics/line_search.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <numbers>

// The noise detection of the check, `solve`, `gap` and `monotonicity`. Unlike the learners'
// `NoiseEstimator`, it tells rounding and noise from a kink, at about 100 plays for each player.

namespace nashkit::detail {

/// The ratio of a rounding step to the standard deviation that it causes.
inline constexpr double jump_per_deviation = 2 * std::numbers::sqrt3;

/// Rounding or noise can fake a gain of so many jumps.
inline constexpr double max_spurious_jumps = 3;

/// Raises the problem's resolution to the cost's jumps along a random direction. Returns their
/// size, or 0 if they are only the rounding of doubles.
inline double measure_jumps(PlayerProblem& problem) {
  constexpr double min_segment_length = 1e-6;  // in lengths; a shorter one shows a fixed action
  const Vector origin = problem.best().action;
  const Vector lengths = problem.compute_lengths();
  const Vector target = problem.region().set().perturb(origin, 0.5 * lengths, problem.random());
  const Vector segment = problem.project(target) - origin;
  if (compute_relative_norm(segment, lengths) < min_segment_length) {
    return 0;
  }
  double magnitude = 0;
  const auto evaluate = [&](double fraction) {
    const double cost = problem.evaluate(origin + fraction * segment).cost;
    magnitude = cost < infinity ? std::max(magnitude, std::abs(cost)) : magnitude;
    return cost;
  };
  const double jump = estimate_resolution(evaluate, 1);
  problem.raise_resolution(max_spurious_jumps * jump);
  return jump > negligible_noise * magnitude ? jump : 0;
}

}  // namespace nashkit::detail

#pragma once

#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/affine_vi/active_set.hpp>
#include <nashkit/detail/numerics/affine_vi/interior_point.hpp>
#include <nashkit/detail/numerics/affine_vi/problem.hpp>

namespace nashkit::detail {

/// What is known about the multipliers that a solve starts from.
enum class StartQuality : std::uint8_t {
  cold,   ///< Nothing, and factorising all rows is cheap.
  rough,  ///< Little, or factorising all rows may be expensive.
  warm,   ///< They solve a problem with a similar active set.
  close,  ///< They probably have the right active set.
};

struct AffineViParameters {
  /// After so many changes of the active set, a close start counts as warm.
  Index close_start_steps = 3;
  /// The limit on those changes from a rough start, and the first penalty.
  Index rough_start_steps = 40;
  double rough_penalty = 10;
  /// The interior-point method reduces its residual by these factors before the first and each
  /// further guess of the active set.
  double first_reduction = 1e-9;
  double further_reduction = 1e-3;
  Index guess_count = 2;
  Index steps_per_guess = 6;
};

/// The interior-point method gives the active-set method a start. On failure, the multipliers may
/// show why.
[[nodiscard]] inline bool solve_from_interior(const AffineVi& problem, AffinePoint& point,
                                              const Vector& multipliers, double tolerance,
                                              const AffineViParameters& parameters) {
  InteriorPointMethod interior{problem, multipliers};
  double reduction = parameters.first_reduction;
  for (Index guess = 1;; ++guess, reduction *= parameters.further_reduction) {
    const bool is_last = !interior.reduce(reduction) || guess == parameters.guess_count;
    point = interior.get_point();
    const Index step_count = is_last ? parameters.rough_start_steps : parameters.steps_per_guess;
    if (ActiveSetMethod{problem, step_count}.solve(point, ActiveSetParameters{}.final_penalty,
                                                   tolerance)) {
      return true;
    }
    if (is_last) {
      point = interior.get_point();
      return false;
    }
  }
}

/// Solves from x = 0 and the given multipliers, by the cheapest method that succeeds.
[[nodiscard]] inline bool solve_affine_vi(const AffineVi& problem, AffinePoint& point,
                                          StartQuality quality, double tolerance,
                                          const AffineViParameters& parameters = {}) {
  const AffinePoint start = point;
  if (quality == StartQuality::close &&
      ActiveSetMethod{problem, parameters.close_start_steps}.solve(
          point, ActiveSetParameters{}.final_penalty, tolerance)) {
    return true;
  }
  point = start;
  const bool prefers_active_set =
      quality == StartQuality::rough ||
      (quality != StartQuality::cold && problem.operators.is_iterative());
  if (prefers_active_set && ActiveSetMethod{problem, parameters.rough_start_steps}.solve(
                                point, parameters.rough_penalty, tolerance)) {
    return true;
  }
  return (quality >= StartQuality::warm &&
          solve_from_interior(problem, point, start.y, tolerance, parameters)) ||
         solve_from_interior(problem, point, {}, tolerance, parameters);
}

}  // namespace nashkit::detail

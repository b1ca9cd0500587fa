#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/game/problem/kkt_system.hpp>
#include <nashkit/detail/game/problem/natural_residual.hpp>
#include <nashkit/detail/game/problem/secant_model.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <utility>

namespace nashkit::detail {

struct NewtonStepParameters {
  /// The relative length of a secant. It far exceeds the residual, so that rounding does not hide
  /// a small slope.
  double secant_length = 1e-3;
  Index max_secants = 30;
  /// Bounds that become active can use so many secants beyond the dimension.
  Index extra_secants = 3;
  /// No further secant is taken once the residual has fallen to this fraction.
  double reduction = 1e-4;
  /// The same once the remaining step is estimated at this fraction of the tolerance.
  double negligible_step = 1e-6;
  /// After the second secant, or a first that did not reduce the residual, this one suffices.
  double later_negligible_step = 5e-5;
  /// The truncation error is not measured if the residual, which includes it, is below this
  /// fraction of the tolerance.
  double negligible_residual = 1e-3;
  /// A secant that leaves more than this fraction of the residual shows a rotation.
  double stagnation_ratio = 0.9;
  /// The assumed ratio of the error to a residual that the secants do not explain.
  double remainder_amplification = 1e4;
  /// The same once the secants of an exact map span all directions, for a residual that exceeds
  /// `singular_residual` rounding errors. The slope that is left is below their own rounding.
  double singular_amplification = 1e13;
  double singular_residual = 8;
  SecantModelParameters model = {.min_independence = 1e-9, .min_spacing = 1e-6, .min_length = 0.2};
};

struct NewtonStep {
  Vector z;          ///< The point after the step.
  Vector errors;     ///< A bound on the error of each action's coordinate before the step.
  bool is_resolved;  ///< Whether the residual exceeded its own error.
  /// Whether the secants explain most of the error, which otherwise rests on an assumed ratio.
  bool is_explained = true;
};

/// The error of the residual from rounding and from truncation. The latter is its change when the
/// spacing of the differences doubles.
inline Vector measure_residual_error(const KktSystem& system,
                                     const NewtonStepParameters& parameters) {
  Vector error = 0.5 * system.residual_error();
  if (!system.map().needs_differences() ||
      compute_relative_norm(system.residual_bounds(), system.sizes()) <
          parameters.negligible_residual * system.tolerance()) {
    return error;
  }
  GameMap map = system.map();
  if (map.evaluate_with_spacing(system.candidate().profile, 2.0 * map.spacing()) && map.correct()) {
    const Vector change = system.metric().compute(map.make_iterate(system.iterate().z)) -
                          system.metric().compute(system.iterate());
    error = error.cwiseMax(change.cwiseAbs());
  }
  return error;
}

/// A Newton step on the natural residual, in a Krylov space of secants. Its length estimates the
/// error, which a small residual alone does not bound: in an ill-conditioned game every player can
/// be almost at its best response, far from the equilibrium. The system must have finite slopes.
inline NewtonStep compute_newton_step(const KktSystem& system,
                                      const NewtonStepParameters& parameters = {}) {
  const NaturalResidual& metric = system.metric();
  const Iterate& at = system.iterate();
  const Index dimension = system.sizes().size();
  const Vector initial_residual = metric.compute(at);
  const Vector residual_error = measure_residual_error(system, parameters);
  const double initial_norm = metric.compute_norm(initial_residual);
  const double error_norm = metric.compute_norm(residual_error);
  const Index max_secants =
      std::min(parameters.max_secants, at.z.size() + parameters.extra_secants);
  const bool is_exhaustive = !system.map().needs_differences() && max_secants > at.z.size();
  const double target_norm =
      is_exhaustive ? error_norm : std::max(parameters.reduction * initial_norm, error_norm);
  GameMap map = system.map();
  SecantModel model{parameters.model};
  Iterate corrected = at;
  Vector residual = initial_residual;
  Vector direction = residual;
  double norm = initial_norm;
  double amplification = 1;  // the ratio of the step to the initial residual
  for (Index count = 0; count < max_secants && norm > target_norm; ++count) {
    Vector z = at.z + (-parameters.secant_length / metric.measure(direction)) * direction;
    map.game().sets.project(z.head(dimension), metric.weights().head(dimension));
    if (!all_finite(z) || !map.evaluate_precisely(z.head(dimension), system.curvature())) {
      break;
    }
    const Iterate sample = map.make_iterate(std::move(z));
    model.add(at, sample);
    corrected = model.minimize_residual(corrected, metric);
    residual = metric.compute(corrected);
    amplification =
        std::max(1.0, metric.measure(corrected.z - at.z) / metric.measure(initial_residual));
    const bool is_stagnant = metric.compute_norm(residual) > parameters.stagnation_ratio * norm;
    norm = metric.compute_norm(residual);
    if (!is_exhaustive && amplification * metric.measure(residual) <
                              (count > 0 || is_stagnant ? parameters.later_negligible_step
                                                        : parameters.negligible_step) *
                                  system.tolerance()) {
      break;
    }
    // In a rotation one secant removes nothing, and the next must follow the change that it caused.
    direction = is_stagnant ? Vector{metric.compute(sample) - initial_residual} : residual;
  }
  const bool is_singular = is_exhaustive && norm > parameters.singular_residual * error_norm;
  const double remainder_amplification =
      is_singular
          ? parameters.singular_amplification
          : std::max(amplification, norm > error_norm ? parameters.remainder_amplification : 1);
  NewtonStep step{.z = metric.take_step(corrected.z, corrected.field),
                  .errors = Vector(dimension),
                  .is_resolved = initial_norm > error_norm};
  for (Index k = 0; k < dimension; ++k) {
    step.errors[k] = std::abs(corrected.z[k] - at.z[k]) +
                     remainder_amplification * std::abs(residual[k]) +
                     amplification * residual_error[k];
  }
  step.is_explained =
      remainder_amplification == amplification ||
      2 * remainder_amplification * residual.head(dimension).norm() < step.errors.norm();
  return step;
}

}  // namespace nashkit::detail

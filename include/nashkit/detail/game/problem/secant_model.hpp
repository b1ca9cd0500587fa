#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/natural_residual.hpp>
#include <nashkit/detail/numerics/least_squares.hpp>
#include <nashkit/detail/numerics/secant_history.hpp>
#include <utility>

namespace nashkit::detail {

struct SecantModelParameters {
  Index max_secants = 40;
  double min_independence = default_min_independence;
  /// The projection is differenced over this fraction of the residual, and over at least
  /// `min_spacing` times the norm of its argument.
  double spacing = 1e-4;
  double min_spacing = 1e-11;
  Index max_gauss_newton_steps = 6;
  /// The steps end when the linear prediction of the residual has a smaller relative error.
  double prediction_tolerance = 0.05;
  /// The line search needs this relative decrease, and tries no step shorter than `min_length`.
  double min_decrease = 1e-6;
  double min_length = 1e-3;
};

/// An affine model of the field along recent secants. The projection is applied exactly, because
/// secants of the field stay valid when bounds become active or the metric changes, and those of a
/// residual do not.
class SecantModel {
 public:
  explicit SecantModel(const SecantModelParameters& parameters = {})
      : parameters_{parameters}, history_{parameters.max_secants, parameters.min_independence} {}

  void clear() { history_.clear(); }

  /// The newest secant, or null.
  [[nodiscard]] const Secant* get_newest() const {
    return history_.secants().empty() ? nullptr : &history_.secants().front();
  }

  void add(const Iterate& from, const Iterate& to) {
    if (to.z != from.z) {
      history_.add({.argument = to.z - from.z, .value = to.field - from.field});
    }
  }

  /// Adds to `at` the combination of secants with the least modelled residual, by Gauss-Newton
  /// steps.
  [[nodiscard]] Iterate minimize_residual(Iterate at, const NaturalResidual& metric) const {
    Vector residual = metric.scale(metric.compute(at));
    for (Index count = 0; count < parameters_.max_gauss_newton_steps && get_newest() != nullptr &&
                          residual.norm() > 0;
         ++count) {
      Vector error = residual;
      if (!search_line(at, residual, compute_step(at, error, metric), metric)) {
        break;
      }
      error -= residual;
      if (error.norm() < parameters_.prediction_tolerance * residual.norm()) {
        break;
      }
    }
    return at;
  }

 private:
  /// Replaces the scaled residual by its prediction after the step.
  Secant compute_step(const Iterate& at, Vector& residual, const NaturalResidual& metric) const {
    const Vector target = metric.take_free_step(at.z, at.field);
    const Vector projection = metric.apply_prox(target, metric.weights());
    const double spacing = std::max(parameters_.spacing * residual.norm(),
                                    parameters_.min_spacing * metric.compute_norm(target));
    return history_.compute_step(residual, [&](const Secant& secant) {
      const Vector shift = metric.take_free_step(secant.argument, secant.value);
      const double length = metric.compute_norm(shift);
      const double fraction = length > 0 ? spacing / length : 1;
      const Vector change =
          metric.apply_prox(target + fraction * shift, metric.weights()) - projection;
      return metric.scale(secant.argument + (-1 / fraction) * change);
    });
  }

  /// Moves by the longest of the halved steps that lowers the modelled residual, if there is one.
  bool search_line(Iterate& at, Vector& residual, const Secant& step,
                   const NaturalResidual& metric) const {
    for (double length = 1; length > parameters_.min_length; length /= 2) {
      Iterate trial{.z = at.z + length * step.argument, .field = at.field + length * step.value};
      Vector trial_residual = metric.scale(metric.compute(trial));
      if (trial_residual.norm() < (1 - parameters_.min_decrease) * residual.norm()) {
        at = std::move(trial);
        residual = std::move(trial_residual);
        return true;
      }
    }
    return false;
  }

  SecantModelParameters parameters_;
  SecantHistory history_;
};

}  // namespace nashkit::detail

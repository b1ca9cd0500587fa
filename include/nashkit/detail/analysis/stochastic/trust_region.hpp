#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/stochastic/local_model.hpp>
#include <nashkit/detail/analysis/stochastic/model_step.hpp>
#include <nashkit/detail/analysis/stochastic/parameters.hpp>
#include <nashkit/detail/game/problem/natural_residual.hpp>
#include <nashkit/detail/sets/probing.hpp>

namespace nashkit::detail {

struct StepAssessment {
  /// A 95% bound on the error of each coordinate after the step, or infinity.
  Vector bounds;
  /// Whether the step is within a few of its errors, so that only more samples help.
  bool is_noise_dominant;
  /// Whether the step was limited, or left the region in which the model was fitted.
  bool is_distant;
};

/// The limits on a step of `StochasticSolver`, and the radii within which it fits its model.
class TrustRegion {
 public:
  TrustRegion(const Vector& lengths, const StochasticParameters& parameters)
      : parameters_{&parameters},
        limits_{parameters.first_step * lengths},
        radii_{parameters.first_radius * lengths},
        previous_bounds_{Vector::Zero(lengths.size())} {}

  [[nodiscard]] const Vector& get_limits() const { return limits_; }
  [[nodiscard]] const Vector& get_radii() const { return radii_; }

  void shrink_radii() { radii_ /= parameters_->max_radius_change; }

  /// Allows no step longer than `move`, unless that is 0.
  void shrink_limits(const Vector& move) {
    const double ratio = compute_relative_norm(move, limits_);
    limits_ *= ratio > 0 ? std::min(ratio, 1.0) : 1;
  }

  /// A move that undoes most of the previous one shows that that overshot, so the limits bisect it.
  bool shrink_at_reversal(const Vector& previous_move, const Vector& move) {
    const Vector scales = invert_positive(limits_);
    const Vector previous = previous_move.cwiseProduct(scales);
    const bool is_reversal = previous.dot(move.cwiseProduct(scales)) < -previous.squaredNorm() / 2;
    if (is_reversal) {
      shrink_limits(previous_move / 2);
    }
    return is_reversal;
  }

  /// Takes the step that was made, and sets the limits and radii of the next. `radius_factor` is
  /// one of those in `StochasticParameters`.
  StepAssessment update(const LocalModel& model, const ModelStep& step, const Vector& move,
                        const Vector& lengths, double radius_factor) {
    const StochasticParameters& parameters = *parameters_;
    const Eigen::ArrayXd distances = move.cwiseAbs();
    const Eigen::ArrayXd errors = step.sampling_bounds;
    const double step_length = compute_relative_norm(move, lengths);
    const double bias = compute_relative_norm(step.bias_bounds, lengths);
    const double noise =
        std::max(compute_relative_norm(step.sampling_bounds, lengths), parameters.model_tolerance);
    if (step.is_damped) {
      limits_ = (2 * limits_).cwiseMin(limits_.cwiseMax(lengths));
    }
    limits_ = limits_.cwiseMax(parameters.noisy_step * step.sampling_bounds.cwiseMin(lengths));

    // The bias is quadratic in the radius, and without pairing the noise is inverse to it.
    const double tolerated_bias =
        std::max(parameters.bias_per_error * noise, parameters.bias_per_step * step_length);
    const Vector balanced = compute_balanced_radii(model, step, lengths, radius_factor);
    const double excess = std::cbrt(bias / tolerated_bias);
    const Vector required = (distances / 2).max(parameters.radius_errors * errors);
    radii_ = (excess > 1 ? Vector{balanced.cwiseMin(model.radii / excess)}
                         : Vector{balanced.cwiseMin(2 * radii_)})
                 .cwiseMax(required)
                 .cwiseMin(parameters.max_radius_change * radii_)
                 .cwiseMax(model.radii / parameters.max_radius_change);

    // The model is not trusted beyond its inner radius, nor where the last one was wrong. A radius
    // that is far too wide can hide any feature of the costs.
    const Eigen::ArrayXd trusted =
        (model.radii.array() / 2).min(parameters.noisy_step * (previous_bounds_.array() + errors));
    const Eigen::ArrayXd unresolved =
        model.radii - parameters.max_radius_change * balanced.cwiseMax(required);
    Eigen::ArrayXd bounds = (errors.square() + step.bias_bounds.array().square()).sqrt() +
                            (distances > trusted).select(distances, 0 * distances) +
                            unresolved.max(0.0);
    if (step.is_damped || (errors > model.radii.array() / 2).any()) {
      bounds = infinity;
    }
    // The step corrects the error of the last model, which may have had far fewer samples.
    const double expected_step = noise + std::min(compute_relative_norm(previous_bounds_, lengths),
                                                  parameters.fast_growth * noise);
    previous_bounds_ = step.sampling_bounds + step.bias_bounds;
    return {.bounds = bounds,
            .is_noise_dominant = step_length <= parameters.noisy_step * expected_step / 2 &&
                                 bias <= parameters.noisy_step * expected_step,
            .is_distant = step.is_damped || (distances > model.radii.array()).any()};
  }

 private:
  /// The radii at which a cost that curves over one length has a bias like the sampling error. At
  /// an active bound that error is 0, so the relative error of the map stands in for it.
  [[nodiscard]] Vector compute_balanced_radii(const LocalModel& model, const ModelStep& step,
                                              const Vector& lengths, double factor) const {
    const Vector variations =
        model.compute_jacobian().cwiseAbs().lazyProduct(lengths) + model.map.cwiseAbs();
    const Vector map_errors = parameters_->quantile * model.sampling_errors.rowwise().stableNorm() /
                              std::sqrt(static_cast<double>(model.sampling_errors.cols()));
    const Vector relative_errors =
        map_errors.cwiseProduct(invert_positive(variations))
            .cwiseMax(step.sampling_bounds.cwiseProduct(invert_positive(lengths)));
    return (factor * relative_errors.cwiseSqrt())
        .cwiseMax(parameters_->min_radius)
        .cwiseMin(parameters_->max_radius)
        .cwiseProduct(lengths);
  }

  const StochasticParameters* parameters_;
  Vector limits_;
  Vector radii_;
  Vector previous_bounds_;  // on the error of the last model
};

}  // namespace nashkit::detail

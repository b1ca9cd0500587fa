#pragma once

#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/kriging_system.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/types.hpp>
#include <numbers>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// Minus the log likelihood, as a function of the unit-free parameters
///   (log(length scale_j / width_j) for each variable, log(noise / variance), log(variance / s^2)),
/// where s is the spread of the values. The mean is profiled out. So is the variance, and the last
/// parameter ignored, unless some noise is known.
class Likelihood {
 public:
  Likelihood(const Observations& data, AnyKernel kernel, Vector widths, bool use_repeats)
      : data_{data},
        kernel_{std::move(kernel)},
        widths_{std::move(widths)},
        unit_{compute_spread(data.values)},
        is_variance_profiled_{data_.known_noise.maxCoeff() == 0} {
    data_.values = (data_.values.array() - data.values[0]) / unit_;
    data_.known_noise /= unit_ * unit_;
    // Repeats with zero scatter would make the likelihood unbounded, so they are ignored.
    use_repeats = use_repeats && data_.scatter > 0;
    data_.scatter = use_repeats ? data_.scatter / (unit_ * unit_) : 0;
    data_.repeat_count = use_repeats ? data_.repeat_count : 0;
  }

  /// With `unit` in place of s, and the variance never profiled, so that it can have a prior.
  Likelihood(PooledObservations data, AnyKernel kernel, Vector widths, double unit)
      : data_{std::move(data)},
        kernel_{std::move(kernel)},
        widths_{std::move(widths)},
        unit_{unit},
        is_variance_profiled_{false} {
    data_.values /= unit_;
    data_.known_noise /= unit_ * unit_;
    data_.scatter /= unit_ * unit_;
  }

  [[nodiscard]] Index dimension() const { return widths_.size(); }

  /// With W = (C^-1 - C^-1 e e' C^-1 / variance) / 2, each derivative is the sum of W dC.
  double operator()(const VectorView& parameters, VectorRef gradient) const {
    const State state = solve(parameters);
    const KrigingSystem& system = state.system;
    const Index count = data_.points.rows();
    const Matrix inverse = system.compute_lower_inverse();
    Vector diagonal(count);
    Vector point;
    Vector weights(count);
    gradient.setZero();
    for (Index b = 0; b < count; ++b) {
      // Column b of the lower triangle of 2 W, times the correlations.
      const Index rest = count - b;
      const double scale = system.weights[b] / state.variance;
      weights.head(rest) = (inverse.col(b).tail(rest) - scale * system.weights.tail(rest))
                               .cwiseProduct(state.correlations.col(b).tail(rest));
      diagonal[b] = (inverse(b, b) - system.weights[b] * scale) / 2;
      point = state.points.row(b);
      kernel_.add_gradient(state.points.bottomRows(rest), point, weights.head(rest),
                           gradient.head(dimension()));
    }

    const auto repeats = static_cast<double>(data_.repeat_count);
    const double total = static_cast<double>(count) + repeats;
    const double scatter = data_.scatter / (state.noise_ratio * state.variance);
    const double misfit = system.compute_residual_square() / state.variance + scatter;
    gradient[dimension()] =
        state.noise_ratio * diagonal.dot(data_.noise_fractions) + (repeats - scatter) / 2;
    gradient[dimension() + 1] =
        is_variance_profiled_
            ? 0
            : (total - misfit) / 2 - diagonal.dot(data_.known_noise) / state.variance;
    return (total * std::log(2 * std::numbers::pi * state.variance) +
            compute_log_determinant(system.factor) + repeats * parameters[dimension()] + misfit) /
           2;
  }

  /// The constant that converts the value to the units of the observations.
  [[nodiscard]] double get_offset() const {
    return static_cast<double>(data_.points.rows() + data_.repeat_count) * std::log(unit_);
  }

  [[nodiscard]] Hyperparameters decode(const VectorView& parameters) const {
    const State state = solve(parameters);
    const double variance = state.variance * unit_ * unit_;
    return {.length_scales = compute_length_scales(parameters),
            .variance = variance,
            .noise_variance = state.noise_ratio * variance};
  }

  [[nodiscard]] Vector encode(const Hyperparameters& given) const {
    Vector ratios(dimension() + 2);
    ratios.head(dimension()) = given.length_scales.cwiseQuotient(widths_);
    ratios[dimension()] = given.noise_variance / given.variance;
    ratios[dimension() + 1] = given.variance / (unit_ * unit_);
    // The last bit decides whether a warm start lies on a bound, so std::log gives other fits.
    return ratios.array().log();
  }

 private:
  struct State {
    Matrix points;
    Matrix correlations;
    KrigingSystem system;
    double noise_ratio;
    double variance;
  };

  [[nodiscard]] Vector compute_length_scales(const VectorView& parameters) const {
    Vector scales = widths_;
    for (Index j = 0; j < dimension(); ++j) {
      scales[j] *= std::exp(parameters[j]);
    }
    return scales;
  }

  [[nodiscard]] State solve(const VectorView& parameters) const {
    Matrix points =
        scale_points(data_.points, get_row(data_.points, 0), compute_length_scales(parameters));
    Matrix correlations = compute_lower_correlations(kernel_, points);
    const double noise_ratio = std::exp(parameters[dimension()]);
    double variance = std::exp(parameters[dimension() + 1]);
    KrigingSystem system{correlations, data_.compute_nuggets(noise_ratio, variance), data_.values,
                         std::nullopt};
    if (is_variance_profiled_) {
      const double squares = system.compute_residual_square() + data_.scatter / noise_ratio;
      // Only equal values leave no residual at all.
      variance =
          squares == 0 ? 1 : squares / static_cast<double>(points.rows() + data_.repeat_count);
    }
    return {.points = std::move(points),
            .correlations = std::move(correlations),
            .system = std::move(system),
            .noise_ratio = noise_ratio,
            .variance = variance};
  }

  PooledObservations data_;
  AnyKernel kernel_;
  Vector widths_;
  double unit_;
  bool is_variance_profiled_;
};

}  // namespace nashkit::detail

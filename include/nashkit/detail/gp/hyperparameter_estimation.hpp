#pragma once

#include <cmath>
#include <nashkit/core/format.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/gp/likelihood.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/gp/validation.hpp>
#include <nashkit/detail/numerics/bounded_minimizer.hpp>
#include <nashkit/gp/fit_options.hpp>
#include <nashkit/gp/types.hpp>
#include <utility>

namespace nashkit::detail {

/// The minimum ratio of the noise variance to the process variance. It suffices to factor the
/// smoothest correlations.
inline constexpr double min_noise_ratio = 1e-11;

/// The length scale, in widths, to expect before seeing data. Distances grow like sqrt(dimension).
inline double get_typical_log_scale(Index dimension) {
  return std::log(0.5 * std::sqrt(static_cast<double>(dimension)));
}

/// Adds minus the log prior of the `log_scales` to `penalty`, and its gradient to `gradient`. They
/// have a normal mean and Student deviations from it, so that few observations give similar scales,
/// and many can show that a variable is inactive.
inline double add_length_scale_penalty(double penalty, const VectorView& log_scales,
                                       VectorRef gradient) {
  constexpr double degrees_of_freedom = 4;
  constexpr double student_scale = 0.7;
  constexpr double squared_scale = degrees_of_freedom * student_scale * student_scale;
  const Index dimension = log_scales.size();
  const double mean = log_scales.mean();
  const double excess = mean - get_typical_log_scale(dimension);
  penalty += excess * excess / 2;
  double slope_sum = 0;
  for (Index j = 0; j < dimension; ++j) {
    const double deviation = log_scales[j] - mean;
    const double base = 1 + deviation * deviation / squared_scale;
    const double slope = (degrees_of_freedom + 1) / squared_scale * deviation / base;
    penalty += (degrees_of_freedom + 1) / 2 * std::log(base);
    gradient[j] += slope;
    slope_sum += slope;
  }
  gradient.array() += (excess - slope_sum) / static_cast<double>(dimension);
  return penalty;
}

/// Minus the log prior of the `Likelihood`'s parameters; adds its gradient. The prior on the noise
/// weakly favours zero.
inline double compute_prior_penalty(const VectorView& parameters, VectorRef gradient) {
  constexpr double noise_slope = 0.15;
  const Index dimension = parameters.size() - 2;
  gradient[dimension] += noise_slope;
  return add_length_scale_penalty(noise_slope * parameters[dimension], parameters.head(dimension),
                                  gradient.head(dimension));
}

inline Vector resolve_widths(const Observations& data, const FitOptions& options) {
  check_observations(data);
  require(options.shortest > 0 && options.shortest <= options.longest && options.longest < infinity,
          "shortest is {} and longest {}; they must be finite, with 0 < shortest <= longest",
          options.shortest, options.longest);
  require(options.restarts >= 0, "restarts is {}; it must be at least 0", options.restarts);
  require(options.tolerance > 0, "tolerance is {}; it must be positive", options.tolerance);
  const Index dimension = data.points.cols();
  if (options.widths.size() > 0) {
    require(options.widths.size() == dimension && all_finite(options.widths) &&
                options.widths.minCoeff() > 0,
            "widths is {}; it needs a positive number for each of {} variables",
            to_string(options.widths), dimension);
    return options.widths;
  }
  Vector widths(dimension);
  for (Index j = 0; j < dimension; ++j) {
    const double extent = data.points.col(j).maxCoeff() - data.points.col(j).minCoeff();
    widths[j] = extent > 0 ? extent : 1;
  }
  return widths;
}

struct HyperparameterEstimate {
  Hyperparameters parameters;
  double log_posterior;  ///< Comparable between kernels on the same data.
};

inline HyperparameterEstimate estimate_hyperparameters(const Observations& data,
                                                       const FitOptions& options) {
  constexpr double max_noise_ratio = 100;
  constexpr double initial_noise_ratio = 1e-2;
  constexpr double initial_log_scale_offset = -0.5;
  constexpr double min_variance = 1e-6;  // relative to the variance of the values
  constexpr double max_variance = 1e8;
  const Likelihood likelihood{data, options.kernel, resolve_widths(data, options),
                              options.estimate_noise};
  const Index dimension = likelihood.dimension();
  const auto make_parameters = [dimension](double log_scale, double noise_ratio, double variance) {
    Vector parameters = Vector::Constant(dimension + 2, log_scale);
    parameters[dimension] = std::log(noise_ratio);
    parameters[dimension + 1] = std::log(variance);
    return parameters;
  };
  BoundedMinimizer minimizer{
      [&](const VectorView& parameters, VectorRef gradient) {
        const double value = likelihood(parameters, gradient);
        return options.prior ? value + compute_prior_penalty(parameters, gradient) : value;
      },
      make_parameters(std::log(options.shortest), min_noise_ratio, min_variance),
      make_parameters(std::log(options.longest),
                      options.estimate_noise ? max_noise_ratio : min_noise_ratio, max_variance),
      {.tolerance = options.tolerance}};

  const Vector default_start = make_parameters(
      get_typical_log_scale(dimension) + initial_log_scale_offset, initial_noise_ratio, 1);
  Minimum best = minimizer.minimize(
      options.start ? likelihood.encode(check_hyperparameters(*options.start, dimension))
                    : default_start);
  for (Index restart = 0; restart < options.restarts; ++restart) {
    Vector shift(default_start.size());
    Random{restart}.fill_normal(shift);
    Minimum other = minimizer.minimize(default_start + shift);
    if (other.value < best.value) {
      best = std::move(other);
    }
  }
  return {.parameters = likelihood.decode(best.x),
          .log_posterior = -best.value - likelihood.get_offset()};
}

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/check_hyperparameters.hpp>
#include <nashkit/detail/gp/kriging_system.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/gp/hyperparameters.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/observations.hpp>
#include <nashkit/gp/prediction.hpp>
#include <nashkit/gp/process.hpp>  // IWYU pragma: keep
#include <numbers>
#include <utility>

namespace nashkit {

struct GaussianProcess::Posterior {
  /// The most points of a joint prediction, whose covariance is dense.
  static constexpr Index max_joint_points = 10'000;
  /// The rows that are predicted at a time, so that they stay in the cache.
  static constexpr Index block_size = 256;

  Posterior(const Observations& observations, AnyKernel correlation, const Hyperparameters& given)
      : data{observations},
        kernel{std::move(correlation)},
        parameters{detail::check_hyperparameters(given, observations.points.cols())},
        scaled_points{scale_points(data.points)},
        system{detail::compute_lower_correlations(kernel, scaled_points),
               data.compute_nuggets(given.noise_variance / given.variance, given.variance),
               data.values, given.mean} {}

  /// Moving the origin to a data point first keeps the digits of large coordinates.
  [[nodiscard]] Matrix scale_points(const MatrixView& points) const {
    detail::require(
        points.cols() == data.points.cols(),
        "points has {} columns; it needs one for each of {} variables, with a point to a row",
        points.cols(), data.points.cols());
    Matrix result(points.rows(), points.cols());
    for (Index j = 0; j < points.cols(); ++j) {
      const auto scale = [origin = data.points(0, j), length = parameters.length_scales[j]](
                             auto x) { return (x - origin) / length; };
      detail::transform_entries(detail::get_column_data(result, j), points.rows(), scale,
                                detail::get_column_data(points, j));
    }
    detail::require(detail::all_finite(result), "points holds a coordinate that is not finite");
    return result;
  }

  /// c(points, observed points).
  [[nodiscard]] Matrix compute_correlations(const MatrixView& points) const {
    const Matrix rows = scale_points(points);
    Matrix cross(rows.rows(), scaled_points.rows());
    Vector point(rows.cols());
    for (Index a = 0; a < cross.cols(); ++a) {
      detail::copy_row(scaled_points, a, point.data());
      kernel.correlate(rows, point, Vector::Map(detail::get_column_data(cross, a), cross.rows()));
    }
    return cross;
  }

  /// Writes one entry of `mean` for each row of `cross`.
  void compute_mean(const Matrix& cross, double* mean) const {
    const Vector products = detail::multiply(cross, system.weights);
    detail::transform_entries(
        mean, cross.rows(), [trend = system.mean](auto x) { return x + trend; }, products.data());
  }

  /// u(x) = (1 - 1' C^-1 c_x) / sqrt(1' C^-1 1) when the mean is estimated.
  [[nodiscard]] Vector compute_trend_error(const Matrix& white_cross) const {
    if (parameters.mean) {
      return detail::make_vector(white_cross.rows(), 0);
    }
    const double norm = std::sqrt(detail::compute_dot(system.white_ones, system.white_ones));
    return detail::map_entries(detail::multiply(white_cross, system.white_ones),
                               [norm](auto x) { return (1 - x) / norm; });
  }

  detail::PooledObservations data;
  AnyKernel kernel;
  Hyperparameters parameters;
  Matrix scaled_points;
  detail::KrigingSystem system;
};

NASHKIT_INLINE GaussianProcess::GaussianProcess(const Observations& data, AnyKernel kernel,
                                                const Hyperparameters& parameters)
    : posterior_{std::make_shared<const Posterior>(data, std::move(kernel), parameters)} {}

NASHKIT_INLINE const Hyperparameters& GaussianProcess::hyperparameters() const {
  return posterior_->parameters;
}

NASHKIT_INLINE const AnyKernel& GaussianProcess::kernel() const { return posterior_->kernel; }

NASHKIT_INLINE double GaussianProcess::trend() const { return posterior_->system.mean; }

NASHKIT_INLINE double GaussianProcess::log_likelihood() const {
  const auto count = static_cast<double>(posterior_->data.points.rows());
  const double variance = hyperparameters().variance;
  return -0.5 * (count * std::log(2 * std::numbers::pi * variance) +
                 detail::compute_log_determinant(posterior_->system.factor) +
                 posterior_->system.compute_residual_square() / variance);
}

NASHKIT_INLINE Vector GaussianProcess::mean(MatrixView points) const {
  Vector result(points.rows());
  for (Index first = 0; first < points.rows(); first += Posterior::block_size) {
    const Index count = std::min(Posterior::block_size, points.rows() - first);
    posterior_->compute_mean(
        posterior_->compute_correlations(detail::get_row_block(points, first, count)),
        result.data() + first);
  }
  return result;
}

NASHKIT_INLINE Tangent GaussianProcess::tangent(VectorView point) const {
  const Posterior& posterior = *posterior_;
  detail::require(point.size() == posterior.data.points.cols(),
                  "point has {} coordinates; it needs one for each of {} variables", point.size(),
                  posterior.data.points.cols());
  const Vector scaled = detail::get_row(posterior.scale_points(detail::view_as_row(point)), 0);
  Vector terms(posterior.scaled_points.rows());
  kernel().correlate(posterior.scaled_points, scaled, terms);
  detail::multiply_entries(terms.data(), terms.size(), terms.data(),
                           posterior.system.weights.data());
  Tangent result{.value = trend() + detail::compute_sum(terms.data(), terms.size()),
                 .gradient = detail::make_vector(scaled.size(), 0)};
  // Far from all observations every term is 0, and the distances may have overflowed.
  if (detail::find_minimum(terms) < 0 || detail::find_maximum(terms) > 0) {
    kernel().add_slope(posterior.scaled_points, scaled, terms, result.gradient);
  }
  for (Index j = 0; j < scaled.size(); ++j) {
    result.gradient[j] /= hyperparameters().length_scales[j];
  }
  return result;
}

NASHKIT_INLINE Prediction GaussianProcess::predict(MatrixView points) const {
  Prediction result{.mean = Vector(points.rows()), .variance = Vector(points.rows())};
  for (Index first = 0; first < points.rows(); first += Posterior::block_size) {
    const Index count = std::min(Posterior::block_size, points.rows() - first);
    Matrix cross = posterior_->compute_correlations(detail::get_row_block(points, first, count));
    posterior_->compute_mean(cross, result.mean.data() + first);
    detail::whiten_rows(posterior_->system.factor, cross);
    Vector explained = detail::make_vector(count, 0);
    for (Index a = 0; a < cross.cols(); ++a) {
      detail::add_squares(explained.data(), count, detail::get_column_data(cross, a));
    }
    const auto compute_variance = [prior = hyperparameters().variance](auto reduction, auto error) {
      return prior * detail::select_max(1 - reduction + error * error, 0.0);
    };
    detail::transform_entries(result.variance.data() + first, count, compute_variance,
                              explained.data(), posterior_->compute_trend_error(cross).data());
  }
  return result;
}

/// cov(x, x') = variance (c(x, x') - c_x' C^-1 c_x' + u(x) u(x')), with u the trend's error.
NASHKIT_INLINE JointPrediction GaussianProcess::joint(MatrixView points) const {
  detail::require(points.rows() <= Posterior::max_joint_points,
                  "a joint prediction was asked at {} points; the most is {}", points.rows(),
                  Posterior::max_joint_points);
  Matrix cross = posterior_->compute_correlations(points);
  JointPrediction result{
      .mean = Vector(points.rows()),
      .covariance = detail::compute_lower_correlations(kernel(), posterior_->scale_points(points))};
  posterior_->compute_mean(cross, result.mean.data());
  detail::whiten_rows(posterior_->system.factor, cross);
  detail::add_gram(result.covariance, cross, -1);
  const Vector error = posterior_->compute_trend_error(cross);
  for (Index b = 0; b < points.rows(); ++b) {
    double* column = detail::get_column_data(result.covariance, b);
    const auto compute_covariance = [prior = hyperparameters().variance, scale = error[b]](
                                        auto correlation, auto other) {
      return prior * (correlation + scale * other);
    };
    detail::transform_entries(column + b, points.rows() - b, compute_covariance, column + b,
                              error.data() + b);
    for (Index a = b + 1; a < points.rows(); ++a) {
      result.covariance(b, a) = column[a];
    }
  }
  return result;
}

}  // namespace nashkit

#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/kriging_system.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/gp/validation.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/process.hpp>  // IWYU pragma: keep
#include <nashkit/gp/types.hpp>
#include <numbers>
#include <utility>

namespace nashkit {

struct GaussianProcess::Posterior {
  /// The maximum number of points of a joint prediction, whose covariance is dense.
  static constexpr Index max_joint_points = 10'000;
  /// The number of rows that are predicted at a time, so that they stay in the cache.
  static constexpr Index block_size = 256;

  Posterior(const Observations& observations, AnyKernel correlation, const Hyperparameters& given)
      : data{observations},
        kernel{std::move(correlation)},
        parameters{detail::check_hyperparameters(given, observations.points.cols())},
        scaled_points{scale_points(data.points)},
        system{detail::compute_lower_correlations(kernel, scaled_points),
               data.compute_nuggets(given.noise_variance / given.variance, given.variance),
               data.values, given.mean} {}

  [[nodiscard]] Matrix scale_points(const MatrixView& points) const {
    detail::require(
        points.cols() == data.points.cols(),
        "points has {} columns; it needs one for each of {} variables, with a point to a row",
        points.cols(), data.points.cols());
    Matrix result =
        detail::scale_points(points, detail::get_row(data.points, 0), parameters.length_scales);
    detail::require(detail::all_finite(result), "points holds a coordinate that is not finite");
    return result;
  }

  /// c(points, observed points).
  [[nodiscard]] Matrix compute_correlations(const MatrixView& points) const {
    const Matrix rows = scale_points(points);
    Matrix cross(rows.rows(), scaled_points.rows());
    Vector point;
    for (Index a = 0; a < cross.cols(); ++a) {
      point = scaled_points.row(a);
      kernel.correlate(rows, point, cross.col(a));
    }
    return cross;
  }

  /// b + c_x' C^-1 e for each row c_x' of `cross`.
  [[nodiscard]] Vector compute_mean(const Matrix& cross) const {
    return detail::multiply(cross, system.weights).array() + system.mean;
  }

  /// u(x) = (1 - 1' C^-1 c_x) / sqrt(1' C^-1 1) if the mean is estimated, and otherwise 0.
  [[nodiscard]] Vector compute_trend_error(const Matrix& white_cross) const {
    if (parameters.mean) {
      return Vector::Zero(white_cross.rows());
    }
    return (1 - detail::multiply(white_cross, system.white_ones).array()) /
           system.white_ones.norm();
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
    result.segment(first, count) =
        posterior_->compute_mean(posterior_->compute_correlations(points.middleRows(first, count)));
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
  terms = terms.cwiseProduct(posterior.system.weights);
  Vector gradient = Vector::Zero(scaled.size());
  // Far from all observations every term is 0, and the distances may have overflowed.
  if (terms.minCoeff() < 0 || terms.maxCoeff() > 0) {
    kernel().add_slope(posterior.scaled_points, scaled, terms, gradient);
  }
  return {.value = trend() + terms.sum(),
          .gradient = gradient.cwiseQuotient(hyperparameters().length_scales)};
}

/// var(x) = variance (1 - c_x' C^-1 c_x + u(x)^2), with u the trend's error.
NASHKIT_INLINE Prediction GaussianProcess::predict(MatrixView points) const {
  Prediction result{.mean = Vector(points.rows()), .variance = Vector(points.rows())};
  for (Index first = 0; first < points.rows(); first += Posterior::block_size) {
    const Index count = std::min(Posterior::block_size, points.rows() - first);
    Matrix cross = posterior_->compute_correlations(points.middleRows(first, count));
    result.mean.segment(first, count) = posterior_->compute_mean(cross);
    detail::whiten_rows(posterior_->system.factor, cross);
    Eigen::ArrayXd explained = Eigen::ArrayXd::Zero(count);
    for (Index a = 0; a < cross.cols(); ++a) {
      explained += cross.col(a).array().square();
    }
    const Eigen::ArrayXd error = posterior_->compute_trend_error(cross);
    result.variance.segment(first, count) =
        hyperparameters().variance * (1 - explained + error.square()).max(0);
  }
  return result;
}

/// cov(x, x') = variance (c(x, x') - c_x' C^-1 c_x' + u(x) u(x')), with u the trend's error.
NASHKIT_INLINE JointPrediction GaussianProcess::joint(MatrixView points) const {
  detail::require(points.rows() <= Posterior::max_joint_points,
                  "a joint prediction was asked at {} points; the maximum is {}", points.rows(),
                  Posterior::max_joint_points);
  Matrix cross = posterior_->compute_correlations(points);
  JointPrediction result{
      .mean = posterior_->compute_mean(cross),
      .covariance = detail::compute_lower_correlations(kernel(), posterior_->scale_points(points))};
  detail::whiten_rows(posterior_->system.factor, cross);
  detail::add_gram(result.covariance, cross, -1);
  const Vector error = posterior_->compute_trend_error(cross);
  for (Index b = 0; b < points.rows(); ++b) {
    const Index rest = points.rows() - b;
    auto column = result.covariance.col(b).tail(rest);
    column = hyperparameters().variance * (column + error[b] * error.tail(rest));
    for (Index a = b + 1; a < points.rows(); ++a) {
      result.covariance(b, a) = result.covariance(a, b);
    }
  }
  return result;
}

}  // namespace nashkit

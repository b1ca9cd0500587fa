#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/kriging_system.hpp>
#include <nashkit/gp/paths.hpp>  // IWYU pragma: keep
#include <nashkit/gp/process.hpp>
#include <nashkit/gp/types.hpp>
#include <utility>

namespace nashkit {

NASHKIT_INLINE SamplePaths::SamplePaths(const GaussianProcess& process, MatrixView points,
                                        Index count, std::uint64_t seed)
    : random_{seed}, prior_variance_{process.hyperparameters().variance} {
  constexpr Index max_path_values = 100'000'000;
  const Index max_count = max_path_values / std::max<Index>(points.rows(), 1);
  detail::require(count >= 1 && count <= max_count,
                  "count is {}; at {} points it must be from 1 to {}", count, points.rows(),
                  max_count);
  JointPrediction posterior = process.joint(points);
  const double rounding = detail::known_variance_ratio * prior_variance_;
  detail::Flags is_known(points.rows());
  for (Index row = 0; row < points.rows(); ++row) {
    double& variance = posterior.covariance(row, row);
    is_known[row] = variance <= rounding ? 1 : 0;
    variance = std::max(variance, 0.0) + rounding;
  }
  sampler_ = {std::move(posterior.covariance), 1, is_known};
  Matrix normals(count, points.rows());
  random_.fill_normal(Vector::Map(normals.data(), normals.size()));
  values_ = sampler_.draw(normals);
  for (Index path = 0; path < count; ++path) {
    values_.col(path) += posterior.mean;
  }
}

NASHKIT_INLINE void SamplePaths::update(Index row, double value, double noise_variance) {
  detail::require(row >= 0 && row < values_.rows(), "row is {}; the paths have {} points", row,
                  values_.rows());
  detail::require(
      std::isfinite(value) && noise_variance >= 0 && noise_variance < infinity,
      "value is {} and noise_variance {}; both must be finite, and the variance at least 0", value,
      noise_variance);
  if (sampler_.get_observation_variance(row, noise_variance) <=
      2 * detail::known_variance_ratio * prior_variance_) {
    return;
  }
  Vector gain(values_.rows());
  sampler_.compute_gain(row, noise_variance, gain.data());
  for (Index path = 0; path < values_.cols(); ++path) {
    const double observation = values_(row, path) + std::sqrt(noise_variance) * random_.normal();
    values_.col(path) += (value - observation) * gain;
  }
  sampler_.condition(row, noise_variance);
}

}  // namespace nashkit

#pragma once

#include <cmath>
#include <concepts>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/numerics/gemm_kernels.hpp>

namespace nashkit::detail {

/// Draws from a multivariate normal distribution of mean 0, and conditions the draws. It stores the
/// covariance as standard deviations and correlations, so that single precision suffices for
/// variances of very different sizes.
template <std::floating_point Scalar>
class JointSampler {
 public:
  using Array = Eigen::ArrayX<Scalar>;

  JointSampler() = default;

  /// Values are divided by `unit`. The diagonal of `covariance` must be positive. Rows that are
  /// flagged in `is_known` get zero variance. `covariance` is taken by value to free it before a
  /// draw.
  JointSampler(Matrix covariance, double unit, const Flags& is_known)
      : deviations_(covariance.rows()), correlations_(covariance.rows(), covariance.rows()) {
    Eigen::ArrayXd inverses(covariance.rows());
    for (Index row = 0; row < covariance.rows(); ++row) {
      inverses[row] = 1 / std::sqrt(covariance(row, row));
      deviations_[row] = is_known[row] != 0 ? 0 : static_cast<Scalar>(1 / (inverses[row] * unit));
    }
    for (Index b = 0; b < covariance.cols(); ++b) {
      correlations_.col(b) =
          (covariance.col(b).array() * inverses * inverses[b] + correlation_offset)
              .template cast<Scalar>();
    }
  }

  [[nodiscard]] const Array& get_deviations() const { return deviations_; }

  /// One draw, as a column, for each row of the independent standard `normals`.
  [[nodiscard]] Eigen::MatrixX<Scalar> draw(const BlockView<Scalar>& normals) const {
    Eigen::MatrixX<Scalar> draws =
        multiply_lower<Scalar>(factor_with_jitter(correlations_, min_jitter, true), normals);
    for (Index path = 0; path < draws.cols(); ++path) {
      draws.col(path).array() *= deviations_;
    }
    return draws;
  }

  /// The variance of an observation at `row`.
  [[nodiscard]] Scalar get_observation_variance(Index row, Scalar noise_variance) const {
    return deviations_[row] * deviations_[row] + noise_variance;
  }

  /// Writes the Kalman gain of an observation at `row`, cov(., x) / (var(x) + noise variance). A
  /// draw is conditioned by adding the gain times (observation - draw(x) - noise) [Chevalier2014].
  void compute_gain(Index row, Scalar noise_variance, Scalar* gain) const {
    const Scalar scale = deviations_[row] / get_observation_variance(row, noise_variance);
    Array::Map(gain, deviations_.size()) = correlations_.col(row).array() * deviations_ * scale;
  }

  /// Updates the covariance for an observation at `row`.
  [[gnu::flatten]] void condition(Index row, Scalar noise_variance) {
    const Scalar signal_fraction =
        deviations_[row] * deviations_[row] / get_observation_variance(row, noise_variance);
    const Array cross = correlations_.col(row);
    const Array shrinkage = (1 - signal_fraction * cross * cross).max(min_jitter).sqrt();
    const Array inverses = shrinkage.inverse();
    deviations_ *= shrinkage;
    for (Index b = 0; b < cross.size(); ++b) {
      auto column = correlations_.col(b).array();
      column = (column - signal_fraction * cross[b] * cross) * inverses * inverses[b];
    }
  }

 private:
  static constexpr Scalar min_jitter = std::same_as<Scalar, float> ? Scalar(2e-5) : Scalar(1e-13);
  /// Is added to every correlation to keep subnormal numbers, which are slow, out of the factor.
  static constexpr double correlation_offset = min_jitter / 2e4;

  Array deviations_;
  Eigen::MatrixX<Scalar> correlations_;
};

}  // namespace nashkit::detail

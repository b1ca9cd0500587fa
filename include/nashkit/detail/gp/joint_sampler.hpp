#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/numerics/gemm_kernels.hpp>

namespace nashkit::detail {

/// Draws from a multivariate normal distribution of mean 0, and conditions the draws. It holds the
/// covariance as deviations and correlations, so that single precision covers both the points that
/// are nearly known and those that are not.
template <std::floating_point Scalar>
class JointSampler {
 public:
  JointSampler() = default;

  /// Values are divided by `unit`. The diagonal of `covariance` must be positive. Rows that are
  /// flagged in `is_known` get no variance at all.
  JointSampler(Matrix covariance, double unit, const Flags& is_known)
      : deviations_(covariance.rows()), correlations_(covariance.rows(), covariance.rows()) {
    const Index count = covariance.rows();
    Vector inverses(count);
    for (Index row = 0; row < count; ++row) {
      inverses[row] = 1 / std::sqrt(covariance(row, row));
      deviations_[row] = is_known[row] != 0 ? 0 : static_cast<Scalar>(1 / (inverses[row] * unit));
    }
    for (Index b = 0; b < count; ++b) {
      double* column = get_column_data(covariance, b);
      // The offset keeps subnormal numbers, which are slow, out of the factor.
      const auto normalize = [scale = inverses[b]](auto entry, auto inverse) {
        return entry * inverse * scale + jitter / 2e4;
      };
      transform_entries(column, count, normalize, column, inverses.data());
      std::copy_n(column, count, get_column_data(correlations_, b));
    }
  }

  [[nodiscard]] const Eigen::ArrayX<Scalar>& get_deviations() const { return deviations_; }

  /// A column for each row of `normals`, which are independent and standard.
  [[nodiscard]] Eigen::MatrixX<Scalar> draw(const BlockView<Scalar>& normals) const {
    Eigen::MatrixX<Scalar> draws =
        multiply_lower<Scalar>(factor_with_jitter(correlations_, jitter, true), normals);
    for (Index path = 0; path < draws.cols(); ++path) {
      Scalar* column = get_column_data(draws, path);
      multiply_entries(column, draws.rows(), column, deviations_.data());
    }
    return draws;
  }

  /// The variance of an observation at `row`.
  [[nodiscard]] Scalar get_observation_variance(Index row, Scalar noise_variance) const {
    return deviations_[row] * deviations_[row] + noise_variance;
  }

  /// The Kalman gain of an observation at `row`, cov(., x) / (var(x) + noise variance). A draw is
  /// conditioned by adding the gain times (observation - draw(x) - noise) [Chevalier2014].
  void compute_gain(Index row, Scalar noise_variance, Scalar* gain) const {
    const Scalar scale = deviations_[row] / get_observation_variance(row, noise_variance);
    const auto to_gain = [scale](auto correlation, auto deviation) {
      return correlation * deviation * scale;
    };
    transform_entries(gain, deviations_.size(), to_gain, get_column_data(correlations_, row),
                      deviations_.data());
  }

  /// Updates the covariance for that observation.
  void condition(Index row, Scalar noise_variance) {
    const Index count = deviations_.size();
    const Scalar share =
        deviations_[row] * deviations_[row] / get_observation_variance(row, noise_variance);
    Eigen::ArrayX<Scalar> cross(count);
    Eigen::ArrayX<Scalar> inverses(count);
    for (Index a = 0; a < count; ++a) {
      cross[a] = correlations_(a, row);
      const Scalar remaining = std::sqrt(std::max(1 - share * cross[a] * cross[a], jitter));
      deviations_[a] *= remaining;
      inverses[a] = 1 / remaining;
    }
    for (Index b = 0; b < count; ++b) {
      Scalar* column = get_column_data(correlations_, b);
      const auto update = [weight = share * cross[b], scale = inverses[b]](
                              auto correlation, auto other, auto inverse) {
        return (correlation - weight * other) * inverse * scale;
      };
      transform_entries(column, count, update, column, cross.data(), inverses.data());
    }
  }

 private:
  static constexpr Scalar jitter = std::same_as<Scalar, float> ? Scalar(2e-5) : Scalar(1e-13);

  Eigen::ArrayX<Scalar> deviations_;
  Eigen::MatrixX<Scalar> correlations_;
};

}  // namespace nashkit::detail

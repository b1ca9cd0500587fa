#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/gp/kernels.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// A posterior variance below this fraction of the prior's is rounding error: the value is known.
inline constexpr double known_variance_ratio = 1e-13;

/// (points(a, j) - origin[j]) / length_scales[j]. An origin among the points keeps the digits of
/// large coordinates.
[[gnu::noinline]] inline Matrix scale_points(const MatrixView& points, const Vector& origin,
                                             const Vector& length_scales) {
  Matrix scaled(points.rows(), points.cols());
  for (Index j = 0; j < points.cols(); ++j) {
    scaled.col(j) = (points.col(j).array() - origin[j]) / length_scales[j];
  }
  return scaled;
}

/// The lower triangle of c(points, points); the rest is zero.
inline Matrix compute_lower_correlations(const AnyKernel& kernel, const Matrix& points) {
  const Index count = points.rows();
  Matrix correlations = Matrix::Zero(count, count);
  Vector point;
  for (Index b = 0; b < count; ++b) {
    point = points.row(b);
    kernel.correlate(points.bottomRows(count - b), point, correlations.col(b).tail(count - b));
  }
  return correlations;
}

/// The linear algebra that the likelihood and the posterior share. With C the covariance of the
/// values y in units of the process variance, b the constant mean and e = y - b 1:
struct KrigingSystem {
  KrigingSystem(Matrix correlations, const Vector& nuggets, Vector values,
                std::optional<double> known_mean) {
    constexpr double min_jitter = 1e-12;
    const double center = known_mean.value_or(values[0]);
    correlations.diagonal() += nuggets;
    values.array() -= center;
    factor = factor_with_jitter(correlations, min_jitter);
    white_ones = solve_lower(factor, Vector::Ones(values.size()));
    white_residuals = solve_lower(factor, std::move(values));
    const double shift =
        known_mean ? 0 : white_ones.dot(white_residuals) / white_ones.squaredNorm();
    mean = center + shift;
    white_residuals -= shift * white_ones;
    weights = solve_lower_transposed(factor, white_residuals);
  }

  /// e' C^-1 e.
  [[nodiscard]] double compute_residual_square() const { return white_residuals.squaredNorm(); }

  /// The lower triangle of C^-1 = U U', U = L^-T. Working in panels skips U's zeros, which are
  /// two thirds of the arithmetic.
  [[nodiscard]] Matrix compute_lower_inverse() const {
    constexpr Index panel_width = 32;
    const Index count = factor.rows();
    Matrix upper = Matrix::Identity(count, count);
    Matrix inverse = Matrix::Zero(count, count);
    for (Index first = 0; first < count; first += panel_width) {
      const Index width = std::min(panel_width, count - first);
      const Index rest = count - first;
      const Index end = first + width;
      whiten_rows(factor.block(first, first, rest, rest), upper.block(first, first, width, rest));
      add_gram(inverse.block(0, 0, end, end), upper.block(0, first, end, width), 1);
    }
    return inverse;
  }

  Matrix factor;           ///< L, with L L' = C
  Vector white_ones;       ///< L^-1 1
  Vector white_residuals;  ///< L^-1 e
  Vector weights;          ///< C^-1 e
  double mean;             ///< b, given or (1' C^-1 y) / (1' C^-1 1)
};

}  // namespace nashkit::detail

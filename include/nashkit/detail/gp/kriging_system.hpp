#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/gp/kernels.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// A posterior variance below this fraction of the prior's is rounding error: the value is known.
inline constexpr double known_variance_ratio = 1e-13;

/// The lower triangle of c(points, points); the rest is zero.
inline Matrix compute_lower_correlations(const AnyKernel& kernel, const Matrix& points) {
  const Index count = points.rows();
  Matrix correlations = make_zero_matrix(count, count);
  Vector point(points.cols());
  for (Index b = 0; b < count; ++b) {
    copy_row(points, b, point.data());
    kernel.correlate(get_row_block(points, b, count - b), point,
                     Vector::Map(get_column_data(correlations, b) + b, count - b));
  }
  return correlations;
}

/// The linear algebra that the likelihood and the posterior share. With C the covariance of the
/// values y in units of the process variance, b the constant mean and e = y - b 1:
struct KrigingSystem {
  KrigingSystem(Matrix correlations, const Vector& nuggets, Vector values,
                std::optional<double> known_mean) {
    const double centre = known_mean.value_or(values[0]);
    for (Index a = 0; a < values.size(); ++a) {
      correlations(a, a) += nuggets[a];
      values[a] -= centre;
    }
    factor = factor_with_jitter(correlations, 1e-12);
    white_ones = solve_lower(factor, make_vector(values.size(), 1));
    white_residuals = solve_lower(factor, std::move(values));
    const double shift =
        known_mean ? 0
                   : compute_dot(white_ones, white_residuals) / compute_dot(white_ones, white_ones);
    mean = centre + shift;
    add_scaled(white_residuals, -shift, white_ones);
    weights = solve_lower_transposed(factor, white_residuals);
  }

  /// e' C^-1 e.
  [[nodiscard]] double compute_residual_square() const {
    return compute_dot(white_residuals, white_residuals);
  }

  /// The lower triangle of C^-1 = U U', U = L^-T. Working in panels skips U's zeros, which are
  /// two thirds of the arithmetic.
  [[nodiscard]] Matrix lower_inverse() const {
    constexpr Index panel = 32;
    const Index count = factor.rows();
    Matrix upper = make_diagonal_matrix(count, 1);
    Matrix inverse = make_zero_matrix(count, count);
    for (Index first = 0; first < count; first += panel) {
      const Index width = std::min(panel, count - first);
      const Index rest = count - first;
      const Index end = first + width;
      whiten_rows(get_block(factor, first, first, rest, rest),
                  get_block(upper, first, first, width, rest));
      add_gram(get_block(inverse, 0, 0, end, end),
               get_block(std::as_const(upper), 0, first, end, width), 1);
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

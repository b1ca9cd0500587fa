#pragma once

#include <nashkit/core/types.hpp>

namespace nashkit::detail {

inline constexpr double default_min_independence = 1e-4;

/// The coefficients c that minimise |residual + columns c|, by Gram-Schmidt. A column is used only
/// if more than `min_independence` of its length is orthogonal to the earlier ones. The least
/// residual is left in `residual`.
inline Vector solve_least_squares(Matrix columns, Vector& residual,
                                  double min_independence = default_min_independence) {
  const Index count = columns.cols();
  Matrix triangle = Matrix::Zero(count, count);
  Vector coefficients = Vector::Zero(count);
  for (Index j = 0; j < count; ++j) {
    const double length = columns.col(j).norm();
    for (Index k = 0; k < j; ++k) {
      triangle(k, j) = columns.col(k).dot(columns.col(j));
      columns.col(j) -= triangle(k, j) * columns.col(k);
    }
    const double orthogonal_length = columns.col(j).norm();
    const bool is_used = orthogonal_length > min_independence * length;
    triangle(j, j) = is_used ? orthogonal_length : 1;
    columns.col(j) *= is_used ? 1 / orthogonal_length : 0;
    coefficients[j] = -columns.col(j).dot(residual);
    residual += coefficients[j] * columns.col(j);
  }
  for (Index j = count - 1; j >= 0; --j) {
    coefficients[j] /= triangle(j, j);
    coefficients.head(j) -= coefficients[j] * triangle.col(j).head(j);
  }
  return coefficients;
}

}  // namespace nashkit::detail

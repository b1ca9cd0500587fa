#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>

/// Linear algebra from its definitions. Eigen's products and decompositions take seconds each to
/// compile.
namespace reference_algebra {

using nashkit::Index;
using nashkit::Matrix;

/// The matrix of entry(row, column), called in column-major order.
template <class Function>
Matrix generate_matrix(Index rows, Index columns, Function entry) {
  Matrix matrix(rows, columns);
  for (Index column = 0; column < columns; ++column) {
    for (Index row = 0; row < rows; ++row) {
      matrix(row, column) = entry(row, column);
    }
  }
  return matrix;
}

inline Matrix transpose(const Matrix& matrix) {
  return generate_matrix(matrix.cols(), matrix.rows(),
                         [&](Index i, Index j) { return matrix(j, i); });
}

inline Matrix multiply(const Matrix& left, const Matrix& right) {
  return generate_matrix(left.rows(), right.cols(), [&](Index i, Index j) {
    double sum = 0;
    for (Index k = 0; k < left.cols(); ++k) {
      sum += left(i, k) * right(k, j);
    }
    return sum;
  });
}

/// diagonal I + weight rows rows'.
inline Matrix compute_gram(const Matrix& rows, double weight, double diagonal = 0) {
  const Matrix product = multiply(rows, transpose(rows));
  return generate_matrix(rows.rows(), rows.rows(), [&](Index i, Index j) {
    return weight * product(i, j) + (i == j ? diagonal : 0);
  });
}

/// The Cholesky factor of the leading `size` rows and columns.
inline Matrix compute_cholesky(const Matrix& matrix, Index size) {
  Matrix lower(size, size);
  for (Index i = 0; i < size; ++i) {
    for (Index j = 0; j <= i; ++j) {
      double remainder = matrix(i, j);
      for (Index k = 0; k < j; ++k) {
        remainder -= lower(i, k) * lower(j, k);
      }
      lower(j, i) = 0;
      lower(i, j) = i == j ? std::sqrt(remainder) : remainder / lower(j, j);
    }
  }
  return lower;
}

/// The Frobenius norm of first - second, for contiguous matrices or vectors of equal size.
double compute_error(const auto& first, const auto& second) {
  double squares = first.size() == second.size() ? 0 : nashkit::infinity;
  for (Index k = 0; k < std::min(first.size(), second.size()); ++k) {
    squares += std::pow(first(k) - second(k), 2);
  }
  return std::sqrt(squares);
}

/// The Frobenius norm.
double compute_norm(const auto& values) {
  double squares = 0;
  for (Index k = 0; k < values.size(); ++k) {
    squares += std::pow(values(k), 2);
  }
  return std::sqrt(squares);
}

/// The test of Eigen's `isApprox`, with its default precision.
bool is_approx(const auto& first, const auto& second, double precision = 1e-12) {
  return compute_error(first, second) <=
         precision * std::min(compute_norm(first), compute_norm(second));
}

}  // namespace reference_algebra

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/numerics/gemm_kernels.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <optional>
#include <type_traits>
#include <utility>

/// Products, triangular solves and the Cholesky factorisation. Those that do not call Eigen select
/// their vector width at run time; benchmarks/linear_algebra.cpp times each beside Eigen's.
namespace nashkit::detail {

/// sum += weight left right'. With `is_lower_only`, the strict upper triangle is unspecified.
template <class Scalar = double>
void add_product(BlockRef<Scalar> sum, BlockView<Scalar> left, BlockView<Scalar> right,
                 std::type_identity_t<Scalar> weight, bool is_lower_only = false) {
  constexpr Index panel_width = 128;
  for (Index first = 0; first < left.cols(); first += panel_width) {
    const Index depth = std::min(panel_width, left.cols() - first);
    run_vectorized<ProductSum<Scalar>>(
        sum, BlockView<Scalar>{left.block(0, first, left.rows(), depth)},
        BlockView<Scalar>{right.block(0, first, right.rows(), depth)}, weight, is_lower_only);
  }
}

/// Adds weight rows rows' to the lower triangle of `sum`. The strict upper one is unspecified.
template <class Scalar = double>
void add_gram(BlockRef<Scalar> sum, BlockView<Scalar> rows, std::type_identity_t<Scalar> weight) {
  add_product<Scalar>(sum, rows, rows, weight, true);
}

/// lower right', where the strict upper triangle of `lower` is zero.
template <class Scalar = double>
Eigen::MatrixX<Scalar> multiply_lower(BlockView<Scalar> lower, BlockView<Scalar> right) {
  constexpr Index panel_width = 64;
  Eigen::MatrixX<Scalar> product = Eigen::MatrixX<Scalar>::Zero(lower.rows(), right.rows());
  for (Index first = 0; first < lower.rows(); first += panel_width) {
    const Index rest = lower.rows() - first;
    const Index depth = std::min(panel_width, rest);
    add_product<Scalar>(product.block(first, 0, rest, product.cols()),
                        lower.block(first, first, rest, depth),
                        right.block(0, first, right.rows(), depth), 1);
  }
  return product;
}

/// Replaces each row v' of `rows` by (L^-1 v)', where L is the lower triangle of `lower`.
template <class Scalar = double>
void whiten_rows(BlockView<Scalar> lower, BlockRef<Scalar> rows) {
  constexpr Index panel_width = 256;
  for (Index first = 0; first < lower.rows(); first += panel_width) {
    const Index width = std::min(panel_width, lower.rows() - first);
    const Index rest = lower.rows() - first - width;
    BlockRef<Scalar> solved = rows.block(0, first, rows.rows(), width);
    run_vectorized<ForwardSubstitution<Scalar>>(
        BlockView<Scalar>{lower.block(first, first, width, width)}, solved);
    if (rest > 0) {
      add_product<Scalar>(rows.block(0, first + width, rows.rows(), rest), solved,
                          lower.block(first + width, first, rest, width), -1);
    }
  }
}

/// The unblocked Cholesky factorisation, for the small diagonal blocks of `factor_in_place`.
template <class Scalar>
bool factor_diagonal_block(BlockRef<Scalar> block) {
  const Index size = block.rows();
  for (Index j = 0; j < size; ++j) {
    if (!(block(j, j) > 0)) {
      return false;
    }
    block(j, j) = std::sqrt(block(j, j));
    block.col(j).tail(size - j - 1) /= block(j, j);
    for (Index k = j + 1; k < size; ++k) {
      block.col(k).tail(size - k) -= block(k, j) * block.col(j).tail(size - k);
    }
  }
  return true;
}

/// Replaces the lower triangle of `matrix` by its Cholesky factor, or returns false if it is not
/// positive definite. The strict upper triangle is unspecified.
template <class Scalar>
bool factor_in_place(BlockRef<Scalar> matrix) {
  const Index panel_width = matrix.rows() > 256 ? 64 : 16;
  for (Index first = 0; first < matrix.rows(); first += panel_width) {
    const Index width = std::min(panel_width, matrix.rows() - first);
    const Index rest = matrix.rows() - first - width;
    BlockRef<Scalar> diagonal = matrix.block(first, first, width, width);
    if (!factor_diagonal_block<Scalar>(diagonal)) {
      return false;
    }
    if (rest > 0) {
      BlockRef<Scalar> below = matrix.block(first + width, first, rest, width);
      whiten_rows<Scalar>(diagonal, below);
      add_gram<Scalar>(matrix.block(first + width, first + width, rest, rest), below, -1);
    }
  }
  return true;
}

/// L with L L' = matrix + jitter I, from the lower triangle of a matrix that may be singular. The
/// jitter is the first of 0, `min_jitter`, 10 `min_jitter`, ... for which every pivot exceeds
/// `min_jitter` / 10. With `is_singular`, 0 is skipped.
template <class Scalar>
Eigen::MatrixX<Scalar> factor_with_jitter(const Eigen::MatrixX<Scalar>& matrix, Scalar min_jitter,
                                          bool is_singular = false) {
  constexpr Scalar growth = 10;
  for (Scalar jitter = is_singular ? min_jitter : 0;;
       jitter = std::max(min_jitter, growth * jitter)) {
    require(std::isfinite(jitter), "the kernel gave a correlation that is not finite");
    Eigen::MatrixX<Scalar> factor = matrix;
    for (Index j = 0; j < factor.cols(); ++j) {
      factor(j, j) += jitter;
    }
    bool is_valid = factor_in_place<Scalar>(factor);
    for (Index j = 0; is_valid && j < factor.cols(); ++j) {
      is_valid = factor(j, j) * factor(j, j) > min_jitter / growth;
      std::fill_n(&factor(0, j), j, 0);
    }
    if (is_valid) {
      return factor;
    }
  }
}

/// Writes matrix * vector to `product`. It is faster than Eigen's product only for few columns.
inline void multiply_into(const MatrixView& matrix, const double* vector, double* product) {
  const auto add_term = [vector](auto& sum, const auto& entries, Index j) {
    sum.values += entries.values * vector[j];
  };
  fold_rows<Arithmetic::fused>(matrix, start_sum, add_term, product);
}

/// matrix * vector. Its callers share one instantiation of Eigen's product.
[[gnu::noinline]] inline Vector multiply(const Matrix& matrix, const Vector& vector) {
  return matrix * vector;
}

/// matrix += weight vector vector'.
inline void add_outer_square(Matrix& matrix, double weight, const Vector& vector) {
  for (Index j = 0; j < vector.size(); ++j) {
    matrix.col(j) += weight * vector[j] * vector;
  }
}

/// L^-1 vector, where L is the lower triangle of `lower`.
inline Vector solve_lower(const Matrix& lower, Vector vector) {
  lower.triangularView<Eigen::Lower>().solveInPlace(vector);
  return vector;
}

/// L^-T vector, where L is the lower triangle of `lower`.
inline Vector solve_lower_transposed(const Matrix& lower, Vector vector) {
  lower.transpose().triangularView<Eigen::Upper>().solveInPlace(vector);
  return vector;
}

/// log det(L L'), where L is the lower triangle of `lower`.
inline double compute_log_determinant(const Matrix& lower) {
  double sum = 0;
  for (Index j = 0; j < lower.rows(); ++j) {
    sum += std::log(lower(j, j));
  }
  return 2 * sum;
}

/// matrix^-1 vector, from the lower triangle of `matrix`, if that is positive definite.
inline std::optional<Vector> solve_positive_definite(Matrix matrix, Vector vector) {
  if (!factor_in_place<double>(matrix)) {
    return std::nullopt;
  }
  return solve_lower_transposed(matrix, solve_lower(matrix, std::move(vector)));
}

}  // namespace nashkit::detail

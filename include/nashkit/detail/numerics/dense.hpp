#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/numerics/fold_rows.hpp>
#include <nashkit/detail/numerics/gemm_kernels.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <optional>
#include <type_traits>
#include <utility>

/// Products, solves and factors, in panels that fit the cache.
namespace nashkit::detail {

/// sum += weight left right'.
template <class Scalar = double>
void add_product(BlockRef<Scalar> sum, BlockView<Scalar> left, BlockView<Scalar> right,
                 std::type_identity_t<Scalar> weight, bool lower_only = false) {
  constexpr Index panel = 128;
  for (Index first = 0; first < left.cols(); first += panel) {
    const Index depth = std::min(panel, left.cols() - first);
    run_vectorized<ProductSum<Scalar>>(sum, BlockView<Scalar>{get_column_block(left, first, depth)},
                                       BlockView<Scalar>{get_column_block(right, first, depth)},
                                       weight, lower_only);
  }
}

/// Adds `weight` rows rows' to the lower triangle of `sum`, and spoils the upper one.
template <class Scalar = double>
void add_gram(BlockRef<Scalar> sum, BlockView<Scalar> rows, std::type_identity_t<Scalar> weight) {
  add_product<Scalar>(sum, rows, rows, weight, true);
}

/// lower right', where the upper triangle of `lower` is zero.
template <class Scalar = double>
Eigen::MatrixX<Scalar> multiply_lower(BlockView<Scalar> lower, BlockView<Scalar> right) {
  constexpr Index panel = 64;
  Eigen::MatrixX<Scalar> product = make_zero_matrix<Scalar>(lower.rows(), right.rows());
  for (Index first = 0; first < lower.rows(); first += panel) {
    const Index rest = lower.rows() - first;
    const Index depth = std::min(panel, rest);
    add_product<Scalar>(get_block(product, first, 0, rest, product.cols()),
                        get_block(lower, first, first, rest, depth),
                        get_column_block(right, first, depth), 1);
  }
  return product;
}

/// Replaces each row v' by (L^-1 v)'.
template <class Scalar = double>
void whiten_rows(BlockView<Scalar> lower, BlockRef<Scalar> rows) {
  constexpr Index panel = 256;
  for (Index first = 0; first < lower.rows(); first += panel) {
    const Index width = std::min(panel, lower.rows() - first);
    const Index rest = lower.rows() - first - width;
    BlockRef<Scalar> solved = get_column_block(rows, first, width);
    run_vectorized<ForwardSubstitution<Scalar>>(
        BlockView<Scalar>{get_block(lower, first, first, width, width)}, solved);
    if (rest > 0) {
      add_product<Scalar>(get_column_block(rows, first + width, rest), solved,
                          get_block(lower, first + width, first, rest, width), -1);
    }
  }
}

/// The unblocked Cholesky factorisation, for the diagonal blocks of `factor_in_place`. Eigen's
/// would instantiate its whole matrix product, which takes longer to compile than all of this
/// module.
template <class Scalar>
bool factor_block(BlockRef<Scalar> block) {
  const Index size = block.rows();
  for (Index j = 0; j < size; ++j) {
    Scalar* column = get_column_data(block, j);
    if (!(column[j] > 0)) {
      return false;
    }
    const Scalar pivot = std::sqrt(column[j]);
    column[j] = pivot;
    transform_entries(
        column + j + 1, size - j - 1, [pivot](auto x) { return x / pivot; }, column + j + 1);
    for (Index k = j + 1; k < size; ++k) {
      add_scaled(get_column_data(block, k) + k, size - k, -column[k], column + k);
    }
  }
  return true;
}

/// Replaces a lower triangle by its Cholesky factor, if it has one. The upper triangle is spoilt.
template <class Scalar>
bool factor_in_place(BlockRef<Scalar> matrix) {
  const Index panel = matrix.rows() > 256 ? 64 : 16;
  for (Index first = 0; first < matrix.rows(); first += panel) {
    const Index width = std::min(panel, matrix.rows() - first);
    const Index rest = matrix.rows() - first - width;
    BlockRef<Scalar> corner = get_block(matrix, first, first, width, width);
    if (!factor_block<Scalar>(corner)) {
      return false;
    }
    if (rest > 0) {
      BlockRef<Scalar> below = get_block(matrix, first + width, first, rest, width);
      whiten_rows<Scalar>(corner, below);
      add_gram<Scalar>(get_block(matrix, first + width, first + width, rest, rest), below, -1);
    }
  }
  return true;
}

/// matrix * vector.
inline Vector multiply(const Matrix& matrix, const Vector& vector) {
  Vector product(matrix.rows());
  run_vectorized<FoldRows>(MatrixView{matrix}, WeightedSum{vector.data()}, product.data());
  return product;
}

/// matrix += weight vector vector'.
inline void add_outer_square(Matrix& matrix, double weight, const Vector& vector) {
  for (Index column = 0; column < vector.size(); ++column) {
    add_scaled(get_column_data(matrix, column), vector.size(), weight * vector[column],
               vector.data());
  }
}

/// L^-1 vector, for a lower triangular L.
inline Vector solve_lower(const Matrix& lower, Vector vector) {
  for (Index j = 0; j < vector.size(); ++j) {
    const double* diagonal = get_column_data(lower, j) + j;
    vector[j] /= *diagonal;
    add_scaled(vector.data() + j + 1, vector.size() - j - 1, -vector[j], diagonal + 1);
  }
  return vector;
}

/// L^-T vector, for a lower triangular L.
inline Vector solve_lower_transposed(const Matrix& lower, Vector vector) {
  for (Index j = vector.size() - 1; j >= 0; --j) {
    const double* diagonal = get_column_data(lower, j) + j;
    vector[j] =
        (vector[j] - compute_dot(diagonal + 1, vector.data() + j + 1, vector.size() - j - 1)) /
        *diagonal;
  }
  return vector;
}

/// log det(L L'), for a lower triangular L.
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

/// L with L L' = matrix + jitter I, from the lower triangle of a matrix that may be singular. The
/// jitter is the least of 0, `least`, 10 `least`, ... that leaves every pivot above `least` / 10.
template <class Scalar>
Eigen::MatrixX<Scalar> factor_with_jitter(const Eigen::MatrixX<Scalar>& matrix, Scalar least,
                                          bool surely_singular = false) {
  for (Scalar jitter = surely_singular ? least : 0;; jitter = std::max(least, 10 * jitter)) {
    require(std::isfinite(jitter), "the kernel gave a correlation that is not finite");
    Eigen::MatrixX<Scalar> factor = matrix;
    for (Index j = 0; j < factor.cols(); ++j) {
      factor(j, j) += jitter;
    }
    bool is_valid = factor_in_place<Scalar>(factor);
    for (Index j = 0; is_valid && j < factor.cols(); ++j) {
      is_valid = factor(j, j) * factor(j, j) > least / 10;
      std::fill_n(&factor(0, j), j, 0);
    }
    if (is_valid) {
      return factor;
    }
  }
}

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/dense.hpp>  // IWYU pragma: keep
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The LU factorisation with partial pivoting. Its updates use the run-time dispatched kernels of
/// `dense.hpp`, which are several times as fast as Eigen's unless the user passes -march.
class DenseLu {
 public:
  /// The matrix to fill before `factor`, which overwrites it.
  [[nodiscard]] Matrix& matrix() { return factors_; }

  /// False if the matrix is singular.
  [[nodiscard]] bool factor() {
    const Index size = factors_.rows();
    const Index panel = size > 128 ? 32 : 16;
    pivots_.resize(size);
    for (Index first = 0; first < size; first += panel) {
      const Index width = std::min(panel, size - first);
      const Index rest = size - first - width;
      if (!factor_panel(first, width)) {
        return false;
      }
      if (rest > 0) {
        unit_lower_ = factors_.block(first, first, width, width);
        unit_lower_.diagonal().setOnes();
        transposed_ = factors_.block(first, first + width, width, rest).transpose();
        whiten_rows(unit_lower_, transposed_);
        factors_.block(first, first + width, width, rest) = transposed_.transpose();
        add_product(factors_.bottomRightCorner(rest, rest),
                    factors_.block(first + width, first, rest, width), transposed_, -1);
      }
    }
    return true;
  }

  /// Whether the factored matrix has a positive determinant.
  [[nodiscard]] bool has_positive_determinant() const {
    bool is_positive = true;
    for (Index j = 0; j < factors_.rows(); ++j) {
      is_positive = is_positive == ((factors_(j, j) > 0) == (pivots_[j] == j));
    }
    return is_positive;
  }

  /// Replaces x by matrix^-1 x.
  void solve_in_place(Vector& x) const {
    const Index size = x.size();
    for (Index j = 0; j < size; ++j) {
      std::swap(x[j], x[pivots_[j]]);
    }
    for (Index j = 0; j < size; ++j) {
      x.tail(size - j - 1) -= x[j] * factors_.col(j).tail(size - j - 1);
    }
    for (Index j = size - 1; j >= 0; --j) {
      x[j] /= factors_(j, j);
      x.head(j) -= x[j] * factors_.col(j).head(j);
    }
  }

 private:
  /// Left-looking, so that each column is updated by one matrix-vector product.
  bool factor_panel(Index first, Index width) {
    const Index size = factors_.rows();
    for (Index j = first; j < first + width; ++j) {
      double* const column = &factors_(0, j);
      for (Index k = first; k < j; ++k) {
        for (Index row = k + 1; row < j; ++row) {
          column[row] -= factors_(row, k) * column[k];
        }
      }
      scratch_.resize(size);
      multiply_into(factors_.block(j, first, size - j, j - first), column + first, scratch_.data());
      Index pivot = j;
      for (Index row = j; row < size; ++row) {
        column[row] -= scratch_[row - j];
        pivot = std::abs(column[row]) > std::abs(column[pivot]) ? row : pivot;
      }
      if (!std::isnormal(column[pivot])) {
        return false;
      }
      pivots_[j] = pivot;
      for (Index k = 0; k < size && pivot != j; ++k) {
        std::swap(factors_(j, k), factors_(pivot, k));
      }
      factors_.col(j).tail(size - j - 1) *= 1 / column[j];
    }
    return true;
  }

  Matrix factors_;
  Matrix unit_lower_;
  Matrix transposed_;
  Vector scratch_;
  std::vector<Index> pivots_;
};

}  // namespace nashkit::detail

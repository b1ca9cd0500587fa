#pragma once

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/affine_vi/operators.hpp>  // IWYU pragma: keep
#include <nashkit/detail/numerics/dense.hpp>                // IWYU pragma: keep
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Dense matrices, factored by forming the normal equations of the rows with positive weights.
class DenseOperators final : public AffineOperators {
 public:
  DenseOperators(Matrix jacobian, Index row_count, const std::vector<RowEntry>& entries)
      : jacobian_{std::move(jacobian)},
        rows_{Matrix::Zero(row_count, jacobian_.cols())},
        prices_{Matrix::Zero(jacobian_.cols(), row_count)} {
    for (const RowEntry& entry : entries) {
      rows_(entry.row, entry.column) += entry.value;
      prices_(entry.column, entry.row) += entry.priced_value;
      are_rows_priced_ = are_rows_priced_ && entry.value == entry.priced_value;
    }
  }

  [[nodiscard]] Vector multiply_jacobian(const Vector& x) const override {
    return multiply(jacobian_, x);
  }

  [[nodiscard]] Vector multiply_rows(const Vector& x, bool is_priced) const override {
    Vector values(rows_.rows() + x.size());
    if (is_priced && !are_rows_priced_) {
      for (Index row = 0; row < rows_.rows(); ++row) {
        values[row] = prices_.col(row).dot(x);
      }
    } else {
      values.head(rows_.rows()) = multiply(rows_, x);
    }
    values.tail(x.size()) = x;
    return values;
  }

  [[nodiscard]] Vector multiply_prices(const Vector& y) const override {
    return multiply(prices_, y.head(prices_.cols())) + y.tail(prices_.rows());
  }

  [[nodiscard]] Vector solve(Vector right_side) const override { return lu_.solve(right_side); }

 private:
  [[nodiscard]] bool factor(double shift, const Vector& weights) override {
    const Index size = jacobian_.rows();
    left_.resize(size, rows_.rows());
    right_.resize(size, are_rows_priced_ ? 0 : rows_.rows());
    Index count = 0;
    for (Index row = 0; row < rows_.rows(); ++row) {
      if (weights[row] > 0) {
        const double root = std::sqrt(weights[row]);
        if (!are_rows_priced_) {
          right_.col(count) = root * rows_.row(row).transpose();
        }
        left_.col(count++) = root * prices_.col(row);
      }
    }
    Matrix matrix = Matrix::Zero(size, size);
    add_product(matrix, left_.leftCols(count), (are_rows_priced_ ? left_ : right_).leftCols(count),
                1, are_rows_priced_);
    for (Index j = 0; j < size; ++j) {
      for (Index i = 0; i < j && are_rows_priced_; ++i) {
        matrix(i, j) = matrix(j, i);
      }
      matrix(j, j) += shift + weights[rows_.rows() + j];
    }
    matrix += jacobian_;
    lu_.compute(matrix);
    return std::ranges::all_of(Vector{lu_.matrixLU().diagonal()},
                               [](double pivot) { return std::isnormal(pivot); });
  }

  Matrix jacobian_;
  Matrix rows_;                  // A
  Matrix prices_;                // C'
  bool are_rows_priced_ = true;  // whether C equals A
  Matrix left_;
  Matrix right_;
  Eigen::PartialPivLU<Matrix> lu_;
};

}  // namespace nashkit::detail

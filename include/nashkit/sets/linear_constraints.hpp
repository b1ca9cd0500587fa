#pragma once

#include <Eigen/SparseCore>
#include <cmath>
#include <concepts>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <vector>

namespace nashkit {

/// Eigen's column-major sparse matrix.
using SparseMatrix = Eigen::SparseMatrix<double>;

/// A dense or sparse matrix of coefficients, stored as its nonzero entries.
class ConstraintMatrix {
 public:
  /// One nonzero coefficient.
  struct Entry {
    Index row;     ///< From 0.
    Index column;  ///< From 0.
    double value;  ///< The coefficient.
  };

  /// A matrix with no rows.
  ConstraintMatrix() = default;

  /// From any dense Eigen expression.
  template <std::convertible_to<Matrix> Dense>
  ConstraintMatrix(const Eigen::DenseBase<Dense>& dense)
      : rows_{dense.rows()}, columns_{dense.cols()} {
    const MatrixView matrix{dense.derived()};
    for (Index column = 0; column < columns_; ++column) {
      for (Index row = 0; row < rows_; ++row) {
        add_entry(row, column, matrix(row, column));
      }
    }
  }

  /// From any sparse Eigen expression.
  template <std::convertible_to<SparseMatrix> Sparse>
  ConstraintMatrix(const Eigen::SparseMatrixBase<Sparse>& sparse)
      : rows_{sparse.rows()}, columns_{sparse.cols()} {
    const SparseMatrix matrix = sparse;
    for (Index column = 0; column < columns_; ++column) {
      for (SparseMatrix::InnerIterator entry{matrix, column}; entry; ++entry) {
        add_entry(entry.row(), column, entry.value());
      }
    }
  }

  /// The number of constraints.
  [[nodiscard]] Index rows() const { return rows_; }
  /// The number of coordinates.
  [[nodiscard]] Index cols() const { return columns_; }
  /// The nonzero entries, column by column.
  [[nodiscard]] const std::vector<Entry>& get_entries() const { return entries_; }

 private:
  void add_entry(Index row, Index column, double value) {
    detail::require(std::isfinite(value),
                    "the constraint matrix has {} at ({}, {}); it must be finite", value, row,
                    column);
    if (value != 0) {
      entries_.push_back({.row = row, .column = column, .value = value});
    }
  }

  Index rows_ = 0;
  Index columns_ = 0;
  std::vector<Entry> entries_;
};

/// The constraints `lower <= matrix * a <= upper`. Each row has one multiplier y, which is positive
/// at its upper bound and negative at its lower one, so that M(a) + matrix' y = 0 inside the sets.
struct LinearConstraints {
  ConstraintMatrix matrix = {};     ///< Dense or sparse, with a column for each coordinate.
  Vector lower = {};                ///< One for each row, or empty for no lower bounds.
  Vector upper = {};                ///< Likewise. A row with equal bounds is an equality.
  std::vector<Index> players = {};  ///< The players whom the rows bind; empty means all.
};

}  // namespace nashkit

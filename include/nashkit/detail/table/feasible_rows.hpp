#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>

namespace nashkit::detail {

/// Checks a table of costs and reports whether all of it is finite. The only other value allowed
/// is +infinity, which marks its row as infeasible.
inline bool check_table(const MatrixView& table) {
  require(table.size() > 0, "the table is {} x {}; it needs at least one row and one column",
          table.rows(), table.cols());
  // Zero times a non-finite number is NaN, so one vectorised sum accepts a finite table.
  double sum = 0;
  for (Index column = 0; column < table.cols(); ++column) {
    sum += (0 * table.col(column)).sum();
  }
  if (sum == 0.0) {
    return true;
  }
  for (Index column = 0; column < table.cols(); ++column) {
    for (Index row = 0; row < table.rows(); ++row) {
      require(table(row, column) > -infinity,
              "table({}, {}) is {}; a cost must be finite, or +infinity to mark its row infeasible",
              row, column, table(row, column));
    }
  }
  return false;
}

/// Whether a row of a checked table is finite.
inline bool is_feasible_row(const MatrixView& table, Index row) {
  return table.row(row).maxCoeff() < infinity;
}

/// A checked table without its infeasible rows. It copies only if there are any, so it must not
/// outlive the view it was given.
class FeasibleRows {
 public:
  explicit FeasibleRows(const MatrixView& table) : table_(&table), is_finite_(check_table(table)) {
    if (is_finite_) {
      return;
    }
    for (Index row = 0; row < table.rows(); ++row) {
      if (is_feasible_row(table, row)) {
        feasible_rows_.push_back(row);
      }
    }
    feasible_costs_ = take_rows(table, feasible_rows_);
  }

  [[nodiscard]] bool empty() const { return !is_finite_ && feasible_rows_.empty(); }

  [[nodiscard]] MatrixView get_costs() const {
    return is_finite_ ? *table_ : MatrixView{feasible_costs_};
  }

  /// Converts rows of `get_costs()` into rows of the original table.
  [[nodiscard]] Rows to_original_rows(Rows rows) const {
    if (!is_finite_) {
      for (Index& row : rows) {
        row = feasible_rows_[row];
      }
    }
    return rows;
  }

 private:
  const MatrixView* table_;
  bool is_finite_;
  Rows feasible_rows_;
  Matrix feasible_costs_;
};

}  // namespace nashkit::detail

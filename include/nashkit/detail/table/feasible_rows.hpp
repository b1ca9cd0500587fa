#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <vector>

namespace nashkit::detail {

/// Checks a table of costs and reports whether all of it is finite. The only other value allowed
/// is +infinity, which marks its row as infeasible.
inline bool check_table(const MatrixView& table) {
  require(table.size() > 0, "the table is {} x {}; it needs at least one row and one column",
          table.rows(), table.cols());
  // Zero times a non-finite number is NaN, so one vectorised sum clears the usual table.
  double sum = 0;
  for (Index column = 0; column < table.cols(); ++column) {
    sum += sum_entries(
        table.rows(), [](auto cost) { return cost * 0.0; }, get_column_data(table, column));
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
  for (Index column = 0; column < table.cols(); ++column) {
    if (table(row, column) == infinity) {
      return false;
    }
  }
  return true;
}

/// A checked table without its infeasible rows. It copies only if there are any, so it must not
/// outlive the view it was given.
class FeasibleRows {
 public:
  explicit FeasibleRows(const MatrixView& table) : table_(&table), whole_(check_table(table)) {
    if (whole_) {
      return;
    }
    for (Index row = 0; row < table.rows(); ++row) {
      if (is_feasible_row(table, row)) {
        kept_.push_back(row);
      }
    }
    copy_ = take_rows(table, kept_);
  }

  [[nodiscard]] bool empty() const { return !whole_ && kept_.empty(); }

  [[nodiscard]] MatrixView costs() const { return whole_ ? *table_ : MatrixView{copy_}; }

  /// Turns rows of `costs()` into rows of the original table.
  [[nodiscard]] std::vector<Index> original(std::vector<Index> rows) const {
    if (!whole_) {
      for (Index& row : rows) {
        row = kept_[row];
      }
    }
    return rows;
  }

 private:
  const MatrixView* table_;
  bool whole_;
  std::vector<Index> kept_;
  Matrix copy_;
};

}  // namespace nashkit::detail

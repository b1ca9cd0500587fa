#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>

/// Cheap passes that drop maximum dominated rows of a finite table, and never an efficient one.
namespace nashkit::detail {

/// Bins the rows in a grid with `side` cells on each axis, over all objectives but `height_column`.
/// Each cell gets the minimum of that objective over the cells that are lower on every axis. A row
/// at or above its cell's minimum is dominated.
inline void filter_by_grid(const MatrixView& costs, Index height_column, Index side, Rows& rows) {
  const Index count = std::ssize(rows);
  Rows cells(count);
  Index size = 1;
  Index diagonal = 0;  // one step up every axis
  for (Index column = 0; column < costs.cols(); ++column) {
    if (column == height_column) {
      continue;
    }
    const auto cost = costs.col(column);
    double minimum = infinity;
    double maximum = -infinity;
    for (const Index row : rows) {
      minimum = std::min(minimum, cost[row]);
      maximum = std::max(maximum, cost[row]);
    }
    const double scale = (static_cast<double>(side) - 1.5) / (maximum - minimum);
    if (!std::isnormal(scale)) {
      return;
    }
    for (Index k = 0; k < count; ++k) {
      cells[k] += size * static_cast<Index>((cost[rows[k]] - minimum) * scale);
    }
    diagonal += size;
    size *= side;
  }

  Vector cell_minima = Vector::Constant(size, infinity);
  for (Index k = 0; k < count; ++k) {
    cell_minima[cells[k] + diagonal] =
        std::min(cell_minima[cells[k] + diagonal], costs(rows[k], height_column));
  }
  for (Index stride = 1; stride < size; stride *= side) {
    for (Index begin = 0; begin < size; begin += stride * side) {
      for (Index cell = begin + stride; cell < begin + stride * side; ++cell) {
        cell_minima[cell] = std::min(cell_minima[cell], cell_minima[cell - stride]);
      }
    }
  }
  Index kept = 0;
  for (Index k = 0; k < count; ++k) {
    rows[kept] = rows[k];
    kept += static_cast<Index>(costs(rows[k], height_column) < cell_minima[cells[k]]);
  }
  rows.resize(kept);
}

/// Rows with a low sum of scaled costs tend to dominate many others, so each in turn removes the
/// rows that it dominates, until one removes too few.
inline void filter_by_pivots(const MatrixView& costs, Rows& rows) {
  constexpr Index max_kept_per_removed = 16;
  Vector score = Vector::Zero(costs.rows());
  for (Index column = 0; column < costs.cols(); ++column) {
    const double scale = 1 / (costs.col(column).maxCoeff() - costs.col(column).minCoeff());
    score += (std::isfinite(scale) ? scale : 0) * costs.col(column);
  }
  Rows pivots;
  for (bool is_effective = true; is_effective && !rows.empty();) {
    Index pivot = rows.front();
    for (const Index row : rows) {
      pivot = score[row] < score[pivot] ? row : pivot;
    }
    const Vector best = costs.row(pivot);
    Index kept = 0;
    for (const Index row : rows) {
      double min_excess = infinity;
      double max_excess = -infinity;
      for (Index column = 0; column < costs.cols(); ++column) {
        const double excess = costs(row, column) - best[column];
        min_excess = std::min(min_excess, excess);
        max_excess = std::max(max_excess, excess);
      }
      rows[kept] = row;
      kept += static_cast<Index>(row != pivot) &
              (static_cast<Index>(min_excess < 0) | static_cast<Index>(max_excess <= 0));
    }
    pivots.push_back(pivot);
    is_effective = max_kept_per_removed * (std::ssize(rows) - kept - 1) > kept;
    rows.resize(kept);
  }
  append_rows(rows, pivots);
}

inline Rows filter_dominated_rows(const MatrixView& costs) {
  Rows rows = make_row_range(costs.rows());
  constexpr double max_kept_fraction = 0.875;  // a pass that keeps more is the last
  constexpr double cells_per_row = 4;
  constexpr Index min_side = 6;  // with many objectives the grid is too coarse to help
  const auto total = static_cast<double>(costs.rows());
  double count_before = infinity;
  for (Index pass = 0;
       costs.cols() > 1 && static_cast<double>(rows.size()) < max_kept_fraction * count_before;
       ++pass) {
    count_before = static_cast<double>(rows.size());
    const double cell_count = std::min(cells_per_row * count_before, total);
    const auto side =
        static_cast<Index>(std::pow(cell_count, 1 / static_cast<double>(costs.cols() - 1)));
    if (side >= min_side) {
      filter_by_grid(costs, pass % costs.cols(), side, rows);
    }
  }
  filter_by_pivots(costs, rows);
  return rows;
}

}  // namespace nashkit::detail

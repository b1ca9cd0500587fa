#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <vector>

/// Cheap passes that drop most dominated rows of a finite table, and never an efficient one.
namespace nashkit::detail {

/// Lays a grid with `side` cells a side over all objectives but `height`, and keeps in each cell
/// the least height of any row in a cell lower on every axis. A row at that height or above is
/// dominated.
inline void filter_by_grid(const MatrixView& costs, Index height, Index side,
                           std::vector<Index>& rows) {
  const Index count = std::ssize(rows);
  std::vector<Index> cells(count);
  Index size = 1;
  Index diagonal = 0;  // one step up every axis
  for (Index column = 0; column < costs.cols(); ++column) {
    if (column == height) {
      continue;
    }
    const double* cost = get_column_data(costs, column);
    double least = infinity;
    double most = -infinity;
    for (const Index row : rows) {
      least = std::min(least, cost[row]);
      most = std::max(most, cost[row]);
    }
    const double scale = (static_cast<double>(side) - 1.5) / (most - least);
    if (!std::isnormal(scale)) {
      return;
    }
    for (Index k = 0; k < count; ++k) {
      cells[k] += size * static_cast<Index>((cost[rows[k]] - least) * scale);
    }
    diagonal += size;
    size *= side;
  }

  Vector lowest = make_vector(size, infinity);
  for (Index k = 0; k < count; ++k) {
    lowest[cells[k] + diagonal] = std::min(lowest[cells[k] + diagonal], costs(rows[k], height));
  }
  for (Index stride = 1; stride < size; stride *= side) {
    for (Index begin = 0; begin < size; begin += stride * side) {
      for (Index cell = begin + stride; cell < begin + stride * side; ++cell) {
        lowest[cell] = std::min(lowest[cell], lowest[cell - stride]);
      }
    }
  }
  Index kept = 0;
  for (Index k = 0; k < count; ++k) {
    rows[kept] = rows[k];
    kept += static_cast<Index>(costs(rows[k], height) < lowest[cells[k]]);
  }
  rows.resize(kept);
}

/// Rows with a low sum of scaled costs tend to dominate many others, so they are tried in turn for
/// as long as that pays.
inline void filter_by_pivots(const MatrixView& costs, std::vector<Index>& rows) {
  Vector score = make_vector(costs.rows(), 0);
  for (Index column = 0; column < costs.cols(); ++column) {
    const double* cost = get_column_data(costs, column);
    const double scale = 1 / (find_maximum(cost, costs.rows()) - find_minimum(cost, costs.rows()));
    add_scaled(score.data(), score.size(), std::isfinite(scale) ? scale : 0, cost);
  }
  std::vector<Index> pivots;
  for (bool is_effective = true; is_effective && !rows.empty();) {
    Index pivot = rows.front();
    for (const Index row : rows) {
      pivot = score[row] < score[pivot] ? row : pivot;
    }
    const Vector best = get_row(costs, pivot);
    Index kept = 0;
    for (const Index row : rows) {
      double min_excess = infinity;
      double max_excess = -infinity;
      for (Index column = 0; column < costs.cols(); ++column) {
        const double excess = get_column_data(costs, column)[row] - best.data()[column];
        min_excess = std::min(min_excess, excess);
        max_excess = std::max(max_excess, excess);
      }
      rows[kept] = row;
      kept += static_cast<Index>(row != pivot) &
              (static_cast<Index>(min_excess < 0) | static_cast<Index>(max_excess <= 0));
    }
    pivots.push_back(pivot);
    is_effective = 16 * (std::ssize(rows) - kept - 1) > kept;
    rows.resize(kept);
  }
  append_rows(rows, pivots);
}

inline std::vector<Index> filter_dominated_rows(const MatrixView& costs) {
  Rows rows = make_row_range(costs.rows());
  // With many objectives, a grid of about as many cells as rows is too coarse to help.
  for (Index height = 0, before = 2 * costs.rows();
       costs.cols() > 1 && 8 * std::ssize(rows) < 7 * before; ++height) {
    before = std::ssize(rows);
    const double cells =
        std::min(4.0 * static_cast<double>(before), static_cast<double>(costs.rows()));
    const auto side =
        static_cast<Index>(std::pow(cells, 1 / static_cast<double>(costs.cols() - 1)));
    if (side >= 6) {
      filter_by_grid(costs, height % costs.cols(), side, rows);
    }
  }
  filter_by_pivots(costs, rows);
  return rows;
}

}  // namespace nashkit::detail

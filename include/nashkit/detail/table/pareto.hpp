#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/lane_minima.hpp>
#include <nashkit/detail/table/dominance_filters.hpp>
#include <nashkit/detail/table/dominance_tree.hpp>

namespace nashkit::detail {

/// Those of the given rows that none of the others dominates, in ascending order.
inline Rows find_non_dominated(const MatrixView& costs, Rows rows) {
  const DominanceTree tree{costs, rows};
  Vector point;
  erase_rows_if(rows, [&](Index row) {
    point = costs.row(row);
    return tree.dominates(point);
  });
  std::sort(rows.data(), rows.data() + rows.size());
  return rows;
}

/// The minimum of each column.
inline Vector compute_utopia(const MatrixView& costs) {
  Vector minima(costs.cols());
  for (Index k = 0; k < costs.cols(); ++k) {
    minima[k] = costs.col(k).minCoeff();
  }
  return minima;
}

/// The row that sets one coordinate of the nadir: the costliest that is not dominated, or `worst`
/// if none is costlier. It skips the rows whose entry of `penalties` is huge rather than 0.
template <class Costs, class Penalties, class Predicate>
Index find_worst_efficient_row(const Costs& costs, const Penalties& penalties, Index worst,
                               Predicate is_dominated) {
  LaneMinima{penalties - costs}.for_each_at_most(-costs[worst], [&](Index row) {
    worst = costs[row] > costs[worst] && !is_dominated(row) ? row : worst;
  });
  return worst;
}

/// The nadir of a finite table, without its Pareto set.
inline Vector compute_nadir(const MatrixView& table) {
  const Matrix costs = take_rows(table, filter_dominated_rows(table));
  const DominanceTree tree{costs, make_row_range(costs.rows())};
  Eigen::ArrayXd penalties = Eigen::ArrayXd::Zero(costs.rows());
  Vector point;
  const auto is_dominated = [&](Index row) {
    point = costs.row(row);
    penalties[row] = tree.dominates(point) ? infinity : 0;
    return penalties[row] > 0;
  };
  Rows extremes{0};  // efficient rows
  while (is_dominated(extremes[0])) {
    ++extremes[0];
  }
  Vector nadir(costs.cols());
  for (Index k = 0; k < costs.cols(); ++k) {
    const auto column = costs.col(k).array();
    // The costliest row is often efficient, and then the scan makes no query.
    Index start = LaneMinima{penalties - column}.find_argmin();
    if (is_dominated(start)) {
      start = std::ranges::max(extremes, {}, [&](Index row) { return column[row]; });
    }
    extremes.push_back(find_worst_efficient_row(column, penalties, start, is_dominated));
    nadir[k] = costs(extremes.back(), k);
  }
  return nadir;
}

}  // namespace nashkit::detail

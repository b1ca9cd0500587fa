#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/strategy_index.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/table/feasible_rows.hpp>
#include <vector>

namespace nashkit::detail {

/// The least cost a player can reach alone, for each choice of the others. Seen as matrices with
/// `stride` rows, each column of a block is one strategy of this player, so the minimum runs over
/// contiguous memory.
inline Matrix compute_best_response_costs(const double* costs, const StrategyIndex& index,
                                          Index player) {
  const Index stride = index.stride(player);
  const Index count = index.count(player);
  const Index blocks = index.size() / (stride * count);
  Matrix least(stride, blocks);
  for (Index block = 0; block < blocks; ++block) {
    const double* choices = costs + (block * stride * count);
    double* minima = get_column_data(least, block);
    if (stride == 1) {
      *minima = find_minimum(choices, count);
      continue;
    }
    std::copy_n(choices, stride, minima);
    for (Index strategy = 1; strategy < count; ++strategy) {
      transform_entries(minima, stride, select_min, minima, choices + (strategy * stride));
    }
  }
  return least;
}

/// The equilibria of a table whose infeasible rows are infinite in every column.
inline std::vector<Index> find_best_response_rows(const MatrixView& costs,
                                                  const StrategyIndex& index) {
  std::vector<Index> rows;
  const Matrix first = compute_best_response_costs(costs.data(), index, 0);
  const Index count = index.count(0);
  for (Index block = 0; block < first.size(); ++block) {
    for (Index row = block * count; row < (block + 1) * count; ++row) {
      if (costs(row, 0) == first(0, block) && std::isfinite(first(0, block))) {
        rows.push_back(row);
      }
    }
  }
  for (Index player = 1; player < index.players() && !rows.empty(); ++player) {
    const Matrix least = compute_best_response_costs(get_column_data(costs, player), index, player);
    const Index stride = index.stride(player);
    const Index span = stride * index.count(player);
    erase_rows_if(rows,
                  [&](Index row) { return costs(row, player) > least(row % stride, row / span); });
  }
  return rows;
}

/// All pure equilibria, in ascending order. Ties count as best responses, and nobody may deviate to
/// an infeasible row.
inline std::vector<Index> find_nash_rows(const MatrixView& table, const StrategyIndex& index) {
  require(table.cols() == index.players(),
          "the table has {} columns; it needs one for each of the {} players", table.cols(),
          index.players());
  require(table.rows() == index.size(),
          "the table has {} rows; it needs one for each of the {} joint strategies", table.rows(),
          index.size());
  if (check_table(table)) {
    return find_best_response_rows(table, index);
  }
  Matrix costs(table.rows(), table.cols());
  for (Index row = 0; row < table.rows(); ++row) {
    const bool is_feasible = is_feasible_row(table, row);
    for (Index column = 0; column < table.cols(); ++column) {
      costs(row, column) = is_feasible ? table(row, column) : infinity;
    }
  }
  return find_best_response_rows(costs, index);
}

}  // namespace nashkit::detail

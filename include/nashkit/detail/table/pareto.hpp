#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/table/dominance_filters.hpp>
#include <nashkit/detail/table/dominance_tree.hpp>
#include <vector>

namespace nashkit::detail {

/// Those of the given rows that none of the others dominates, in ascending order.
inline std::vector<Index> find_non_dominated(const MatrixView& costs, std::vector<Index> rows) {
  const DominanceTree tree{costs, rows};
  Vector point(costs.cols());
  erase_rows_if(rows, [&](Index row) {
    copy_row(costs, row, point.data());
    return tree.dominates(point);
  });
  std::sort(rows.data(), rows.data() + rows.size());
  return rows;
}

/// The minimum of each column.
inline Vector compute_utopia(const MatrixView& costs) {
  Vector minima(costs.cols());
  for (Index column = 0; column < costs.cols(); ++column) {
    minima[column] = find_minimum(get_column_data(costs, column), costs.rows());
  }
  return minima;
}

/// The nadir of a finite table, without its Pareto set: for each objective, rows are tried from the
/// worst down until one is not dominated.
inline Vector compute_nadir(const MatrixView& costs) {
  const std::vector<Index> rows = filter_dominated_rows(costs);
  const DominanceTree tree{costs, rows};
  Vector worst = make_vector(costs.cols(), -infinity);
  Vector point(costs.cols());
  Flags is_dominated(costs.rows());
  std::vector<KeyedRow> candidates(rows.size());
  KeyedRow* const heap = candidates.data();
  for (Index column = 0; column < costs.cols(); ++column) {
    Index size = 0;
    for (const Index row : rows) {
      if (costs(row, column) > worst[column] && is_dominated[row] == 0) {
        heap[size++] = {.cost = costs(row, column), .row = row};
      }
    }
    for (std::make_heap(heap, heap + size); size > 0; std::pop_heap(heap, heap + size--)) {
      copy_row(costs, heap->row, point.data());
      if (!tree.dominates(point)) {
        transform_entries(worst.data(), worst.size(), select_max, worst.data(), point.data());
        break;
      }
      is_dominated[heap->row] = 1;
    }
  }
  return worst;
}

}  // namespace nashkit::detail

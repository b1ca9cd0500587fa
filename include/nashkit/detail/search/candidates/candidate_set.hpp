#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <memory>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <vector>

namespace nashkit::detail {

/// Distinct rows of a candidate pool, in the order they were picked, up to a limit.
class RowSelection {
 public:
  explicit RowSelection(Index limit) : limit_{limit} {}

  [[nodiscard]] const Rows& get_rows() const { return rows_; }
  [[nodiscard]] Index size() const { return std::ssize(rows_); }
  [[nodiscard]] bool is_full() const { return size() >= limit_; }
  void raise_limit(Index limit) { limit_ = std::max(limit_, limit); }

  [[gnu::noinline]] void add(Index row) {
    if (row >= 0 && !is_full() && index_of_.insert(row, size())) {
      rows_.push_back(row);
    }
  }

  void add(const Rows& rows) {
    for (const Index row : rows) {
      add(row);
    }
  }

  /// The first row of every list, then the second of every list, and so on.
  void add_round_robin(const std::vector<Rows>& lists) {
    for (std::size_t depth = 0, left = 1; left > 0 && !is_full(); ++depth) {
      left = 0;
      for (const Rows& list : lists) {
        if (depth < list.size()) {
          add(list[depth]);
          ++left;
        }
      }
    }
  }

  /// The index in `get_rows()` of each of `rows` that was selected.
  [[nodiscard]] Rows find_indices(const Rows& rows) const {
    Rows found;
    for (const Index row : rows) {
      if (const Index index = index_of_.find(row); index >= 0) {
        found.push_back(index);
      }
    }
    return found;
  }

 private:
  Index limit_;
  Rows rows_;
  IndexMap index_of_;
};

inline Eigen::ArrayXf compute_losses(const TableSolver& solver, const CostTable& table,
                                     TableResult& result, const Rows& rows) {
  Eigen::ArrayXf values(rows.size());
  for (Index k = 0; k < values.size(); ++k) {
    values[k] = solver.compute_loss(table, result, rows[k]);
  }
  return values;
}

/// The `count` of `rows` with the least scores, least first.
inline Rows select_lowest_rows(const Rows& rows, const Eigen::ArrayXf& scores, Index count) {
  Rows best = find_lowest_indices(scores, count);
  for (Index& index : best) {
    index = rows[index];
  }
  return best;
}

/// The few hundred points that decide the solution, most useful first, and the solver for tables on
/// them. It is selected anew at each step.
struct CandidateSet {
  /// `candidate_rows` are rows of the pool.
  CandidateSet(const CandidatePool& pool, const RowSelection& selected, const Rows& candidate_rows)
      : points{take_rows(pool.get_points(), selected.get_rows())},
        confidence{.deviations = take_rows(pool.get_confidence().deviations, selected.get_rows()),
                   .ranges = pool.get_confidence().ranges,
                   .relative_deviations =
                       take_rows(pool.get_confidence().relative_deviations, selected.get_rows()),
                   .best_corners = selected.find_indices(pool.get_confidence().best_corners),
                   .is_noisy = pool.get_confidence().is_noisy},
        solution_candidate_rows{selected.find_indices(candidate_rows)} {
    for (const Rows& rows : pool.get_confidence().anchors) {
      confidence.anchors.push_back(selected.find_indices(rows));
    }
  }

  [[nodiscard]] Index size() const { return points.rows(); }

  Matrix points;
  RowConfidence confidence;
  Rows solution_candidate_rows;  ///< The rows that may be the answer. Empty if failures rule out
                                 ///< every point.
  std::unique_ptr<const TableSolver> solver;
  bool is_efficient = true;  ///< Whether the solution lies on the Pareto front.
  /// Solution candidates are ranked by their expected loss, less this times their probability.
  float probability_weight = 0;
  double sampling_error = 0;  ///< An error of the gap that all paths share, and so cannot show.
};

}  // namespace nashkit::detail

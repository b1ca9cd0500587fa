#pragma once

#include <memory>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/search/candidates/row_selection.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>

namespace nashkit::detail {

/// The few hundred points that decide the solution, most useful first, and the solver for tables on
/// them. It is selected anew at each step.
struct CandidateSet {
  /// `contender_rows` are rows of the pool.
  CandidateSet(const CandidatePool& pool, const RowSelection& selected, const Rows& contender_rows)
      : points{take_rows(pool.points(), selected.rows())},
        confidence{.deviations = take_rows(pool.get_confidence().deviations, selected.rows()),
                   .ranges = pool.get_confidence().ranges,
                   .doubts = take_rows(pool.get_confidence().doubts, selected.rows()),
                   .best_corners = selected.find_indices(pool.get_confidence().best_corners)},
        contenders{selected.find_indices(contender_rows)} {
    for (const Rows& rows : pool.get_confidence().anchors) {
      confidence.anchors.push_back(selected.find_indices(rows));
    }
  }

  [[nodiscard]] Index size() const { return points.rows(); }

  Matrix points;
  RowConfidence confidence;
  Rows contenders;  ///< The rows that may be the answer. Empty if failures rule out every point.
  std::unique_ptr<const TableSolver> solver;
  bool is_efficient = true;  ///< Whether the solution lies on the Pareto front.
  /// Contenders are ranked by their expected loss, less this times their probability.
  float probability_weight = 0;
  double sampling_error = 0;  ///< An error of the gap that all paths share, and so cannot show.
};

}  // namespace nashkit::detail

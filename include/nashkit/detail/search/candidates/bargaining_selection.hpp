#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/candidates/extreme_point_search.hpp>
#include <nashkit/detail/search/candidates/pool_refinement.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <vector>

namespace nashkit::detail {

/// Fills `selected` with each sample's best rows, the rows that set its utopia and nadir, and the
/// objectives' `minima`. Returns the rows that may be the answer, among them the `improvements`.
inline Rows select_bargaining_rows(const CandidatePool& pool, const TableSolver& solver,
                                   const Rows& minima, const Rows& improvements,
                                   RowSelection& selected, Index limit) {
  const SelectionParameters& parameters = pool.get_surrogate().get_parameters().selection;
  const Rows all = make_row_range(pool.size());
  const CostTable mean = pool.make_table(0);
  std::vector<Rows> rankings;
  Rows solutions;
  Rows frame_rows = pool.get_confidence().best_corners;
  for (const Rows& rows : pool.get_confidence().anchors) {
    append_rows(frame_rows, rows);
  }

  TableResult result;
  for (Index sample = 0; sample < CandidatePool::sample_count; ++sample) {
    const CostTable table = pool.make_table(sample);
    solver.solve(table, result);
    solutions.push_back(result.row);
    frame_rows.push_back(result.row);
    if (sample < parameters.ranked_sample_count) {
      rankings.push_back(find_lowest_indices(compute_losses(solver, table, result, all), limit));
    }
    append_rows(frame_rows, result.extremes);
  }

  const Index free_count = limit - selected.size();
  RowSelection candidates{
      pool.size() <= limit ? limit : std::max<Index>(free_count / parameters.solution_divisor, 1)};
  candidates.add_round_robin({solutions, improvements});
  candidates.add_round_robin(rankings);
  const Rows evaluated = pool.filter_evaluated(all);
  if (!evaluated.empty()) {
    solver.solve(mean, result);
    const Index count = std::clamp<Index>(free_count / parameters.solution_divisor, 1,
                                          parameters.max_evaluated_solutions);
    candidates.raise_limit(candidates.size() + count);
    candidates.add(
        select_lowest_rows(evaluated, compute_losses(solver, mean, result, evaluated), count));
  }
  // The first rows are SUR's candidates, so they mix both kinds.
  selected.raise_limit(selected.size() + free_count / parameters.leading_divisor);
  selected.add_round_robin({candidates.get_rows(), frame_rows});
  selected.raise_limit(limit);
  selected.add(candidates.get_rows());
  selected.add(find_highest_indices(pool.compute_total_variances(),
                                    free_count / parameters.variance_divisor));
  selected.add_round_robin({frame_rows, minima});
  selected.add_round_robin(rankings);
  return candidates.get_rows();
}

/// Refines the pool around the solution and the ends of the Pareto front, then selects from it.
inline Rows refine_and_select(CandidatePool& pool, const TableSolver& solver,
                              RowSelection& selected, Index limit, Random& random) {
  pool.add_evaluated();
  if (pool.size() == 0) {
    return {};
  }
  if (pool.get_space().is_enumerated()) {
    return select_bargaining_rows(pool, solver, {}, {}, selected, limit);
  }
  Rows minima;
  if (solver.uses_extremes()) {
    ExtremePointSearch extreme_points{pool, random};
    extreme_points.add_minima();
    if (pool.get_space().has_test() || pool.get_surrogate().has_failures()) {
      evolve_minima(pool, random);
    }
    add_local_samples(pool, solver, random);
    extreme_points.add_anchors();
    minima = extreme_points.get_minima();
  } else {
    add_local_samples(pool, solver, random);
  }
  descend_to_solution(pool, solver);
  evolve_solution(pool, solver, random);
  const Rows improvements = evolve_improvements(pool, solver, random);
  return select_bargaining_rows(pool, solver, minima, improvements, selected, limit);
}

}  // namespace nashkit::detail

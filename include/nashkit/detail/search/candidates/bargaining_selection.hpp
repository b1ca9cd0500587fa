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
#include <nashkit/detail/table/pareto.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <vector>

namespace nashkit::detail {

/// Each picked row that lies beyond the table's nadir is joined by the row that beats it there.
inline void add_dominating_rows(const CostTable& table, const TableSolver& solver,
                                RowSelection& selected) {
  TableResult result;
  solver.solve(table, result);
  for (Index index = 0; index < selected.size() && !result.workspace.dominating_rows.empty();
       ++index) {
    selected.add(result.workspace.dominating_rows[selected.get_rows()[index]]);
  }
}

/// The feasible and efficient ones of the `evaluated` rows, the lowest and highest in each
/// objective first. They are what the utopia and the nadir fall back on where a prediction proves
/// wrong.
inline Rows rank_extreme_readings(const CostTable& mean, Rows evaluated) {
  constexpr Index depth = 4;
  erase_rows_if(evaluated, [&](Index row) { return !mean.is_feasible(row); });
  Matrix costs(std::ssize(evaluated), mean.objective_count);
  for (Index k = 0; k < costs.cols(); ++k) {
    for (Index index = 0; index < costs.rows(); ++index) {
      costs(index, k) = mean.values(evaluated[index], k);
    }
  }
  Rows efficient = find_non_dominated(costs, make_row_range(costs.rows()));
  for (Index& row : efficient) {
    row = evaluated[row];
  }
  std::vector<Rows> rankings;
  Eigen::ArrayXf values(efficient.size());
  for (Index k = 0; k < 2 * mean.objective_count; ++k) {
    for (Index index = 0; index < values.size(); ++index) {
      values[index] = (k % 2 == 0 ? 1.F : -1.F) * mean.values(efficient[index], k / 2);
    }
    rankings.push_back(select_lowest_rows(efficient, values, depth));
  }
  RowSelection ranked{std::ssize(efficient)};
  ranked.add_round_robin(rankings);
  return ranked.get_rows();
}

/// Fills `selected` with each sample's best rows, its extremes, their rivals and the `corners`:
/// without the last two, a dominated row would pass for the nadir. Returns the rows that may be the
/// answer, among them the `improvements`.
inline Rows select_bargaining_rows(const CandidatePool& pool, const TableSolver& solver,
                                   const Rows& corners, const Rows& improvements,
                                   RowSelection& selected, Index limit) {
  constexpr Index ranked_sample_count = 7;
  const Rows all = make_row_range(pool.size());
  const CostTable mean = pool.make_table(0);
  std::vector<Rows> rankings;
  Rows solutions;
  Rows decisive = pool.get_confidence().best_corners;
  for (const Rows& rows : pool.get_confidence().anchors) {
    append_rows(decisive, rows);
  }
  RowSelection extremes{limit};
  TableResult result;
  for (Index sample = 0; sample < CandidatePool::sample_count; ++sample) {
    const CostTable table = pool.make_table(sample);
    solver.solve(table, result);
    solutions.push_back(result.row);
    decisive.push_back(result.row);
    if (sample < ranked_sample_count) {
      rankings.push_back(find_lowest_indices(compute_losses(solver, table, result, all), limit));
    }
    for (Index k = 0; k < std::ssize(result.extremes) && !extremes.is_full(); ++k) {
      const Index row = result.extremes[k];
      const Index known = extremes.size();
      extremes.add(row);
      decisive.push_back(row);
      if (pool.get_parameters().uses_dominating_rows && k >= table.objective_count &&
          extremes.size() > known) {
        const Index objective = k - table.objective_count;
        for (const float gain : {0.F, 0.1F, 0.4F}) {
          decisive.push_back(find_dominating_row(
              mean, row, objective,
              std::lerp(mean.values(row, objective), result.frame[objective], gain),
              Eigen::ArrayXf{}));
        }
      }
    }
  }

  const Index room = limit - selected.size();
  RowSelection candidates{pool.size() <= limit ? limit : std::max<Index>(room / 4, 1)};
  candidates.add_round_robin({solutions, improvements});
  candidates.add_round_robin(rankings);
  const Rows evaluated = pool.filter_evaluated(all);
  if (!evaluated.empty()) {
    solver.solve(mean, result);
    const Index count = std::clamp<Index>(room / 4, 1, 8);
    candidates.raise_limit(candidates.size() + count);
    candidates.add(
        select_lowest_rows(evaluated, compute_losses(solver, mean, result, evaluated), count));
  }
  // The first rows are SUR's candidates, so they mix both kinds.
  selected.raise_limit(selected.size() + room / 8);
  selected.add_round_robin({candidates.get_rows(), decisive});
  selected.raise_limit(limit);
  selected.add(candidates.get_rows());
  selected.add(find_highest_indices(pool.compute_total_variances(), room / 32));
  selected.add_round_robin({decisive, corners,
                            pool.get_parameters().uses_dominating_rows && solver.uses_extremes()
                                ? rank_extreme_readings(mean, evaluated)
                                : Rows{}});
  if (pool.get_parameters().uses_dominating_rows) {
    add_dominating_rows(mean, solver, selected);
  }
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
  Rows corner_rows;
  if (solver.uses_extremes()) {
    if (pool.get_parameters().uses_boundary_samples) {
      add_boundary_samples(pool, random);
    }
    ExtremePointSearch ends{pool, random};
    ends.add_minima();
    if (pool.get_space().has_test() || pool.get_surrogate().has_failures()) {
      evolve_minima(pool, random);
    }
    add_local_samples(pool, solver, random);
    if (pool.get_parameters().uses_anchors) {
      ends.add_anchors();
    }
    corner_rows = ends.get_rows();
  } else {
    add_local_samples(pool, solver, random);
  }
  descend_to_solution(pool, solver);
  evolve_solution(pool, solver, random);
  const Rows improvements = evolve_improvements(pool, solver, random);
  return select_bargaining_rows(pool, solver, corner_rows, improvements, selected, limit);
}

}  // namespace nashkit::detail

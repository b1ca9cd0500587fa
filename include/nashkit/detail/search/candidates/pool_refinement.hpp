#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/censoring.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/candidates/differential_evolution.hpp>
#include <nashkit/detail/search/candidates/model_optimizer.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/space/designs.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Adds ever closer points around the solution and the minima, of the mean and of some approximate
/// samples.
inline void add_local_samples(CandidatePool& pool, const TableSolver& solver, Random& random) {
  const RefinementParameters& parameters = pool.get_surrogate().get_parameters().refinement;
  TableResult result;
  for (Index round = 0; round < parameters.local_round_count; ++round) {
    std::vector<Vector> points;
    const auto sample_neighborhood = [&](Index row, Index count, double first_radius) {
      const double radius = first_radius * std::pow(0.5, round);
      for (Index k = 0; k < count && row >= 0; ++k) {
        points.push_back(perturb_point(pool.get_surrogate(), pool.get_point(row), radius, random));
      }
    };
    for (const Index sample : {Index{0}, round + 1}) {
      solver.solve(pool.make_table(sample), result);
      sample_neighborhood(result.row, parameters.solution_neighbor_count,
                          parameters.solution_radius);
      for (Index k = 0; k < std::ssize(result.extremes) / 2; ++k) {
        sample_neighborhood(result.extremes[k], parameters.minimum_neighbor_count,
                            parameters.minimum_radius);
      }
    }
    pool.add(std::move(points));
  }
}

/// Adds points on the faces, edges and corners of the box, where the ends of the front usually lie.
/// A poor model errs most there, and would send every trial to a corner, so it must know them well.
inline void add_boundary_samples(CandidatePool& pool, Random& random) {
  constexpr float max_deviation = 0.1F;  // on the standard scale
  const SurrogateModel& surrogate = pool.get_surrogate();
  const Matrix units = generate_kronecker_sample(384, pool.get_space().get_dimension(), random);
  std::vector<Vector> points(units.rows());
  for (Index row = 0; row < units.rows(); ++row) {
    points[row] = surrogate.to_point(4 * get_row(units, row).array() - 1.5);
  }
  const QueryPoints query = surrogate.make_query(stack_rows(points, units.cols()));
  Eigen::ArrayXi uncertain_counts = Eigen::ArrayXi::Zero(units.rows());
  for (Index k = 0; k < surrogate.get_objective_count(); ++k) {
    uncertain_counts += (surrogate.predict(k, query).deviation > max_deviation).cast<int>();
  }
  std::vector<Vector> known;
  for (Index row = 0; row < units.rows(); ++row) {
    if (2 * Index{uncertain_counts[row]} <= surrogate.get_objective_count()) {
      known.push_back(std::move(points[row]));
    }
  }
  pool.add(std::move(known));
}

/// Minimises `score(mean table, row)` by differential evolution. It returns the last parents, best
/// first.
inline Rows evolve_rows(CandidatePool& pool, Index generations,
                        const std::function<float(const CostTable&, Index)>& score,
                        Random& random) {
  const SurrogateModel& surrogate = pool.get_surrogate();
  const RefinementParameters& parameters = pool.get_surrogate().get_parameters().refinement;
  const Index parent_count = parameters.least_parent_count + pool.get_space().get_dimension();
  Rows elite = make_row_range(pool.size());
  for (Index generation = 0; generation < generations; ++generation) {
    const CostTable mean = pool.make_table(0);
    Eigen::ArrayXf scores(elite.size());
    for (Index k = 0; k < scores.size(); ++k) {
      scores[k] = score(mean, elite[k]);
    }
    elite = select_lowest_rows(elite, scores, parent_count);
    const Index before = pool.size();
    pool.add(generate_offspring(surrogate, take_rows(pool.get_points(), elite), 2 * parent_count,
                                parameters.evolution, random));
    for (Index row = before; row < pool.size(); ++row) {
      elite.push_back(row);
    }
  }
  elite.resize(std::min(parent_count, std::ssize(elite)));
  return elite;
}

/// Aims at a score that is lower than that of `result` by the share `improvement`, in all
/// objectives at once. Where that cannot be, the descent balances the misses.
inline void descend_to_score(CandidatePool& pool, const TableSolver& solver,
                             const TableResult& result, Index start, float improvement) {
  ModelOptimizer optimizer{pool.get_surrogate(), pool.get_point(start)};
  for (Index k = 0; k < pool.get_surrogate().get_objective_count(); ++k) {
    const float cost = solver.get_cost_at_score(result, k, (1 - improvement) * result.score);
    optimizer.caps[k] = pool.get_surrogate().cost_to_cap(k, cost);
  }
  pool.add({optimizer.minimize()});
}

/// A reading that breaks a constraint but would beat the solution may lie beside a better part of
/// the feasible region, which no descent from the solution reaches.
inline void descend_from_infeasible_readings(CandidatePool& pool, const TableSolver& solver) {
  constexpr Index start_count = 4;
  const CostTable mean = pool.make_table(0);
  TableResult result;
  solver.solve(mean, result);
  Rows rows = pool.filter_evaluated(make_row_range(pool.size()));
  erase_rows_if(rows, [&](Index row) {
    return result.row < 0 || mean.is_feasible(row) || solver.compute_gap(mean, result, row) >= 0;
  });
  for (const Index row : select_lowest_rows(rows, take_rows(mean.violation, rows), start_count)) {
    descend_to_score(pool, solver, result, row, 0.2F);
  }
}

/// Evolution is slow to follow a ridge on which many objectives tie, so descents aim at ever
/// smaller improvements.
inline void descend_to_solution(CandidatePool& pool, const TableSolver& solver) {
  if (pool.get_parameters().uses_infeasible_starts &&
      pool.get_surrogate().get_output_count() > pool.get_surrogate().get_objective_count()) {
    descend_from_infeasible_readings(pool, solver);
  }
  TableResult result;
  for (const float improvement :
       pool.get_surrogate().get_parameters().refinement.descent_improvements) {
    solver.solve(pool.make_table(0), result);
    if (result.row < 0) {
      return;
    }
    descend_to_score(pool, solver, result, result.row, improvement);
  }
}

inline void evolve_solution(CandidatePool& pool, const TableSolver& solver, Random& random) {
  const RefinementParameters& parameters = pool.get_surrogate().get_parameters().refinement;
  TableResult result;
  solver.solve(pool.make_table(0), result);
  if (result.row < 0) {
    // Losses are defined only relative to a feasible solution, so minimise the violation first.
    const auto violations = [](const CostTable& mean, Index row) { return mean.violation[row]; };
    evolve_rows(pool, parameters.generation_count, violations, random);
    solver.solve(pool.make_table(0), result);
  }
  if (result.row < 0) {
    return;
  }
  // No row may beat the frame's own solution, or the losses would all be zero.
  result.score = -1;
  const auto scores = [&](const CostTable& mean, Index row) {
    return solver.compute_loss(mean, result, row);
  };
  evolve_rows(pool, parameters.generation_count, scores, random);
}

/// The solution of the mean lies where several uncertain constraints bind, so it is infeasible on
/// most paths, and the best reading would seem unbeaten. This finds the points in between, which
/// maximise their gain over that reading times a power of their probability of being feasible.
inline Rows evolve_improvements(CandidatePool& pool, const TableSolver& solver, Random& random) {
  const SurrogateModel& surrogate = pool.get_surrogate();
  if (!pool.get_parameters().uses_feasible_improvements ||
      surrogate.get_output_count() == surrogate.get_objective_count()) {
    return {};
  }
  TableResult result;
  const CostTable first = pool.make_table(0);
  solver.solve(first, result);
  float reading_gap = CostTable::large_cost;
  for (const Index row : pool.filter_evaluated(make_row_range(pool.size()))) {
    reading_gap = first.is_feasible(row)
                      ? std::min(reading_gap, solver.compute_gap(first, result, row))
                      : reading_gap;
  }
  std::vector<Rows> rankings;
  for (const double power : {0.5, 3.0}) {
    const auto compute_score = [&](const CostTable& mean, Index row) {
      const float gain = reading_gap - solver.compute_gap(mean, result, row);
      double score = gain > 0 ? -std::log(gain) : CostTable::large_cost;
      for (Index k = surrogate.get_objective_count(); k < surrogate.get_output_count() && gain > 0;
           ++k) {
        score -= power * compute_log_normal_cdf(-pool.get_mean(row, k) /
                                                (pool.get_deviation(row, k) + 1e-9));
      }
      return static_cast<float>(std::min<double>(score, CostTable::large_cost));
    };
    if (reading_gap < CostTable::large_cost) {
      rankings.push_back(evolve_rows(pool, 12, compute_score, random));
    }
  }
  RowSelection rows{pool.size()};
  rows.add_round_robin(rankings);
  return rows.get_rows();
}

/// For minima on the edge of a `feasible` test or a failing region, where descents stall.
inline void evolve_minima(CandidatePool& pool, Random& random) {
  const RefinementParameters& parameters = pool.get_surrogate().get_parameters().refinement;
  const Index objectives = pool.get_surrogate().get_objective_count();
  for (Index k = 0; k < objectives; ++k) {
    const auto scores = [k](const CostTable& mean, Index row) {
      return mean.values(row, k) + mean.infeasibility_penalty[row];
    };
    evolve_rows(pool,
                std::max(parameters.total_minimum_generations / objectives,
                         parameters.least_minimum_generations),
                scores, random);
  }
}

}  // namespace nashkit::detail

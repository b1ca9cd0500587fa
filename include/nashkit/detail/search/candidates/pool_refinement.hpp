#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/censoring.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/search/candidates/model_optimizer.hpp>
#include <nashkit/detail/search/candidates/row_selection.hpp>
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
  TableResult result;
  for (Index round = 0; round < 6; ++round) {
    std::vector<Vector> points;
    const auto surround = [&](Index row, Index count, double first_radius) {
      const double radius = first_radius * std::pow(0.5, round);
      for (Index k = 0; k < count && row >= 0; ++k) {
        points.push_back(perturb_point(pool.surrogate(), pool.point(row), radius, random));
      }
    };
    for (const Index sample : {Index{0}, round + 1}) {
      solver.solve(pool.table(sample), result);
      surround(result.row, 32, 0.25);
      for (Index k = 0; k < std::ssize(result.extremes) / 2; ++k) {
        surround(result.extremes[k], 4, 0.04);
      }
    }
    pool.add(std::move(points));
  }
}

/// Adds points on the faces, edges and corners of the box, where the ends of the front usually lie.
/// A poor model errs most there, and would send every trial to a corner, so it must know them well.
inline void add_boundary_samples(CandidatePool& pool, Random& random) {
  constexpr double max_deviation = 0.1;  // on the standard scale
  const SurrogateModel& surrogate = pool.surrogate();
  const Matrix units = generate_kronecker_sample(384, pool.space().dimension(), random);
  std::vector<Vector> points(units.rows());
  for (Index row = 0; row < units.rows(); ++row) {
    points[row] =
        surrogate.to_point(map_entries(get_row(units, row), [](auto x) { return 4 * x - 1.5; }));
  }
  const Matrix boundary = pool.space().to_unit_rows(stack_rows(points, units.cols()));
  Rows uncertain_counts(points.size());
  for (Index k = 0; k < surrogate.objectives(); ++k) {
    const Vector variances = surrogate.model(k).predict(boundary).variance;
    for (Index row = 0; row < variances.size(); ++row) {
      uncertain_counts[row] +=
          std::sqrt(variances[row]) >
                  max_deviation * surrogate.model(k).get_link().get_latent_unit()
              ? 1
              : 0;
    }
  }
  std::vector<Vector> known;
  for (Index row = 0; row < units.rows(); ++row) {
    if (2 * uncertain_counts[row] <= surrogate.objectives()) {
      known.push_back(std::move(points[row]));
    }
  }
  pool.add(std::move(known));
}

/// Differential evolution on `score(mean table, row)`. Good points lie on a ridge, where several
/// objectives tie or a constraint binds, and their differences run along it. It returns the last
/// parents, best first.
inline Rows evolve(CandidatePool& pool, Index generations,
                   const std::function<float(const CostTable&, Index)>& score, Random& random) {
  const SurrogateModel& surrogate = pool.surrogate();
  const Index parents = 8 + pool.space().dimension();
  Rows elite = make_row_range(pool.size());
  for (Index generation = 0; generation < generations; ++generation) {
    const CostTable mean = pool.table(0);
    Eigen::ArrayXf scores(elite.size());
    for (Index k = 0; k < scores.size(); ++k) {
      scores[k] = score(mean, elite[k]);
    }
    elite = select_lowest_rows(elite, scores, parents);
    const auto draw_parent = [&](Index among) {
      return surrogate.to_coordinates(
          pool.point(elite[random.below(std::min(among, std::ssize(elite)))]));
    };
    std::vector<Vector> children;
    for (Index child = 0; child < 2 * parents; ++child) {
      Vector unit = draw_parent(3);
      const double step_size = random.uniform(0.3, 1);
      add_scaled(unit, step_size, draw_parent(parents));
      add_scaled(unit, -step_size, draw_parent(parents));
      children.push_back(surrogate.to_point(unit));
    }
    const Index before = pool.size();
    pool.add(std::move(children));
    for (Index row = before; row < pool.size(); ++row) {
      elite.push_back(row);
    }
  }
  elite.resize(std::min(parents, std::ssize(elite)));
  return elite;
}

/// Aims at a score that is lower than that of `result` by the share `improvement`, in all
/// objectives at once. Where that cannot be, the descent balances the misses.
inline void descend_to_score(CandidatePool& pool, const TableSolver& solver,
                             const TableResult& result, Index start, float improvement) {
  ModelOptimizer optimizer{pool.surrogate(), pool.point(start)};
  for (Index k = 0; k < pool.surrogate().objectives(); ++k) {
    const float cost = solver.get_cost_at_score(result, k, (1 - improvement) * result.score);
    optimizer.caps[k] = pool.surrogate().model(k).get_link().to_cap(cost);
  }
  pool.add({optimizer.minimize()});
}

/// A reading that breaks a constraint but would beat the solution may lie beside a better part of
/// the feasible region, which no descent from the solution reaches.
inline void descend_from_infeasible_readings(CandidatePool& pool, const TableSolver& solver) {
  constexpr Index start_count = 4;
  const CostTable mean = pool.table(0);
  TableResult result;
  solver.solve(mean, result);
  Rows rows = pool.filter_evaluated(make_row_range(pool.size()));
  erase_rows_if(rows, [&](Index row) {
    return result.row < 0 || mean.feasible(row) || solver.gap(mean, result, row) >= 0;
  });
  for (const Index row : select_lowest_rows(rows, take_rows(mean.violation, rows), start_count)) {
    descend_to_score(pool, solver, result, row, 0.2F);
  }
}

/// Evolution is slow to follow a ridge on which many objectives tie, so descents aim at ever
/// smaller improvements.
inline void descend_to_solution(CandidatePool& pool, const TableSolver& solver) {
  if (pool.surrogate().outputs() > pool.surrogate().objectives()) {
    descend_from_infeasible_readings(pool, solver);
  }
  TableResult result;
  for (const float improvement : {0.3F, 0.06F, 0.01F}) {
    solver.solve(pool.table(0), result);
    if (result.row < 0) {
      return;
    }
    descend_to_score(pool, solver, result, result.row, improvement);
  }
}

inline void evolve_solution(CandidatePool& pool, const TableSolver& solver, Random& random) {
  TableResult result;
  solver.solve(pool.table(0), result);
  if (result.row < 0) {
    // Losses are defined only relative to a feasible solution, so minimise the violation first.
    const auto violations = [](const CostTable& mean, Index row) { return mean.violation[row]; };
    evolve(pool, 16, violations, random);
    solver.solve(pool.table(0), result);
  }
  if (result.row < 0) {
    return;
  }
  // No row may beat the frame's own solution, or the losses would all be zero.
  result.score = -1;
  const auto scores = [&](const CostTable& mean, Index row) {
    return solver.loss(mean, result, row);
  };
  evolve(pool, 16, scores, random);
}

/// The solution of the mean lies where several uncertain constraints bind, so it is infeasible on
/// most paths, and the best reading would seem unbeaten. This finds the points in between, which
/// maximise their gain over that reading times a power of their probability of being feasible.
inline Rows evolve_improvements(CandidatePool& pool, const TableSolver& solver, Random& random) {
  const SurrogateModel& surrogate = pool.surrogate();
  if (surrogate.outputs() == surrogate.objectives()) {
    return {};
  }
  TableResult result;
  const CostTable first = pool.table(0);
  solver.solve(first, result);
  float reading_gap = CostTable::large_cost;
  for (const Index row : pool.filter_evaluated(make_row_range(pool.size()))) {
    reading_gap =
        first.feasible(row) ? std::min(reading_gap, solver.gap(first, result, row)) : reading_gap;
  }
  std::vector<Rows> rankings;
  for (const double power : {0.5, 3.0}) {
    const auto compute_score = [&](const CostTable& mean, Index row) {
      const float gain = reading_gap - solver.gap(mean, result, row);
      double score = gain > 0 ? -std::log(gain) : CostTable::large_cost;
      for (Index k = surrogate.objectives(); k < surrogate.outputs() && gain > 0; ++k) {
        score -= power * compute_log_normal_cdf(-pool.get_mean(row, k) /
                                                (pool.get_deviation(row, k) + 1e-9));
      }
      return static_cast<float>(std::min<double>(score, CostTable::large_cost));
    };
    if (reading_gap < CostTable::large_cost) {
      rankings.push_back(evolve(pool, 12, compute_score, random));
    }
  }
  RowSelection rows{pool.size()};
  rows.add_round_robin(rankings);
  return rows.rows();
}

/// For minima on the edge of a `feasible` test or a failing region, where descents stall.
inline void evolve_minima(CandidatePool& pool, Random& random) {
  const Index objectives = pool.surrogate().objectives();
  for (Index k = 0; k < objectives; ++k) {
    const auto scores = [k](const CostTable& mean, Index row) {
      return mean.values(row, k) + mean.infeasibility_penalty[row];
    };
    evolve(pool, std::max<Index>(64 / objectives, 8), scores, random);
  }
}

}  // namespace nashkit::detail

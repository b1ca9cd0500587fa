#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/space/designs.hpp>
#include <nashkit/detail/search/space/hit_and_run.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The largest constraint output that the models predict at each point, on the standard scale.
inline Eigen::ArrayXf predict_worst_constraint(const SurrogateModel& surrogate,
                                               const Matrix& units) {
  const QueryPoints query{.units = units};
  Eigen::ArrayXf worst = Eigen::ArrayXf::Constant(units.rows(), -CostTable::large_cost);
  for (Index k = surrogate.get_objective_count(); k < surrogate.get_output_count(); ++k) {
    worst = worst.max(surrogate.predict_mean(k, query));
  }
  return worst;
}

/// How far the worst constraint may exceed 0 at a point that could still be feasible, from the
/// deviations at `units`, which sample the predicted region. It is at most their median depth in
/// it, which about doubles the volume.
inline float estimate_boundary_margin(const SurrogateModel& surrogate, const Matrix& units) {
  float variance = 0;
  for (Index k = surrogate.get_objective_count(); k < surrogate.get_output_count(); ++k) {
    variance = std::max(variance, surrogate.predict(k, {.units = units}).deviation.square().mean());
  }
  const Eigen::ArrayXf worst = predict_worst_constraint(surrogate, units);
  return std::min(2 * std::sqrt(variance),
                  -worst[find_lowest_indices(worst, worst.size() / 2).back()]);
}

/// A uniform sample of where the constraint outputs are predicted to be met, or else to be least,
/// by subset simulation [Au2001]: each level keeps the best quarter of the walkers, and spreads
/// them over the region that is at least as good. Several rounds also cover a margin around the
/// region, without which the ranks would be biased toward its interior.
inline std::vector<Vector> sample_feasible_region(const SurrogateModel& surrogate,
                                                  Index round_count, Random& random) {
  const FeasibleSampleParameters& parameters = surrogate.get_parameters().feasible_sample;
  const SearchSpace& space = surrogate.get_space();
  const Index sweep_count = 2 + space.get_dimension() / 3;
  const bool uses_axes = !space.get_linear_constraints().has_equalities();
  Matrix walkers = space.to_unit_rows(space.get_sample());
  float level = CostTable::large_cost;
  const MembershipTest contains = [&](const Matrix& units) {
    const Eigen::ArrayXf worst = predict_worst_constraint(surrogate, units);
    Flags is_inside(units.rows());
    for (Index row = 0; row < units.rows(); ++row) {
      is_inside[row] =
          worst[row] <= level && (!space.is_restricted() ||
                                  space.is_feasible(space.from_unit_point(get_row(units, row))))
              ? 1
              : 0;
    }
    return is_inside;
  };
  for (Index count = 0; count < parameters.max_levels && level > 0; ++count) {
    const Eigen::ArrayXf worst = predict_worst_constraint(surrogate, walkers);
    Rows best = find_lowest_indices(worst, parameters.walker_count);
    const float next_level = std::max(worst[best[best.size() / 4]], 0.F);
    // At this rate the level will not reach 0.
    if (level - next_level < next_level / static_cast<float>(parameters.max_levels)) {
      break;
    }
    level = next_level;
    erase_rows_if(best, [&](Index row) { return worst[row] > level; });
    HitAndRun chains{repeat_rows(take_rows(walkers, best), parameters.walker_count), uses_axes,
                     random};
    chains.advance(sweep_count, parameters.max_shrinkages, contains);
    walkers = chains.get_walkers();
  }
  round_count = level > 0 ? 1 : round_count;
  HitAndRun chains{std::move(walkers), uses_axes, random};
  if (round_count > 1) {
    level = estimate_boundary_margin(surrogate, chains.get_walkers());
    chains.advance(2 * sweep_count, parameters.max_shrinkages, contains);
  }
  std::vector<Vector> points;
  for (Index round = 0; round < round_count; ++round) {
    chains.advance(sweep_count, parameters.max_shrinkages, contains);
    for (Index row = 0; row < chains.get_walkers().rows(); ++row) {
      points.push_back(space.snap(get_row(chains.get_walkers(), row)));
    }
  }
  return points;
}

/// The points of a low-discrepancy sample of `count` that may meet the constraint outputs.
/// `inside` samples the predicted region, in the unit cube.
inline std::vector<Vector> filter_low_discrepancy_sample(const SurrogateModel& surrogate,
                                                         Index count, const Matrix& inside,
                                                         Random& random) {
  const float margin = estimate_boundary_margin(surrogate, inside);
  const Matrix units = surrogate.get_space().convert_quantiles(
      generate_kronecker_sample(count, surrogate.get_space().get_dimension(), random));
  const Eigen::ArrayXf worst = predict_worst_constraint(surrogate, units);
  std::vector<Vector> points;
  for (Index row = 0; row < count; ++row) {
    if (worst[row] <= margin) {
      points.push_back(surrogate.get_space().from_unit_point(get_row(units, row)));
    }
  }
  return points;
}

struct UniformSample {
  /// A walker that did not move is listed again, since its sample is uniform only then.
  Rows rows;
  /// The size of a random sample of the feasible region that is as accurate.
  double effective_size;
};

/// Adds a uniform sample to the pool. If the constraint outputs rule out most of the space, it
/// returns a second sample, of the rest.
inline UniformSample add_uniform_sample(CandidatePool& pool, bool is_dense, Random& random) {
  const SurrogateModel& surrogate = pool.get_surrogate();
  const FeasibleSampleParameters& parameters = surrogate.get_parameters().feasible_sample;
  const Rows rows = pool.add_sample(is_dense);
  Rows feasible = rows;
  if (surrogate.get_output_count() > surrogate.get_objective_count() && !rows.empty()) {
    const CostTable mean = pool.make_table(0);
    erase_rows_if(feasible, [&](Index row) { return !mean.is_feasible(row); });
  }
  const Index feasible_count = std::ssize(feasible);
  Rows second;
  double efficiency = parameters.low_discrepancy_efficiency;
  if (!pool.get_space().is_enumerated() &&
      feasible_count * (is_dense ? parameters.max_dense_dilution : parameters.max_dilution) <
          std::ssize(rows)) {
    if (is_dense && feasible_count >= parameters.least_count && !pool.get_space().is_restricted()) {
      second = pool.add(filter_low_discrepancy_sample(
          surrogate, std::ssize(rows) * parameters.target_count / feasible_count,
          pool.get_space().to_unit_rows(take_rows(pool.get_points(), feasible)), random));
    } else {
      second = pool.add(
          sample_feasible_region(surrogate, is_dense ? parameters.dense_round_count : 1, random));
      efficiency = parameters.walk_efficiency;
    }
  }
  if (second.empty()) {
    return {.rows = rows,
            .effective_size = parameters.low_discrepancy_efficiency *
                              static_cast<double>(std::max<Index>(feasible_count, 1))};
  }
  return {.rows = second, .effective_size = efficiency * static_cast<double>(second.size())};
}

}  // namespace nashkit::detail

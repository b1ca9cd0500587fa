#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/search/models/output_model.hpp>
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
  Eigen::ArrayXf worst = make_float_array(units.rows(), -CostTable::large_cost);
  for (Index k = surrogate.objectives(); k < surrogate.outputs(); ++k) {
    const Vector means = surrogate.model(k).predict_mean(units);
    for (Index row = 0; row < units.rows(); ++row) {
      worst[row] = std::max(worst[row], surrogate.model(k).get_link().to_standard(means[row]));
    }
  }
  return worst;
}

/// How far the worst constraint may exceed 0 at a point that could still be feasible, from the
/// deviations at `units`, which sample the predicted region. It is at most their median depth in
/// it, which about doubles the volume.
inline float estimate_boundary_margin(const SurrogateModel& surrogate, const Matrix& units) {
  double deviation = 0;
  for (Index k = surrogate.objectives(); k < surrogate.outputs(); ++k) {
    const OutputModel& model = surrogate.model(k);
    deviation = std::max(deviation, std::sqrt(compute_average(model.predict(units).variance)) /
                                        model.get_link().get_latent_unit());
  }
  const Eigen::ArrayXf worst = predict_worst_constraint(surrogate, units);
  return std::min(2 * static_cast<float>(deviation),
                  -worst[find_lowest_indices(worst, worst.size() / 2).back()]);
}

/// A uniform sample of where the constraint outputs are predicted to be met, or else to be least,
/// by subset simulation [Au2001]: each level keeps the best quarter of the walkers, and spreads
/// them over the region that is at least as good. Several rounds also cover a margin around the
/// region, without which the ranks would be biased toward its interior.
inline std::vector<Vector> sample_feasible_region(const SurrogateModel& surrogate,
                                                  Index round_count, Random& random) {
  constexpr Index walker_count = 256;
  constexpr Index max_levels = 24;
  constexpr Index max_shrinkages = 4;
  const SearchSpace& space = surrogate.space();
  const Index sweep_count = 2 + space.dimension() / 3;
  const bool uses_axes = !space.get_linear_constraints().has_equalities();
  Matrix walkers = space.to_unit_rows(space.sample());
  float level = CostTable::large_cost;
  const MembershipTest contains = [&](const Matrix& units) {
    const Eigen::ArrayXf worst = predict_worst_constraint(surrogate, units);
    Flags is_inside(units.rows());
    for (Index row = 0; row < units.rows(); ++row) {
      is_inside[row] =
          worst[row] <= level && (!space.restricted() ||
                                  space.feasible(space.from_unit_point(get_row(units, row))))
              ? 1
              : 0;
    }
    return is_inside;
  };
  for (Index count = 0; count < max_levels && level > 0; ++count) {
    const Eigen::ArrayXf worst = predict_worst_constraint(surrogate, walkers);
    Rows best = find_lowest_indices(worst, walker_count);
    const float next_level = std::max(worst[best[best.size() / 4]], 0.F);
    // At this rate the level will not reach 0.
    if (level - next_level < next_level / max_levels) {
      break;
    }
    level = next_level;
    erase_rows_if(best, [&](Index row) { return worst[row] > level; });
    HitAndRun chains{repeat_rows(take_rows(walkers, best), walker_count), uses_axes, random};
    chains.advance(sweep_count, max_shrinkages, contains);
    walkers = chains.get_walkers();
  }
  round_count = level > 0 ? 1 : round_count;
  HitAndRun chains{std::move(walkers), uses_axes, random};
  if (round_count > 1) {
    level = estimate_boundary_margin(surrogate, chains.get_walkers());
    chains.advance(2 * sweep_count, max_shrinkages, contains);
  }
  std::vector<Vector> points;
  for (Index round = 0; round < round_count; ++round) {
    chains.advance(sweep_count, max_shrinkages, contains);
    for (Index row = 0; row < chains.get_walkers().rows(); ++row) {
      points.push_back(space.snap(get_row(chains.get_walkers(), row)));
    }
  }
  return points;
}

/// The points of a low-discrepancy sample of `count` that may meet the constraint outputs.
/// `inside` samples the predicted region, in the unit cube.
inline std::vector<Vector> filter_even_sample(const SurrogateModel& surrogate, Index count,
                                              const Matrix& inside, Random& random) {
  const float margin = estimate_boundary_margin(surrogate, inside);
  const Matrix units = surrogate.space().convert_quantiles(
      generate_kronecker_sample(count, surrogate.space().dimension(), random));
  const Eigen::ArrayXf worst = predict_worst_constraint(surrogate, units);
  std::vector<Vector> points;
  for (Index row = 0; row < count; ++row) {
    if (worst[row] <= margin) {
      points.push_back(surrogate.space().from_unit_point(get_row(units, row)));
    }
  }
  return points;
}

struct UniformSample {
  Rows
      rows;  ///< A walker that stayed is listed again, since that is what makes its sample uniform.
  double
      effective_size;  ///< The size of a random sample of the feasible region that is as accurate.
};

/// Adds a uniform sample to the pool. If the constraint outputs rule out most of the space, it
/// returns a second sample, of the rest.
inline UniformSample add_uniform_sample(CandidatePool& pool, bool is_dense, Random& random) {
  constexpr double even_efficiency = 8;  // of a low-discrepancy sample, over a random one
  constexpr double walk_efficiency = 0.25;
  constexpr Index target_count = 1024;
  constexpr Index least_count = 48;
  const SurrogateModel& surrogate = pool.surrogate();
  const Rows rows = pool.add_sample(is_dense);
  Rows feasible = rows;
  if (surrogate.outputs() > surrogate.objectives() && !rows.empty()) {
    const CostTable mean = pool.table(0);
    erase_rows_if(feasible, [&](Index row) { return !mean.feasible(row); });
  }
  const Index feasible_count = std::ssize(feasible);
  Rows second;
  double efficiency = even_efficiency;
  if (!pool.space().complete() && feasible_count * (is_dense ? 8 : 32) < std::ssize(rows)) {
    if (is_dense && feasible_count >= least_count && !pool.space().restricted()) {
      second = pool.add(filter_even_sample(
          surrogate, std::ssize(rows) * target_count / feasible_count,
          pool.space().to_unit_rows(take_rows(pool.points(), feasible)), random));
    } else {
      second = pool.add(sample_feasible_region(surrogate, is_dense ? 8 : 1, random));
      efficiency = walk_efficiency;
    }
  }
  if (second.empty()) {
    return {.rows = rows,
            .effective_size =
                even_efficiency * static_cast<double>(std::max<Index>(feasible_count, 1))};
  }
  return {.rows = second, .effective_size = efficiency * static_cast<double>(second.size())};
}

}  // namespace nashkit::detail

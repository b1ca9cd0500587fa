#pragma once

#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/models/output_prediction.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/predicted_front.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <nashkit/search/result.hpp>

namespace nashkit::detail {

/// One entry of the utopia and the disagreement point.
struct FrameEntry {
  double value;  ///< In the user's units.
  Index row;     ///< The candidate that sets it, or -1.
};

/// The median over the solved `paths`, in full precision if an exact reading sets it.
inline FrameEntry estimate_frame_entry(const SurrogateModel& surrogate,
                                       const SolutionPosterior& posterior, const Rows& paths,
                                       Index entry) {
  Eigen::ArrayXf values(paths.size());
  for (Index k = 0; k < values.size(); ++k) {
    values[k] = posterior.frames(entry, paths[k]);
  }
  const Index path = select_lowest_rows(paths, values, values.size() / 2 + 1).back();
  const Index row = posterior.extremes[path * posterior.frames.rows() + entry];
  const Index output = entry % surrogate.get_objective_count();
  const double reading =
      row < 0 ? not_a_number : surrogate.find_reading(output, get_row(posterior.set.points, row));
  return {.value = std::isnan(reading)
                       ? surrogate.cost_to_objective(output, posterior.frames(entry, path))
                       : surrogate.output_to_objective(output, reading),
          .row = row};
}

/// Writes the predicted front, and the utopia and the disagreement point if the concept has them.
inline void write_trade_offs(const SurrogateModel& surrogate, const SolutionPosterior& posterior,
                             SearchResult& result) {
  const PredictedFront front{surrogate, posterior.set.points};
  result.pareto_points = front.get_points();
  result.pareto_objectives = front.get_objectives();
  result.pareto_deviations = predict_objective_deviations(surrogate, front.get_points());
  const Rows paths = posterior.find_solved_paths();
  if (paths.empty() || !posterior.set.solver->has_frame()) {
    return;
  }
  const Index count = surrogate.get_objective_count();
  result.utopia = result.disagreement = Vector(count);
  for (Index k = 0; k < count; ++k) {
    result.utopia[k] = estimate_frame_entry(surrogate, posterior, paths, k).value;
    result.disagreement[k] = estimate_frame_entry(surrogate, posterior, paths, count + k).value;
  }
}

/// From the result's own points if it has them, and else from the ranks. With no range, a ratio
/// is 1.
inline void write_benefit_ratios(const SurrogateModel& surrogate,
                                 const SolutionPosterior& posterior, SearchResult& result) {
  const TableSolver& solver = *posterior.set.solver;
  result.benefit_ratios.resize(solver.has_frame() ? result.utopia.size()
                                                  : result.objectives.size());
  for (Index k = 0; k < result.benefit_ratios.size(); ++k) {
    if (solver.has_frame()) {
      const double range = result.disagreement[k] - result.utopia[k];
      const double benefit = result.disagreement[k] - result.objectives[k];
      const double without_range = range == 0 || benefit >= 0 ? 1 : -infinity;
      result.benefit_ratios[k] = range > 0 ? benefit / range : without_range;
    } else {
      result.benefit_ratios[k] =
          1 - solver.get_rank(
                  k, static_cast<float>(surrogate.objective_to_cost(k, result.objectives[k])));
    }
  }
}

}  // namespace nashkit::detail

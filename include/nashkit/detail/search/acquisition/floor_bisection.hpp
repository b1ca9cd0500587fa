#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/models/output_prediction.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/space/furthest_point.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <optional>

namespace nashkit::detail {

/// The first untried point of a bisection from `outside` to `inside`, unless objective k differs
/// between its ends by at most `tolerance` first.
inline std::optional<Vector> bisect_to_floor(const SurrogateModel& surrogate,
                                             const TrialHistory& history, Vector outside,
                                             const Vector& inside, Index k, double tolerance) {
  constexpr Index max_depth = 8;
  const double level = predict_objectives(surrogate, inside)[k] - tolerance;
  for (Index depth = 0; depth < max_depth && predict_objectives(surrogate, outside)[k] < level;
       ++depth) {
    outside = surrogate.to_point(
        (surrogate.to_coordinates(outside) + surrogate.to_coordinates(inside)) / 2);
    if (surrogate.get_space().is_feasible(outside) &&
        compute_trial_distances(surrogate.get_space(), to_row_matrix(outside), history)[0] > 0) {
      return outside;
    }
  }
  return std::nullopt;
}

/// If an objective has a floor, as a violation has at 0, the front ends on the edge of that floor.
/// The edge lies between the best reading at the floor, which sets the nadir on most paths, and the
/// point that the models put there on the others. This returns a trial that narrows that bracket.
inline std::optional<Vector> find_floor_bisection(const SurrogateModel& surrogate,
                                                  const SolutionPosterior& posterior,
                                                  const TrialHistory& history) {
  const CandidateSet& set = posterior.set;
  const Index count = surrogate.get_objective_count();
  for (Index k = 0; k < std::ssize(set.confidence.floor_readings); ++k) {
    for (const Index reading : set.confidence.floor_readings[k]) {
      const auto get_nadir_row = [&](Index path) {
        return posterior.extremes[(2 * path + 1) * count + k];
      };
      Rows paths = posterior.find_solved_paths();
      erase_rows_if(paths, [&](Index path) { return get_nadir_row(path) < 0; });
      if (std::ranges::none_of(paths, [&](Index path) { return get_nadir_row(path) == reading; })) {
        continue;
      }
      const Index path = std::ranges::min(
          paths, {}, [&](Index other) { return posterior.frames(count + k, other); });
      const Vector inside = get_row(set.points, reading);
      const double range = predict_objectives(surrogate, inside)[k] -
                           surrogate.cost_to_objective(k, posterior.frames(k, path));
      if (std::optional<Vector> point = bisect_to_floor(
              surrogate, history, get_row(set.points, get_nadir_row(path)), inside, k,
              surrogate.get_parameters().front_check.bisection_tolerance * range)) {
        return point;
      }
    }
  }
  return std::nullopt;
}

}  // namespace nashkit::detail

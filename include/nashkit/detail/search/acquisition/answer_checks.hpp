#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/candidates/model_optimizer.hpp>
#include <nashkit/detail/search/models/output_prediction.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/space/furthest_point.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <optional>

namespace nashkit::detail {

/// Scores each candidate by what evaluating it could add to the answer: its lead over the safe
/// answer, times the probability that it runs. The failure classifier is overconfident near a
/// boundary, so that probability is multiplied by the one for a boundary placed uniformly between
/// the nearest success and the nearest failure.
inline Vector score_confirmation(const SurrogateModel& surrogate,
                                 const SolutionPosterior& posterior) {
  const Vector probabilities = surrogate.predict_success(posterior.set.points);
  Vector scores = Vector::Constant(posterior.set.size(), -infinity);
  for (Index k = 0; k < posterior.scores.size(); ++k) {
    const Index row = posterior.set.solution_candidate_rows[k];
    const double lead = posterior.scores[posterior.answer] - posterior.scores[k];
    if (lead > 0 && probabilities[row] > 0) {
      const auto [success, failure] = surrogate.find_nearest_distances(posterior.get_point(k));
      scores[row] = lead * probabilities[row] * failure / (success + failure + 1e-12);
    }
  }
  return scores;
}

/// A clipped constraint or a flag has no slope where it is met, so its model may close off a whole
/// feasible region on the evidence of a few readings. This finds where the incumbent would move if
/// one such constraint were removed. It returns the point with the largest gain, unless a trial
/// lies near it already.
inline std::optional<Vector> find_constraint_test(const SurrogateModel& surrogate,
                                                  const SolutionPosterior& posterior,
                                                  const TrialHistory& history) {
  const PlannerParameters& parameters = surrogate.get_parameters().planner;
  const SearchSpace& space = surrogate.get_space();
  const Vector incumbent = posterior.get_point(posterior.incumbent);
  const Vector before = predict_objectives(surrogate, incumbent);
  std::optional<Vector> best_point;
  double best_gain =
      parameters.least_constraint_test_gain * static_cast<double>(surrogate.get_objective_count());
  for (Index removed = surrogate.get_objective_count(); removed < surrogate.get_output_count();
       ++removed) {
    if (!posterior.set.is_efficient || !surrogate.get_traits(removed).has_saturation) {
      continue;
    }
    ModelOptimizer optimizer{surrogate, incumbent};
    optimizer.caps[removed] = infinity;
    for (Index k = 0; k < surrogate.get_objective_count(); ++k) {
      optimizer.weights[k] = 1;
      optimizer.caps[k] = surrogate.cost_to_cap(k, surrogate.objective_to_cost(k, before[k]));
    }
    const Vector point = optimizer.minimize();
    const Vector after = predict_objectives(surrogate, point);
    double gain = 0;
    for (Index k = 0; k < surrogate.get_objective_count(); ++k) {
      gain +=
          (surrogate.objective_to_cost(k, before[k]) - surrogate.objective_to_cost(k, after[k])) /
          surrogate.get_traits(k).efficient_range;
    }
    const Matrix row = to_row_matrix(point);
    if (gain > best_gain && space.is_feasible(point) && surrogate.predict_usable(row)[0] &&
        compute_trial_distances(space, row, history)[0] >
            parameters.least_constraint_test_distance) {
      best_point = point;
      best_gain = gain;
    }
  }
  return best_point;
}

}  // namespace nashkit::detail

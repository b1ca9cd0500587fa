#pragma once

#include <algorithm>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/acquisition/acquisition_state.hpp>
#include <nashkit/detail/search/acquisition/confirmation.hpp>
#include <nashkit/detail/search/acquisition/constraint_test.hpp>
#include <nashkit/detail/search/acquisition/front_check.hpp>
#include <nashkit/detail/search/acquisition/point_selection.hpp>
#include <nashkit/detail/search/acquisition/repeat_selection.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/models/feasibility_scores.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/detail/search/posterior/recommendation.hpp>
#include <nashkit/detail/search/posterior/solution_estimate.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/posterior_cache.hpp>
#include <nashkit/detail/search/search_problem.hpp>
#include <nashkit/detail/search/space/designs.hpp>
#include <nashkit/detail/search/space/furthest_point.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <nashkit/search/acquisition/context.hpp>
#include <nashkit/search/options.hpp>
#include <optional>
#include <vector>

namespace nashkit::detail {

/// Chooses the next point to evaluate, as a function of the problem and the history alone.
class Planner {
 public:
  Planner(const SearchProblem& problem, const TrialHistory& history, PosteriorCache& cache,
          ThreadPool& threads)
      : problem_{&problem}, history_{&history}, cache_{&cache}, threads_{&threads} {}

  Vector choose_point() {
    std::optional<Vector> point;
    if (history_->size() < problem_->get_initial_count()) {
      point = choose_design_point();
    } else if (cache_->get_training_data().size() >= 2) {
      point = choose_repeat();
      point = point ? point : choose_informative_point();
    }
    return point ? *point : choose_space_filling_point();
  }

 private:
  static constexpr Index least_count_for_repeat = 18;
  static constexpr double settled_gap = 0.02;

  std::optional<Vector> choose_informative_point() {
    if (const DirectEstimate* direct = cache_->get_direct_estimate()) {
      return direct->choose_point(*history_);
    }
    const std::optional<Vector> point = choose_confirmation();
    return point ? point : choose_by_posterior();
  }

  std::optional<Vector> choose_design_point() {
    const SearchSpace& space = problem_->space;
    if (design_.rows() != problem_->get_initial_count()) {
      Random random{problem_->options.seed, 'i'};
      design_ = space.convert_quantiles(
          generate_latin_hypercube(problem_->get_initial_count(), space.dimension(), random));
    }
    const Vector point = space.from_unit_point(get_row(design_, history_->size()));
    return space.feasible(point) && count_trials(point_key(point)) == 0 ? std::optional{point}
                                                                        : std::nullopt;
  }

  /// Early models often take their own error for noise, so a repeat waits for more results.
  std::optional<Vector> choose_repeat() {
    const TrainingData& data = cache_->get_training_data();
    if (data.size() < std::max(problem_->get_least_tested_count(), least_count_for_repeat)) {
      return std::nullopt;
    }
    const std::optional<Index> row = select_repeat(cache_->get_surrogate());
    if (!row ||
        std::ranges::any_of(
            history_->list_pending_points(),
            [&](const Vector& point) { return data.row_of.contains(point_key(point)); }) ||
        cache_->get_surrogate().failed_at(row_key(data.points, *row))) {
      return std::nullopt;
    }
    return get_row(data.points, *row);
  }

  /// The incumbent again if its one failure may be transient. Near the end of the search, a point
  /// that would be a better answer, or a safer one, if it had been evaluated.
  std::optional<Vector> choose_confirmation() {
    const SurrogateModel& surrogate = cache_->get_surrogate();
    const SearchOptions& options = problem_->options;
    const Index remaining = options.evaluations - history_->size();
    const Index last_count = surrogate.any_failed()
                                 ? std::clamp<Index>(options.evaluations / 8, 2, 6)
                                 : std::clamp<Index>(options.evaluations / 16, 1, 3);
    const bool is_near_end = 0 < remaining && remaining <= last_count;
    const std::optional<Recommendation> recommendation =
        surrogate.any_failed() || is_near_end || options.tolerance > 0
            ? cache_->get_recommendation()
            : std::nullopt;
    if (!recommendation) {
      return std::nullopt;
    }
    const SolutionPosterior& posterior = recommendation->get_posterior();
    Vector incumbent = posterior.point(posterior.incumbent);
    const PointKey key = point_key(incumbent);
    if (surrogate.failed_at(key) && count_trials(key) == 1) {
      return incumbent;
    }
    if (!is_near_end && !(options.tolerance > 0 && recommendation->estimate_uncertainty(
                                                       posterior.incumbent) <= options.tolerance)) {
      return std::nullopt;
    }
    if (surrogate.any_failed()) {
      if (std::optional<Vector> point =
              EligiblePoints{posterior.set.points, surrogate, *history_}.select_best(
                  score_confirmation(surrogate, posterior))) {
        return point;
      }
    }
    const bool is_answer_known =
        cache_->get_training_data().row_of.contains(point_key(posterior.point(posterior.answer)));
    const bool is_useful = surrogate.exact() && count_trials(key) == 0 &&
                           history_->list_pending_points().empty() &&
                           (is_near_end || !is_answer_known);
    return is_useful ? std::optional{incumbent} : std::nullopt;
  }

  std::optional<Vector> choose_by_posterior() {
    const std::vector<Vector> pending = history_->list_pending_points();
    if (pending.empty()) {
      return choose_candidate(cache_->get_surrogate(), cache_->get_estimate());
    }
    SurrogateModel surrogate = cache_->get_surrogate();
    surrogate.add_fantasy_observations(stack_rows(pending, problem_->space.dimension()));
    const Random random{problem_->options.seed, 'a', history_->next_id()};
    return choose_candidate(surrogate, *cache_->make_estimate(surrogate, random));
  }

  /// Every other trial seeks a feasible reading while there is none, and later an end of the front
  /// that the answer depends on. Once the answer is settled, the others test the constraints that
  /// confine it. The criterion chooses the rest.
  std::optional<Vector> choose_candidate(const SurrogateModel& surrogate,
                                         SolutionEstimate& estimate) {
    const CandidateSet& set = estimate.get_candidates();
    const EligiblePoints eligible{set.points, surrogate, *history_};
    if (eligible.get_rows().empty() || set.contenders.empty() ||
        surrogate.has_constant_violation()) {
      return std::nullopt;
    }
    const Index step = history_->size() - problem_->get_initial_count();
    const SolutionPosterior& posterior = estimate.get_posterior();
    std::optional<Vector> point;
    if (!surrogate.has_feasible_reading()) {
      const bool is_promising = posterior.get_violation_probability(posterior.incumbent) < 0.9F;
      point = step % 2 == 0 || is_promising
                  ? eligible.select_best(score_feasibility(surrogate, set.points))
                  : std::nullopt;
    } else if (step % 2 == 0 && step > 0 && set.solver->uses_extremes()) {
      point = FrontCheck{surrogate, posterior, *history_}.choose_point(problem_->options.tolerance);
    } else if (posterior.get_expected_gap(posterior.incumbent) <=
               std::max(problem_->options.tolerance, settled_gap)) {
      point = find_constraint_test(surrogate, posterior, *history_);
    }
    return point ? point : maximize_criterion(surrogate, estimate, eligible);
  }

  std::optional<Vector> maximize_criterion(const SurrogateModel& surrogate,
                                           SolutionEstimate& estimate,
                                           const EligiblePoints& eligible) {
    AcquisitionState state{.surrogate = surrogate,
                           .estimate = estimate,
                           .eligible_rows = eligible.get_rows(),
                           .random = Random{problem_->options.seed, 'c', history_->next_id()},
                           .threads = *threads_};
    const Vector scores = problem_->options.criterion.score(AcquisitionContext{state});
    require(scores.size() == estimate.get_candidates().size(),
            "criterion gave {} scores; it needs one for each of the {} candidates", scores.size(),
            estimate.get_candidates().size());
    for (const Index row : eligible.get_rows()) {
      require(scores[row] < infinity,
              "criterion gave the score {} to row {}; it must be finite or -infinity", scores[row],
              row);
    }
    return eligible.select_best(eligible.discount_failures(scores));
  }

  [[nodiscard]] Index count_trials(PointKey key) const {
    Index count = 0;
    for (const auto& [id, entry] : history_->trials()) {
      count += point_key(entry.point) == key ? 1 : 0;
    }
    return count;
  }

  /// For when no model can choose: an untried point, or else the success with the fewest repeats.
  Vector choose_space_filling_point() {
    if (std::optional<Vector> point = find_furthest_point(problem_->space, *history_)) {
      return *point;
    }
    const TrainingData& data = cache_->get_training_data();
    const Matrix& points = data.size() > 0 ? data.points : problem_->space.sample();
    Index best_row = 0;
    Index best_count = history_->size() + 1;
    for (Index row = 0; row < points.rows(); ++row) {
      if (const Index count = count_trials(row_key(points, row)); count < best_count) {
        best_row = row;
        best_count = count;
      }
    }
    return get_row(points, best_row);
  }

  const SearchProblem* problem_;
  const TrialHistory* history_;
  PosteriorCache* cache_;
  ThreadPool* threads_;
  Matrix design_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <iterator>
#include <memory>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/acquisition/answer_checks.hpp>
#include <nashkit/detail/search/acquisition/context_impl.hpp>
#include <nashkit/detail/search/acquisition/front_check.hpp>
#include <nashkit/detail/search/acquisition/point_selection.hpp>
#include <nashkit/detail/search/acquisition/success_search.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/models/noise_test.hpp>
#include <nashkit/detail/search/models/output_prediction.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/detail/search/parameters.hpp>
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
#include <nashkit/search/result.hpp>
#include <numbers>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Chooses the next point to evaluate, as a function of the problem and the history alone.
class Planner {
 public:
  Planner(const SearchProblem& problem, const TrialHistory& history, PosteriorCache& cache,
          ThreadPool& threads)
      : problem_{&problem}, history_{&history}, cache_{&cache}, threads_{&threads} {}

  /// Offers the trial to each policy in order, until one returns a point.
  Vector choose_point() {
    const PlannerParameters& parameters = problem_->parameters.planner;
    // clang-format off
    const std::array policies{
        Policy{Input::space,      1,                                  &Planner::choose_likely_success},
        Policy{Input::space,      1,                                  &Planner::choose_design_point},
        Policy{Input::surrogate,  parameters.noise_test_share,        &Planner::choose_noise_test},
        Policy{Input::surrogate,  1,                                  &Planner::choose_mixed_deviation},
        Policy{Input::answer,     parameters.confirmation_share,      &Planner::choose_confirmation},
        Policy{Input::candidates, parameters.feasibility_share,       &Planner::choose_feasible_point},
        Policy{Input::candidates, 1,                                  &Planner::choose_likely_feasible_point},
        Policy{Input::front,      parameters.tie_test_share,          &Planner::choose_tie_test},
        Policy{Input::front,      parameters.extreme_point_share,     &Planner::choose_extreme_point},
        Policy{Input::front,      parameters.front_exploration_share, &Planner::choose_unexplored_front_point},
        Policy{Input::candidates, parameters.constraint_test_share,   &Planner::choose_constraint_test},
        Policy{Input::candidates, 1,                                  &Planner::maximize_criterion}};
    // clang-format on
    Step step;
    const Index step_index = std::max<Index>(history_->size() - problem_->get_initial_count(), 0);
    for (const Policy& policy : policies) {
      if (is_scheduled(step_index, policy.share, std::numbers::phi) &&
          prepare_input(policy.input, step)) {
        if (std::optional<Vector> point = (this->*policy.choose)(step)) {
          if (policy.input >= Input::surrogate) {
            record_uncertainty(step);
          }
          return *std::move(point);
        }
      }
    }
    return choose_space_filling_point();
  }

  /// The uncertainties that the steps so far estimated on their way. No trial depends on them.
  [[nodiscard]] const std::vector<SearchProgress>& get_progress_log() const {
    return progress_log_;
  }

 private:
  /// What a policy reads. Each requires those before it.
  enum class Input : std::uint8_t { space, surrogate, answer, candidates, front };

  /// What the policies share during one call of `choose_point`. The surrogate and the estimate are
  /// conditioned on the pending trials.
  struct Step {
    [[nodiscard]] const SolutionPosterior& get_posterior() const {
      return estimate->get_posterior();
    }

    const SurrogateModel* surrogate = nullptr;
    SolutionEstimate* estimate = nullptr;
    std::unique_ptr<const SurrogateModel> conditioned_surrogate;
    std::unique_ptr<SolutionEstimate> conditioned_estimate;
    std::unique_ptr<const EligiblePoints> eligible;
    std::unique_ptr<const FrontCheck> front;
  };

  struct Policy {
    Input input;
    double share;  ///< Of the steps after the initial design, on which it is offered the trial.
    std::optional<Vector> (Planner::*choose)(const Step&);
  };

  /// It records the first step for each number of results, which has the fewest pending trials.
  void record_uncertainty(const Step& step) {
    const Index count = std::ssize(history_->get_finished_ids());
    if (!progress_log_.empty() && progress_log_.back().evaluations >= count) {
      return;
    }
    SearchProgress progress{.evaluations = count,
                            .failures = cache_->get_training_data().failed.rows(),
                            .budget = problem_->options.evaluations};
    if (const DirectEstimate* direct = cache_->get_direct_estimate()) {
      progress.uncertainty = direct->get_uncertainty();
    } else if (step.estimate != nullptr &&
               !step.estimate->get_candidates().solution_candidate_rows.empty()) {
      const SolutionPosterior& posterior = step.get_posterior();
      progress.uncertainty =
          Recommendation{*step.surrogate, posterior, *problem_->strategy}.estimate_uncertainty(
              posterior.answer);
    } else {
      return;
    }
    progress_log_.push_back(progress);
  }

  /// Computes `input` if it is missing, and returns whether it exists.
  bool prepare_input(Input input, Step& step) {
    return (input < Input::surrogate || (history_->size() >= problem_->get_initial_count() &&
                                         cache_->get_training_data().size() >= 2)) &&
           (input < Input::answer || cache_->get_direct_estimate() == nullptr) &&
           (input < Input::candidates || prepare_candidates(step)) &&
           (input < Input::front || prepare_front(step));
  }

  bool prepare_candidates(Step& step) {
    if (!step.eligible) {
      if (const std::vector<Vector> pending = history_->list_pending_points(); pending.empty()) {
        step.surrogate = &cache_->get_surrogate();
        step.estimate = &cache_->get_estimate();
      } else {
        step.conditioned_surrogate =
            std::make_unique<const SurrogateModel>(cache_->get_surrogate().condition(
                stack_rows(pending, problem_->space.get_dimension())));
        step.surrogate = step.conditioned_surrogate.get();
        step.conditioned_estimate = cache_->make_estimate(
            *step.surrogate, Random{problem_->options.seed, 'a', history_->get_next_id()});
        step.estimate = step.conditioned_estimate.get();
      }
      step.eligible = std::make_unique<const EligiblePoints>(step.estimate->get_candidates().points,
                                                             *step.surrogate, *history_);
    }
    return !step.eligible->get_rows().empty() &&
           !step.estimate->get_candidates().solution_candidate_rows.empty() &&
           !step.surrogate->has_constant_violation();
  }

  bool prepare_front(Step& step) const {
    if (!step.front && step.surrogate->has_feasible_reading() &&
        step.estimate->get_candidates().solver->uses_extremes()) {
      step.front =
          std::make_unique<const FrontCheck>(*step.surrogate, step.get_posterior(), *history_);
    }
    return step.front != nullptr;
  }

  /// While failures or missing outputs leave too few complete results for a model.
  std::optional<Vector> choose_likely_success(const Step& /*step*/) {
    const TrainingData& data = cache_->get_training_data();
    const FailureParameters& parameters = problem_->parameters.failures;
    const Index failure_count = data.failed.rows();
    const bool lacks_outputs = data.incomplete_count > 0;
    const bool is_failing =
        failure_count >= parameters.failure_count_for_center && failure_count > data.size();
    if (data.size() > problem_->space.get_input_count() + 1 || !(lacks_outputs || is_failing)) {
      return std::nullopt;
    }
    const SuccessSearch search{problem_->space, *history_};
    if (std::optional<Vector> center = search.choose_center(); center && data.size() == 0) {
      return center;
    }
    const Random random{problem_->options.seed, 'u', history_->get_next_id()};
    if (is_failing && data.size() > 0) {
      return search.choose_point_near_successes(data, parameters, random);
    }
    return history_->size() < problem_->get_initial_count() ? std::nullopt
                                                            : search.choose_uniform_point(random);
  }

  std::optional<Vector> choose_design_point(const Step& /*step*/) {
    if (history_->size() >= problem_->get_initial_count()) {
      return std::nullopt;
    }
    const SearchSpace& space = problem_->space;
    if (design_.rows() != problem_->get_initial_count()) {
      Random random{problem_->options.seed, 'i'};
      design_ = space.convert_quantiles(
          generate_latin_hypercube(problem_->get_initial_count(), space.get_dimension(), random));
    }
    const Vector point = space.from_unit_point(get_row(design_, history_->size()));
    return space.is_feasible(point) && count_trials(compute_point_key(point)) == 0
               ? std::optional{point}
               : std::nullopt;
  }

  /// One repeat at a time, since each may settle the question.
  std::optional<Vector> choose_noise_test(const Step& /*step*/) {
    const TrainingData& data = cache_->get_training_data();
    if (std::ranges::any_of(history_->list_pending_points(), [&](const Vector& point) {
          return count_trials(compute_point_key(point)) > 1;
        })) {
      return std::nullopt;
    }
    if (const Vector& point = data.untested_code_point;
        point.size() > 0 && problem_->space.contains(point) &&
        count_trials(compute_point_key(point)) == 1) {
      return point;
    }
    if (data.size() < problem_->get_noise_test_count()) {
      return std::nullopt;
    }
    return select_noise_test(cache_->get_surrogate()).transform([&](Index row) {
      return get_row(data.points, row);
    });
  }

  std::optional<Vector> choose_mixed_deviation(const Step& /*step*/) {
    const DirectEstimate* direct = cache_->get_direct_estimate();
    return direct != nullptr ? direct->choose_point(*history_) : std::nullopt;
  }

  /// The incumbent again if its one failure may be transient. Near the end of the search, a point
  /// that would be a better answer, or a safer one, if it had been evaluated.
  std::optional<Vector> choose_confirmation(const Step& /*step*/) {
    const SurrogateModel& surrogate = cache_->get_surrogate();
    const SearchOptions& options = problem_->options;
    const Index remaining = options.evaluations - history_->size();
    const PlannerParameters& parameters = problem_->parameters.planner;
    const FinalTrials& final_trials =
        surrogate.has_failures() ? parameters.final_trials_after_failure : parameters.final_trials;
    const bool is_near_end =
        0 < remaining && remaining <= std::clamp(options.evaluations / final_trials.budget_divisor,
                                                 final_trials.least_count, final_trials.max_count);
    const std::optional<Recommendation> recommendation =
        surrogate.has_failures() || is_near_end || options.tolerance > 0
            ? cache_->get_recommendation()
            : std::nullopt;
    if (!recommendation) {
      return std::nullopt;
    }
    const SolutionPosterior& posterior = recommendation->get_posterior();
    Vector incumbent = posterior.get_point(posterior.incumbent);
    const PointKey key = compute_point_key(incumbent);
    if (surrogate.has_failed_at(key) && count_trials(key) == 1) {
      return incumbent;
    }
    if (!is_near_end && !(options.tolerance > 0 && recommendation->estimate_uncertainty(
                                                       posterior.incumbent) <= options.tolerance)) {
      return std::nullopt;
    }
    if (surrogate.has_failures()) {
      if (std::optional<Vector> point =
              EligiblePoints{posterior.set.points, surrogate, *history_}.select_best(
                  score_confirmation(surrogate, posterior))) {
        return point;
      }
    }
    const bool is_answer_known = cache_->get_training_data().row_of.contains(
        compute_point_key(posterior.get_point(posterior.answer)));
    const bool is_useful = surrogate.is_exact() && count_trials(key) == 0 &&
                           history_->list_pending_points().empty() &&
                           (is_near_end || !is_answer_known);
    return is_useful ? std::optional{incumbent} : std::nullopt;
  }

  // NOLINTBEGIN(readability-convert-member-functions-to-static,
  // readability-make-member-function-const): all policies have one type

  /// While no reading is feasible, the point that is most probably so.
  std::optional<Vector> choose_feasible_point(const Step& step) {
    return step.surrogate->has_feasible_reading()
               ? std::nullopt
               : step.eligible->select_best(
                     score_feasibility(*step.surrogate, step.estimate->get_candidates().points));
  }

  /// The same, if the incumbent may well be feasible.
  std::optional<Vector> choose_likely_feasible_point(const Step& step) {
    return !step.surrogate->has_feasible_reading() &&
                   problem_->parameters.planner.feasibility_share > 0 &&
                   step.get_posterior().get_violation_probability(step.get_posterior().incumbent) <
                       problem_->parameters.planner.max_violation_probability
               ? choose_feasible_point(step)
               : std::nullopt;
  }

  std::optional<Vector> choose_tie_test(const Step& step) {
    return step.front->choose_tie_test(problem_->options.tolerance);
  }

  std::optional<Vector> choose_extreme_point(const Step& step) {
    return step.front->choose_extreme_point(problem_->options.tolerance);
  }

  std::optional<Vector> choose_unexplored_front_point(const Step& step) {
    return step.front->choose_unexplored_point(problem_->options.tolerance);
  }

  /// Once the answer is settled, a test of the constraints that confine it.
  std::optional<Vector> choose_constraint_test(const Step& step) {
    if (step.surrogate->get_output_count() == step.surrogate->get_objective_count() ||
        !step.surrogate->has_feasible_reading()) {
      return std::nullopt;
    }
    const SolutionPosterior& posterior = step.get_posterior();
    return posterior.get_expected_gap(posterior.incumbent) <=
                   std::max(problem_->options.tolerance, problem_->parameters.planner.settled_gap)
               ? find_constraint_test(*step.surrogate, posterior, *history_)
               : std::nullopt;
  }

  // NOLINTEND(readability-convert-member-functions-to-static,
  // readability-make-member-function-const)

  std::optional<Vector> maximize_criterion(const Step& step) {
    SolutionEstimate& estimate = *step.estimate;
    const EligiblePoints& eligible = *step.eligible;
    AcquisitionState state{.surrogate = *step.surrogate,
                           .estimate = estimate,
                           .eligible_rows = eligible.get_rows(),
                           .random = Random{problem_->options.seed, 'c', history_->get_next_id()},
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
    for (const auto& [id, entry] : history_->get_trials()) {
      count += compute_point_key(entry.point) == key ? 1 : 0;
    }
    return count;
  }

  /// For when no model can choose: an untried point, or else the success with the fewest repeats.
  Vector choose_space_filling_point() {
    if (std::optional<Vector> point = find_furthest_point(problem_->space, *history_)) {
      return *point;
    }
    const TrainingData& data = cache_->get_training_data();
    const Matrix& points = data.size() > 0 ? data.points : problem_->space.get_sample();
    Index best_row = 0;
    Index best_count = history_->size() + 1;
    for (Index row = 0; row < points.rows(); ++row) {
      if (const Index count = count_trials(compute_row_key(points, row)); count < best_count) {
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
  std::vector<SearchProgress> progress_log_;
};

}  // namespace nashkit::detail

#pragma once

#include <iterator>
#include <memory>
#include <nashkit/core/random.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/models/hyperparameter_cache.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <nashkit/detail/search/posterior/recommendation.hpp>
#include <nashkit/detail/search/posterior/solution_estimate.hpp>
#include <nashkit/detail/search/search_problem.hpp>
#include <nashkit/detail/search/solutions/solution_strategy.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <optional>

namespace nashkit::detail {

/// Passes the history through the stages of the search: training data, surrogate models,
/// candidates, posterior and recommendation. Each is computed on first use, and is a function of
/// the problem and the history alone, because every random stream is keyed by the history.
class PosteriorCache {
 public:
  PosteriorCache(const SearchProblem& problem, const TrialHistory& history, ThreadPool& threads)
      : problem_{&problem}, history_{&history}, threads_{&threads} {}

  /// To be called when a trial ends or is reopened.
  void invalidate() {
    direct_estimate_.reset();
    estimate_.reset();
    surrogate_.reset();
    training_data_.reset();
  }

  /// To be called when the unit coordinates of the points change.
  void clear() {
    invalidate();
    hyperparameters_ = {};
  }

  [[nodiscard]] OutputMap get_output_map() const {
    return problem_->make_output_map(history_->get_output_count());
  }

  const TrainingData& get_training_data() {
    if (!training_data_) {
      training_data_ =
          std::make_unique<const TrainingData>(*history_, problem_->space.get_dimension(),
                                               problem_->get_noise_declaration(), get_output_map());
    }
    return *training_data_;
  }

  /// It needs at least one successful trial, as does `get_estimate`.
  const SurrogateModel& get_surrogate() {
    if (!surrogate_) {
      surrogate_ = std::make_unique<const SurrogateModel>(
          problem_->space, get_training_data(), get_output_map().get_constraint_count(),
          problem_->options.targets, problem_->get_noise_model_count(), problem_->parameters,
          hyperparameters_, *threads_);
    }
    return *surrogate_;
  }

  /// Null if no trial has succeeded, or the solution is a point.
  const DirectEstimate* get_direct_estimate() {
    if (!direct_estimate_ && get_training_data().size() > 0) {
      direct_estimate_ = problem_->strategy->estimate_directly(
          get_surrogate(),
          Random{problem_->options.seed, 'b', history_->get_finished_ids().size()});
    }
    return direct_estimate_.get();
  }

  SolutionEstimate& get_estimate() {
    if (!estimate_) {
      estimate_ = make_estimate(get_surrogate(), Random{problem_->options.seed, 'b',
                                                        history_->get_finished_ids().size()});
    }
    return *estimate_;
  }

  [[nodiscard]] std::unique_ptr<SolutionEstimate> make_estimate(const SurrogateModel& surrogate,
                                                                Random random) const {
    return std::make_unique<SolutionEstimate>(
        surrogate, *problem_->strategy, problem_->options.criterion.get_sizes(), random, *threads_);
  }

  /// Empty if no trial has succeeded, or the failures rule out every point.
  std::optional<Recommendation> get_recommendation() {
    if (get_training_data().size() == 0 ||
        get_estimate().get_candidates().solution_candidate_rows.empty()) {
      return std::nullopt;
    }
    return Recommendation{get_surrogate(), get_estimate().get_posterior(), *problem_->strategy};
  }

  /// The uncertainty of the answer, or NaN if there is none or the initial design is unfinished.
  double estimate_uncertainty() {
    if (std::ssize(history_->get_finished_ids()) < problem_->get_initial_count()) {
      return not_a_number;
    }
    if (const DirectEstimate* direct = get_direct_estimate()) {
      return direct->get_uncertainty();
    }
    const std::optional<Recommendation> recommendation = get_recommendation();
    return recommendation
               ? recommendation->estimate_uncertainty(recommendation->get_posterior().answer)
               : not_a_number;
  }

 private:
  const SearchProblem* problem_;
  const TrialHistory* history_;
  ThreadPool* threads_;
  HyperparameterCache hyperparameters_;
  std::unique_ptr<const TrainingData> training_data_;
  std::unique_ptr<const SurrogateModel> surrogate_;
  std::unique_ptr<SolutionEstimate> estimate_;
  std::unique_ptr<const DirectEstimate> direct_estimate_;
};

}  // namespace nashkit::detail

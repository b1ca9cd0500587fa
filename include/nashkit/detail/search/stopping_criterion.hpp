#pragma once

#include <iterator>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/acquisition/answer_checks.hpp>
#include <nashkit/detail/search/acquisition/front_check.hpp>
#include <nashkit/detail/search/models/output_data.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/posterior_cache.hpp>
#include <nashkit/detail/search/search_problem.hpp>
#include <nashkit/detail/search/space/furthest_point.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <optional>

namespace nashkit::detail {

/// Decides whether a search has ended, and why.
class StoppingCriterion {
 public:
  StoppingCriterion(const SearchProblem& problem, const TrialHistory& history,
                    PosteriorCache& cache)
      : problem_{&problem}, history_{&history}, cache_{&cache} {}

  /// Whether every point has been tried, and a repeat would add no information.
  bool is_exhausted() {
    if (!problem_->space.is_enumerated() || history_->size() < count_distinct_points()) {
      return false;
    }
    return !find_furthest_point(problem_->space, *history_) && are_observations_exact() &&
           (!cache_->get_training_data().is_stochastic || cache_->get_training_data().size() == 0 ||
            cache_->get_surrogate().is_exact());
  }

  /// The uncertainty is within the tolerance, and the claim rests on evaluations: those of the ends
  /// of the front, of the constraints that confine the answer, and for an exact simulator that of
  /// the answer.
  bool is_converged() {
    const double tolerance = problem_->options.tolerance;
    const TrainingData& data = cache_->get_training_data();
    if (!(tolerance > 0 && data.size() >= problem_->get_least_tested_count() &&
          cache_->estimate_uncertainty() <= tolerance) ||
        cache_->get_surrogate().needs_repeats()) {
      return false;
    }
    if (const DirectEstimate* direct = cache_->get_direct_estimate()) {
      return direct->is_tested();
    }
    const SurrogateModel& surrogate = cache_->get_surrogate();
    const SolutionPosterior& posterior = cache_->get_estimate().get_posterior();
    return FrontCheck{surrogate, posterior, *history_}.is_settled(tolerance) &&
           (problem_->parameters.planner.constraint_test_share == 0 ||
            !find_constraint_test(surrogate, posterior, *history_)) &&
           (!surrogate.is_exact() ||
            data.row_of.contains(compute_point_key(posterior.get_point(posterior.answer))));
  }

  Status get_status() {
    const Index finished_count = std::ssize(history_->get_finished_ids());
    if (finished_count == history_->size() && is_exhausted()) {
      return Status::exhausted;
    }
    if (is_converged()) {
      return Status::converged;
    }
    return finished_count >= problem_->options.evaluations ? Status::out_of_budget
                                                           : Status::running;
  }

 private:
  bool are_observations_exact() {
    const TrainingData& data = cache_->get_training_data();

    for (Index output = 0; output < data.outputs.cols() && data.size() > 0; ++output) {
      const OutputData readings{{.space = &problem_->space,
                                 .parameters = &problem_->parameters.model,
                                 .training_data = &data,
                                 .output = output,
                                 .count = data.size()}};
      if (readings.has_known_noise ||
          (readings.is_noise_unknown && readings.repeats != RepeatEvidence::exact)) {
        return false;
      }
    }
    return true;
  }

  Index count_distinct_points() {
    if (distinct_point_count_ == 0) {
      IndexMap keys;
      for (Index row = 0; row < problem_->space.get_sample().rows(); ++row) {
        keys.insert(compute_row_key(problem_->space.get_sample(), row));
      }
      distinct_point_count_ = keys.size();
    }
    return distinct_point_count_;
  }

  const SearchProblem* problem_;
  const TrialHistory* history_;
  PosteriorCache* cache_;
  Index distinct_point_count_ = 0;
};

}  // namespace nashkit::detail

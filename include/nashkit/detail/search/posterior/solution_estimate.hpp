#pragma once

#include <memory>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/posterior_samples.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/solutions/solution_strategy.hpp>
#include <nashkit/search/acquisition/sampling_sizes.hpp>
#include <utility>

namespace nashkit::detail {

/// A candidate set, and the posterior on it, which is sampled on first use.
class SolutionEstimate {
 public:
  SolutionEstimate(const SurrogateModel& surrogate, const SolutionStrategy& strategy,
                   SamplingSizes sizes, Random random, ThreadPool& threads)
      : surrogate_{&surrogate},
        threads_{&threads},
        path_count_{sizes.paths},
        random_{random},
        candidates_{strategy.generate_candidates(surrogate, sizes.points, random_, threads)} {}

  SolutionEstimate(const SolutionEstimate&) = delete;
  SolutionEstimate& operator=(const SolutionEstimate&) = delete;

  [[nodiscard]] const CandidateSet& get_candidates() const { return candidates_; }

  /// It needs at least one solution candidate.
  [[nodiscard]] const SolutionPosterior& get_posterior() {
    if (!posterior_) {
      PosteriorSamples drawn{*surrogate_, candidates_, (path_count_ + 1) / 2, random_, *threads_};
      posterior_ = std::make_unique<SolutionPosterior>(*surrogate_, candidates_, std::move(drawn),
                                                       *threads_);
    }
    return *posterior_;
  }

 private:
  const SurrogateModel* surrogate_;
  ThreadPool* threads_;
  Index path_count_;
  Random random_;
  CandidateSet candidates_;
  std::unique_ptr<SolutionPosterior> posterior_;
};

}  // namespace nashkit::detail

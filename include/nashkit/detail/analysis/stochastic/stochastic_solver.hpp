#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <functional>
#include <nashkit/analysis/solve_options.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/stochastic/deviation_gains.hpp>
#include <nashkit/detail/analysis/stochastic/local_model.hpp>
#include <nashkit/detail/analysis/stochastic/model_step.hpp>
#include <nashkit/detail/analysis/stochastic/parameters.hpp>
#include <nashkit/detail/analysis/stochastic/sampler.hpp>
#include <nashkit/detail/analysis/stochastic/trust_region.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/explain_status.hpp>
#include <nashkit/detail/game/failure_status.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/outcome.hpp>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace nashkit::detail {

inline Index compute_random_budget(const Sampler& sampler, const StochasticParameters& parameters) {
  const Index gradient_count = parameters.base_gradients + parameters.gradients_per_coordinate *
                                                               sampler.game().layout().dimension();
  return std::max(gradient_count * sampler.count_gradient_rounds(), parameters.min_default_rounds);
}

/// `opening_length` of each coordinate.
inline Vector compute_opening_lengths(const ErasedGame& game, const Vector& profile) {
  Vector lengths(profile.size());
  for (Index k = 0; k < profile.size(); ++k) {
    lengths[k] = opening_length(profile[k], game.widths[k], game.default_units[k]);
  }
  return lengths;
}

inline void check_random_dimension(const ErasedGame& game, const StochasticParameters& parameters) {
  require(game.layout().dimension() <= parameters.max_dimension,
          "the costs are random and the game has {} coordinates; solve and gap take up to {}, so "
          "use learn",
          game.layout().dimension(), parameters.max_dimension);
}

/// The equilibrium of the expected game, by response surfaces in a trust region [Chang2013]. Each
/// stage fits a `LocalModel` to new samples and moves to its equilibrium. The sample grows once the
/// steps are within their own error, and the radius shrinks while it causes a bias.
class StochasticSolver {
 public:
  StochasticSolver(Sampler& sampler, Candidate start, std::optional<Index> budget, double tolerance,
                   ErasedObserver<Progress> observer, const StochasticParameters& parameters)
      : sampler_{sampler},
        game_{sampler.game()},
        parameters_{parameters},
        tolerance_{tolerance},
        observer_{std::move(observer)},
        answer_{std::move(start)},
        previous_profile_{answer_.profile},
        costs_{Vector::Zero(game_.layout().parts())},
        trust_region_{compute_opening_lengths(game_, answer_.profile), parameters} {
    if (!budget || *budget >= sampler.get_round_count() + Sampler::center_rounds) {
      std::ignore = sampler.read_center(answer_.profile);
    }
    budget_ = budget.value_or(compute_random_budget(sampler, parameters));
  }

  [[nodiscard]] Outcome run() {
    Status status = Status::running;
    while (status == Status::running) {
      const std::optional<StageSize> size = choose_stage_size();
      status = size ? run_stage(*size) : Status::out_of_budget;
      if (observer_ && !notify(status) && status == Status::running) {
        status = Status::stopped;
      }
    }
    return make_outcome(status);
  }

 private:
  [[nodiscard]] Index dimension() const { return answer_.profile.size(); }
  [[nodiscard]] Index count_remaining_rounds() const {
    return budget_ - sampler_.get_round_count();
  }

  [[nodiscard]] Index count_rounds(const StageSize& size) const {
    return Sampler::center_rounds + size.count_rounds(sampler_) +
           (game_.gradient ? 0 : PollSizes{size, parameters_}.count_rounds(dimension()));
  }

  /// A stage that would leave too little for a larger one takes all that remains.
  [[nodiscard]] std::optional<StageSize> choose_stage_size() {
    const Index remaining = count_remaining_rounds();
    StageSize size{
        .replicate_count = parameters_.replicate_count,
        .batch_size = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(batch_size_)))};
    // Far from the equilibrium, several small stages gain more than a large one.
    while (is_distant_ && size.batch_size > 1 &&
           count_rounds(size) > remaining / parameters_.min_distant_stages) {
      size.batch_size /= 2;
    }
    if (count_rounds(size) < remaining / static_cast<Index>(parameters_.fast_growth)) {
      batch_size_ = std::min(batch_size_, 2 * static_cast<double>(size.batch_size) - 0.5);
      return size;
    }
    size.batch_size = 1;
    if (is_last_stage_ || count_rounds(size) > remaining) {
      return std::nullopt;
    }
    is_last_stage_ = !is_distant_;
    if (!is_last_stage_) {
      return size;
    }
    while (count_rounds({size.replicate_count, 2 * size.batch_size}) <= remaining) {
      size.batch_size *= 2;
    }
    while (count_rounds({size.replicate_count + 1, size.batch_size}) <= remaining) {
      ++size.replicate_count;
    }
    return size;
  }

  Status run_stage(const StageSize& size) {
    const std::optional<LocalModel> model = fit_model(size);
    if (!model) {
      return Status::running;
    }
    ModelSolver solver{game_, *model, answer_, parameters_};
    ModelStep step = solver.find_step(trust_region_.get_limits());
    if (step.solution.status == Status::infeasible) {
      answer_ = {.profile = step.solution.profile, .multipliers = step.solution.multipliers};
      return Status::infeasible;
    }
    if (!is_noise_dominant_ &&
        trust_region_.shrink_at_reversal(answer_.profile - previous_profile_,
                                         step.solution.profile - answer_.profile)) {
      step = solver.find_step(trust_region_.get_limits());
    }
    solver.estimate_errors(step);
    previous_profile_ = answer_.profile;
    answer_ = {.profile = step.solution.profile, .multipliers = step.solution.multipliers};
    error_ = infinity;
    if (has_diverged(answer_.profile.norm(), answer_.multipliers.norm())) {
      return Status::diverged;
    }
    const Vector lengths = compute_opening_lengths(game_, answer_.profile);
    const StepAssessment assessment = trust_region_.update(
        *model, step, answer_.profile - previous_profile_, lengths, get_radius_factor());
    is_noise_dominant_ = assessment.is_noise_dominant;
    is_distant_ = !is_noise_dominant_ && assessment.is_distant;
    batch_size_ *= is_noise_dominant_ ? parameters_.fast_growth : parameters_.slow_growth;
    if (!has_variation_ || !all_finite(assessment.bounds)) {
      return Status::running;
    }
    const bool is_precise = meets_tolerance(assessment.bounds, size);
    if ((is_noise_dominant_ || is_last_stage_ || is_precise) &&
        !passes_distant_polls(size, lengths)) {
      return Status::running;
    }
    error_ = assessment.bounds.stableNorm() + step.solution.error;
    return is_precise ? Status::converged : Status::running;
  }

  [[nodiscard]] double get_radius_factor() const {
    if (game_.gradient) {
      return parameters_.gradient_radius_factor;
    }
    return sampler_.is_paired() ? parameters_.paired_radius_factor
                                : parameters_.unpaired_radius_factor;
  }

  /// Backtracks from a cost that is not finite, and then returns none.
  std::optional<LocalModel> fit_model(const StageSize& size) {
    const Vector values = sampler_.read_center(answer_.profile);
    has_non_finite_sample_ = !all_finite(values);
    if (has_non_finite_sample_) {
      answer_.profile = (answer_.profile + previous_profile_) / 2;
      trust_region_.shrink_limits(answer_.profile - previous_profile_);
      error_ = infinity;
      return std::nullopt;
    }
    costs_ = game_.gradient ? costs_ : values;
    std::optional<LocalModel> model =
        LocalModelFitter{sampler_, answer_.profile, costs_, trust_region_.get_radii(),
                         size,     parameters_}
            .run();
    has_non_finite_sample_ = !model;
    if (model) {
      has_variation_ = has_variation_ || model->has_variation;
      noise_ = model->cost_deviations.maxCoeff();
    } else {
      trust_region_.shrink_radii();
    }
    return model;
  }

  [[nodiscard]] bool meets_tolerance(const Vector& bounds, const StageSize& size) const {
    const Vector sizes = game_.compute_sizes(answer_.profile, game_.default_units);
    return compute_relative_norm(bounds, sizes) <= parameters_.tolerance_fraction * tolerance_ &&
           size.count_samples() >=
               (is_last_stage_ ? parameters_.final_sample_count : parameters_.early_sample_count);
  }

  /// A local model cannot see a better distant action. If there is one, the solver jumps there.
  bool passes_distant_polls(const StageSize& size, const Vector& lengths) {
    if (game_.gradient) {
      return true;
    }
    const std::optional<UnilateralMove> move = find_distant_deviation(
        sampler_, answer_.profile, lengths, {size, parameters_}, parameters_);
    if (!move) {
      return true;
    }
    previous_profile_ = answer_.profile = move->profile;
    trust_region_ = {compute_opening_lengths(game_, answer_.profile), parameters_};
    is_noise_dominant_ = false;
    is_distant_ = true;
    return false;
  }

  [[nodiscard]] std::string explain(Status status) const {
    if (status == Status::converged) {
      return "The costs are random, and the 95% bound .error meets the tolerance.";
    }
    if (status != Status::out_of_budget) {
      return explain_status(status, sampler_.get_round_count(), "");
    }
    if (has_non_finite_sample_) {
      return "The costs are random, and a sample near the profile is not finite, so they have no "
             "mean there.";
    }
    if (!has_variation_ && batch_size_ > 1) {
      return "The cost draws from its Random&, but all samples were equal. Raise .rounds to sample "
             "a rare event, or draw nothing if the cost is exact.";
    }
    return fmt::format(
        "The costs are random, and {}{}",
        error_ < infinity
            ? ".error is a 95% bound. For a smaller one raise .rounds, or accept it with "
              ".tolerance."
            : "the rounds were too few to bound the error. Raise .rounds, or give a better .start.",
        sampler_.is_paired() ? ""
                             : " A cost that takes all its draws from a Random& argument needs far "
                               "fewer rounds.");
  }

  [[nodiscard]] Outcome make_outcome(Status status) const {
    return {.profile = answer_.profile,
            .multipliers = answer_.multipliers,
            .violation = game_.constraints.compute_violation(answer_.profile),
            .rounds = sampler_.get_round_count(),
            .status = status,
            .error = error_,
            .noise = noise_,
            .method = "solve",
            .message = explain(status)};
  }

  bool notify(Status status) {
    const std::function<Outcome()> result = [&] { return make_outcome(status); };
    return observer_({.round = sampler_.get_round_count(),
                      .rounds = budget_,
                      .status = status,
                      .action = answer_.profile,
                      .costs = costs_,
                      .result = result});
  }

  Sampler& sampler_;
  const ErasedGame& game_;
  const StochasticParameters& parameters_;
  Index budget_ = 0;
  double tolerance_;
  ErasedObserver<Progress> observer_;
  Candidate answer_;
  Vector previous_profile_;  // the last at which the costs were finite
  Vector costs_;             // one sample at the last centre
  TrustRegion trust_region_;
  double batch_size_ = 1;
  double error_ = infinity;
  double noise_ = 0;
  bool is_noise_dominant_ = false;
  bool is_distant_ = true;
  bool is_last_stage_ = false;
  bool has_variation_ = false;
  bool has_non_finite_sample_ = false;
};

}  // namespace nashkit::detail

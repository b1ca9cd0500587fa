#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/learner_parameters.hpp>
#include <nashkit/detail/bandit/optimistic_iteration.hpp>
#include <nashkit/detail/bandit/player_ranges.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/sets/concepts.hpp>

namespace nashkit {

/// A step for noisy gradients: coordinate k moves by scale_k g_k / (4 sqrt(t) noise(g_k)).
///
/// After each epoch the scale grows if the coordinate's variance was close to that of a random
/// walk, and shrinks if curvature or a bound reduced it. The fixed point of this rule is a step
/// size of about 1 / (curvature sqrt(t)), for any units, noise and bounds.
class AdaptiveStep {
 public:
  /// No step changes a coordinate by more than `max_move`.
  explicit AdaptiveStep(double max_move = infinity) : iteration_{max_move} {}

  /// Allocates the statistics and starts the first epoch at `state.point`.
  template <ShapedSet Set>
  void start(const Set& set, LearnerState& state) {
    state.start_scales(set);
    allocate(state.point);
    set.equalize(state.scale);
  }

  /// Takes one optimistic step and adapts `state.scale`. An epoch ends, with a restart at its mean,
  /// after 16 steps or a fifth of the age in blocks, whichever is more.
  template <ShapedSet Set>
  void move(const Set& set, const Round& round, LearnerState& state) {
    const detail::AdaptiveParameters& parameters = round.parameters->adaptive;
    const double time = round.blocks();
    measure_noise(parameters.gradient_weight / time, state);
    set.equalize(workspace_);
    choose_sizes(parameters.step_fraction, time, state);
    set.equalize(sizes_);
    add_normal_cone_residual(parameters.residual_memory * time, state);
    iteration_.step(set, sizes_, [](auto /*at*/) { return 1.0; }, state);
    record_step(compute_width_factor(round), state);
    if (iteration_.get_step_count() >=
        std::max(parameters.min_epoch, parameters.epoch_fraction * time)) {
      close_epoch(round, state);
      iteration_.restart_at_mean(set, state);
    }
    set.equalize(state.scale);
  }

  /// Removes `max_move`, which is in the units of actions and so does not apply to multipliers.
  void remove_step_limit() { iteration_.remove_step_limit(); }

  /// Saves or loads the iteration and the gradient statistics.
  void serialize(Archive& archive) {
    archive.record("AdaptiveStep", [this](Archive& record) {
      record.expect("move limit", iteration_.get_limit());
      record.field("iteration", iteration_);
      record.field("sizes", sizes_);
      record.field("gradient", gradient_);
      record.field("variance_sum", variance_sum_);
      record.field("earlier_variance_sum", earlier_variance_sum_);
      record.field("earlier_weight", earlier_weight_);
      record.field("squared_step_sum", squared_step_sum_);
      record.field("normal_cone_residual", normal_cone_residual_);
    });
  }

  /// \cond
  // An empty point frees the memory.
  void allocate(const Vector& point) {
    iteration_.start(point);
    sizes_ = gradient_ = variance_sum_ = earlier_variance_sum_ = squared_step_sum_ =
        normal_cone_residual_ = Vector::Zero(point.size());

    variance_samples_ = workspace_ = sizes_;
    earlier_weight_ = 0;
  }
  /// \endcond

 private:
  /// The first difference of the gradient estimates its noise variance. The second term of a sample
  /// bounds the step size when that is 0.
  void measure_noise(double gradient_weight, const LearnerState& state) {
    detail::for_each_lane(sizes_.size(), [&, weight = gradient_weight](auto at) {
      const auto gradient = at(state.gradient);
      const auto change = gradient - at(gradient_);
      const auto sample = change * change / 2 + weight * gradient * gradient;
      at.store(variance_samples_, sample);
      at.store(variance_sum_, at(variance_sum_) + sample);
      at.store(workspace_, at(earlier_variance_sum_) + at(variance_sum_));
    });
  }

  void choose_sizes(double step_fraction, double time, const LearnerState& state) {
    const double rate =
        step_fraction * std::sqrt((earlier_weight_ + iteration_.get_step_count() + 1) / time);
    detail::for_each_lane(sizes_.size(), [&, rate](auto at) {
      using detail::choose, detail::take_sqrt;
      const auto variance = at(workspace_);
      at.store(sizes_, choose(variance > 0, rate * at(state.scale) / take_sqrt(variance), 0));
      at.store(gradient_, at(state.gradient));
    });
  }

  /// A bound retains the gradient that it has absorbed, as in dual averaging [Duchi2021]. Otherwise
  /// noise would keep moving the point off an active bound, and bias the mean.
  void add_normal_cone_residual(double memory, LearnerState& state) {
    const double retention = iteration_.get_limit() < infinity ? 0 : 1 - 1 / (1 + memory);
    detail::for_each_lane(sizes_.size(), [&, retention](auto at) {
      at.store(state.gradient, at(state.gradient) + retention * at(normal_cone_residual_));
      at.store(workspace_, at(iteration_.get_base()));
    });
  }

  /// Strong noise needs a scale beyond the width, which also widens the probe.
  static double compute_width_factor(const Round& round) {
    const double factor = round.parameters->adaptive.width_growth * std::sqrt(round.blocks());
    return round.noise > 0 && round.hadamard == 0 ? std::max(factor, 1.0) : 1;
  }

  void record_step(double width_factor, LearnerState& state) {
    detail::for_each_lane(sizes_.size(), [&, width_factor](auto at) {
      using detail::choose, detail::take_abs, detail::take_max, detail::take_min;
      const auto realised = (at(workspace_) - at(iteration_.get_base())) / at(sizes_);
      at.store(normal_cone_residual_, choose(at(sizes_) > 0, at(state.gradient) - realised, 0));
      at.store(state.gradient, at(gradient_));
      // The square of a step size can overflow where the gradient is nearly 0.
      at.store(squared_step_sum_,
               at(squared_step_sum_) + at(sizes_) * (at(sizes_) * at(variance_samples_)));
      const auto distance = take_abs(at(iteration_.get_base()) - at(iteration_.get_anchor()));
      at.store(state.scale,
               take_min(take_max(at(state.scale), distance), width_factor * at(state.widths)));
    });
  }

  void close_epoch(const Round& round, LearnerState& state) {
    const detail::AdaptiveParameters& parameters = round.parameters->adaptive;
    const double time = round.blocks();
    // Keep a lower bound on the scale when players may join or the game may vary with time.
    const double min_scale =
        round.age < round.number ? parameters.min_tracking_scale : parameters.min_scale;
    const double min_assumed_noise_scale =
        round.noise == 1 ? parameters.min_assumed_noise_scale : 0;
    // On a bound, a probe that is too narrow could not tell when to leave it.
    const double min_bound_scale =
        round.noise > 0 ? parameters.min_bound_scale / std::sqrt(std::sqrt(time)) : 0;
    const double damping =
        std::max(parameters.min_damping, parameters.damping_growth * std::sqrt(std::sqrt(time)));
    for (Index k = 0; k < sizes_.size(); ++k) {
      // A random walk varies about its mean by a sixth of the sum of its squared steps.
      const double variance_ratio =
          squared_step_sum_[k] > 0
              ? std::sqrt(6 * iteration_.compute_variance(k) / squared_step_sum_[k])
              : 0;
      const double factor =
          std::clamp(std::sqrt(damping * variance_ratio), 1 / parameters.max_scale_factor,
                     parameters.max_scale_factor);

      // Start from the scale of the actual steps, which are short if the noise has fallen.
      const double actual_scale =
          std::sqrt(squared_step_sum_[k] / iteration_.get_step_count() * time) /
          parameters.step_fraction;
      const double scale =
          factor * std::clamp(2 * actual_scale, state.scale[k] / 4, state.scale[k]);

      const double x = state.point[k];
      const double width = state.widths[k];
      const double opening = detail::opening_length(x, width, state.units[k]);
      const double lower =
          std::max({min_scale * detail::nominal_length(x, width, state.units[k]),
                    min_assumed_noise_scale * std::min(std::abs(x), width),
                    workspace_[k] == iteration_.get_base()[k] ? min_bound_scale * opening : 0});
      const double upper = width < infinity
                               ? compute_width_factor(round) * width
                               : 2 * opening + parameters.max_scale_factor *
                                                   std::sqrt(iteration_.compute_variance(k));
      state.scale[k] = std::min(std::max(scale, lower), upper);
    }
    // Keep the statistics for one more epoch only, so that large early gradients expire.
    earlier_variance_sum_ = parameters.earlier_fraction * variance_sum_;
    earlier_weight_ = parameters.earlier_fraction * iteration_.get_step_count();
    variance_sum_.setZero();
    squared_step_sum_.setZero();
  }

  detail::OptimisticIteration iteration_;
  Vector sizes_;
  Vector gradient_;
  Vector variance_sum_;  ///< The sum of this epoch's estimates of the noise variance.
  Vector earlier_variance_sum_;
  Vector variance_samples_;  ///< The estimates of the last step.
  Vector workspace_;  ///< The variances until the sizes are chosen, and then the previous base.
  double earlier_weight_ = 0;
  Vector
      squared_step_sum_;  ///< The sum of the squared steps that the noise alone would have caused.
  Vector normal_cone_residual_;  ///< The part of the last gradient that a bound absorbed.
};

}  // namespace nashkit

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/optimistic_iteration.hpp>
#include <nashkit/detail/bandit/player_ranges.hpp>
#include <nashkit/detail/bandit/step_parameters.hpp>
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
  /// \cond
  using Batched = AdaptiveStep;
  /// \endcond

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
    const double time = round.blocks();
    VectorRef noises = Vector::Map(detail::get_scratch(1, sizes_.size()), sizes_.size());
    double* const shocks = detail::get_scratch(2, sizes_.size());
    measure_noise(time, state, noises.data(), shocks);
    set.equalize(noises);
    choose_sizes(time, state, noises.data());
    set.equalize(sizes_);
    double* const old_base = noises.data();
    add_pressure(time, state, old_base);
    iteration_.step(set, sizes_, [](auto /*at*/) { return 1.0; }, state);
    record_step(state, shocks, old_base);
    if (iteration_.steps() >= std::max(parameters.least_epoch, parameters.epoch_share * time)) {
      close_epoch(round, state, old_base);
      iteration_.restart(set, [](Index /*player*/) { return true; }, state);
    }
    set.equalize(state.scale);
  }

  /// Removes `max_move`, which is in the units of actions and so does not apply to multipliers.
  void lift_limit() { iteration_.lift_limit(); }

  /// Saves or loads the iteration and the gradient statistics.
  void serialize(Archive& archive) {
    archive(iteration_, sizes_, gradient_, power_, earlier_power_, earlier_weight_, effort_);
    archive.migrate(3, [&] {
      archive(pressure_);
      pressure_.setZero();
    });  // skips a vector of format 2
    archive.since(3, pressure_);
  }

  /// \cond
  // An empty point frees the memory.
  void allocate(const Vector& point) {
    iteration_.start(point);
    sizes_ = gradient_ = power_ = earlier_power_ = effort_ = pressure_ = Vector::Zero(point.size());

    earlier_weight_ = 0;
  }
  /// \endcond

 private:
  static constexpr const detail::AdaptiveParameters& parameters = detail::adaptive_parameters;

  /// The first difference of the gradient estimates its noise variance. The second term of a shock
  /// bounds the step size when that is 0.
  void measure_noise(double time, const LearnerState& state, double* noises, double* shocks) {
    detail::for_each_lane(sizes_.size(), [&, weight = parameters.gradient_weight / time](auto at) {
      const auto gradient = at(state.gradient);
      const auto change = gradient - at(gradient_);
      const auto shock = change * change / 2 + weight * gradient * gradient;
      at.store(shocks, shock);
      at.store(power_, at(power_) + shock);
      at.store(noises, at(earlier_power_) + at(power_));
    });
  }

  /// When the noise vanishes, unlimited growth of the step size is unstable. The growth rate is
  /// therefore small, unless the gradient is nearly constant.
  void choose_sizes(double time, const LearnerState& state, const double* noises) {
    const double rise = 1 + parameters.growth_rate / (time + parameters.growth_delay);
    const double rate =
        parameters.pace * std::sqrt((earlier_weight_ + iteration_.steps() + 1) / time);
    detail::for_each_lane(sizes_.size(), [&, rise, rate](auto at) {
      using detail::choose, detail::take_abs, detail::take_max, detail::take_min, detail::take_sqrt;
      const auto gradient = at(state.gradient);
      const auto is_steady =
          take_abs(gradient - at(gradient_)) < parameters.steady_change * take_abs(gradient);
      const auto ceiling = choose(
          at(sizes_) > 0, at(sizes_) * choose(is_steady, parameters.steady_growth, rise), infinity);
      const auto desired =
          choose(at(noises) > 0, rate * at(state.scale) / take_sqrt(at(noises)), 0);
      at.store(sizes_, take_min(take_max(ceiling, parameters.least_size * desired), desired));
      at.store(gradient_, gradient);
    });
  }

  /// A bound remembers the gradient that it has absorbed, as in dual averaging [Duchi2021].
  /// Otherwise noise
  /// would keep lifting the point off an active bound, and bias the mean.
  void add_pressure(double time, LearnerState& state, double* old_base) const {
    const double retention =
        iteration_.get_limit() < infinity ? 0 : 1 - 1 / (1 + parameters.pressure_memory * time);
    detail::for_each_lane(sizes_.size(), [&, retention](auto at) {
      at.store(state.gradient, at(state.gradient) + retention * at(pressure_));
      at.store(old_base, at(iteration_.base()));
    });
  }

  void record_step(LearnerState& state, const double* shocks, const double* old_base) {
    detail::for_each_lane(sizes_.size(), [&](auto at) {
      using detail::choose, detail::take_abs, detail::take_max, detail::take_min;
      const auto realised = (at(old_base) - at(iteration_.base())) / at(sizes_);
      at.store(pressure_, choose(at(sizes_) > 0, at(state.gradient) - realised, 0));
      at.store(state.gradient, at(gradient_));
      at.store(effort_, at(effort_) + at(sizes_) * at(sizes_) * at(shocks));
      const auto travel = take_abs(at(iteration_.base()) - at(iteration_.anchor()));
      at.store(state.scale, take_min(take_max(at(state.scale), travel), at(state.widths)));
    });
  }

  void close_epoch(const Round& round, LearnerState& state, const double* old_base) {
    const double time = round.blocks();
    // Keep a lower bound on the scale when players may join or the game may vary with time.
    const double least_scale =
        round.age < round.number ? parameters.least_tracking_scale : parameters.least_scale;
    const double least_live_scale = round.noise == 1 ? parameters.least_live_scale : 0;
    // On a bound, a probe that is too narrow could not tell when to leave it.
    const double least_pinned_scale =
        round.noise > 0 ? parameters.least_pinned_scale / std::sqrt(std::sqrt(time)) : 0;
    const double damping =
        std::max(parameters.least_damping, parameters.damping_growth * std::sqrt(std::sqrt(time)));
    for (Index k = 0; k < sizes_.size(); ++k) {
      // A random walk varies about its mean by a sixth of the sum of its squared steps.
      const double freedom =
          effort_[k] > 0 ? std::sqrt(6 * iteration_.variance(k) / effort_[k]) : 0;
      const double factor =
          std::clamp(std::sqrt(damping * freedom), 1 / parameters.max_scale_factor,
                     parameters.max_scale_factor);

      // Start from the scale of the actual steps, which the limit on growth may have reduced.
      const double taken = std::sqrt(effort_[k] / iteration_.steps() * time) / parameters.pace;
      const double scale = factor * std::clamp(2 * taken, state.scale[k] / 4, state.scale[k]);

      const double x = state.point[k];
      const double width = state.widths[k];
      const double opening = detail::opening_length(x, width, state.units[k]);
      const double least =
          std::max({least_scale * detail::nominal_length(x, width, state.units[k]),
                    least_live_scale * std::min(std::abs(x), width),
                    old_base[k] == iteration_.base()[k] ? least_pinned_scale * opening : 0});
      const double most = width < infinity ? width
                                           : 2 * opening + parameters.max_scale_factor *
                                                               std::sqrt(iteration_.variance(k));
      state.scale[k] = std::min(std::max(scale, least), most);
    }
    // Keep the statistics for one more epoch only, so that large early gradients expire.
    earlier_power_ = parameters.earlier_share * power_;
    earlier_weight_ = parameters.earlier_share * iteration_.steps();
    power_.setZero();
    effort_.setZero();
  }

  detail::OptimisticIteration iteration_;
  Vector sizes_;
  Vector gradient_;
  Vector power_;  ///< The sum of this epoch's estimates of the noise variance.
  Vector earlier_power_;
  double earlier_weight_ = 0;
  Vector effort_;    ///< The sum of the squared steps that the noise alone would have caused.
  Vector pressure_;  ///< The part of the last gradient that a bound absorbed.
};

}  // namespace nashkit

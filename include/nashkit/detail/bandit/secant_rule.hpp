#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/learner_parameters.hpp>
#include <nashkit/detail/bandit/optimistic_iteration.hpp>
#include <nashkit/detail/bandit/player_ranges.hpp>
#include <nashkit/detail/bandit/settling_test.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/sets/concepts.hpp>
#include <utility>

namespace nashkit::detail {

/// What `SecantStep` does with exact gradients.
class SecantRule {
 public:
  SecantRule(double tolerance, double max_move) : iteration_{max_move}, settling_{tolerance} {}

  /// An empty point frees the memory.
  void allocate(const Vector& point, Index player_count) {
    iteration_.start(point);
    settling_.start(point, player_count);
    previous_point_ = point;
    sizes_ = size_limits_ = squared_moves_ = squared_changes_ = gradient_ =
        Vector::Zero(point.size());
    projected_gradients_ = extrapolation_weights_ = sizes_;
    alignments_.setConstant(point.size() > 0 ? player_count : 0,
                            default_learner_parameters.secant.first_alignment);
  }

  /// Updates the step sizes, takes one step and tests for convergence.
  template <ShapedSet Set>
  void move(const Set& set, const Round& round, LearnerState& state) {
    const SecantRuleParameters parameters = round.parameters->secant;
    const double time = round.blocks();
    const double epoch = std::max(parameters.min_epoch, parameters.epoch_fraction * time);
    update_statistics(parameters, time, state);
    set.equalize(squared_moves_);
    set.equalize(squared_changes_);
    choose_sizes(parameters, round, state);
    set.equalize(sizes_);
    if (time > parameters.anchoring_time) {
      iteration_.move_toward_anchor(state.players, [&](Index player) {
        return std::clamp(2 - 2 * alignments_[player] / parameters.anchoring_alignment, 0.0, 1.0);
      });
    }
    iteration_.step(set, sizes_, [this](auto at) { return at(extrapolation_weights_); }, state);
    settling_.update(round, state);
    if (iteration_.get_step_count() >= epoch) {
      iteration_.start_epoch(state.point);
    }
    rescale(parameters, state);
  }

  void remove_step_limit() { iteration_.remove_step_limit(); }

  [[nodiscard]] double get_tolerance() const { return settling_.get_tolerance(); }
  [[nodiscard]] double get_limit() const { return iteration_.get_limit(); }

  void serialize(Archive& archive) {
    archive.field("iteration", iteration_);
    archive.field("settling", settling_);
    archive.field("sizes", sizes_);
    archive.field("size_limits", size_limits_);
    archive.field("squared_moves", squared_moves_);
    archive.field("squared_changes", squared_changes_);
    archive.field("gradient", gradient_);
    archive.field("alignments", alignments_);
    archive.field("previous_point", previous_point_);
  }

 private:
  static constexpr double max_size = 1e150;  // on a plateau, a larger one would overflow

  /// Updates the secant statistics with the last step and the resulting change in the gradient.
  void update_statistics(const SecantRuleParameters& parameters, double time,
                         const LearnerState& state) {
    const double retention = std::clamp(1 - parameters.retention_time / time,
                                        parameters.min_retention, parameters.max_retention);
    state.players.for_each([&](Index index, Index first, Index last) {
      double inner_product = 0;
      double squared_move = 0;
      double squared_change = 0;
      for (Index k = first; k < last; ++k) {
        const double move = state.point[k] - std::exchange(previous_point_[k], state.point[k]);
        const double slope = std::abs(gradient_[k]);
        const double change = state.gradient[k] - std::exchange(gradient_[k], state.gradient[k]);
        const bool is_rounded_away = sizes_[k] * slope < 8 * epsilon * std::abs(state.point[k]);
        projected_gradients_[k] =
            is_rounded_away || sizes_[k] == 0 ? slope : std::abs(move) / sizes_[k];
        // A coordinate at an active bound gives no information about its step size.
        if (projected_gradients_[k] == 0 || sizes_[k] == 0) {
          continue;
        }
        squared_moves_[k] = retention * squared_moves_[k] + move * move;
        squared_changes_[k] = retention * squared_changes_[k] + change * change;
        inner_product += move * change;
        squared_move += move * move / sizes_[k];
        squared_change += change * change * sizes_[k];
      }
      if (squared_move > 0 && squared_change > 0) {
        const double cosine = inner_product / std::sqrt(squared_move) / std::sqrt(squared_change);
        alignments_[index] += (cosine - alignments_[index]) /
                              (parameters.alignment_delay + parameters.alignment_fraction * time);
      }
    });
  }

  void choose_sizes(const SecantRuleParameters& parameters, const Round& round,
                    const LearnerState& state) {
    // Step sizes that oscillate in phase with a rotation would amplify it, so the rate of change of
    // `size_limits_` decreases with time.
    const double growth =
        1 + std::min(parameters.max_growth - 1, parameters.growth_time / round.blocks());
    const double decay = std::pow(growth, -parameters.fall_power);
    state.players.for_each([&](Index index, Index first, Index last) {
      const double descent =
          std::clamp(alignments_[index] / parameters.descent_alignment, 0.0, 1.0);
      const double fraction =
          std::lerp(parameters.rotation_fraction, parameters.descent_fraction, descent);
      for (Index k = first; k < last; ++k) {
        extrapolation_weights_[k] =
            std::lerp(parameters.rotation_extrapolation, parameters.descent_extrapolation, descent);
        const double slope = std::abs(gradient_[k]);
        double size = sizes_[k];
        if (size == 0 && slope > 1 / max_size) {
          size = size_limits_[k] = parameters.first_step * state.scale[k] / slope;
        } else if (projected_gradients_[k] > 0) {
          const double secant = squared_changes_[k] > 0
                                    ? std::sqrt(squared_moves_[k] / squared_changes_[k])
                                    : infinity;
          size = std::min({fraction * secant, parameters.max_growth * size, max_size});
          const bool is_escaping =
              std::abs(state.point[k]) > parameters.distant_units * state.units[k] &&
              std::sqrt(squared_changes_[k]) < parameters.steady_change * projected_gradients_[k];
          size_limits_[k] =
              std::clamp(size, decay * size_limits_[k],
                         (is_escaping ? parameters.max_growth : growth) * size_limits_[k]);
          size = std::min(size, size_limits_[k]);
        }
        const double max_move = opening_length(state.point[k], state.widths[k], state.units[k]);
        sizes_[k] = size * slope > max_move ? max_move / slope : size;
      }
    });
  }

  /// The scale is the distance over which the cost changes by its own magnitude, which determines
  /// the smallest probe that rounding allows. Updates are rare, because each changes the probe's
  /// bias.
  void rescale(const SecantRuleParameters& parameters, LearnerState& state) const {
    state.players.for_each([&](Index player, Index first, Index last) {
      const double cost = std::abs(state.get_costs()[player]);
      for (Index k = first; k < last; ++k) {
        const double nominal = nominal_length(state.point[k], state.widths[k], state.units[k]);
        const double natural = cost > 0 && sizes_[k] > 0
                                   ? cost / (std::abs(gradient_[k]) + std::sqrt(cost / sizes_[k]))
                                   : 0;
        const double desired = std::clamp(natural, nominal, parameters.max_scale_ratio * nominal);
        double& scale = state.scale[k];
        if (scale < nominal || scale < desired / parameters.scale_hysteresis ||
            scale > desired * parameters.scale_hysteresis) {
          scale = parameters.scale_margin * desired;
        }
      }
    });
  }

  OptimisticIteration iteration_;
  SettlingTest settling_;
  Vector sizes_;
  Vector size_limits_;
  Vector squared_moves_;    ///< An exponentially weighted sum of squared steps.
  Vector squared_changes_;  ///< The same of changes in the gradient.
  Vector gradient_;
  Vector previous_point_;  ///< The point before the last step.
  Vector
      projected_gradients_;  ///< The size of the part of the last gradient that no bound opposed.
  Vector extrapolation_weights_;
  /// For each player, the mean cosine between its moves and the changes of its gradient.
  Vector alignments_;
};

}  // namespace nashkit::detail

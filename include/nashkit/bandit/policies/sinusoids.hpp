#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/bandit/policies/one_point.hpp>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/player_ranges.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/sets/concepts.hpp>
#include <numbers>

namespace nashkit {

/// a = pivot + delta sin(omega t), with a frequency omega for each slot, and delta = `round.probe`
/// times the coordinate's scale. The frequencies lie between pi / 3 and 2 pi / 3, so that none is
/// the sum of two. The pivot is the point, moved just far enough for every play to be feasible.
class SineProbe {
 public:
  /// `slot` is that of the first coordinate, of `slot_count` in all.
  SineProbe(Index slot, Index slot_count) : slot_{slot}, slot_count_{slot_count} {
    detail::require(slot >= 0 && slot < slot_count,
                    "slot is {}; it must be from 0 to below slots, which is {}", slot, slot_count);
  }

  /// Initialises the state's scales.
  template <ShapedSet Set>
  void start(const Set& set, LearnerState& state) {
    state.start_scales(set);
    state.gain = 2;  // the mean of sin^2 is a half
    pivot_ = amplitudes_ = Vector::Zero(state.point.size());
  }

  /// Writes a feasible `action`, and `state.direction`.
  template <ShapedSet Set>
  void play(const Set& set, const Round& round, LearnerState& state, VectorRef& action) {
    pivot_ = state.point;
    amplitudes_ = round.probe * state.scale;
    detail::fit_probe_in_set(set, state.widths, pivot_, amplitudes_);
    for (Index k = 0; k < action.size(); ++k) {
      const auto slot = static_cast<double>(state.slots.empty() ? slot_ + k : state.slots[k]);
      const double frequency =
          std::numbers::pi / 3 * (1 + (slot + 0.5) / static_cast<double>(slot_count_));
      const double sine = std::sin(frequency * static_cast<double>(round.number));
      action[k] = amplitudes_[k] * sine;
      state.direction[k] = amplitudes_[k] > 0 ? sine / amplitudes_[k] : 0;
    }
    set.flatten(action, amplitudes_);
    action += pivot_;
  }

  /// Checks that the saved slots match.
  void serialize(Archive& archive) const { archive.expect("slot", slot_, slot_count_); }

 private:
  Index slot_;
  Index slot_count_;
  Vector pivot_;
  Vector amplitudes_;
};

/// Multiplies the probe direction by the cost less its running mean, which is a high-pass filter.
/// Steps also change the costs, and would be amplified if they outgrew the probe, so the estimate
/// is limited to keep them well below it.
class WashoutEstimator {
 public:
  /// The mean moves the share `rate` of the way to each cost. `max_step` is a share of the probe.
  WashoutEstimator(double rate, double max_step) : rate_{rate}, max_step_{max_step} {
    detail::require(max_step > 0, "max_step is {}; it must be positive", max_step);
    detail::require(rate > 0 && rate <= 1, "washout is {}; it must be above 0 and at most 1", rate);
  }

  /// Forgets the means.
  template <ConvexSet Set>
  void start(const Set& /*set*/, const LearnerState& state) {
    mean_costs_.setConstant(state.players.size(), detail::not_a_number);
  }

  /// Sets `state.gradient` and returns true, unless `cost` is NaN.
  bool observe(const Round& round, LearnerState& state, double cost) {
    return observe_batch(round, state, &cost);
  }

  /// Saves or loads the means.
  void serialize(Archive& archive) {
    archive.record("WashoutEstimator", [this](Archive& record) {
      record.expect("washout or max_step", rate_, max_step_);
      record.field("mean_costs", mean_costs_);
    });
  }

  /// \cond
  bool observe_batch(const Round& round, LearnerState& state, const double* costs) {
    changes_.resize(mean_costs_.size());
    for (Index player = 0; player < mean_costs_.size(); ++player) {
      mean_costs_[player] = std::isnan(mean_costs_[player]) ? costs[player] : mean_costs_[player];
      changes_[player] = costs[player] - mean_costs_[player];
      mean_costs_[player] += std::isnan(changes_[player]) ? 0 : rate_ * changes_[player];
    }
    const bool has_gradient = CostEstimator::observe_batch(round, state, changes_.data());
    for (Index k = 0; k < state.gradient.size() && round.step > 0; ++k) {
      const double limit = max_step_ * round.probe * state.scale[k] / round.step;
      state.gradient[k] = std::clamp(state.gradient[k], -limit, limit);
    }
    return has_gradient;
  }
  /// \endcond

 private:
  double rate_;
  double max_step_;
  Vector mean_costs_ = Vector::Constant(1, detail::not_a_number);
  Vector changes_;
};

}  // namespace nashkit

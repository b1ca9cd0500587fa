#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/bandit/policies/one_point.hpp>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/clipping_level.hpp>
#include <nashkit/detail/bandit/player_ranges.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <nashkit/sets/concepts.hpp>
#include <utility>
#include <vector>

namespace nashkit {

/// Multiplies the probe direction by the change in the cost since the previous round. For mirrored
/// pairs of rounds that is a central difference.
class DifferenceEstimator {
 public:
  /// Forgets the previous costs.
  template <ConvexSet Set>
  void start(const Set& /*set*/, const LearnerState& state) {
    previous_costs_.setConstant(state.players.size(), detail::not_a_number);
  }

  /// Sets `state.gradient` and returns true at the end of a block, unless either cost is missing.
  bool observe(const Round& round, LearnerState& state, double cost) {
    return observe_batch(round, state, &cost);
  }

  /// Saves or loads the previous cost.
  void serialize(Archive& archive) {
    archive.record("DifferenceEstimator",
                   [this](Archive& record) { record.field("previous_costs", previous_costs_); });
  }

  /// \cond
  bool observe_batch(const Round& round, LearnerState& state, const double* costs) {
    changes_.resize(previous_costs_.size());
    for (Index player = 0; player < previous_costs_.size(); ++player) {
      changes_[player] = (costs[player] - std::exchange(previous_costs_[player], costs[player])) /
                         static_cast<double>(round.length);
    }
    return round.closes_block() && CostEstimator::observe_batch(round, state, changes_.data());
  }
  /// \endcond

 private:
  Vector previous_costs_ = Vector::Constant(1, detail::not_a_number);
  Vector changes_;
};

/// The covariance of cost and probe over a block of at least 2 rounds, during which the point is
/// fixed. It is invariant to a constant added to the cost, and omits missing costs. With the random
/// signs of `SignProbe`, a running mean of the gradient is a control variate for the effect of the
/// player's other coordinates.
class BlockEstimator {
 public:
  /// Allocates the sums.
  template <ConvexSet Set>
  void start(const Set& set, LearnerState& state) {
    product_sums_ = direction_sums_ = mean_gradient_ = slopes_ = residuals_ =
        Vector::Zero(set.dimension());
    first_costs_ = residual_sums_ = cost_ranges_ = residual_ranges_ =
        Vector::Zero(state.players.size());
    clipping_levels_.resize(state.players.size());
    state.start_costs();
  }

  /// Accumulates `cost`. At the end of a block it sets `state.gradient` and returns true, unless
  /// the block has too few costs. A block with an extreme cost is scaled down, unless such costs
  /// recur.
  bool observe(const Round& round, LearnerState& state, double cost) {
    return observe_batch(round, state, &cost);
  }

  /// Saves or loads the sums, including those of an unfinished block.
  void serialize(Archive& archive) {
    archive.record("BlockEstimator", [this](Archive& record) {
      record.field("product_sums", product_sums_);
      record.field("direction_sums", direction_sums_);
      record.field("mean_gradient", mean_gradient_);
      record.field("slopes", slopes_);
      record.field("count", count_);
      record.field("first_costs", first_costs_);
      record.field("residual_sums", residual_sums_);
      record.field("cost_ranges", cost_ranges_);
      record.field("residual_ranges", residual_ranges_);
      record.field("clipping_levels", clipping_levels_);
    });
  }

  /// \cond
  // Only a lone player's cost can be NaN.
  bool observe_batch(const Round& round, LearnerState& state, const double* costs) {
    if (round.opens_block() && has_control_variate(round, state)) {
      detail::for_each_lane(slopes_.size(), [&](auto at) {
        at.store(slopes_, at(mean_gradient_) * at(state.delta) * at(state.delta));
      });
    }
    if (!std::isnan(costs[0])) {
      accumulate(round, state, costs);
    }
    return round.closes_block() && (count_ > 1 || round.length > 1) && close_block(round, state);
  }
  /// \endcond

 private:
  static bool has_control_variate(const Round& round, const LearnerState& state) {
    return round.hadamard == 0 && round.length > 1 && state.delta.size() > 0;
  }

  void accumulate(const Round& round, const LearnerState& state, const double* costs) {
    double* const residuals = residuals_.data();
    if (has_control_variate(round, state)) {
      detail::for_each_lane(
          slopes_.size(), [&](auto at) { at.store(residuals, at(slopes_) * at(state.direction)); });
      state.players.sum_in_place(residuals);
    } else {
      std::fill_n(residuals, first_costs_.size(), 0);
    }
    if (count_++ == 0) {
      std::copy_n(costs, first_costs_.size(), first_costs_.data());
    }
    detail::for_each_lane(first_costs_.size(), [&](auto at) {
      using detail::take_abs, detail::take_max;
      const auto difference = at(costs) - at(first_costs_);
      const auto residual = difference - at(residuals);
      at.store(residuals, residual);
      at.store(residual_sums_, at(residual_sums_) + residual);
      at.store(cost_ranges_, take_max(at(cost_ranges_), take_abs(difference)));
      at.store(residual_ranges_, take_max(at(residual_ranges_), take_abs(residual)));
    });
    const double* const signals = state.players.broadcast(residuals, signals_).data();
    detail::for_each_lane(slopes_.size(), [&, gain = state.gain](auto at) {
      const auto direction = gain * at(state.direction);
      at.store(product_sums_, at(product_sums_) + at(signals) * direction);
      at.store(direction_sums_, at(direction_sums_) + direction);
    });
  }

  /// A coordinated block with a missing cost would mix in the other players' probes.
  bool close_block(const Round& round, LearnerState& state) {
    const detail::EstimatorParameters& parameters = round.parameters->estimator;
    const bool is_usable = round.is_sequential ? count_ == round.length : count_ > 1;
    const auto count = static_cast<double>(count_);
    const double scale = 1 / (round.hadamard > 0 ? count : count - 1);
    const double weight = has_control_variate(round, state) ? 1 : 0;
    const double probe = round.probe > 0 ? round.probe : 1;
    const double retention = round.compute_retention();
    state.players.for_each([&, costs = state.get_costs(), flats = state.get_flats()](
                               Index player, Index first, Index last) {
      const bool is_control_variate_wrong =
          residual_ranges_[player] > parameters.max_residual_ratio * cost_ranges_[player];
      if (is_usable && !is_control_variate_wrong) {
        const double factor = clipping_levels_[player].compute_clipping_factor(
            cost_ranges_[player] / probe, parameters.clipping_headroom, retention);
        state.clipped_count += factor < 1 ? 1 : 0;
        const double mean = residual_sums_[player] / count;
        const double rate =
            weight / (parameters.control_variate_memory + static_cast<double>(last - first));
        for (Index k = first; k < last; ++k) {
          const double change = (product_sums_[k] - mean * direction_sums_[k]) * scale;
          state.gradient[k] =
              weight * mean_gradient_[k] + (std::isfinite(change) ? factor * change : 0);
          mean_gradient_[k] += rate * (state.gradient[k] - mean_gradient_[k]);
        }
        costs[player] = factor < 1 ? costs[player] : first_costs_[player] + mean;
        flats[player] = cost_ranges_[player] == 0;
      } else if (is_control_variate_wrong) {
        std::fill(mean_gradient_.data() + first, mean_gradient_.data() + last, 0);
        std::fill(state.gradient.data() + first, state.gradient.data() + last, 0);
      }
    });
    if (is_usable) {
      state.correct_probe_bias(round);
    }
    for (Vector* sums :
         {&product_sums_, &direction_sums_, &residual_sums_, &cost_ranges_, &residual_ranges_}) {
      sums->setZero();
    }
    count_ = 0;
    return is_usable;
  }

  Vector product_sums_;
  Vector direction_sums_;
  Vector mean_gradient_;  ///< An exponential moving average of the gradient.
  Vector slopes_;         ///< Its effect on the cost is slopes . direction.
  Vector residuals_;      ///< This round's costs, less the first cost and the control variate.
  Vector signals_;        ///< The same for each coordinate.
  Index count_ = 0;
  // These have an entry for each player.
  Vector first_costs_;
  Vector residual_sums_;
  Vector cost_ranges_;
  Vector residual_ranges_;
  std::vector<detail::ClippingLevel> clipping_levels_;
};

}  // namespace nashkit

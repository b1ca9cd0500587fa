#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/gradient_estimate.hpp>
#include <nashkit/detail/bandit/outlier_filter.hpp>
#include <nashkit/detail/bandit/player_ranges.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <nashkit/sets/concepts.hpp>
#include <utility>
#include <vector>

namespace nashkit {

/// The one-point estimator: gradient = cost * gain * direction.
struct CostEstimator {
  /// Sets `state.gradient` and returns true, unless `cost` is NaN.
  static bool observe(const Round& round, LearnerState& state, double cost) {
    return observe_batch(round, state, &cost);
  }

  /// \cond
  using Batched = CostEstimator;

  static bool observe_batch(const Round& /*round*/, LearnerState& state, const double* costs) {
    return detail::estimate_gradient(costs, state);
  }
  /// \endcond
};

/// Multiplies the probe direction by the change in the cost since the previous round. For mirrored
/// pairs of rounds that is a central difference.
class DifferenceEstimator {
 public:
  /// Forgets the previous costs.
  template <ConvexSet Set>
  void start(const Set& /*set*/, const LearnerState& state) {
    previous_.setConstant(state.players.size(), detail::not_a_number);
  }

  /// Sets `state.gradient` and returns true at the end of a block, unless either cost is missing.
  bool observe(const Round& round, LearnerState& state, double cost) {
    return observe_batch(round, state, &cost);
  }

  /// Saves or loads the previous cost.
  void serialize(Archive& archive) { archive(previous_); }

  /// \cond
  using Batched = DifferenceEstimator;

  bool observe_batch(const Round& round, LearnerState& state, const double* costs) {
    double* const changes = detail::get_scratch(0, previous_.size());
    for (Index player = 0; player < previous_.size(); ++player) {
      changes[player] = (costs[player] - std::exchange(previous_[player], costs[player])) /
                        static_cast<double>(round.length);
    }
    return round.closes_block() && detail::estimate_gradient(changes, state);
  }
  /// \endcond

 private:
  Vector previous_ = Vector::Constant(1, detail::not_a_number);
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
    products_ = directions_ = expected_ = slopes_ = Vector::Zero(set.dimension());
    firsts_ = sums_ = spreads_ = unexplained_ = Vector::Zero(state.players.size());
    outlier_filters_.resize(state.players.size());
    state.start_costs();
  }

  /// Accumulates `cost`. At the end of a block it sets `state.gradient` and returns true, unless
  /// the block has too few costs. A block that is rejected as an outlier leaves the last gradient.
  bool observe(const Round& round, LearnerState& state, double cost) {
    return observe_batch(round, state, &cost);
  }

  /// Saves or loads the sums, including those of an unfinished block.
  void serialize(Archive& archive) {
    archive(products_, directions_, expected_, slopes_, count_, firsts_, sums_, spreads_,
            unexplained_, outlier_filters_);
  }

  /// \cond
  using Batched = BlockEstimator;

  // Only a lone player's cost can be NaN.
  bool observe_batch(const Round& round, LearnerState& state, const double* costs) {
    if (round.opens_block() && has_control_variate(round, state)) {
      detail::for_each_lane(slopes_.size(), [&](auto at) {
        at.store(slopes_, at(expected_) * at(state.delta) * at(state.delta));
      });
    }
    if (!std::isnan(costs[0])) {
      accumulate(round, state, costs);
    }
    return round.closes_block() && (count_ > 1 || round.length > 1) && close_block(round, state);
  }
  /// \endcond

 private:
  static constexpr double max_unexplained =
      10;  // times the spread; beyond it the control variate is wrong
  static constexpr double least_memory = 32;  // of the control variate, in blocks

  static bool has_control_variate(const Round& round, const LearnerState& state) {
    return round.hadamard == 0 && round.length > 1 && state.delta.size() > 0;
  }

  void accumulate(const Round& round, const LearnerState& state, const double* costs) {
    double* const changes = detail::get_scratch(0, slopes_.size());
    const double weight = has_control_variate(round, state) ? 1 : 0;
    if (weight > 0) {
      detail::for_each_lane(slopes_.size(),
                            [&](auto at) { at.store(changes, at(slopes_) * at(state.direction)); });
      state.players.sum_in_place(changes);
    } else {
      std::fill_n(changes, firsts_.size(), 0);
    }
    if (count_++ == 0) {
      std::copy_n(costs, firsts_.size(), firsts_.data());
    }
    detail::for_each_lane(firsts_.size(), [&](auto at) {
      using detail::take_abs, detail::take_max;
      const auto rise = at(costs) - at(firsts_);
      const auto change = rise - at(changes);
      at.store(changes, change);
      at.store(sums_, at(sums_) + change);
      at.store(spreads_, take_max(at(spreads_), take_abs(rise)));
      at.store(unexplained_, take_max(at(unexplained_), take_abs(change)));
    });
    const double* const signals = state.players.broadcast(changes, 1);
    detail::for_each_lane(slopes_.size(), [&, gain = state.gain](auto at) {
      const auto direction = gain * at(state.direction);
      at.store(products_, at(products_) + at(signals) * direction);
      at.store(directions_, at(directions_) + direction);
    });
  }

  /// A coordinated block with a missing cost would mix in the other players' probes.
  bool close_block(const Round& round, LearnerState& state) {
    const bool is_usable = round.is_sequential ? count_ == round.length : count_ > 1;
    const auto count = static_cast<double>(count_);
    const double scale = 1 / (round.hadamard > 0 ? count : count - 1);
    const double weight = has_control_variate(round, state) ? 1 : 0;
    state.players.for_each([&, costs = state.get_costs(), flats = state.get_flats()](
                               Index player, Index first, Index last) {
      const bool is_misled = unexplained_[player] > max_unexplained * spreads_[player];
      if (is_usable && outlier_filters_[player].accept(spreads_[player]) && !is_misled) {
        const double mean = sums_[player] / count;
        const double rate = weight / (least_memory + static_cast<double>(last - first));
        for (Index k = first; k < last; ++k) {
          state.gradient[k] =
              weight * expected_[k] + (products_[k] - mean * directions_[k]) * scale;
          expected_[k] += rate * (state.gradient[k] - expected_[k]);
        }
        costs[player] = firsts_[player] + mean;
        flats[player] = spreads_[player] == 0;
      } else if (is_misled) {
        std::fill(expected_.data() + first, expected_.data() + last, 0);
      }
    });
    for (Vector* sums : {&products_, &directions_, &sums_, &spreads_, &unexplained_}) {
      sums->setZero();
    }
    count_ = 0;
    return is_usable;
  }

  Vector products_;
  Vector directions_;
  Vector expected_;  ///< An exponential moving average of the gradient.
  Vector slopes_;    ///< Its effect on the cost is slopes . direction.
  Index count_ = 0;
  // These have an entry for each player.
  Vector firsts_;
  Vector sums_;
  Vector spreads_;
  Vector unexplained_;
  std::vector<detail::OutlierFilter> outlier_filters_;
};

}  // namespace nashkit

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/player_ranges.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <nashkit/sets/concepts.hpp>

namespace nashkit::detail {

/// Optimistic steps [Popov1980] with a size for each coordinate, projected in the metric of those
/// sizes, since a Euclidean projection would move the equilibrium. It keeps the mean of the points
/// of an epoch: restarting there ends the slow rotation of zero-sum and constrained games.
class OptimisticIteration {
 public:
  /// No step moves a coordinate by more than `limit`.
  explicit OptimisticIteration(double limit) : limit_{limit} {
    require(limit > 0, "max_move is {}; it must be positive", limit);
  }

  void remove_step_limit() { limit_ = infinity; }
  [[nodiscard]] double get_limit() const { return limit_; }

  void start(const Vector& point) {
    base_ = anchor_ = point;
    previous_ = limit_ < infinity ? point : Vector{};
    point_sums_ = base_sums_ = base_square_sums_ = Vector::Zero(point.size());
    step_count_ = 0;
  }

  [[nodiscard]] double get_step_count() const { return step_count_; }
  [[nodiscard]] const Vector& get_base() const { return base_; }
  [[nodiscard]] const Vector& get_anchor() const { return anchor_; }

  /// The variance of coordinate k within this epoch.
  [[nodiscard]] double compute_variance(Index k) const {
    return std::max(
        0.0, (base_square_sums_[k] - base_sums_[k] * base_sums_[k] / step_count_) / step_count_);
  }

  /// `get_weight(cursor)` is the weight of the extrapolation, from 0 to 1.
  template <ShapedSet Set, class Weight>
  void step(const Set& set, const Vector& sizes, Weight get_weight, LearnerState& state) {
    move_base(sizes, state);
    set.project(base_, sizes);
    for_each_lane(base_.size(), [&](auto at) {
      at.store(state.point, at(base_) - get_weight(at) * (at(sizes) * at(state.gradient)));
    });
    set.project(state.point, sizes);
    apply_limit(state);
  }

  /// Halpern's step toward the start of the epoch [Yoon2021], which damps slow rotations.
  /// `get_weight(player)` is from 0 to 1.
  template <class Weight>
  void move_toward_anchor(const PlayerRanges& players, Weight get_weight) {
    players.for_each([&](Index player, Index first, Index last) {
      const double share = get_weight(player) / (step_count_ + 2);
      for (Index k = first; k < last; ++k) {
        base_[k] += share * (anchor_[k] - base_[k]);
      }
    });
  }

  /// Moves to the mean of the points of this epoch, and starts a new one.
  template <ShapedSet Set>
  void restart_at_mean(const Set& set, LearnerState& state) {
    state.point = anchor_ + point_sums_ / step_count_;
    set.project(state.point);  // a mean can be outside by a rounding error
    base_ = state.point;
    apply_limit(state);
    start_epoch(state.point);
  }

  void start_epoch(const Vector& anchor) {
    anchor_ = anchor;
    point_sums_.setZero();
    base_sums_.setZero();
    base_square_sums_.setZero();
    step_count_ = 0;
  }

  void serialize(Archive& archive) {
    archive.field("base", base_);
    archive.field("anchor", anchor_);
    archive.field("previous", previous_);
    archive.field("point_sums", point_sums_);
    archive.field("base_sums", base_sums_);
    archive.field("base_square_sums", base_square_sums_);
    archive.field("step_count", step_count_);
  }

 private:
  void move_base(const Vector& sizes, const LearnerState& state) {
    ++step_count_;
    std::copy_n(state.point.data(), previous_.size(), previous_.data());
    for_each_lane(base_.size(), [&](auto at) {
      const auto base_offset = at(base_) - at(anchor_);
      at.store(point_sums_, at(point_sums_) + (at(state.point) - at(anchor_)));
      at.store(base_sums_, at(base_sums_) + base_offset);
      at.store(base_square_sums_, at(base_square_sums_) + base_offset * base_offset);
      at.store(base_, at(base_) - at(sizes) * at(state.gradient));
    });
  }

  void apply_limit(LearnerState& state) {
    for (Index player = 0; limit_ < infinity && player < state.players.size(); ++player) {
      const Index last = state.players.get_first(player + 1);
      double move = limit_;
      for (Index k = state.players.get_first(player); k < last; ++k) {
        move = std::max(move, std::abs(state.point[k] - previous_[k]));
      }
      for (Index k = state.players.get_first(player); k < last && move > limit_; ++k) {
        base_[k] = state.point[k] = previous_[k] + limit_ / move * (state.point[k] - previous_[k]);
      }
    }
  }

  double limit_;
  Vector base_;
  Vector anchor_;
  Vector previous_;  // the point before the last step, if there is a limit
  // The sums over this epoch are relative to the anchor.
  Vector point_sums_;
  Vector base_sums_;
  Vector base_square_sums_;
  double step_count_ = 0;
};

}  // namespace nashkit::detail

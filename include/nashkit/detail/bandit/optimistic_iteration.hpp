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

  void lift_limit() { limit_ = infinity; }
  [[nodiscard]] double get_limit() const { return limit_; }

  void start(const Vector& point) {
    base_ = anchor_ = point;
    previous_ = limit_ < infinity ? point : Vector{};
    offsets_ = base_offsets_ = squares_ = Vector::Zero(point.size());
    steps_ = 0;
  }

  [[nodiscard]] double steps() const { return steps_; }
  [[nodiscard]] const Vector& base() const { return base_; }
  [[nodiscard]] const Vector& anchor() const { return anchor_; }

  /// Of coordinate k within this epoch.
  [[nodiscard]] double variance(Index k) const {
    return std::max(0.0, (squares_[k] - base_offsets_[k] * base_offsets_[k] / steps_) / steps_);
  }

  /// `optimism(cursor)` is the weight of the extrapolation, from 0 to 1.
  template <ShapedSet Set, class Optimism>
  void step(const Set& set, const Vector& sizes, Optimism optimism, LearnerState& state) {
    move_base(sizes, state);
    set.project(base_, sizes);
    for_each_lane(base_.size(), [&](auto at) {
      at.store(state.point, at(base_) - optimism(at) * (at(sizes) * at(state.gradient)));
    });
    set.project(state.point, sizes);
    obey_limit(state);
  }

  /// Halpern's step toward the start of the epoch [Yoon2021], which damps slow rotations.
  /// `get_weight(player)` is from 0 to 1.
  template <class Weight>
  void move_toward_anchor(const PlayerRanges& players, Weight get_weight) {
    players.for_each([&](Index player, Index first, Index last) {
      const double share = get_weight(player) / (steps_ + 2);
      for (Index k = first; k < last; ++k) {
        base_[k] += share * (anchor_[k] - base_[k]);
      }
    });
  }

  /// Opens a new epoch. The players for which `is_averaged(player)` start it at the mean of the
  /// last.
  template <ShapedSet Set, class Predicate>
  void restart(const Set& set, Predicate is_averaged, LearnerState& state) {
    double* const flags = get_scratch(0, state.players.size());
    state.players.for_each([&](Index player, Index first, Index last) {
      flags[player] = is_averaged(player) ? 1 : 0;
      for (Index k = first; k < last && flags[player] > 0; ++k) {
        state.point[k] = anchor_[k] + offsets_[k] / steps_;
      }
    });
    set.project(state.point);
    state.players.for_each([&](Index player, Index first, Index last) {
      std::copy_n(state.point.data() + first, flags[player] > 0 ? last - first : 0,
                  base_.data() + first);
    });
    obey_limit(state);
    anchor_ = state.point;
    offsets_.setZero();
    base_offsets_.setZero();
    squares_.setZero();
    steps_ = 0;
  }

  void serialize(Archive& archive) {
    archive.expect("move limit", limit_);
    archive.migrate(3, [this] { previous_.resize(base_.size()); });
    archive(base_, anchor_, previous_, offsets_, base_offsets_, squares_, steps_);
    previous_.resize(limit_ < infinity ? base_.size() : 0);
  }

 private:
  void move_base(const Vector& sizes, const LearnerState& state) {
    ++steps_;
    std::copy_n(state.point.data(), previous_.size(), previous_.data());
    for_each_lane(base_.size(), [&](auto at) {
      const auto base_offset = at(base_) - at(anchor_);
      at.store(offsets_, at(offsets_) + (at(state.point) - at(anchor_)));
      at.store(base_offsets_, at(base_offsets_) + base_offset);
      at.store(squares_, at(squares_) + base_offset * base_offset);
      at.store(base_, at(base_) - at(sizes) * at(state.gradient));
    });
  }

  void obey_limit(LearnerState& state) {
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
  Vector offsets_;
  Vector base_offsets_;
  Vector squares_;
  double steps_ = 0;
};

}  // namespace nashkit::detail

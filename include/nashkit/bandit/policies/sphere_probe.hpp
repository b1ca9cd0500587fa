#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/sets/concepts.hpp>

namespace nashkit {

/// a = mu + delta (z - (mu - c) / r), with z uniform on the unit sphere of the set's affine hull
/// and the ball (c, r) inside the set, so that every play is feasible. delta is r times the
/// schedule's probe, and the second round of a block mirrors the first.
class SphereProbe {
 public:
  /// Computes the ball (c, r) and the dimension of the affine hull.
  template <ShapedSet Set>
  void start(const Set& set, const LearnerState& state) {
    const Vector widths = set.widths();
    const detail::PlayerRanges& players = state.players;
    center_ = set.center();
    free_ = radii_ = gains_ = offset_ = Vector::Zero(widths.size());
    Index largest_size = 0;
    players.for_each([&](Index player, Index first, Index last) {
      double radius = infinity;
      for (Index k = first; k < last; ++k) {
        const double half = widths[k] < infinity ? widths[k] / 2 : 1;
        radius = half > 0 ? std::min(radius, half) : radius;
      }
      players.slice(free_, player).setConstant(radius < infinity ? radius : 0);
      largest_size = std::max(largest_size, last - first);
    });
    detail::fit_probe_in_set(set, widths, center_, free_);
    for (Index player = 0; player < players.size(); ++player) {
      players.slice(radii_, player).setConstant(players.slice(free_, player).maxCoeff());
    }
    free_ = free_.cwiseSign();
    // The trace of a projection is the dimension of its range.
    for (Index index = 0; index < largest_size; ++index) {
      Vector axes = Vector::Zero(widths.size());
      players.for_each([&](Index, Index first, Index last) {
        axes[std::min(first + index, last - 1)] = first + index < last ? free_[first + index] : 0;
      });
      set.flatten(axes, free_);
      players.for_each([&](Index player, Index first, Index last) {
        players.slice(gains_, player).array() +=
            first + index < last && radii_[first] > 0 ? axes[first + index] / radii_[first] : 0;
      });
    }
  }

  /// Draws z at the start of a block, and negates it in each later round of the block.
  template <ShapedSet Set>
  void play(const Set& set, const Round& round, LearnerState& state, VectorRef& action) {
    if (round.opens_block()) {
      state.draw_normals(offset_);
      offset_ = offset_.cwiseProduct(free_);
      set.flatten(offset_, free_);
    }
    // The outputs hold the squared length of each player's offset until they are written.
    detail::for_each_lane(offset_.size(),
                          [&](auto at) { at.store(action, at(offset_) * at(offset_)); });
    state.players.sum_in_place(action.data());
    const double* const squares = state.players.broadcast(action.data(), state.direction).data();
    const double fraction = std::min(round.probe, 1.0);
    detail::for_each_lane(
        offset_.size(), [&, sign = round.position % 2 == 0 ? 1.0 : -1.0](auto at) {
          using detail::choose, detail::take_sqrt;
          const auto z = choose(at(squares) > 0, sign * at(offset_) / take_sqrt(at(squares)), 0);
          at.store(action,
                   at(state.point) + fraction * (at(center_) - at(state.point) + at(radii_) * z));
          at.store(state.direction, at(gains_) * z);
        });
    state.gain = 1 / fraction;
  }

  /// Saves or loads z.
  void serialize(Archive& archive) {
    archive.record("SphereProbe", [this](Archive& record) { record.field("offset", offset_); });
  }

 private:
  Vector center_;
  Vector free_;    // 1 for each coordinate that can move
  Vector radii_;   // r of each coordinate's player
  Vector gains_;   // the dimension of that player's hull over r
  Vector offset_;  // z, before it is normalised
};

}  // namespace nashkit

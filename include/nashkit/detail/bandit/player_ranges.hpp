#pragma once

#include <algorithm>
#include <concepts>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The coordinates of each player of a batch.
class PlayerRanges {
 public:
  /// One player.
  explicit PlayerRanges(Index dimension) : dimension_{dimension}, common_size_{dimension} {}

  /// `offsets` has each player's first coordinate, and then the dimension.
  explicit PlayerRanges(std::vector<Index> offsets)
      : count_{std::ssize(offsets) - 1}, dimension_{offsets.back()}, common_size_{offsets[1]} {
    for (Index player = 1; player <= count_; ++player) {
      common_size_ = offsets[player] == player * common_size_ ? common_size_ : 0;
    }
    if (common_size_ == 0) {
      offsets_ = std::move(offsets);
    }
  }

  [[nodiscard]] Index size() const { return count_; }

  [[nodiscard]] Index get_first(Index player) const {
    return common_size_ > 0 ? player * common_size_ : offsets_[player];
  }

  /// A player's part of a vector.
  [[nodiscard]] auto slice(auto& vector, Index player) const {
    return vector.segment(get_first(player), get_first(player + 1) - get_first(player));
  }

  /// Calls `visit(player, first, last)` for each.
  template <std::invocable<Index, Index, Index> Visit>
  [[gnu::flatten]] void for_each(Visit visit) const {
    // A size that is known at compile time unrolls the loops over a player's coordinates.
    if (common_size_ == 1) {
      for (Index player = 0; player < count_; ++player) {
        visit(player, player, player + 1);
      }
      return;
    }
    for (Index player = 0, first = 0; player < count_; ++player) {
      const Index last = get_first(player + 1);
      visit(player, first, last);
      first = last;
    }
  }

  /// Each player's value for each of its coordinates: `values` itself if every player has one
  /// coordinate, and else `buffer`, which it overwrites.
  [[nodiscard]] Eigen::Map<const Vector> broadcast(const double* values, Vector& buffer) const {
    if (common_size_ == 1) {
      return {values, dimension_};
    }
    buffer.resize(dimension_);
    for_each([values, result = buffer.data(), end = dimension_ - group_size](
                 Index player, Index first, Index last) {
      const double value = values[player];
      // A whole group may reach into the next player's range, which is written afterwards.
      for (; first < last && first <= end; first += group_size) {
        std::fill_n(result + first, group_size, value);
      }
      for (; first < last; ++first) {
        result[first] = value;
      }
    });
    return {buffer.data(), dimension_};
  }

  /// Replaces the first entries of `values` by each player's sum of its own.
  void sum_in_place(double* values) const {
    if (common_size_ == 1) {
      return;
    }
    for_each([&](Index player, Index first, Index last) {
      double sum = 0;
      for (; first + group_size <= last; first += group_size) {
        sum += (values[first] + values[first + 2]) + (values[first + 1] + values[first + 3]);
      }
      for (; first < last; ++first) {
        sum += values[first];
      }
      values[player] = sum;
    });
  }

 private:
  static constexpr Index group_size = 4;

  Index count_ = 1;
  Index dimension_;
  Index common_size_;           // 0 if the sizes differ
  std::vector<Index> offsets_;  // empty unless they differ
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// At least `size` doubles for this thread, valid until its next call with the same `slot`. Slots 0
/// to 2 are the policies'.
inline double* get_scratch(std::size_t slot, Index size) {
  thread_local std::array<std::vector<double>, 4> buffers;
  std::vector<double>& buffer = buffers[slot];
  if (std::ssize(buffer) < size) [[unlikely]] {
    buffer.resize(size);
  }
  return buffer.data();
}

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
  [[nodiscard]] Index get_size(Index player) const {
    return get_first(player + 1) - get_first(player);
  }

  /// A player's part of a vector.
  [[nodiscard]] auto slice(auto& vector, Index player) const {
    return vector.segment(get_first(player), get_size(player));
  }

  /// Calls `visit(player, first, last)` for each.
  template <class Visit>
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

  /// Each player's value for each of its coordinates. It may use scratch `slot`.
  [[nodiscard]] const double* broadcast(const double* values, std::size_t slot) const {
    if (common_size_ == 1) {
      return values;
    }
    double* const result = get_scratch(slot, dimension_ + padding);
    for_each([&](Index player, Index first, Index last) {
      // Whole groups overshoot into the next player's range, which is written afterwards.
      for (Index k = first; k < last; k += padding) {
        std::fill_n(result + k, padding, double{values[player]});
      }
    });
    return result;
  }

  /// Replaces the first entries of `values` by each player's sum of its own.
  void sum_in_place(double* values) const {
    if (common_size_ == 1) {
      return;
    }
    for_each([&](Index player, Index first, Index last) {
      double sum = 0;
      for (; first + padding <= last; first += padding) {
        sum += (values[first] + values[first + 2]) + (values[first + 1] + values[first + 3]);
      }
      for (; first < last; ++first) {
        sum += values[first];
      }
      values[player] = sum;
    });
  }

 private:
  static constexpr Index padding = 4;

  Index count_ = 1;
  Index dimension_;
  Index common_size_;           // or 0 if the sizes differ
  std::vector<Index> offsets_;  // only then
};

/// A policy that handles a `LearnerState` of many players. Any other gets one player at a time.
template <class Policy>
concept BatchPolicy = std::same_as<typename Policy::Batched, Policy>;

}  // namespace nashkit::detail

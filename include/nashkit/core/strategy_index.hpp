#pragma once

#include <initializer_list>
#include <iterator>
#include <limits>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace nashkit {

/// Maps the joint strategies of a finite game to row indices. The first player's strategy varies
/// fastest, as in R's expand.grid: row = s_0 + S_0 (s_1 + S_1 (s_2 + ...)), where player i has S_i
/// strategies.
class StrategyIndex {
 public:
  /// From a list of strategy counts, such as `{21, 21}`.
  StrategyIndex(std::initializer_list<Index> counts) : StrategyIndex(std::vector<Index>(counts)) {}

  /// Player i has `counts[i]` strategies. Each count must be at least 1, and their product must fit
  /// in an `Index`.
  StrategyIndex(std::vector<Index> counts) : counts_(std::move(counts)) {
    detail::require(!counts_.empty(), "strategies is empty; a game needs at least one player");
    const double total = std::accumulate(
        counts_.begin(), counts_.end(), 1.0,
        [](double product, Index count) { return product * static_cast<double>(count); });
    for (const Index count : counts_) {
      detail::require(count >= 1, "player {} has {} strategies; each player needs at least one",
                      strides_.size(), count);
      detail::require(size_ <= std::numeric_limits<Index>::max() / count,
                      "the game has {:.3g} joint strategies; at most {:.3g} can be numbered", total,
                      static_cast<double>(std::numeric_limits<Index>::max()));
      strides_.push_back(size_);
      size_ *= count;
    }
  }

  /// The number of players.
  [[nodiscard]] Index players() const { return std::ssize(counts_); }

  /// The number of joint strategies.
  [[nodiscard]] Index size() const { return size_; }

  /// The number of strategies of `player`.
  [[nodiscard]] Index count(Index player) const { return counts_.at(player); }

  /// The distance between two rows that differ by one step in this player's strategy alone.
  [[nodiscard]] Index stride(Index player) const { return strides_.at(player); }

  /// The strategy of `player` in `row`, counted from 0. `row` is not checked.
  [[nodiscard]] Index strategy(Index row, Index player) const {
    return row / stride(player) % count(player);
  }

  /// Every player's strategy in a row.
  [[nodiscard]] std::vector<Index> strategies(Index row) const {
    detail::require(0 <= row && row < size_, "row is {}; the game has rows 0 to {}", row,
                    size_ - 1);
    std::vector<Index> chosen(counts_.size());
    for (Index player = 0; player < players(); ++player) {
      chosen[player] = strategy(row, player);
    }
    return chosen;
  }

  /// The row in which each player plays the given strategy.
  [[nodiscard]] Index row(std::span<const Index> chosen) const {
    detail::require(std::ssize(chosen) == players(),
                    "{} strategies were given; the game has {} players", chosen.size(), players());
    Index number = 0;
    for (Index player = 0; player < players(); ++player) {
      detail::require(0 <= chosen[player] && chosen[player] < count(player),
                      "player {}'s strategy is {}; it has strategies 0 to {}", player,
                      chosen[player], count(player) - 1);
      number += chosen[player] * stride(player);
    }
    return number;
  }

  /// The row reached from `row` when one player alone switches to `alternative`.
  [[nodiscard]] Index deviation(Index row, Index player, Index alternative) const {
    return row + ((alternative - strategy(row, player)) * stride(player));
  }

 private:
  std::vector<Index> counts_;
  std::vector<Index> strides_;
  Index size_ = 1;
};

}  // namespace nashkit

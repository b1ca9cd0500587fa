#pragma once

#include <algorithm>
#include <iterator>
#include <limits>
#include <nashkit/core/strategy_index.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>

/// Pure Nash equilibria of a table. A player's line through a row is the set of rows that differ
/// from it only in that player's strategy. A `Lines` type numbers the lines and lists their rows.
namespace nashkit::detail {

/// The lines of a full product of strategies.
class ProductLines {
 public:
  struct Line {
    [[nodiscard]] Index size() const { return count; }
    Index operator[](Index k) const { return first + k * stride; }

    Index first;
    Index stride;
    Index count;
  };

  /// It refers to `index`.
  explicit ProductLines(const StrategyIndex& index) : index_{&index}, offsets_{0} {
    for (Index player = 0; player < index.players(); ++player) {
      offsets_.push_back(offsets_.back() + index.size() / index.count(player));
    }
  }

  [[nodiscard]] Index get_player_count() const { return index_->players(); }
  [[nodiscard]] Index get_line_count() const { return offsets_.back(); }

  [[nodiscard]] Index get_line_index(Index row, Index player) const {
    const Index stride = index_->stride(player);
    return offsets_[player] + row % stride + row / (stride * index_->count(player)) * stride;
  }

  [[nodiscard]] Line get_line(Index row, Index player) const {
    return {.first = index_->deviation(row, player, 0),
            .stride = index_->stride(player),
            .count = index_->count(player)};
  }

 private:
  const StrategyIndex* index_;
  Rows offsets_;  // the index of each player's first line
};

/// Marks an entry of `line_minima` that has not been computed.
template <class Scalar>
inline constexpr Scalar unknown_minimum = std::numeric_limits<Scalar>::infinity();

template <class Line, class Cost>
[[gnu::noinline]] auto compute_line_minimum(const Line& line, Index player, Cost cost) {
  const Index count = std::ssize(line);
  auto minimum = cost(line[count - 1], player);
  for (Index k = 0; k + 1 < count; k += 2) {  // pairs halve the dependency chain
    minimum = std::min(minimum, std::min(cost(line[k], player), cost(line[k + 1], player)));
  }
  return minimum;
}

/// The Nash gap of a feasible row: the largest, over the players, of `cost(row, player)` minus the
/// minimum of that cost on the player's line. It returns early once the gap is at least `cutoff`.
/// `line_minima` caches the minima of one table.
template <class Scalar, class Lines, class Cost>
Scalar compute_nash_gap(const Lines& lines, Cost cost, Index row, Scalar cutoff,
                        Eigen::ArrayX<Scalar>& line_minima) {
  Scalar gap = 0;
  for (Index player = 0; player < lines.get_player_count() && gap < cutoff; ++player) {
    Scalar& minimum = line_minima[lines.get_line_index(row, player)];
    if (minimum == unknown_minimum<Scalar>) {
      minimum = compute_line_minimum(lines.get_line(row, player), player, cost);
    }
    gap = std::max(gap, cost(row, player) - minimum);
  }
  return gap;
}

/// The rows whose Nash gap is 0, in ascending order. Infeasible rows are infinite in every column.
inline Rows find_nash_rows(const MatrixView& costs, const StrategyIndex& index) {
  const ProductLines lines{index};
  Eigen::ArrayXd line_minima =
      Eigen::ArrayXd::Constant(lines.get_line_count(), unknown_minimum<double>);
  const auto cost = [&](Index row, Index player) { return costs(row, player); };
  constexpr double cutoff = std::numeric_limits<double>::min();
  Rows rows;
  // The first player's lines are contiguous, and only their minimisers can be equilibria.
  const Index count = index.count(0);
  for (Index line = 0, first = 0; first < costs.rows(); ++line, first += count) {
    const double minimum = line_minima[line] = costs.col(0).segment(first, count).minCoeff();
    for (Index row = first; row < first + count; ++row) {
      if (costs(row, 0) == minimum && minimum < infinity &&
          compute_nash_gap(lines, cost, row, cutoff, line_minima) == 0) {
        rows.push_back(row);
      }
    }
  }
  return rows;
}

}  // namespace nashkit::detail

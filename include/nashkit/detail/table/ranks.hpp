#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace nashkit::detail {

/// Splits the line at a few marks and counts a column's entries in each part, which ranks the marks
/// without sorting the column. Bucket b is the interval (mark b - 1, mark b].
class RankBuckets {
 public:
  /// The marks are the entries of `column` in `mark_rows`.
  RankBuckets(const double* column, Index row_count, const Rows& mark_rows)
      : marks_(std::ssize(mark_rows)), bucket_(row_count), below_(mark_rows.size() + 2) {
    for (Index k = 0; k < marks_.size(); ++k) {
      marks_[k] = column[mark_rows[k]];
    }
    sort_values(marks_.data(), marks_.size());
    // Bisect for a block of entries at once: no step branches on the data, and the steps of
    // different entries overlap in the processor.
    constexpr Index block = 256;
    for (Index begin = 0; begin < row_count; begin += block) {
      const Index end = std::min(begin + block, row_count);
      for (Index width = marks_.size(); width > 0; width /= 2) {
        const Index step = width - (width / 2);
        const double* probe = marks_.data() + step - 1;
        for (Index row = begin; row < end; ++row) {
          bucket_[row] += step * static_cast<Index>(probe[bucket_[row]] < column[row]);
        }
      }
    }
    for (const Index bucket : bucket_) {
      ++below_[bucket + 1];
    }
    std::partial_sum(below_.begin(), below_.end(), below_.begin());
  }

  [[nodiscard]] Index lower_bound(Index row) const { return below_[bucket_[row]] + 1; }

  /// Exact if the row's entry is one of the marks.
  [[nodiscard]] Index upper_bound(Index row) const { return below_[bucket_[row] + 1]; }

 private:
  Vector marks_;
  std::vector<Index> bucket_;
  std::vector<Index> below_;
};

inline RankBuckets make_rank_buckets(const MatrixView& costs, Index column, const Rows& mark_rows) {
  return {get_column_data(costs, column), costs.rows(), mark_rows};
}

struct BestRanked {
  std::vector<Index> rows;
  Index worst_rank = 0;
};

/// The rows of a finite table whose worst rank is smallest, with ties broken by the next worst, and
/// so on. Such rows are efficient. A coarse ranking against a few evenly spaced rows rules out
/// nearly all; only the rest are ranked exactly.
inline BestRanked find_best_ranked(const MatrixView& costs) {
  constexpr Index samples = 63;
  std::vector<Index> sampled(std::min(samples, costs.rows()));
  for (Index k = 0; k < std::ssize(sampled); ++k) {
    sampled[k] = k * costs.rows() / std::ssize(sampled);
  }
  std::vector<Index> at_least(costs.rows());
  std::vector<Index> at_most(costs.rows());
  for (Index column = 0; column < costs.cols(); ++column) {
    const RankBuckets buckets = make_rank_buckets(costs, column, sampled);
    for (Index row = 0; row < costs.rows(); ++row) {
      at_least[row] = std::max(at_least[row], buckets.lower_bound(row));
      at_most[row] = std::max(at_most[row], buckets.upper_bound(row));
    }
  }

  BestRanked best{.rows = {}, .worst_rank = *std::ranges::min_element(at_most)};
  for (Index row = 0; row < costs.rows(); ++row) {
    if (at_least[row] <= best.worst_rank) {
      best.rows.push_back(row);
    }
  }
  Matrix sorted_ranks(costs.cols(), std::ssize(best.rows));  // negated, a column for each row
  for (Index column = 0; column < costs.cols(); ++column) {
    const RankBuckets buckets = make_rank_buckets(costs, column, best.rows);
    for (Index k = 0; k < sorted_ranks.cols(); ++k) {
      sorted_ranks(column, k) = -static_cast<double>(buckets.upper_bound(best.rows[k]));
    }
  }
  const auto get_ranks = [&](Index k) {
    return std::span(get_column_data(sorted_ranks, k), sorted_ranks.rows());
  };
  Index winner = 0;
  for (Index k = 0; k < sorted_ranks.cols(); ++k) {
    sort_values(get_column_data(sorted_ranks, k), sorted_ranks.rows());
    winner = std::ranges::lexicographical_compare(get_ranks(winner), get_ranks(k)) ? k : winner;
  }
  Index index = 0;
  erase_rows_if(best.rows,
                [&](Index) { return !std::ranges::equal(get_ranks(index++), get_ranks(winner)); });
  best.worst_rank = static_cast<Index>(-sorted_ranks(0, winner));
  return best;
}

}  // namespace nashkit::detail

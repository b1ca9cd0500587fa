#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <numeric>
#include <span>

/// Ranks, and the copula Kalai-Smorodinsky solution: the row whose worst rank is smallest.
namespace nashkit::detail {

/// Calls `visit(row)`, in ascending order, for each row whose entry of `penalties` is 0 and whose
/// cost k is at most `bounds[k]` for every k. `visit` may lower `bounds`. Ranking is slow, so a
/// search for the smallest worst rank sets `bounds` to the quantiles of the best rank so far.
template <class Costs, class Penalties, class Scalar, class Visitor>
[[gnu::flatten]] void for_each_row_within(const Costs& costs, const Penalties& penalties,
                                          const Eigen::ArrayX<Scalar>& bounds, Visitor visit) {
  constexpr int block_size = 16;
  for (Index first = 0; first < costs.rows(); first += block_size) {
    if (first + block_size <= costs.rows()) {
      Eigen::Array<Scalar, block_size, 1> excess = penalties.template segment<block_size>(first);
      for (Index k = 0; k < costs.cols(); ++k) {
        excess = excess.max(costs.template block<block_size, 1>(first, k).array() - bounds[k]);
      }
      if (excess.minCoeff() > 0) {
        continue;
      }
    }
    for (Index row = first; row < std::min(first + block_size, costs.rows()); ++row) {
      Scalar excess = penalties[row];
      for (Index k = 0; k < costs.cols(); ++k) {
        excess = std::max(excess, costs(row, k) - bounds[k]);
      }
      if (excess <= 0) {
        visit(row);
      }
    }
  }
}

/// For each of `rows`, the number of entries of `column` that are at most its entry. It sorts only
/// the entries of `rows`, and counts the column's entries in the buckets between them.
inline Vector compute_ranks(const VectorView& column, const Rows& rows) {
  Vector edges = take_rows(column, rows);
  sort_values(edges.data(), edges.size());
  // Bucket b is (edges[b - 1], edges[b]]. The bisections of a block of entries run interleaved and
  // without branches, so that they overlap in the processor.
  constexpr Index block_size = 256;
  Rows buckets(column.size());
  const double* values = column.data();
  for (Index begin = 0; begin < column.size(); begin += block_size) {
    const Index end = std::min(begin + block_size, column.size());
    for (Index width = edges.size(); width > 0; width /= 2) {
      const Index step = width - (width / 2);
      const double* probe = edges.data() + step - 1;
      for (Index row = begin; row < end; ++row) {
        buckets[row] += step * static_cast<Index>(probe[buckets[row]] < values[row]);
      }
    }
  }
  Rows counts(rows.size() + 1);
  for (const Index bucket : buckets) {
    ++counts[bucket];
  }
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  Vector ranks(edges.size());
  for (Index k = 0; k < ranks.size(); ++k) {
    ranks[k] = static_cast<double>(counts[buckets[rows[k]]]);
  }
  return ranks;
}

/// A superset of the rows of a finite table whose worst rank is smallest. It bounds each rank by
/// the ranks of a few evenly spaced rows.
inline Rows find_copula_candidates(const MatrixView& costs) {
  constexpr Index max_sample_size = 63;
  const Index size = std::min(max_sample_size, costs.rows());
  Rows sample(size);
  for (Index k = 0; k < size; ++k) {
    sample[k] = k * costs.rows() / size;
  }
  // Each column is ascending, and ends with a sentinel.
  Matrix values = Matrix::Constant(size + 1, costs.cols(), infinity);
  Matrix ranks = Matrix::Constant(size + 1, costs.cols(), static_cast<double>(costs.rows()));
  for (Index k = 0; k < costs.cols(); ++k) {
    values.col(k).head(size) = take_rows(VectorView{costs.col(k)}, sample);
    ranks.col(k).head(size) = compute_ranks(costs.col(k), sample);
    sort_values(&values(0, k), size);
    sort_values(&ranks(0, k), size);
  }
  // The entry of `to` beside the first entry of `from` that is at least `key`.
  const auto look_up = [size](const Matrix& from, const Matrix& to, Index k, double key) {
    return to(std::lower_bound(&from(0, k), &from(size, k), key) - &from(0, k), k);
  };

  Eigen::ArrayXd bounds = Eigen::ArrayXd::Constant(costs.cols(), infinity);
  const auto penalties = Eigen::ArrayXd::Zero(costs.rows());
  double best_rank = infinity;
  Rows rows;
  for_each_row_within(costs, penalties, bounds, [&](Index row) {
    rows.push_back(row);
    double worst_rank = 0;
    for (Index k = 0; k < costs.cols(); ++k) {
      worst_rank = std::max(worst_rank, look_up(values, ranks, k, costs(row, k)));
    }
    if (worst_rank < best_rank) {
      best_rank = worst_rank;
      for (Index k = 0; k < costs.cols(); ++k) {
        bounds[k] = look_up(ranks, values, k, best_rank);
      }
    }
  });
  erase_rows_if(rows,
                [&](Index row) { return (costs.row(row).array().transpose() > bounds).any(); });
  return rows;
}

struct CopulaSolution {
  Rows rows;
  double worst_rank = 0;
};

/// The rows of a finite table whose worst rank is smallest, with ties broken by the next worst, and
/// so on. Such rows are efficient.
inline CopulaSolution find_copula_solution(const MatrixView& costs) {
  Rows rows = find_copula_candidates(costs);
  Matrix negated_ranks(costs.cols(), std::ssize(rows));  // a column for each candidate
  for (Index k = 0; k < costs.cols(); ++k) {
    negated_ranks.row(k) = -compute_ranks(costs.col(k), rows);
  }
  const auto get_ranks = [&](Index candidate) {
    return std::span(&negated_ranks(0, candidate), costs.cols());
  };
  Index best = 0;
  for (Index candidate = 0; candidate < negated_ranks.cols(); ++candidate) {
    sort_values(get_ranks(candidate).data(), costs.cols());
    if (std::ranges::lexicographical_compare(get_ranks(best), get_ranks(candidate))) {
      best = candidate;
    }
  }
  Index candidate = 0;
  erase_rows_if(
      rows, [&](Index) { return !std::ranges::equal(get_ranks(candidate++), get_ranks(best)); });
  return {.rows = rows, .worst_rank = -negated_ranks(0, best)};
}

}  // namespace nashkit::detail

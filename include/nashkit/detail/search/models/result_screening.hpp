#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <utility>
#include <vector>

/// Comparisons of the results at one point. `points` and `outputs` have a row for each result, and
/// `groups` are the rows of each distinct point.
namespace nashkit::detail {

/// As `group_equal_rows`, in linear time, since it runs after every result.
inline std::vector<Rows> group_rows_by_point(const Matrix& points) {
  std::vector<Rows> groups;
  IndexMap group_of;
  for (Index row = 0; row < points.rows(); ++row) {
    const PointKey key = compute_row_key(points, row);
    if (group_of.insert(key, std::ssize(groups))) {
      groups.emplace_back();
    }
    groups[group_of.find(key)].push_back(row);
  }
  return groups;
}

/// Two results at one point that differ in an output.
struct Disagreement {
  Index first_row = -1;  ///< -1 if all repeats agree.
  Index second_row = -1;
  Index column = 0;
};

inline Disagreement find_disagreement(const Matrix& outputs, const Rows& group) {
  for (const Index row : group) {
    for (Index column = 0; column < outputs.cols(); ++column) {
      if (outputs(row, column) != outputs(group.front(), column)) {
        return {.first_row = group.front(), .second_row = row, .column = column};
      }
    }
  }
  return {};
}

inline Disagreement find_disagreement(const Matrix& outputs, const std::vector<Rows>& groups) {
  for (const Rows& group : groups) {
    if (const Disagreement found = find_disagreement(outputs, group); found.first_row >= 0) {
      return found;
    }
  }
  return {};
}

/// The row that is nearest to the point of `row` and not at it, or `row` if there is none.
inline Index find_nearest_other_row(Matrix points, Index row) {
  for (Index j = 0; j < points.cols(); ++j) {
    points.col(j) /= compute_spread(get_column(points, j));
  }
  Eigen::ArrayXd distances = compute_distances(points, get_row(points, row));
  distances = (distances > 0).select(distances, infinity);
  const Index nearest = std::ranges::min_element(distances) - distances.begin();
  return distances[nearest] < infinity ? nearest : row;
}

/// For a deterministic simulator, flags each result that differs from the most frequent one at its
/// point. A tie goes to the result that is closest to that of the nearest other point.
inline Flags flag_contradicted_results(const Matrix& points, const Matrix& outputs,
                                       const std::vector<Rows>& groups) {
  Flags is_contradicted(points.rows());
  const auto are_equal = [&](Index a, Index b) { return outputs.row(a) == outputs.row(b); };
  for (const Rows& group : groups) {
    const Disagreement found = find_disagreement(outputs, group);
    if (found.first_row < 0) {
      continue;
    }
    const double neighbor = outputs(find_nearest_other_row(points, found.first_row), found.column);
    const Index kept = std::ranges::max(group, {}, [&](Index row) {
      return std::pair{std::ranges::count_if(group, [&](Index b) { return are_equal(row, b); }),
                       -std::abs(outputs(row, found.column) - neighbor)};
    });
    for (const Index row : group) {
      is_contradicted[row] = are_equal(row, kept) ? 0 : 1;
    }
  }
  return is_contradicted;
}

}  // namespace nashkit::detail

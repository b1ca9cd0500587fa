#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <vector>

namespace nashkit::detail {

/// A k-d tree, held as an ordering: each range has its median row in the middle. It finds the
/// nearest row, or a near one where many dimensions would make it look at most of them.
class KdTree {
 public:
  KdTree() = default;

  explicit KdTree(const Matrix& rows)
      : points_{rows.transpose()}, order_{make_row_range(rows.rows())}, axis_(order_.size()) {
    build(0, rows.rows());
  }

  [[nodiscard]] Index find(const Vector& target) const {
    Query query{.target = &target};
    descend(0, points_.cols(), query);
    return query.row;
  }

 private:
  struct Query {
    const Vector* target;
    Index row = 0;
    double distance = infinity;
    Index visits_left = 512;
  };

  [[gnu::noinline]] void build(Index first, Index last) {
    if (last - first < 2) {
      return;
    }
    const Index middle = (first + last) / 2;
    const Index axis = widest_axis(first, last);
    axis_[middle] = axis;
    std::nth_element(
        order_.data() + first, order_.data() + middle, order_.data() + last,
        [coordinates = points_.data() + axis, stride = points_.rows()](Index a, Index b) {
          return coordinates[a * stride] < coordinates[b * stride];
        });
    build(first, middle);
    build(middle + 1, last);
  }

  /// Judged from at most about 16 of the rows.
  [[nodiscard]] Index widest_axis(Index first, Index last) const {
    Index widest = 0;
    double widest_extent = 0;
    for (Index at = first; at < last; at += 1 + (last - first) / 16) {
      for (Index axis = 0; axis < points_.rows(); ++axis) {
        const double extent = std::abs(points_(axis, order_[at]) - points_(axis, order_[last - 1]));
        if (extent > widest_extent) {
          widest = axis;
          widest_extent = extent;
        }
      }
    }
    return widest;
  }

  [[gnu::noinline]] void descend(Index first, Index last, Query& query) const {
    if (first >= last || query.visits_left-- <= 0) {
      return;
    }
    const Index middle = (first + last) / 2;
    const auto point = points_.col(order_[middle]);
    const double distance = (point - *query.target).squaredNorm();
    if (distance < query.distance) {
      query.row = order_[middle];
      query.distance = distance;
    }
    const double offset = (*query.target)[axis_[middle]] - point[axis_[middle]];
    descend(offset < 0 ? first : middle + 1, offset < 0 ? middle : last, query);
    if (offset * offset < query.distance) {
      descend(offset < 0 ? middle + 1 : first, offset < 0 ? last : middle, query);
    }
  }

  Matrix points_;  // one to a column
  Rows order_;
  std::vector<Index> axis_;
};

}  // namespace nashkit::detail

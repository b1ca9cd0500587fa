#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <vector>

namespace nashkit::detail {

/// A row, ordered by one of its costs.
struct KeyedRow {
  bool operator<(const KeyedRow& other) const { return cost < other.cost; }

  double cost;
  Index row;
};

/// A k-d tree that tests whether any of some rows dominates a point. Each node keeps the lower
/// corner of its rows. A node whose corner does not dominate the point holds no row that does. Node
/// k has the children 2k and 2k + 1.
class DominanceTree {
 public:
  DominanceTree(const MatrixView& table, const Rows& rows) {
    const Index count = std::ssize(rows);
    while (leaf_count_ * leaf_size < count) {
      leaf_count_ *= 2;
    }
    std::vector<KeyedRow> order(count);
    for (Index k = 0; k < count; ++k) {
      order[k].row = rows[k];
    }
    points_.resize(table.cols(), count);
    corners_.resize(table.cols(), 2 * leaf_count_);
    build(table, order, {.index = 1, .begin = 0, .end = count}, 0);
  }

  [[nodiscard]] bool dominates(const Vector& point) const {
    return search(point, {.index = 1, .begin = 0, .end = points_.cols()});
  }

 private:
  static constexpr Index leaf_size = 8;

  struct Node {
    Index index;
    Index begin;
    Index end;

    [[nodiscard]] Index get_middle() const { return (begin + end) / 2; }
    [[nodiscard]] Node get_lower() const {
      return {.index = 2 * index, .begin = begin, .end = get_middle()};
    }
    [[nodiscard]] Node get_upper() const {
      return {.index = (2 * index) + 1, .begin = get_middle(), .end = end};
    }
  };

  void build(const MatrixView& table, std::vector<KeyedRow>& order, Node node, Index column) {
    auto corner = corners_.col(node.index);
    if (node.index >= leaf_count_) {
      corner.setConstant(infinity);
      for (Index k = node.begin; k < node.end; ++k) {
        points_.col(k) = table.row(order[k].row);
        corner = corner.cwiseMin(points_.col(k));
      }
      return;
    }
    for (Index k = node.begin; k < node.end; ++k) {
      order[k].cost = table(order[k].row, column);
    }
    std::nth_element(order.data() + node.begin, order.data() + node.get_middle(),
                     order.data() + node.end);
    build(table, order, node.get_lower(), (column + 1) % table.cols());
    build(table, order, node.get_upper(), (column + 1) % table.cols());
    corner = corners_.col(node.get_lower().index).cwiseMin(corners_.col(node.get_upper().index));
  }

  [[nodiscard]] bool search(const Vector& point, Node node) const {
    if (!is_dominating(corners_.col(node.index), point)) {
      return false;
    }
    if (node.index < leaf_count_) {
      return search(point, node.get_lower()) || search(point, node.get_upper());
    }
    for (Index k = node.begin; k < node.end; ++k) {
      if (is_dominating(points_.col(k), point)) {
        return true;
      }
    }
    return false;
  }

  /// Whether `other` is nowhere worse than `point` and somewhere better. The reductions have one
  /// unpredictable branch, where a loop with an early exit has one for each objective.
  [[nodiscard, gnu::flatten]] static bool is_dominating(const Matrix::ConstColXpr& other,
                                                        const Vector& point) {
    return (other - point).maxCoeff() <= 0 && (other - point).minCoeff() < 0;
  }

  Index leaf_count_ = 1;
  Matrix points_;   // one column for each row, in the order of the leaves
  Matrix corners_;  // one column for each node
};

}  // namespace nashkit::detail

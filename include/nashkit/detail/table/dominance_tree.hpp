#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <vector>

namespace nashkit::detail {

/// A row, ordered by one of its costs.
struct KeyedRow {
  bool operator<(const KeyedRow& other) const { return cost < other.cost; }

  double cost;
  Index row;
};

/// Answers "does one of these rows dominate this point?" without looking at most of them.
///
/// It is a k-d tree in which each node keeps the lower corner of its rows. A node whose corner does
/// not dominate the point holds no row that does. Node k has the children 2k and 2k + 1.
class DominanceTree {
 public:
  DominanceTree(const MatrixView& table, const std::vector<Index>& rows) {
    const Index count = std::ssize(rows);
    while (leaves_ * leaf_size < count) {
      leaves_ *= 2;
    }
    std::vector<KeyedRow> order(count);
    for (Index k = 0; k < count; ++k) {
      order[k].row = rows[k];
    }
    points_.resize(table.cols(), count);
    corners_.resize(table.cols(), 2 * leaves_);
    build(table, order, {.number = 1, .begin = 0, .end = count}, 0);
  }

  [[nodiscard]] bool dominates(const Vector& point) const {
    return search(point.data(), {.number = 1, .begin = 0, .end = points_.cols()});
  }

 private:
  static constexpr Index leaf_size = 8;

  struct Node {
    Index number;
    Index begin;
    Index end;

    [[nodiscard]] Index middle() const { return (begin + end) / 2; }
    [[nodiscard]] Node lower() const {
      return {.number = 2 * number, .begin = begin, .end = middle()};
    }
    [[nodiscard]] Node upper() const {
      return {.number = (2 * number) + 1, .begin = middle(), .end = end};
    }
  };

  void build(const MatrixView& table, std::vector<KeyedRow>& order, Node node, Index column) {
    const Index size = table.cols();
    double* corner = get_column_data(corners_, node.number);
    if (node.number >= leaves_) {
      std::fill_n(corner, size, infinity);
      for (Index k = node.begin; k < node.end; ++k) {
        copy_row(table, order[k].row, get_column_data(points_, k));
        transform_entries(corner, size, select_min, corner, get_column_data(points_, k));
      }
      return;
    }
    for (Index k = node.begin; k < node.end; ++k) {
      order[k].cost = table(order[k].row, column);
    }
    std::nth_element(order.data() + node.begin, order.data() + node.middle(),
                     order.data() + node.end);
    build(table, order, node.lower(), (column + 1) % table.cols());
    build(table, order, node.upper(), (column + 1) % table.cols());
    transform_entries(corner, size, select_min, get_column_data(corners_, node.lower().number),
                      get_column_data(corners_, node.upper().number));
  }

  [[nodiscard]] bool search(const double* point, Node node) const {
    if (!is_dominating(get_column_data(corners_, node.number), point)) {
      return false;
    }
    if (node.number < leaves_) {
      return search(point, node.lower()) || search(point, node.upper());
    }
    for (Index k = node.begin; k < node.end; ++k) {
      if (is_dominating(get_column_data(points_, k), point)) {
        return true;
      }
    }
    return false;
  }

  /// No worse anywhere and better somewhere. The reductions leave one branch to mispredict, where
  /// a loop with an early exit would leave one for each objective.
  [[nodiscard]] bool is_dominating(const double* challenger, const double* point) const {
    const Index size = points_.rows();
    return reduce_entries(size, -infinity, select_max, std::minus{}, challenger, point) <= 0.0 &&
           reduce_entries(size, infinity, select_min, std::minus{}, challenger, point) < 0.0;
  }

  Index leaves_ = 1;
  Matrix points_;   // one column for each row, in the order of the leaves
  Matrix corners_;  // one column for each node
};

}  // namespace nashkit::detail

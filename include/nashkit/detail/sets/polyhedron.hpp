#pragma once

#include <nashkit/core/types.hpp>
#include <vector>

namespace nashkit::detail {

/// {x : lower <= x <= upper, and each row within its bounds}: the explicit form of a set.
struct Polyhedron {
  struct Term {
    Index column;
    double value;
  };

  struct Row {
    [[nodiscard]] double evaluate(const VectorView& x) const {
      double sum = 0;
      for (const auto [column, value] : terms) {
        sum += value * x[column];
      }
      return sum;
    }

    std::vector<Term> terms;
    double lower;
    double upper;
  };

  explicit Polyhedron(Index dimension)
      : lower{Vector::Constant(dimension, -infinity)},
        upper{Vector::Constant(dimension, infinity)} {}

  /// Adds a row, as a bound if it has one term, and merged with its opposite if there is one.
  void add_row(Row row);

  /// Makes `part` the description of the coordinates from `offset` on.
  void insert(const Polyhedron& part, Index offset);

  [[nodiscard]] bool is_box() const { return is_exact && rows.empty(); }

  Vector lower;
  Vector upper;
  std::vector<Row> rows;
  bool is_exact = true;  ///< False if it only contains the set, which is known by its projection.
};

}  // namespace nashkit::detail

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/sets/polyhedron_impl.hpp>
#endif

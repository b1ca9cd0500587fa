#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <utility>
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
  void add_row(Row row) {
    if (row.terms.size() == 1) {
      const auto [column, value] = row.terms[0];
      lower[column] = std::max(lower[column], (value > 0 ? row.lower : row.upper) / value);
      upper[column] = std::min(upper[column], (value > 0 ? row.upper : row.lower) / value);
      return;
    }
    for (Row& other : rows) {
      if (std::ranges::equal(other.terms, row.terms, [](const Term& a, const Term& b) {
            return a.column == b.column && a.value == -b.value;
          })) {
        other.lower = std::max(other.lower, -row.upper);
        other.upper = std::min(other.upper, -row.lower);
        return;
      }
    }
    if (!row.terms.empty()) {
      rows.push_back(std::move(row));
    }
  }

  /// Makes `part` the description of the coordinates from `offset` on.
  void insert(const Polyhedron& part, Index offset) {
    lower.segment(offset, part.lower.size()) = part.lower;
    upper.segment(offset, part.upper.size()) = part.upper;
    for (Row row : part.rows) {
      for (Term& term : row.terms) {
        term.column += offset;
      }
      rows.push_back(std::move(row));
    }
    is_exact = is_exact && part.is_exact;
  }

  [[nodiscard]] bool is_box() const { return is_exact && rows.empty(); }

  Vector lower;
  Vector upper;
  std::vector<Row> rows;
  bool is_exact = true;  ///< False if it only contains the set, which is known by its projection.
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <utility>

namespace nashkit::detail {

NASHKIT_INLINE void Polyhedron::add_row(Row row) {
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

NASHKIT_INLINE void Polyhedron::insert(const Polyhedron& part, Index offset) {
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

}  // namespace nashkit::detail

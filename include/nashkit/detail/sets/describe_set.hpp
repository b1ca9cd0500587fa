#pragma once

#include <concepts>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <nashkit/sets/box.hpp>     // IWYU pragma: keep
#include <nashkit/sets/budget.hpp>  // IWYU pragma: keep
#include <nashkit/sets/concepts.hpp>
#include <nashkit/sets/simplex.hpp>  // IWYU pragma: keep
#include <utility>

namespace nashkit::detail {

/// The polyhedron that equals a set, or the whole space if the set is known only by its projection.
template <ConvexSet Set>
Polyhedron describe_set(const Set& set) {
  if constexpr (requires {
                  { set.to_polyhedron() } -> std::same_as<Polyhedron>;
                }) {
    return set.to_polyhedron();
  } else {
    Polyhedron polyhedron{set.dimension()};
    constexpr bool is_budget = std::same_as<Set, Budget> || std::same_as<Set, Simplex>;
    polyhedron.is_exact = is_budget || std::same_as<Set, Box>;
    if constexpr (is_budget || std::same_as<Set, Box>) {
      polyhedron.lower = set.lower();
      polyhedron.upper = set.upper();
    }
    if constexpr (is_budget) {
      Polyhedron::Row sum{.terms = {}, .lower = set.total(), .upper = set.total()};
      for (Index column = 0; column < set.dimension(); ++column) {
        sum.terms.push_back({.column = column, .value = 1});
      }
      polyhedron.add_row(std::move(sum));
    }
    return polyhedron;
  }
}

}  // namespace nashkit::detail

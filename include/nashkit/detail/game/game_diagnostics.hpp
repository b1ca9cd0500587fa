#pragma once

#include <nashkit/game/oracle.hpp>
#include <nashkit/sets/concepts.hpp>

namespace nashkit::detail {

template <class Set, class Costs>
struct GameDiagnostics {
  static_assert(ConvexSet<Set>,
                "nashkit: an action set needs `Index dimension() const` and "
                "`void project(VectorRef) const`, as Box has");
  static_assert(CostOracle<Costs>,
                "nashkit: costs must be double(Index player, VectorView profile) or "
                "void(VectorView profile, VectorRef costs)");
  using type = Costs;
};

}  // namespace nashkit::detail

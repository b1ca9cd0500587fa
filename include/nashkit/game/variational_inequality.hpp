#pragma once

#include <nashkit/detail/core/require.hpp>
#include <nashkit/game/constrained_problem.hpp>
#include <nashkit/game/map_function.hpp>
#include <nashkit/sets/concepts.hpp>
#include <utility>
#include <vector>

namespace nashkit {

/// The problem of finding a feasible a with M(a)' (b - a) >= 0 for every feasible b
/// [Facchinei2003], given by its map M alone. `solve` takes it. Each set counts as a player.
template <ConvexSet Set>
class VariationalInequality : public ConstrainedProblem<Set> {
 public:
  /// `map(a, values)` writes M(a), with one value for each coordinate.
  VariationalInequality(std::vector<Set> sets, MapFunction map)
      : ConstrainedProblem<Set>{std::move(sets)}, map_{std::move(map)} {
    detail::require(static_cast<bool>(map_), "map is empty; a variational inequality needs one");
  }

  /// The map M.
  [[nodiscard]] const MapFunction& get_map() const { return map_; }

 private:
  MapFunction map_;
};

}  // namespace nashkit

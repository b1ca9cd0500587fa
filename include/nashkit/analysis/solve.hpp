#pragma once

#include <nashkit/analysis/solve_options.hpp>
#include <nashkit/detail/analysis/entry_points.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/game/outcome.hpp>
#include <nashkit/game/variational_inequality.hpp>
#include <nashkit/sets/concepts.hpp>

namespace nashkit {

/// The (variational) equilibrium to high precision in few evaluations, for a caller who may set
/// every action and see every cost. An observer is called after each gradient.
template <ConvexGame Model, Observer Callback = detail::NoObserver>
Outcome solve(const Model& game, const SolveOptions& options = {}, Callback&& observer = {}) {
  return detail::solve_erased(detail::erase_game(game, options.seed), options,
                              detail::erase_observer<Progress>(observer));
}

/// The same for a problem that is given by its map. A round is one call of the map.
template <ConvexSet Set, Observer Callback = detail::NoObserver>
Outcome solve(const VariationalInequality<Set>& problem, const SolveOptions& options = {},
              Callback&& observer = {}) {
  detail::ErasedGame game{detail::erase_sets(problem.sets()),
                          problem.constraints(),
                          {},
                          problem.get_map(),
                          options.seed};
  game.has_players = false;
  return detail::solve_erased(game, options, detail::erase_observer<Progress>(observer));
}

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/analysis/solve_impl.hpp>
#include <nashkit/detail/analysis/stochastic/solve_impl.hpp>
#endif

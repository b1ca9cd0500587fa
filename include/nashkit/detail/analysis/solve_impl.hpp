#pragma once

#include <nashkit/analysis/solve_options.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/detail/analysis/entry_points.hpp>
#include <nashkit/detail/analysis/solver/solver.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/game/outcome.hpp>
#include <utility>

namespace nashkit::detail {

NASHKIT_INLINE Outcome solve_erased(const ErasedGame& game, const SolveOptions& options,
                                    ErasedObserver<Progress> observer) {
  const Outcome outcome = Solver{game, options, observer}.run();
  return outcome.status == Status::running
             ? solve_random_game(game, options, make_start(game, options), outcome.rounds,
                                 std::move(observer))
             : outcome;
}

}  // namespace nashkit::detail

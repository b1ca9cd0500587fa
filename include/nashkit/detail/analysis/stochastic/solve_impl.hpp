#pragma once

#include <nashkit/analysis/solve_options.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/entry_points.hpp>
#include <nashkit/detail/analysis/stochastic/parameters.hpp>
#include <nashkit/detail/analysis/stochastic/sampler.hpp>
#include <nashkit/detail/analysis/stochastic/stochastic_solver.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/game/outcome.hpp>
#include <utility>

namespace nashkit::detail {

NASHKIT_INLINE Outcome solve_random_game(const ErasedGame& game, const SolveOptions& options,
                                         Candidate start, Index round_count,
                                         ErasedObserver<Progress> observer) {
  const StochasticParameters parameters;
  check_random_dimension(game, parameters);
  Sampler sampler{game, round_count, options.threads};
  return StochasticSolver{sampler,           std::move(start),    options.rounds,
                          options.tolerance, std::move(observer), parameters}
      .run();
}

}  // namespace nashkit::detail

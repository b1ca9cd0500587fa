#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/game/check/entry_points.hpp>
#include <nashkit/detail/game/check/equilibrium_check.hpp>
#include <nashkit/detail/game/check/response_sensitivity.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/differences/units.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/response/best_response.hpp>
#include <nashkit/detail/game/response/deviations.hpp>
#include <nashkit/detail/game/response/player_problem.hpp>

namespace nashkit::detail {

NASHKIT_INLINE Verdict check_equilibrium(GameOracle& oracle, const Candidate& candidate,
                                         const Vector& units, double tolerance) {
  Verdict verdict = EquilibriumCheck{oracle, candidate, units, tolerance}.run();
  if (verdict.is_equilibrium || !verdict.is_smooth || !verdict.is_unimprovable) {
    return verdict;
  }
  // Rounding limits the differences. Wider ones help if the costs are nearly quadratic.
  constexpr double widening = 8;
  CheckParameters parameters;
  parameters.spacing_factor *= widening;
  Verdict wider = EquilibriumCheck{oracle, candidate, units, tolerance, parameters}.run();
  return wider.is_equilibrium || (wider.is_smooth && wider.error < 2 * verdict.error) ? wider
                                                                                      : verdict;
}

NASHKIT_INLINE Vector iterate_best_responses(GameOracle& oracle, const Candidate& start,
                                             const Vector& units, double tolerance,
                                             Index max_sweeps) {
  constexpr double min_contraction = 0.8;
  constexpr Index max_misses = 2;
  const ErasedGame& game = oracle.game();
  Deviations deviations{oracle, start.profile, start.multipliers, units};
  double shortest = infinity;
  for (Index sweep = 0, misses = 0;
       sweep < max_sweeps && misses < max_misses && shortest > tolerance / 10; ++sweep) {
    const double move =
        sweep_best_responses(deviations, game.compute_sizes(deviations.profile(), units));
    misses = move < min_contraction * shortest ? 0 : misses + 1;
    shortest = std::min(shortest, move);
  }
  return deviations.profile();
}

NASHKIT_INLINE bool has_jumps(GameOracle& oracle, const Candidate& candidate, const Vector& units,
                              Index player) {
  Deviations deviations{oracle, candidate.profile, candidate.multipliers, units};
  PlayerProblem problem = deviations.make_problem(player);
  return measure_jumps(problem) > 0;
}

NASHKIT_INLINE Vector estimate_units(GameOracle& oracle, const Vector& profile,
                                     bool is_exhaustive) {
  return UnitEstimator{oracle, profile}.run(is_exhaustive);
}

}  // namespace nashkit::detail

#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/game/check/entry_points.hpp>
#include <nashkit/detail/game/check/equilibrium_check.hpp>
#include <nashkit/detail/game/check/options.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/improve/improvement_steps.hpp>
#include <nashkit/detail/game/problem/units.hpp>
#include <nashkit/detail/game/response/deviations.hpp>
#include <nashkit/detail/game/response/noise.hpp>
#include <nashkit/detail/game/response/player_problem.hpp>

namespace nashkit::detail {

NASHKIT_INLINE Verdict verify_equilibrium(GameOracle& oracle, const Candidate& candidate,
                                          const CheckOptions& options) {
  return EquilibriumCheck{oracle, candidate, options}.run();
}

NASHKIT_INLINE Candidate improve_by_best_responses(GameOracle& oracle, const Candidate& start,
                                                   const CheckOptions& options, Index max_sweeps) {
  return iterate_best_responses(oracle, start, options, max_sweeps);
}

NASHKIT_INLINE Candidate improve_by_gradient_polls(GameOracle& oracle, const Candidate& start,
                                                   const CheckOptions& options) {
  return apply_gradient_deviation(oracle, start, options);
}

NASHKIT_INLINE Candidate improve_by_newton_steps(GameOracle& oracle, const Candidate& start,
                                                 const CheckOptions& options, Index max_steps) {
  return iterate_newton_steps(oracle, start, options, max_steps);
}

NASHKIT_INLINE bool has_jumps(GameOracle& oracle, const Candidate& candidate, const Vector& units,
                              Index player) {
  Deviations deviations{oracle, candidate.profile, candidate.multipliers, units};
  PlayerProblem problem = deviations.make_problem(player);
  return measure_jumps(problem) > 0;
}

NASHKIT_INLINE Vector estimate_units(GameOracle& oracle, const Vector& profile) {
  return UnitEstimator{oracle, profile}.run();
}

}  // namespace nashkit::detail

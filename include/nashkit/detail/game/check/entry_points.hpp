#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/check/options.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/game_oracle.hpp>

// What `learn` and `solve` share, declared so that nashkit::compiled compiles it once.

namespace nashkit::detail {

/// The equilibrium check.
Verdict verify_equilibrium(GameOracle& oracle, const Candidate& candidate,
                           const CheckOptions& options);

/// Lets the players take turns to play best responses at fixed prices, while their moves shrink.
Candidate improve_by_best_responses(GameOracle& oracle, const Candidate& start,
                                    const CheckOptions& options, Index max_sweeps);

/// For a game whose gradient is given: lets one player take a better distant action, if
/// `GradientPolls` find one.
Candidate improve_by_gradient_polls(GameOracle& oracle, const Candidate& start,
                                    const CheckOptions& options);

/// Takes Newton steps on the KKT conditions, while they shrink.
Candidate improve_by_newton_steps(GameOracle& oracle, const Candidate& start,
                                  const CheckOptions& options, Index max_steps);

/// Whether a player's cost has the jumps of rounding or noise near a profile.
bool has_jumps(GameOracle& oracle, const Candidate& candidate, const Vector& units, Index player);

/// `UnitEstimator::run`.
Vector estimate_units(GameOracle& oracle, const Vector& profile);

}  // namespace nashkit::detail

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/game/check/check_impl.hpp>
#endif

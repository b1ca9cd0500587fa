#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/game_oracle.hpp>

namespace nashkit::detail {

/// The equilibrium check. `tolerance` is relative to the sizes that `units` give the coordinates.
Verdict check_equilibrium(GameOracle& oracle, const Candidate& candidate, const Vector& units,
                          double tolerance);

/// Lets the players take turns to play best responses at fixed prices, while their moves shrink.
Vector iterate_best_responses(GameOracle& oracle, const Candidate& start, const Vector& units,
                              double tolerance, Index max_sweeps);

/// Whether a player's cost has the jumps of rounding or noise near a profile.
bool has_jumps(GameOracle& oracle, const Candidate& candidate, const Vector& units, Index player);

/// `UnitEstimator::run`.
Vector estimate_units(GameOracle& oracle, const Vector& profile, bool is_exhaustive);

}  // namespace nashkit::detail

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/game/check/check_impl.hpp>
#endif

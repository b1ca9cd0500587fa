#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>  // IWYU pragma: export
#include <string>

namespace nashkit::detail {

/// What the equilibrium check found. It holds no profile.
struct Verdict {
  /// The candidate is within the tolerance of an equilibrium.
  bool is_equilibrium = false;
  /// The candidate is feasible, and no player gains more than its cost resolves.
  bool is_unimprovable = false;
  /// A player has a better action.
  bool has_deviation = false;
  /// Every player is near its best response, but a Newton step exceeds the tolerance.
  bool is_ill_conditioned = false;
  /// A cost or the gradient is random, so nothing was checked.
  bool is_random = false;
  /// No kink, jump or plateau was seen.
  bool is_smooth = true;
  /// The largest relative violation, or distance from a best response.
  double residual = 0;
  /// An upper estimate of the distance from an equilibrium.
  double error = infinity;
  /// The standard deviation of each player's cost, or 0.
  Vector noise = {};
  /// The main finding.
  std::string message = {};
};

}  // namespace nashkit::detail

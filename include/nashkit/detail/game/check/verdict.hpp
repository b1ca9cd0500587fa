#pragma once

#include <nashkit/core/types.hpp>
#include <string>

namespace nashkit::detail {

/// What a method proposes as an equilibrium.
struct Candidate {
  Vector profile;
  Vector multipliers;
  /// The method's estimate of its distance from the solution, if it has seen its residual contract.
  double error = infinity;
  /// Its estimate of the size of the map's Jacobian in each coordinate, or empty.
  Vector curvature = {};
  /// The deviation that each player's cost is known to have, or empty.
  Vector noise = {};
};

/// What the equilibrium check found.
struct Verdict {
  bool is_equilibrium = false;   ///< Within the tolerance.
  bool is_unimprovable = false;  ///< It is feasible, and nobody gains more than its cost resolves.
  bool has_deviation = false;    ///< A better action was found, and is in `responses`.
  bool is_smooth = true;         ///< No kink, jump or plateau was seen.
  /// The largest relative violation, or distance from a best response.
  double residual = 0;
  double error = infinity;  ///< Covers the distance from an equilibrium.
  Vector responses = {};    ///< Each player's best deviation found, or its action.
  Vector refined = {};  ///< The profile and the multipliers after a Newton step, if one was needed.
  Vector noise = {};    ///< The deviation of each player's cost, or 0.
  std::string message = {};  ///< The main finding.
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/check/options.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/kkt_system.hpp>
#include <nashkit/detail/game/problem/newton_step.hpp>
#include <nashkit/detail/game/response/best_response.hpp>
#include <nashkit/detail/game/response/deviations.hpp>
#include <nashkit/detail/game/response/gradient_polls.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <optional>
#include <utility>

// Ways to improve a candidate that the check rejected. Their results are not verified.

namespace nashkit::detail {

struct ImprovementParameters {
  /// Both iterations end at a move below this fraction of the check's tolerance.
  double final_move = 0.1;
  /// A sweep is stalled unless its move is below this fraction of the shortest so far.
  double sweep_contraction = 0.8;
  Index max_stalled_sweeps = 2;
  /// A Newton step must be shorter than this fraction of the last.
  double newton_contraction = 0.5;
};

/// Gauss-Seidel sweeps of best responses, at fixed multipliers.
inline Candidate iterate_best_responses(GameOracle& oracle, const Candidate& start,
                                        const CheckOptions& options, Index max_sweeps,
                                        const ImprovementParameters& parameters = {}) {
  Deviations deviations{oracle, start.profile, start.multipliers, options.units};
  double shortest = infinity;
  for (Index sweep = 0, stalled_count = 0;
       sweep < max_sweeps && stalled_count < parameters.max_stalled_sweeps &&
       shortest > parameters.final_move * options.tolerance;
       ++sweep) {
    const double move = sweep_best_responses(
        deviations, oracle.game().compute_sizes(deviations.profile(), options.units),
        /*skips_priced=*/false, options.parameters.response);
    stalled_count = move < parameters.sweep_contraction * shortest ? 0 : stalled_count + 1;
    shortest = std::min(shortest, move);
  }
  return {.profile = deviations.profile(), .multipliers = start.multipliers};
}

inline Candidate apply_gradient_deviation(GameOracle& oracle, Candidate candidate,
                                          const CheckOptions& options) {
  const KktSystem system{oracle, candidate, options.units, options.tolerance};
  if (const std::optional<Deviation> deviation =
          system.has_finite_slopes() ? GradientPolls{system}.find_deviation() : std::nullopt) {
    oracle.game().layout().slice(candidate.profile, deviation->player) = deviation->action;
  }
  return candidate;
}

inline Candidate iterate_newton_steps(GameOracle& oracle, Candidate candidate,
                                      const CheckOptions& options, Index max_steps,
                                      const ImprovementParameters& parameters = {}) {
  double length = infinity;
  for (Index count = 0; count < max_steps && length > parameters.final_move * options.tolerance;
       ++count) {
    const KktSystem system{oracle, candidate, options.units, options.tolerance};
    if (!system.has_finite_slopes()) {
      break;
    }
    const NewtonStep step = compute_newton_step(system);
    const double previous =
        std::exchange(length, compute_relative_norm(step.errors, system.sizes()));
    if (!step.is_resolved || !all_finite(step.z) ||
        length > parameters.newton_contraction * previous) {
      break;
    }
    candidate = make_candidate(step.z, candidate.profile.size());
  }
  return candidate;
}

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/response/best_response.hpp>
#include <nashkit/detail/game/response/deviations.hpp>
#include <nashkit/detail/sets/probing.hpp>

namespace nashkit::detail {

struct SensitivityParameters {
  double displacement = 0.1;  ///< Relative to the sizes.
  Index max_sweeps = 6;
  double min_contraction = 0.05;  ///< Of the displacement, within those sweeps.
  double settled_move = 1e-6;
  /// The displacement over this is the least distance that counts as not having returned.
  double return_ratio = 30;
  double cost_tolerance = 1e-13;  ///< Relative; closer costs count as equal.
};

/// Lets each player in turn play a best response. Returns the largest relative move.
inline double sweep_best_responses(Deviations& deviations, const Vector& sizes,
                                   bool skips_priced = false) {
  const Vector previous = deviations.profile();
  for (Index player = 0; player < deviations.game().layout().parts(); ++player) {
    if (skips_priced && deviations.is_priced(player)) {
      continue;
    }
    if (const BestResponse response = find_best_response(deviations.make_problem(player));
        response.is_significant()) {
      deviations.set_action(player, response.action);
    }
  }
  return compute_relative_norm(deviations.profile() - previous, sizes);
}

struct Sensitivity {
  double amplification =
      1;               ///< The ratio of a distance from the profile to the move of best responses.
  double scatter = 0;  ///< How far from the profile the best responses settled, relatively.
  bool is_flat = false;  ///< They stayed where they were put, as if the equilibrium is not unique.
};

/// Displaces a profile, and watches best responses return. Without a Jacobian, that shows what a
/// small move of theirs says about the error. Priced players stay, because their prices would have
/// to respond too.
inline Sensitivity measure_sensitivity(Deviations deviations, const Vector& sizes,
                                       const SensitivityParameters& parameters = {}) {
  const ErasedGame& game = deviations.game();
  const Vector origin = deviations.profile();
  const double original_cost = deviations.evaluate(0, deviations.get_action(0));
  Random random{9};
  for (Index player = 0; player < game.layout().parts(); ++player) {
    for (double distance = parameters.displacement;
         distance > parameters.settled_move && !deviations.is_priced(player); distance /= 2) {
      const Vector action = game.get_action_set(player).perturb(
          deviations.get_action(player), distance * game.layout().view(sizes, player), random);
      if (deviations.evaluate(player, action) < infinity) {
        deviations.set_action(player, action);
        break;
      }
    }
  }
  double move = infinity;
  for (Index sweep = 0; sweep < parameters.max_sweeps && move > parameters.settled_move; ++sweep) {
    move = sweep_best_responses(deviations, sizes, true);
  }
  const double distance = compute_relative_norm(deviations.profile() - origin, sizes);
  // With one player, all equilibria have the same cost.
  const bool has_equal_cost =
      game.layout().parts() > 1 ||
      std::abs(deviations.evaluate(0, deviations.get_action(0)) - original_cost) <=
          parameters.cost_tolerance * std::abs(original_cost);
  const bool is_settled = move <= parameters.settled_move;
  const bool is_distant = distance > parameters.displacement / parameters.return_ratio;
  // Best responses that cycle or creep may hide a direction in which they do not return at all.
  const bool has_contracted = distance < parameters.displacement * parameters.min_contraction;
  const double amplification =
      has_contracted || is_settled ? distance / std::max(move, epsilon) : 1 / epsilon;
  return {.amplification = is_settled && !is_distant ? 1 : amplification,
          .scatter = is_settled ? distance : 0,
          .is_flat = is_distant && move == 0 && has_equal_cost};
}

}  // namespace nashkit::detail

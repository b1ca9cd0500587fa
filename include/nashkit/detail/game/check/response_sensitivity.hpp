#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/response/best_response.hpp>
#include <nashkit/detail/game/response/deviations.hpp>
#include <nashkit/detail/game/response/parameters.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <vector>

namespace nashkit::detail {

/// All distances are relative to the sizes of the coordinates.
struct SensitivityParameters {
  double displacement = 0.1;
  Index max_sweeps = 6;
  /// Best responses contract if they return to within this fraction of the displacement.
  double contraction = 0.05;
  /// They have settled once a sweep moves less.
  double settled_move = 1e-6;
  /// They have settled elsewhere if they end further than this from the profile.
  double max_return_distance = 0.1 / 30;
  /// Costs with a smaller relative difference count as equal.
  double cost_tolerance = 1e-13;
};

struct Sensitivity {
  /// The ratio of a distance from the profile to the move of best responses.
  double amplification = 1;
  /// The relative distance from the profile at which best responses settled.
  double scatter = 0;
  /// Whether they stayed at the displaced profile, as if the equilibrium is not unique.
  bool is_flat = false;
};

/// Displaces a profile, and measures how best responses return. Without a Jacobian, that shows what
/// a small move of theirs says about the error. Priced players stay, because their prices would
/// have to respond too, and so do indifferent ones. It changes the profile of `deviations`.
inline Sensitivity measure_sensitivity(Deviations& deviations, const Vector& sizes,
                                       const std::vector<bool>& is_indifferent,
                                       const BestResponseParameters& response_parameters,
                                       const SensitivityParameters& parameters = {}) {
  const ErasedGame& game = deviations.game();
  const Vector origin = deviations.profile();
  const double original_cost = deviations.evaluate(0, deviations.get_action(0));
  Random random{9};
  for (Index player = 0; player < game.layout().parts(); ++player) {
    const Vector own_sizes = game.layout().view(sizes, player);
    for (double distance = parameters.displacement;
         distance > parameters.settled_move && !deviations.is_priced(player) &&
         !is_indifferent[player];
         distance /= 2) {
      const Vector action = game.get_action_set(player).perturb(deviations.get_action(player),
                                                                distance * own_sizes, random);
      if (deviations.evaluate(player, action) < infinity) {
        deviations.set_action(player, action);
        break;
      }
    }
  }
  double move = infinity;
  for (Index sweep = 0; sweep < parameters.max_sweeps && move > parameters.settled_move; ++sweep) {
    move = sweep_best_responses(deviations, sizes, /*skips_priced=*/true, response_parameters);
  }
  const double distance = compute_relative_norm(deviations.profile() - origin, sizes);
  // With one player, all equilibria have the same cost.
  const bool has_equal_cost =
      game.layout().parts() > 1 ||
      std::abs(deviations.evaluate(0, deviations.get_action(0)) - original_cost) <=
          parameters.cost_tolerance * std::abs(original_cost);
  const bool is_settled = move <= parameters.settled_move;
  const bool is_distant = distance > parameters.max_return_distance;
  // Best responses that cycle or converge slowly may hide a direction in which they never return.
  const bool has_contracted = distance < parameters.displacement * parameters.contraction;
  const double amplification =
      has_contracted || is_settled ? distance / std::max(move, epsilon) : 1 / epsilon;
  return {.amplification = is_settled && !is_distant ? 1 : amplification,
          .scatter = is_settled ? distance : 0,
          .is_flat = is_distant && move == 0 && has_equal_cost};
}

}  // namespace nashkit::detail

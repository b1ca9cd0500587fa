#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <nashkit/bandit/slots.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/convergence_check.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <nashkit/sets/any_set.hpp>
#include <nashkit/sets/layout.hpp>
#include <nashkit/sets/product_set.hpp>
#include <vector>

namespace nashkit::detail {

/// The equilibrium check for a large game with few interactions and no shared constraints: each
/// player is checked alone, against the others' answers. Players with one first slot do not
/// interact, so their plays count as simultaneous. It gives no bound on the error.
struct LocalReview {
  /// `play(player, action)` is the player's cost if it alone deviates from `profile`.
  using Play = std::function<double(Index, const VectorView&)>;

  LocalReview(const Layout& layout, const SlotAssignment& slots,
              const std::function<AnySet(Index)>& get_set, const Play& play, const Vector& profile,
              const Vector& units, double tolerance) {
    const SharedConstraints none;
    std::map<Index, Index> slot_rounds;
    for (Index player = 0; player < layout.parts() && is_equilibrium; ++player) {
      const ErasedGame game{
          ProductSet{std::vector{get_set(player)}},
          none,
          [&](Index /*round*/, const VectorView& action, VectorRef costs, Index /*first*/,
              Index /*last*/) { costs[0] = play(player, action); },
          {}};
      GameOracle oracle{game};
      is_equilibrium =
          check_convergence(
              oracle, {.profile = layout.view(profile, player), .multipliers = {}},
              {.units = layout.view(units, player), .tolerance = tolerance, .is_settled = true})
              .status == Status::converged;
      Index& longest = slot_rounds[slots.first_slots[player]];
      rounds += std::max<Index>(oracle.rounds() - longest, 0);
      longest = std::max(longest, oracle.rounds());
    }
  }

  bool is_equilibrium = true;
  Index rounds = 0;
};

}  // namespace nashkit::detail

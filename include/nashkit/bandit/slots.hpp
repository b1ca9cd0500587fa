#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/sets/layout.hpp>
#include <vector>

namespace nashkit {

/// For each player, the others whose actions enter its cost.
using Neighbors = std::vector<std::vector<Index>>;

/// The `slot` of each player, and `slots`, for `Coordinated`.
struct SlotAssignment {
  std::vector<Index> first_slots{};  ///< Of each player's first coordinate; its others follow.
  Index slot_count = 0;              ///< One less than the rounds of a block.
};

/// Colours the graph greedily, so that no player shares a slot with a neighbour. The slots then
/// depend on the degrees, and not on the number of players.
SlotAssignment assign_slots(const Layout& layout, const Neighbors& neighbors);

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/bandit/slots_impl.hpp>
#endif

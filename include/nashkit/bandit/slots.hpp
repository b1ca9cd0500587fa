#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/sets/layout.hpp>
#include <utility>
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
inline SlotAssignment assign_slots(const Layout& layout, const Neighbors& neighbors) {
  const Index count = layout.parts();
  detail::require(std::ssize(neighbors) == count,
                  "neighbors has {} lists; it needs one for each of {} players", neighbors.size(),
                  count);
  // Each edge, from its later player.
  std::vector<std::pair<Index, Index>> edges;
  for (Index player = 0; player < count; ++player) {
    for (const Index other : neighbors[player]) {
      detail::require(other >= 0 && other < count,
                      "neighbors[{}] holds {}; a player is from 0 to {}", player, other, count - 1);
      if (other != player) {
        edges.emplace_back(std::max(player, other), std::min(player, other));
      }
    }
  }
  std::ranges::sort(edges);
  SlotAssignment assignment;
  std::vector<std::pair<Index, Index>> taken;
  for (auto edge = edges.begin(); std::ssize(assignment.first_slots) < count;) {
    const Index player = std::ssize(assignment.first_slots);
    taken.clear();
    for (; edge != edges.end() && edge->first == player; ++edge) {
      taken.emplace_back(assignment.first_slots[edge->second], layout.size(edge->second));
    }
    std::ranges::sort(taken);
    Index slot = 0;
    for (const auto& [first, size] : taken) {
      slot = first < slot + layout.size(player) ? std::max(slot, first + size) : slot;
    }
    assignment.first_slots.push_back(slot);
    assignment.slot_count = std::max(assignment.slot_count, slot + layout.size(player));
  }
  return assignment;
}

}  // namespace nashkit

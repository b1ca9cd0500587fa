#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/bandit/slots.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/require.hpp>
#include <utility>
#include <vector>

namespace nashkit {

NASHKIT_INLINE SlotAssignment assign_slots(const Layout& layout, const Neighbors& neighbors) {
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
  std::vector<std::pair<Index, Index>> used_ranges;
  for (auto edge = edges.begin(); std::ssize(assignment.first_slots) < count;) {
    const Index player = std::ssize(assignment.first_slots);
    used_ranges.clear();
    for (; edge != edges.end() && edge->first == player; ++edge) {
      used_ranges.emplace_back(assignment.first_slots[edge->second], layout.size(edge->second));
    }
    std::ranges::sort(used_ranges);
    Index slot = 0;
    for (const auto& [first, size] : used_ranges) {
      slot = first < slot + layout.size(player) ? std::max(slot, first + size) : slot;
    }
    assignment.first_slots.push_back(slot);
    assignment.slot_count = std::max(assignment.slot_count, slot + layout.size(player));
  }
  return assignment;
}

}  // namespace nashkit

#pragma once

#include <nashkit/bandit/slots.hpp>
#include <nashkit/core/types.hpp>

namespace games {

/// Players on [0, 1], each drawn to its own target and pushed by its two neighbours on a ring.
struct RingCost {
  static double get_target(nashkit::Index player) {
    return 0.1 + 0.05 * static_cast<double>(player * 7 % 13);
  }

  static nashkit::Vector solve(nashkit::Index count) {
    return nashkit::Vector::NullaryExpr(count,
                                        [](nashkit::Index player) { return get_target(player); });
  }

  static nashkit::Neighbors list_neighbors(nashkit::Index count) {
    nashkit::Neighbors neighbors;
    for (nashkit::Index player = 0; player < count; ++player) {
      neighbors.push_back({(player + 1) % count, (player + count - 1) % count});
    }
    return neighbors;
  }

  double operator()(nashkit::Index player, const nashkit::VectorView& a) const {
    const auto get_offset = [&](nashkit::Index other) {
      return a[other % a.size()] - get_target(other % a.size());
    };
    return get_offset(player) * (get_offset(player) + 0.6 * get_offset(player + 1) -
                                 0.3 * get_offset(player + a.size() - 1));
  }
};

}  // namespace games

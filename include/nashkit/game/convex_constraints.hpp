#pragma once

#include <functional>
#include <nashkit/core/types.hpp>
#include <vector>

namespace nashkit {

/// `void(VectorView profile, VectorRef values)`.
using ProfileFunction = std::function<void(VectorView, VectorRef)>;

/// The constraints g(a) <= 0. Each must be convex in the action of every player whom it binds.
struct ConvexConstraints {
  Index count = 1;                  ///< The number of values that `function` writes.
  ProfileFunction function = {};    ///< Writes g(a).
  std::vector<Index> players = {};  ///< The players whom they bind; empty means all.
};

}  // namespace nashkit

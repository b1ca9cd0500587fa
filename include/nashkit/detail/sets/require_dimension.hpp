#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>

namespace nashkit::detail {

inline void require_dimension(Index size, Index dimension) {
  require(size == dimension, "the point has {} coordinates; the set has {}", size, dimension);
}

}  // namespace nashkit::detail

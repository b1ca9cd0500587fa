#pragma once

#include <nashkit/core/types.hpp>

namespace nashkit {

/// How finely the search samples the posterior at each step.
struct SamplingSizes {
  Index points = 448;  ///< The size of the candidate set, from 16 to 4,096.
  Index paths = 1024;  ///< The number of joint sample paths on it, from 4 to 8,192.
};

}  // namespace nashkit

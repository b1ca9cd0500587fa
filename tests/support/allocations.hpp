#pragma once

#include <cstddef>

namespace support {

/// Calls of malloc so far, by Eigen or by `new`. Always 0 where they cannot be counted.
std::size_t allocations();

}  // namespace support

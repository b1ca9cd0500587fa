#pragma once

#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/player_support.hpp>
#include <nashkit/detail/core/config.hpp>
#include <random>

namespace nashkit::detail {

NASHKIT_INLINE std::uint64_t choose_seed(const PlayerOptions& options) {
  if (options.seed) {
    return *options.seed;
  }
  std::random_device device;
  return (std::uint64_t{device()} << 32U) | device();
}

}  // namespace nashkit::detail

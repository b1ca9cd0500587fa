#pragma once

#include <cstdint>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>

namespace nashkit::detail {

/// Selects the random streams of a play. Plays with equal keys have common random numbers.
struct PlayKey {
  [[nodiscard]] Random make_stream(std::uint64_t seed, Index player) const {
    return Random{seed, player, round}.select_lattice_point(sample);
  }

  Index round;       ///< It also labels errors. Different rounds are independent.
  Index sample = 0;  ///< The samples of one round are stratified.
};

}  // namespace nashkit::detail

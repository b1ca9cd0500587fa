#pragma once

#include <cstdint>
#include <nashkit/core/types.hpp>
#include <optional>

namespace nashkit {

/// The options of a single player.
struct PlayerOptions {
  /// If unset, the seed comes from the system. Players with equal streams have correlated
  /// probes, which biases their gradient estimates toward collusion.
  std::optional<std::uint64_t> seed = {};
  /// If empty, the centre of the set. A point outside the set is projected onto it.
  Vector start = {};
};

}  // namespace nashkit

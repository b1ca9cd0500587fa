#pragma once

#include <cstdint>
#include <nashkit/core/types.hpp>
#include <optional>

namespace nashkit {

/// The options of `solve`.
struct SolveOptions {
  /// The most joint plays. If unset, enough for at least 10,000 gradients, and more for a random
  /// cost.
  std::optional<Index> rounds = {};
  /// Keys the stream of a noisy oracle.
  std::uint64_t seed = 0;
  /// If empty, the centre of each set. An action outside its set is projected onto it.
  Vector start = {};
  /// The error to reach, relative to the size of each action.
  double tolerance = 1e-8;
  /// A warm start for the multipliers: one for each shared constraint, or empty for zeros.
  Vector initial_multipliers = {};
  /// With more than 1, the cost or the gradient is called from several threads at once. The result
  /// does not depend on their number.
  Index threads = 1;
};

}  // namespace nashkit

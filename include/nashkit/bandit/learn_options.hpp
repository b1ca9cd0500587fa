#pragma once

#include <cstdint>
#include <nashkit/bandit/slots.hpp>
#include <nashkit/core/types.hpp>

namespace nashkit {

/// The options of `learn` and `Learning`.
struct LearnOptions {
  /// The most joint plays, those that measure noise and check the answer included.
  Index rounds = 100'000;
  /// Keys the probes, and the stream of a noisy oracle.
  std::uint64_t seed = 0;
  /// If empty, the centre of each set. An action outside its set is projected onto it.
  Vector start = {};
  /// With more than 1, a cost of the form (player, profile) is called from several at once.
  Index threads = 1;
  /// A warm start for the multipliers: one for each shared constraint, or empty for zeros.
  Vector initial_multipliers = {};
  /// If it is not empty, each player's cost depends only on its own action and those of its
  /// neighbours. `Coordinated` then shares slots among the others.
  Neighbors neighbors = {};
};

}  // namespace nashkit

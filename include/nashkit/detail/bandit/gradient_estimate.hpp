#pragma once

#include <cmath>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/simd.hpp>

namespace nashkit::detail {

/// gradient = signal * gain * direction, from each player's signal. Only a lone player's can be
/// NaN, which gives no gradient.
inline bool estimate_gradient(const double* signals, LearnerState& state) {
  if (std::isnan(signals[0])) {
    return false;
  }
  const double* const weights = state.players.broadcast(signals, 1);
  for_each_lane(state.gradient.size(), [&, gain = state.gain](auto at) {
    at.store(state.gradient, at(weights) * gain * at(state.direction));
  });
  return true;
}

}  // namespace nashkit::detail

#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <optional>

namespace nashkit::detail {

/// p_a in proportion to exp(-rate losses_a).
inline void compute_exponential_weights(const Vector& losses, double rate, Vector& probabilities) {
  probabilities = (-rate * (losses.array() - losses.minCoeff())).exp();
  probabilities /= probabilities.sum();
}

/// The factor by which a memory of so many rounds discounts the past in each.
inline double compute_retention(const std::optional<Index>& memory) {
  require(memory.value_or(100) >= 100, "memory is {}; it must be at least 100 rounds",
          memory.value_or(0));
  return memory ? 1 - 1 / static_cast<double>(*memory) : 1;
}

}  // namespace nashkit::detail

#pragma once

#include <algorithm>

namespace nashkit::detail {

/// The multiplier of `lower <= value <= upper` after a step of the method of multipliers.
inline double update_multiplier(double multiplier, double penalty, double value, double lower,
                                double upper) {
  return std::max(multiplier + penalty * (value - upper), 0.0) +
         std::min(multiplier + penalty * (value - lower), 0.0);
}

}  // namespace nashkit::detail

#pragma once

#include <cmath>
#include <limits>
#include <nashkit/core/types.hpp>

namespace nashkit::detail {

inline constexpr double epsilon = std::numeric_limits<double>::epsilon();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Whether all entries of a contiguous matrix or vector are finite. Eigen's `allFinite` is slow to
/// compile, once for each type.
template <class Dense>
bool all_finite(const Dense& values) {
  bool finite = true;
  for (Index k = 0; k < values.size(); ++k) {
    finite = finite && std::isfinite(values.data()[k]);
  }
  return finite;
}

}  // namespace nashkit::detail

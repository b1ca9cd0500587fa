#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/numerics/affine_vi/operators.hpp>

namespace nashkit::detail {

struct AffinePoint {
  Vector x;
  Vector y;  ///< One for each row, the bounds on x included.
};

/// Find x and y with (J + shift I) x + constant + C' y = 0, where y is positive only if A x is at
/// `upper` and negative only if it is at `lower`. The caller scales J and the rows to norms near 1.
struct AffineVi {
  /// (J + shift I) x + constant + C' y.
  [[nodiscard]] Vector compute_stationarity(const AffinePoint& point) const {
    return operators.multiply_jacobian(point.x) + shift * point.x + constant +
           operators.multiply_prices(point.y);
  }

  /// The natural residual's largest entry relative to `scales`. `values` is A x.
  [[nodiscard]] double compute_residual(const Vector& stationarity, const Vector& values,
                                        const Vector& y) const {
    const Index row_count = y.size() - stationarity.size();
    double largest = 0;
    for (Index j = 0; j < y.size(); ++j) {
      const double complementarity = values[j] - std::clamp(values[j] + y[j], lower[j], upper[j]);
      const double entry = std::max(std::abs(complementarity),
                                    j < row_count ? 0 : std::abs(stationarity[j - row_count]));
      largest = std::isfinite(entry + y[j]) ? std::max(largest, entry / scales[j]) : infinity;
    }
    return all_finite(stationarity) ? largest : infinity;
  }

  AffineOperators& operators;
  Vector constant;
  Vector lower;
  Vector upper;
  const Vector& scales;  ///< The typical size of each row's value.
  double shift = 0;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <nashkit/sets/concepts.hpp>

namespace nashkit::detail {

/// The length by which a coordinate is judged: its value, since bounds may be loose, but no more
/// than its width, and near 0 a small part of its unit.
template <class Value>
Value nominal_length(const Value& x, const Value& width, const Value& unit = 1) {
  return take_min(width, take_max(take_abs(x), 0.01 * take_min(width, unit)));
}

/// The same for a difference, which rounding hurts more than a wide probe does.
inline double working_length(double x, double width, double unit = 1) {
  return std::max(nominal_length(x, width, unit), std::min(width, unit) / 8);
}

/// The length that a first step may safely cover.
template <class Value>
Value opening_length(const Value& x, const Value& width, const Value& unit = 1) {
  return take_min(width, take_max(2 * take_abs(x), unit));
}

/// `working_length` for each coordinate.
inline Vector compute_lengths(const VectorView& x, const VectorView& widths,
                              const VectorView& units) {
  Vector lengths(x.size());
  for (Index k = 0; k < x.size(); ++k) {
    lengths[k] = working_length(x[k], widths[k], units[k]);
  }
  return lengths;
}

/// A unit that was estimated at a kink can be far too large. A coordinate that is not 0 limits it.
inline Vector limit_units(Vector units, const Vector& profile, const Vector& default_units) {
  for (Index k = 0; k < units.size(); ++k) {
    units[k] = profile[k] == 0
                   ? units[k]
                   : std::min(units[k], std::max(default_units[k], 8 * std::abs(profile[k])));
  }
  return units;
}

/// The largest |change_k| / sizes_k, over the positive sizes.
inline double compute_relative_norm(const Vector& change, const VectorView& sizes) {
  double largest = 0;
  for (Index k = 0; k < sizes.size(); ++k) {
    const double ratio = sizes[k] > 0 ? std::abs(change[k]) / sizes[k] : 0;
    largest = std::isnan(ratio) ? infinity : std::max(largest, ratio);
  }
  return largest;
}

/// Turns `x` into a pivot, and `probe` into half-widths, such that pivot + flatten(probe z) stays
/// in the set, after rounding too, for every z in [-1, 1]^d. A coordinate too narrow to probe gets
/// 0.
template <ShapedSet Set>
void fit_probe_in_set(const Set& set, const VectorView& widths, VectorRef x, VectorRef probe) {
  for_each_lane(x.size(), [&](auto at) {
    const auto least = 4096 * epsilon * take_abs(at(x));
    at.store(probe, choose(at(widths) > 4 * least, take_max(at(probe), least), 0));
  });
  set.inset(x, probe);
  probe *= 0.999;
}

}  // namespace nashkit::detail

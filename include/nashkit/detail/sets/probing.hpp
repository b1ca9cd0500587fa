#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <nashkit/sets/concepts.hpp>

namespace nashkit::detail {

/// The scale of a coordinate: |x|, because bounds may be loose, clamped between a fraction of
/// `unit` and `width`.
template <class Value>
Value nominal_length(const Value& x, const Value& width, const Value& unit = 1) {
  constexpr double min_unit_fraction = 0.01;
  return take_min(width, take_max(take_abs(x), min_unit_fraction * take_min(width, unit)));
}

/// The scale for a finite difference. Its lower bound is larger, to limit the rounding error.
inline double working_length(double x, double width, double unit = 1) {
  constexpr double min_unit_fraction = 0.125;
  return std::max(nominal_length(x, width, unit), min_unit_fraction * std::min(width, unit));
}

/// The maximum length of the first step.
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

/// Limits each of `units` by the size of its coordinate, unless that is 0. A unit that was
/// estimated at a kink can be far too large.
inline Vector limit_units(Vector units, const Vector& profile, const Vector& default_units) {
  constexpr double max_unit_ratio = 8;
  for (Index k = 0; k < units.size(); ++k) {
    units[k] =
        profile[k] == 0
            ? units[k]
            : std::min(units[k], std::max(default_units[k], max_unit_ratio * std::abs(profile[k])));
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
  constexpr double min_relative_probe = 4096 * epsilon;
  constexpr double min_width_in_probes = 4;
  constexpr double rounding_margin = 0.999;
  for_each_lane(x.size(), [&](auto at) {
    const auto min_probe = min_relative_probe * take_abs(at(x));
    at.store(probe, choose(at(widths) > min_width_in_probes * min_probe,
                           take_max(at(probe), min_probe), 0));
  });
  set.inset(x, probe);
  probe *= rounding_margin;
}

}  // namespace nashkit::detail

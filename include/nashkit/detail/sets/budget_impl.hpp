#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/sets/require_dimension.hpp>
#include <nashkit/sets/budget.hpp>

namespace nashkit {

NASHKIT_INLINE Budget::Budget(const Box& box, double total)
    : lower_{box.lower()}, upper_{box.upper()}, total_{total} {
  const double rounding = 4 * detail::epsilon * std::abs(total) * std::sqrt(dimension());
  detail::require(
      std::isfinite(total) && total >= lower_.sum() - rounding && total <= upper_.sum() + rounding,
      "Budget total is {}; it must lie between the sums of the bounds, {} and {}", total,
      lower_.sum(), upper_.sum());
  // The equality tightens each bound to `total` minus the opposite bounds of the others.
  const Vector max_value = total - compute_sums_of_others(lower_).array();
  const Vector min_value = total - compute_sums_of_others(upper_).array();
  widths_ = (upper_.cwiseMin(max_value) - lower_.cwiseMax(min_value)).cwiseMax(0.0);
  widths_ = (widths_.array() > rounding).select(widths_, 0.0);
}

NASHKIT_INLINE Vector Budget::center() const {
  const double total_width = widths_.sum();
  const bool is_bounded = detail::all_finite(lower_) && total_width > 0 && total_width < infinity;
  Vector x = is_bounded ? Vector{lower_ + (total_ - lower_.sum()) / total_width * widths_}
                        : Vector::Zero(dimension());
  project(x);
  return x;
}

NASHKIT_INLINE void Budget::project(VectorRef x) const {
  detail::require_dimension(x.size(), dimension());
  shift_to_total(x, [this](Index k) { return Coordinate{lower_[k], upper_[k], 1.0}; });
}

NASHKIT_INLINE void Budget::project(VectorRef x, VectorView scale) const {
  shift_to_total(x, [&](Index k) { return Coordinate{lower_[k], upper_[k], scale[k]}; });
}

NASHKIT_INLINE void Budget::flatten(VectorRef direction, VectorView scale) {
  if (const double weight = scale.squaredNorm(); weight > 0) {
    direction -= direction.sum() / weight * scale.cwiseAbs2();
  }
}

NASHKIT_INLINE void Budget::inset(VectorRef x, VectorRef probe) const {
  probe = probe.cwiseMin(widths_ / 2);
  const double sum = probe.sum();
  const double squares = probe.squaredNorm();
  if (squares == 0) {
    return;
  }
  // The largest displacement of coordinate k by a flattened probe.
  const auto reach = [&](Index k) {
    return probe[k] * (1 + probe[k] * (sum - 2 * probe[k]) / squares);
  };
  double shrink = 1;
  double total_reach = 0;
  for (Index k = 0; k < dimension(); ++k) {
    total_reach += reach(k);
    shrink = reach(k) > 0 ? std::min(shrink, widths_[k] / (2 * reach(k))) : shrink;
  }
  const double slack = std::min(total_ - lower_.sum(), upper_.sum() - total_);
  shrink = total_reach > 0 ? std::min(shrink, slack / total_reach) : shrink;
  shift_to_total(x, [&](Index k) {
    const double margin = shrink * reach(k);
    return Coordinate{lower_[k] + margin, upper_[k] - margin, probe[k] * probe[k]};
  });
  probe *= shrink;
}

NASHKIT_INLINE Vector Budget::compute_sums_of_others(const Vector& values) {
  Vector sums(values.size());
  double before = 0;
  for (Index k = 0; k < values.size(); before += values[k++]) {
    sums[k] = before;
  }
  double after = 0;
  for (Index k = values.size() - 1; k >= 0; after += values[k--]) {
    sums[k] += after;
  }
  return sums;
}

template <class Coordinates>
void Budget::shift_to_total(VectorRef x, Coordinates coordinate) const {
  Shift shift = find_shift(x, coordinate);
  if (!shift.is_exact) {
    for (Index k = 0; k < x.size(); ++k) {
      x[k] -= shift.value * coordinate(k).weight;
    }
    shift = find_shift(x, coordinate);
  }
  for (Index k = 0; k < x.size(); ++k) {
    x[k] = coordinate(k).clamp(x[k], shift.value);
  }
}

template <class Coordinates>
Budget::Shift Budget::find_shift(const VectorRef& x, Coordinates coordinate) const {
  double below = -infinity;
  double above = infinity;
  for (double shift = 0;;) {
    double excess = -total_;
    double size = 0;
    double slope = 0;
    for (Index k = 0; k < x.size(); ++k) {
      const Coordinate c = coordinate(k);
      const double value = c.clamp(x[k], shift);
      excess += value;
      size += std::abs(value);
      slope += c.weight * static_cast<double>(value == x[k] - shift * c.weight);
    }
    if (!(std::abs(excess) > 8 * detail::epsilon * size)) {
      return {.value = shift, .is_exact = true};
    }
    (excess > 0 ? below : above) = shift;
    double next = shift + excess / slope;
    if (next != shift && !(next > below && next < above)) {
      next = find_next_breakpoint(x, coordinate, shift, excess);
    }
    if (!(next > below && next < above)) {
      return {.value = shift, .is_exact = false};
    }
    shift = next;
  }
}

template <class Coordinates>
double Budget::find_next_breakpoint(const VectorRef& x, Coordinates coordinate, double shift,
                                    double excess) {
  const double sign = std::copysign(1.0, excess);
  double nearest = infinity;
  double slope = 0;
  for (Index k = 0; k < x.size(); ++k) {
    if (const Coordinate c = coordinate(k); c.weight > 0) {
      const double at_lower = sign * (x[k] - c.lower) / c.weight;
      const double at_upper = sign * (x[k] - c.upper) / c.weight;
      const double first_breakpoint = std::min(at_lower, at_upper);
      const double last_breakpoint = std::max(at_lower, at_upper);
      if (last_breakpoint > sign * shift) {
        nearest =
            std::min(nearest, first_breakpoint > sign * shift ? first_breakpoint : last_breakpoint);
        slope += first_breakpoint > sign * shift ? 0 : c.weight;
      }
    }
  }
  return sign * std::min(nearest, sign * shift + std::abs(excess) / slope);
}

}  // namespace nashkit

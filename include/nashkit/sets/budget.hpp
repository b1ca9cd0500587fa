#pragma once

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/sets/require_dimension.hpp>
#include <nashkit/sets/box.hpp>
#include <utility>

namespace nashkit {

/// {x : lower <= x <= upper, sum x = total}.
class Budget {
 public:
  /// `total` must be finite and lie between the sums of the lower and upper bounds of `box`.
  Budget(const Box& box, double total) : lower_{box.lower()}, upper_{box.upper()}, total_{total} {
    const double rounding = 4 * detail::epsilon * std::abs(total) * std::sqrt(dimension());
    detail::require(std::isfinite(total) && total >= lower_.sum() - rounding &&
                        total <= upper_.sum() + rounding,
                    "Budget total is {}; it must lie between the sums of the bounds, {} and {}",
                    total, lower_.sum(), upper_.sum());
    // The equality tightens each bound to `total` minus the opposite bounds of the others.
    const Vector most = total - sums_of_others(lower_).array();
    const Vector least = total - sums_of_others(upper_).array();
    widths_ = (upper_.cwiseMin(most) - lower_.cwiseMax(least)).cwiseMax(0.0);
    widths_ = (widths_.array() > rounding).select(widths_, 0.0);
  }

  /// From vectors of bounds, which may be infinite.
  Budget(Vector lower, Vector upper, double total)
      : Budget(Box{std::move(lower), std::move(upper)}, total) {}

  /// From lists of bounds: `Budget{{0, 0}, {1, 1}, 1.5}`.
  Budget(std::initializer_list<double> lower, std::initializer_list<double> upper, double total)
      : Budget(Box{lower, upper}, total) {}

  /// The number of coordinates.
  [[nodiscard]] Index dimension() const { return lower_.size(); }
  /// The lower bounds, as given.
  [[nodiscard]] const Vector& lower() const { return lower_; }
  /// The upper bounds, as given.
  [[nodiscard]] const Vector& upper() const { return upper_; }
  /// The required sum of the coordinates.
  [[nodiscard]] double total() const { return total_; }
  /// The feasible range of each coordinate, which the equality can make less than `upper - lower`.
  [[nodiscard]] const Vector& widths() const { return widths_; }

  /// The point that exceeds each lower bound by the same fraction of the width. If a lower bound or
  /// a width is infinite, the projection of 0.
  [[nodiscard]] Vector center() const {
    const double room = widths_.sum();
    const bool bounded = detail::all_finite(lower_) && room > 0 && room < infinity;
    Vector x = bounded ? Vector{lower_ + (total_ - lower_.sum()) / room * widths_}
                       : Vector::Zero(dimension());
    project(x);
    return x;
  }

  /// Replaces `x` by its Euclidean projection.
  void project(VectorRef x) const {
    detail::require_dimension(x.size(), dimension());
    balance(x, [this](Index k) { return Coordinate{lower_[k], upper_[k], 1.0}; });
  }

  /// Replaces `x` by the y in the set that minimises sum (y_k - x_k)^2 / scale_k.
  void project(VectorRef x, VectorView scale) const {
    balance(x, [&](Index k) { return Coordinate{lower_[k], upper_[k], scale[k]}; });
  }

  /// Makes `direction` sum to 0, with corrections proportional to scale_k^2.
  static void flatten(VectorRef direction, VectorView scale) {
    if (const double weight = scale.squaredNorm(); weight > 0) {
      direction -= direction.sum() / weight * scale.cwiseAbs2();
    }
  }

  /// Moves `x` and shrinks `probe` until every probe is feasible; see `ShapedSet`.
  void inset(VectorRef x, VectorRef probe) const {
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
    balance(x, [&](Index k) {
      const double margin = shrink * reach(k);
      return Coordinate{lower_[k] + margin, upper_[k] - margin, probe[k] * probe[k]};
    });
    probe *= shrink;
  }

  /// Does nothing, because each coordinate may have its own scale.
  static void equalize(VectorRef /*scale*/) {}

 private:
  struct Coordinate {
    Coordinate(double least, double most, double share)
        : lower{least}, upper{most}, weight{share} {}
    [[nodiscard]] double at(double x, double shift) const {
      return std::min(std::max(x - shift * weight, lower), upper);
    }
    double lower;
    double upper;
    double weight;
  };

  struct Shift {
    double value;
    bool exact;
  };

  static Vector sums_of_others(const Vector& values) {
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

  /// The projection is clamp(x - shift * weight) for the shift that satisfies the equality. For a
  /// distant `x` the subtraction loses precision, which a second pass restores.
  template <class Coordinates>
  void balance(VectorRef x, Coordinates coordinate) const {
    Shift shift = find_shift(x, coordinate);
    if (!shift.exact) {
      for (Index k = 0; k < x.size(); ++k) {
        x[k] -= shift.value * coordinate(k).weight;
      }
      shift = find_shift(x, coordinate);
    }
    for (Index k = 0; k < x.size(); ++k) {
      x[k] = coordinate(k).at(x[k], shift.value);
    }
  }

  /// The sum is piecewise linear and nonincreasing in the shift, so Newton's method terminates
  /// finitely. A step that would leave the bracket goes to the next breakpoint instead.
  template <class Coordinates>
  [[nodiscard]] Shift find_shift(const VectorRef& x, Coordinates coordinate) const {
    double below = -infinity;
    double above = infinity;
    for (double shift = 0;;) {
      double excess = -total_;
      double size = 0;
      double slope = 0;
      for (Index k = 0; k < x.size(); ++k) {
        const Coordinate c = coordinate(k);
        const double value = c.at(x[k], shift);
        excess += value;
        size += std::abs(value);
        slope += c.weight * static_cast<double>(value == x[k] - shift * c.weight);
      }
      if (!(std::abs(excess) > 8 * detail::epsilon * size)) {
        return {.value = shift, .exact = true};
      }
      (excess > 0 ? below : above) = shift;
      double next = shift + excess / slope;
      if (next != shift && !(next > below && next < above)) {
        next = next_bend(x, coordinate, shift, excess);
      }
      if (!(next > below && next < above)) {
        return {.value = shift, .exact = false};
      }
      shift = next;
    }
  }

  /// The root or, if it is nearer, the next shift at which a bound becomes active or inactive.
  template <class Coordinates>
  static double next_bend(const VectorRef& x, Coordinates coordinate, double shift, double excess) {
    const double way = std::copysign(1.0, excess);
    double nearest = infinity;
    double slope = 0;
    for (Index k = 0; k < x.size(); ++k) {
      if (const Coordinate c = coordinate(k); c.weight > 0) {
        const double at_lower = way * (x[k] - c.lower) / c.weight;
        const double at_upper = way * (x[k] - c.upper) / c.weight;
        const double leaves = std::min(at_lower, at_upper);
        const double meets = std::max(at_lower, at_upper);
        if (meets > way * shift) {
          nearest = std::min(nearest, leaves > way * shift ? leaves : meets);
          slope += leaves > way * shift ? 0 : c.weight;
        }
      }
    }
    return way * std::min(nearest, way * shift + std::abs(excess) / slope);
  }

  Vector lower_;
  Vector upper_;
  double total_;
  Vector widths_;
};

}  // namespace nashkit

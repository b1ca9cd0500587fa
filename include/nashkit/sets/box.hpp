#pragma once

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <nashkit/detail/sets/require_dimension.hpp>
#include <utility>

namespace nashkit {

/// {x : lower <= x <= upper}. Bounds may be equal or infinite.
class Box {
 public:
  /// Throws `InvalidArgument` unless the bounds have the same positive size and `lower <= upper`.
  Box(Vector lower, Vector upper) : lower_{std::move(lower)}, upper_{std::move(upper)} {
    detail::require(
        lower_.size() == upper_.size() && lower_.size() > 0,
        "Box has {} lower and {} upper bounds; it needs one of each for every coordinate",
        lower_.size(), upper_.size());
    for (Index k = 0; k < dimension(); ++k) {
      detail::require(
          lower_[k] <= upper_[k] && lower_[k] < infinity && upper_[k] > -infinity,
          "Box coordinate {} has bounds [{}, {}]; they must be numbers with lower <= upper", k,
          lower_[k], upper_[k]);
    }
  }

  /// An interval.
  Box(double lower, double upper) : Box(Vector::Constant(1, lower), Vector::Constant(1, upper)) {}

  /// From lists of bounds: `Box{{0, 0}, {1, 2}}`.
  Box(std::initializer_list<double> lower, std::initializer_list<double> upper)
      : Box(Vector::Map(lower.begin(), std::ssize(lower)),
            Vector::Map(upper.begin(), std::ssize(upper))) {}

  /// The number of coordinates.
  [[nodiscard]] Index dimension() const { return lower_.size(); }
  /// The lower bounds; `-infinity` where there is none.
  [[nodiscard]] const Vector& lower() const { return lower_; }
  /// The upper bounds; `infinity` where there is none.
  [[nodiscard]] const Vector& upper() const { return upper_; }

  /// `upper() - lower()`.
  [[nodiscard]] Vector widths() const { return upper_ - lower_; }

  /// The midpoint, or in an unbounded coordinate the point nearest to 0.
  [[nodiscard]] Vector center() const {
    Vector middle(dimension());
    for (Index k = 0; k < dimension(); ++k) {
      const double half = (upper_[k] - lower_[k]) / 2;
      middle[k] = half < infinity ? lower_[k] + half : std::clamp(0.0, lower_[k], upper_[k]);
    }
    return middle;
  }

  /// Clamps each coordinate of `x` to its bounds.
  void project(VectorRef x) const {
    detail::require_dimension(x.size(), dimension());
    using detail::take_max, detail::take_min;
    detail::for_each_lane(
        x.size(), [&](auto at) { at.store(x, take_min(take_max(at(x), at(lower_)), at(upper_))); });
  }

  /// Equals `project(x)`, because the projection onto a box does not depend on the scale.
  void project(VectorRef x, VectorView /*scale*/) const { project(x); }

  /// Limits `probe` to half the widths, and moves `x` at least `probe` away from each bound.
  void inset(VectorRef x, VectorRef probe) const {
    using detail::take_max, detail::take_min;
    detail::for_each_lane(dimension(), [&](auto at) {
      const auto reach = take_min(at(probe), (at(upper_) - at(lower_)) / 2);
      at.store(probe, reach);
      at.store(x, take_min(take_max(at(x), at(lower_) + reach), at(upper_) - reach));
    });
  }

  /// Does nothing, because no equality couples the coordinates.
  static void flatten(VectorRef /*direction*/, VectorView /*scale*/) {}
  /// Does nothing, because each coordinate may have its own scale.
  static void equalize(VectorRef /*scale*/) {}

 private:
  Vector lower_;
  Vector upper_;
};

}  // namespace nashkit

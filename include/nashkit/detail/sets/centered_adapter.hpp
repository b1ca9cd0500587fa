#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/sets/require_dimension.hpp>
#include <nashkit/sets/concepts.hpp>
#include <type_traits>
#include <utility>

namespace nashkit::detail {

/// Makes a `CenteredSet` a `ShapedSet` whose coordinates all share one scale.
template <CenteredSet Set>
class CenteredAdapter {
 public:
  explicit CenteredAdapter(Set set)
      : set_{std::move(set)}, center_{set_.center()}, radius_{set_.inner_radius()} {
    require_dimension(center_.size(), dimension());
    require(radius_ >= 0 && radius_ < infinity,
            "inner_radius() is {}; it must be finite and at least 0", radius_);
  }

  [[nodiscard]] Index dimension() const { return set_.dimension(); }
  [[nodiscard]] const Vector& center() const { return center_; }

  /// The greatest extent along any axis, found by projecting distant points.
  [[nodiscard]] Vector widths() const {
    double width = 0;
    for (Index k = 0; k < dimension(); ++k) {
      Vector high = center_ + 1e9 * radius_ * Vector::Unit(dimension(), k);
      Vector low = 2 * center_ - high;
      set_.project(high);
      set_.project(low);
      width = std::max(width, high[k] - low[k]);
    }
    return Vector::Constant(dimension(), width > 1e8 * radius_ ? infinity : width);
  }

  void project(VectorRef x) const { set_.project(x); }
  void project(VectorRef x, VectorView /*scale*/) const { set_.project(x); }

  void flatten([[maybe_unused]] VectorRef direction, VectorView /*scale*/) const {
    if constexpr (requires { set_.flatten(direction); }) {
      set_.flatten(direction);
    }
  }

  /// Shrinking the set toward its centre by the fraction f gives a margin of f * radius.
  void inset(VectorRef x, VectorRef probe) const {
    const double root = std::sqrt(dimension());
    const double reach = std::min(probe.maxCoeff() * root, radius_ / 2);
    probe.setConstant(reach / root);
    if (reach > 0) {
      const double kept = 1 - reach / radius_;
      x = center_ + (x - center_) / kept;
      set_.project(x);
      x = center_ + (x - center_) * kept;
    }
  }

  static void equalize(VectorRef scale) { scale.setConstant(scale.mean()); }

 private:
  Set set_;
  Vector center_;
  double radius_;
};

template <ConvexSet Set>
struct ShapeOf : std::type_identity<Set> {};

template <CenteredSet Set>
  requires(!ShapedSet<Set>)
struct ShapeOf<Set> : std::type_identity<CenteredAdapter<Set>> {};

/// A set, adapted if necessary: `Shaped<Set>{set}` is a `ShapedSet` if `Set` is probeable.
template <ConvexSet Set>
using Shaped = ShapeOf<Set>::type;

/// The centre of a set that has one, and else its point nearest to the origin.
template <ConvexSet Set>
Vector get_center(const Set& set) {
  if constexpr (ProbeableSet<Set>) {
    return set.center();
  } else {
    Vector origin = Vector::Zero(set.dimension());
    set.project(origin);
    return origin;
  }
}

}  // namespace nashkit::detail

#pragma once

#include <concepts>
#include <nashkit/core/types.hpp>

namespace nashkit {

/// A closed convex set, known by its Euclidean projection. This is all that `OnePoint` needs.
template <class Set>
concept ConvexSet = std::copy_constructible<Set> && requires(const Set& set, VectorRef x) {
  { set.dimension() } -> std::convertible_to<Index>;
  { set.project(x) } -> std::same_as<void>;
};

/// A set that contains the ball of `inner_radius()` around `center()`, which suffices for feasible
/// probing. A set with no interior also has `flatten(VectorRef direction)`, the projection onto the
/// directions of its affine hull, and contains that ball within the hull.
template <class Set>
concept CenteredSet = ConvexSet<Set> && requires(const Set& set) {
  { set.center() } -> std::convertible_to<Vector>;
  { set.inner_radius() } -> std::convertible_to<double>;
};

/// A set that supports a separate scale for each coordinate. The learners use this interface.
template <class Set>
concept ShapedSet = ConvexSet<Set> && requires(const Set& set, VectorRef x, VectorView scale) {
  // The default starting point.
  { set.center() } -> std::convertible_to<Vector>;
  // The extent along each axis: 0 for a fixed coordinate, and possibly infinite.
  { set.widths() } -> std::convertible_to<Vector>;
  // The y in the set that minimises sum (y_k - x_k)^2 / scale_k.
  set.project(x, scale);
  // The direction y of the affine hull that minimises sum (y_k - x_k)^2 / scale_k^2.
  set.flatten(x, scale);
  // inset(x, probe) moves x, and shrinks probe if it must, until x + flatten(probe z, probe) is in
  // the set for every z in [-1, 1]^d.
  set.inset(x, x);
  // Averages over the coordinates that must share one scale.
  set.equalize(x);
};

/// A set for which every probe can be made feasible.
template <class Set>
concept ProbeableSet = ShapedSet<Set> || CenteredSet<Set>;

}  // namespace nashkit

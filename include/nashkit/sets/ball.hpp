#pragma once

#include <initializer_list>
#include <iterator>
#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/sets/require_dimension.hpp>
#include <utility>

namespace nashkit {

/// {x : |x - center| <= radius}.
class Ball {
 public:
  /// `center` must be finite and not empty, and `radius` finite and at least 0.
  Ball(Vector center, double radius) : center_{std::move(center)}, radius_{radius} {
    detail::require(center_.size() > 0 && detail::all_finite(center_),
                    "Ball center is {}; it needs at least one coordinate, all finite",
                    to_string(center_));
    detail::require(radius >= 0 && radius < infinity,
                    "Ball radius is {}; it must be finite and at least 0", radius);
  }

  /// From a list of coordinates: `Ball{{0, 0}, 1}`.
  Ball(std::initializer_list<double> center, double radius)
      : Ball(Vector::Map(center.begin(), std::ssize(center)), radius) {}

  /// The number of coordinates.
  [[nodiscard]] Index dimension() const { return center_.size(); }
  /// The centre, which is the default starting point.
  [[nodiscard]] const Vector& center() const { return center_; }
  /// The radius, under the name that `CenteredSet` requires.
  [[nodiscard]] double inner_radius() const { return radius_; }

  /// Replaces `x` by its Euclidean projection.
  void project(VectorRef x) const {
    detail::require_dimension(x.size(), dimension());
    if (const double distance = (x - center_).norm(); distance > radius_) {
      x = center_ + radius_ / distance * (x - center_);
    }
  }

 private:
  Vector center_;
  double radius_;
};

}  // namespace nashkit

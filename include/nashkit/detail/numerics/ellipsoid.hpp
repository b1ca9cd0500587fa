#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <utility>

namespace nashkit::detail {

/// The ellipsoid {center + axes u : |u| <= 1} of the central-cut method. Keeping the factor, not
/// its square, preserves the digits of very thin axes.
class Ellipsoid {
 public:
  /// `rank` is the dimension of the span of `axes`.
  Ellipsoid(Vector center, Matrix axes, double rank)
      : center_{std::move(center)}, axes_{std::move(axes)}, rank_{std::max(rank, 2.0)} {}

  [[nodiscard]] const Vector& center() const { return center_; }

  /// Half the extent along each coordinate.
  [[nodiscard]] Vector compute_radii() const { return axes_.rowwise().norm(); }

  /// Shrinks to the least ellipsoid that holds its half with normal' (x - center) <= 0. Returns
  /// false if the normal is orthogonal to all axes.
  [[nodiscard]] bool cut(const Vector& normal) {
    Vector direction = axes_.transpose().lazyProduct(normal);
    if (!std::isnormal(direction.norm())) {
      return false;
    }
    direction /= direction.norm();
    const Vector axis = axes_.lazyProduct(direction);
    const double growth = rank_ / std::sqrt(rank_ * rank_ - 1);
    center_ -= axis / (rank_ + 1);
    const Vector correction = (rank_ / (rank_ + 1) - growth) * axis;
    axes_ = growth * axes_ + correction.lazyProduct(direction.transpose());
    return true;
  }

 private:
  Vector center_;
  Matrix axes_;
  double rank_;
};

}  // namespace nashkit::detail

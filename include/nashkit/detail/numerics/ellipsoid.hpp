#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/dense.hpp>  // IWYU pragma: keep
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
  [[nodiscard]] Vector compute_radii() const {
    Vector squares = Vector::Zero(center_.size());
    for (Index j = 0; j < axes_.cols(); ++j) {
      squares += axes_.col(j).cwiseAbs2();
    }
    return squares.cwiseSqrt();
  }

  /// Shrinks to the least ellipsoid that holds its half with normal' (x - center) <= 0. Returns
  /// false if the normal is orthogonal to all axes.
  [[nodiscard]] bool cut(const Vector& normal) {
    Vector direction(axes_.cols());
    for (Index j = 0; j < axes_.cols(); ++j) {
      direction[j] = axes_.col(j).dot(normal);
    }
    if (!std::isnormal(direction.norm())) {
      return false;
    }
    direction /= direction.norm();
    const Vector axis = multiply(axes_, direction);
    const double growth = rank_ / std::sqrt(rank_ * rank_ - 1);
    center_ -= axis / (rank_ + 1);
    for (Index j = 0; j < axes_.cols(); ++j) {
      axes_.col(j) = growth * axes_.col(j) + (rank_ / (rank_ + 1) - growth) * direction[j] * axis;
    }
    return true;
  }

 private:
  Vector center_;
  Matrix axes_;
  double rank_;
};

}  // namespace nashkit::detail

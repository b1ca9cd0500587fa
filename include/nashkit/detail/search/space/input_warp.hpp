#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <span>
#include <vector>

namespace nashkit::detail {

/// An increasing map of each axis of the unit cube onto itself. It is the identity, or the
/// logarithm of each variable that cannot be negative, on which power laws are nearly linear:
/// v = log(1 + u / c) / log(1 + 1 / c), where c is the distance from the lower bound to 0.
class InputWarp {
 public:
  InputWarp(const std::vector<Axis>& axes, bool is_logarithmic)
      : offsets_{Vector::Constant(std::ssize(axes), infinity)} {
    constexpr double offset_at_zero = 0.03;
    constexpr double nearly_linear = 10;
    for (Index j = 0; j < offsets_.size() && is_logarithmic; ++j) {
      const Axis& axis = axes[j];
      if (const double offset = -axis.to_unit(0); !axis.is_logarithmic() &&
                                                  !axis.is_categorical() && axis.lower >= 0 &&
                                                  axis.count() > 2 && offset < nearly_linear) {
        offsets_[j] = offset > 0 ? offset : offset_at_zero;
      }
    }
  }

  [[nodiscard]] bool is_identity() const { return offsets_.minCoeff() == infinity; }

  /// For a matrix with a point in each row. Below the cube it continues linearly.
  [[nodiscard, gnu::noinline]] Matrix apply(Matrix units) const {
    for (Index j = 0; j < units.cols(); ++j) {
      if (const double offset = offsets_[j]; offset < infinity) {
        const double scale = 1 / std::log1p(1 / offset);
        for (double& unit : units.col(j)) {
          unit = scale * (unit > 0 ? std::log(1 + unit / offset) : unit / offset);
        }
      }
    }
    return units;
  }

  [[nodiscard]] Vector apply(const Vector& unit) const {
    return get_row(apply(to_row_matrix(unit)), 0);
  }

  /// The point of the cube that is nearest to having these coordinates.
  [[nodiscard]] Vector invert(Vector warped) const {
    for (Index j = 0; j < warped.size(); ++j) {
      warped[j] = std::clamp(warped[j], 0.0, 1.0);
      if (offsets_[j] < infinity && warped[j] < 1) {
        warped[j] = offsets_[j] * std::expm1(warped[j] * std::log1p(1 / offsets_[j]));
      }
    }
    return warped;
  }

  /// dv / du along one axis.
  [[nodiscard]] double get_slope(Index axis, double unit) const {
    const double offset = offsets_[axis];
    return offset < infinity ? 1 / ((offset + std::max(unit, 0.0)) * std::log1p(1 / offset)) : 1;
  }

 private:
  Vector offsets_;  // c, or infinity for the identity
};

}  // namespace nashkit::detail

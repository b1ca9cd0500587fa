#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <functional>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/sets/probing.hpp>

namespace nashkit::detail {

/// A generous bound on the relative rounding error of a computed value.
inline constexpr double relative_rounding = 8 * epsilon;

/// The points of one player's finite differences, all inside its set. Sample k is at
/// point + offset + step_k, and the pivot at point + offset. On a box the offset is 0, and a step
/// points away from a near bound. On other sets the offset makes room for the steps, which follow
/// the affine hull. A fraction scales both, so that extrapolation to fraction 0 gives the slope at
/// the point.
class Stencil {
 public:
  static constexpr Index pivot_index = -1;

  Stencil(const ActionSet& set, const VectorView& point, const VectorView& spacing)
      : set_{set}, point_{point}, steps_{spacing} {
    if (set.polyhedron.is_box()) {
      for (Index k = 0; k < point.size(); ++k) {
        const double length = std::min(std::max(spacing[k], min_relative_step * std::abs(point[k])),
                                       max_width_fraction * set.widths[k]);
        const double sample =
            point[k] + (point[k] + length > set.polyhedron.upper[k] ? -length : length);
        steps_[k] = sample - point[k];
      }
      return;
    }
    Vector pivot = point;
    fit_probe_in_set(set.set, set.widths, pivot, steps_);
    if (compute_relative_norm(pivot - point_, steps_) > min_offset) {
      offset_ = pivot - point_;
    }
    // In a plane, the slopes sum to 0 along its normal, which gives one of them without a play.
    Index last = 0;
    steps_.maxCoeff(&last);
    normal_.setZero(point.size());
    normal_[last] = -steps_[last];
    set.set.flatten(normal_, steps_);
    normal_[last] += steps_[last];
    implied_ = normal_[last] > min_normal_fraction * steps_[last] ? last : -1;
  }

  [[nodiscard]] const Vector& steps() const { return steps_; }
  /// The signed step along coordinate k, or 0 if the coordinate is fixed.
  [[nodiscard]] double get_step(Index k) const { return steps_[k]; }
  [[nodiscard]] bool is_sampled(Index k) const { return steps_[k] != 0 && k != implied_; }
  [[nodiscard]] bool has_pivot() const { return offset_.size() > 0; }
  [[nodiscard]] double get_offset(Index k) const { return has_pivot() ? offset_[k] : 0; }

  /// The fraction of a second sample: -1, for a central difference, if that is feasible.
  [[nodiscard]] double get_second_fraction(Index k) const {
    const double mirrored = point_[k] - steps_[k];
    return has_pivot() || mirrored < set_.polyhedron.lower[k] || mirrored > set_.polyhedron.upper[k]
               ? 0.5
               : -1;
  }

  void write_pivot(double fraction, VectorRef action) const {
    for (Index k = 0; k < action.size(); ++k) {
      action[k] = point_[k] + fraction * get_offset(k);
    }
  }

  void write_sample(Index k, double fraction, VectorRef action) const {
    action.setZero();
    action[k] = fraction * steps_[k];
    if (normal_.size() > 0) {
      set_.set.flatten(action, steps_);
    }
    for (Index j = 0; j < action.size(); ++j) {
      action[j] += point_[j] + fraction * get_offset(j);
    }
  }

  /// Writes the pivot, if there is one, and each sample to `action`, and calls `visit(k, fraction)`
  /// until that returns false.
  template <std::predicate<Index, double> Visit>
  [[nodiscard]] bool for_each_sample(bool is_second, VectorRef action, Visit visit) const {
    for (Index k = pivot_index; k < action.size(); ++k) {
      if (k == pivot_index ? has_pivot() : is_sampled(k)) {
        const double fraction = is_second ? get_second_fraction(std::max<Index>(k, 0)) : 1;
        k == pivot_index ? write_pivot(fraction, action) : write_sample(k, fraction, action);
        if (!visit(k, fraction)) {
          return false;
        }
      }
    }
    return true;
  }

  /// Fills in the slope that the others imply.
  void complete_slopes(VectorRef slopes) const {
    if (implied_ >= 0) {
      slopes[implied_] = 0;
      slopes[implied_] = -normal_.dot(slopes) / normal_[implied_];
    }
  }

  /// The transposed Jacobian of a function with `output_count` outputs. `difference(sample)` is its
  /// change from the pivot to a sample. It stops at the first change that is not finite.
  [[nodiscard]] Matrix differentiate(Index output_count,
                                     const std::function<Vector(const Vector&)>& difference) const {
    Matrix slopes = Matrix::Zero(steps_.size(), output_count);
    Vector sample(steps_.size());
    for (Index k = 0; k < steps_.size(); ++k) {
      if (is_sampled(k)) {
        write_sample(k, 1, sample);
        const Vector change = difference(sample);
        for (Index output = 0; output < output_count; ++output) {
          slopes(k, output) = change[output] / steps_[k];
        }
        if (!all_finite(change)) {
          return slopes;
        }
      }
    }
    for (Index output = 0; output < output_count && implied_ >= 0; ++output) {
      complete_slopes(slopes.col(output));
    }
    return slopes;
  }

 private:
  /// A shorter step, relative to the coordinate, would lose too many digits.
  static constexpr double min_relative_step = 4096 * epsilon;
  /// Below 1/2, so that a step fits on one side of any point.
  static constexpr double max_width_fraction = 0.499;
  /// A smaller offset, in steps, is the rounding error of the set's `inset`.
  static constexpr double min_offset = 1e-6;
  /// A slope is implied only if this fraction of its step is normal to the affine hull.
  static constexpr double min_normal_fraction = 1e-3;

  ActionSet set_;
  Vector point_;
  Vector steps_;
  Vector offset_;       // empty if 0
  Vector normal_;       // empty on a box
  Index implied_ = -1;  // the coordinate whose slope the others imply, or -1
};

}  // namespace nashkit::detail

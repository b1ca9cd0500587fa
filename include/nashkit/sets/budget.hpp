#pragma once

#include <algorithm>
#include <initializer_list>
#include <nashkit/core/types.hpp>
#include <nashkit/sets/box.hpp>
#include <utility>

namespace nashkit {

/// {x : lower <= x <= upper, sum x = total}.
class Budget {
 public:
  /// `total` must be finite and lie between the sums of the lower and upper bounds of `box`.
  Budget(const Box& box, double total);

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
  [[nodiscard]] Vector center() const;

  /// Replaces `x` by its Euclidean projection.
  void project(VectorRef x) const;

  /// Replaces `x` by the y in the set that minimises sum (y_k - x_k)^2 / scale_k.
  void project(VectorRef x, VectorView scale) const;

  /// Makes `direction` sum to 0, with corrections proportional to scale_k^2.
  static void flatten(VectorRef direction, VectorView scale);

  /// Moves `x` and shrinks `probe` until every probe is feasible; see `ShapedSet`.
  void inset(VectorRef x, VectorRef probe) const;

  /// Does nothing, because each coordinate may have its own scale.
  static void equalize(VectorRef /*scale*/) {}

 private:
  struct Coordinate {
    Coordinate(double min_value, double max_value, double metric_weight)
        : lower{min_value}, upper{max_value}, weight{metric_weight} {}
    [[nodiscard]] double clamp(double x, double shift) const {
      return std::min(std::max(x - shift * weight, lower), upper);
    }
    double lower;
    double upper;
    double weight;
  };

  struct Shift {
    double value;
    bool is_exact;
  };

  static Vector compute_sums_of_others(const Vector& values);

  /// The projection is clamp(x - shift * weight) for the shift that satisfies the equality. For a
  /// distant `x` the subtraction loses precision, which a second pass restores.
  template <class Coordinates>
  void shift_to_total(VectorRef x, Coordinates coordinate) const;

  /// The sum is piecewise linear and nonincreasing in the shift, so Newton's method terminates
  /// finitely. A step that would leave the bracket goes to the next breakpoint instead.
  template <class Coordinates>
  [[nodiscard]] Shift find_shift(const VectorRef& x, Coordinates coordinate) const;

  /// The root or, if it is nearer, the next shift at which a bound becomes active or inactive.
  template <class Coordinates>
  static double find_next_breakpoint(const VectorRef& x, Coordinates coordinate, double shift,
                                     double excess);

  Vector lower_;
  Vector upper_;
  double total_;
  Vector widths_;
};

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/sets/budget_impl.hpp>
#endif

#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <nashkit/sets/linear_constraints.hpp>
#include <vector>

namespace nashkit {

/// {x : A x <= b}. It may be unbounded, and may lie in a plane, as when two rows state an equality.
class Polytope {
 public:
  /// The set `matrix * x <= limits`. Throws `InvalidArgument` if it is empty.
  Polytope(MatrixView matrix, Vector limits);

  /// The set of the x that meet the constraints, whose `players` must be empty.
  explicit Polytope(const LinearConstraints& constraints);

  /// The number of coordinates.
  [[nodiscard]] Index dimension() const { return normals_.rows(); }
  /// The extent along each axis. Above 32 coordinates, that of a bounded set with an interior is a
  /// lower estimate.
  [[nodiscard]] const Vector& widths() const { return widths_; }

  /// The mean of its extreme points along the axes, or where the widths are estimated its analytic
  /// centre. If it is unbounded, its point nearest to 0.
  [[nodiscard]] const Vector& center() const { return center_; }

  /// Replaces x by the nearest point of the set. Throws `std::runtime_error` if that fails.
  void project(VectorRef x) const;

  /// The same in the metric of `ShapedSet`.
  void project(VectorRef x, VectorView scale) const;

  /// As in `ShapedSet`.
  void flatten(VectorRef direction, VectorView scale) const;

  /// As in `ShapedSet`.
  void inset(VectorRef x, VectorRef probe) const;

  /// Each coordinate may have its own scale, so this does nothing.
  static void equalize(VectorRef /*scale*/) {}

  /// \cond
  [[nodiscard]] detail::Polyhedron to_polyhedron() const;
  /// \endcond

 private:
  static constexpr Index max_measured_dimension =
      32;  // exact extents take time like its fourth power

  struct Inequalities {
    Matrix matrix;
    Vector limits;
  };

  explicit Polytope(const Inequalities& inequalities);

  /// One row for each finite bound.
  static Inequalities to_inequalities(const LinearConstraints& constraints);

  /// A distant point loses digits in the first pass, and an extreme metric can make it fail. The
  /// second, Euclidean pass corrects both. At a degenerate vertex it may need a looser tolerance.
  template <class Lengths>
  void project_scaled(VectorRef& x, const Lengths& lengths) const;

  static double no_margin(Index /*row*/) { return 0; }

  [[nodiscard]] double compute_slack(Index j, const VectorView& x) const;

  [[nodiscard]] double compute_rounding(Index j, const VectorView& x) const;

  /// Moves x as little as possible, in units of `length`, until each row has `margin(row)` to
  /// spare. If that cannot be, it leaves x alone and returns false.
  template <class Lengths, class Margin>
  // NOLINTNEXTLINE(modernize-use-nodiscard): a first pass may fail
  bool move_inside(VectorRef x, const Lengths& length, Margin margin, double tolerance = 1) const;

  /// Returns false unless the set is bounded and has an interior.
  bool estimate_extents();

  /// A row is an equality if no point of the set leaves it any slack.
  void find_equalities();

  /// Finds the extreme points along each axis, by projecting points far beyond every face.
  void measure_extents();

  Matrix normals_;
  Vector limits_;
  Vector unit_;
  Vector center_;
  Vector widths_;
  std::vector<Index> equalities_;
};

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/sets/polytope_impl.hpp>
#endif

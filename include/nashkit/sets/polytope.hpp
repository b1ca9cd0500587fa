#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/numerics/least_distance.hpp>
#include <nashkit/detail/sets/analytic_center.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <nashkit/detail/sets/require_dimension.hpp>
#include <nashkit/detail/sets/row_bounds.hpp>
#include <nashkit/sets/linear_constraints.hpp>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

namespace nashkit {

/// {x : A x <= b}. It may be unbounded, and may lie in a plane, as when two rows state an equality.
class Polytope {
 public:
  /// The set `matrix * x <= limits`. Throws `InvalidArgument` if it is empty.
  Polytope(MatrixView matrix, Vector limits)
      : normals_{matrix.transpose()}, limits_{std::move(limits)} {
    detail::require(
        matrix.rows() == limits_.size() && matrix.cols() > 0,
        "Polytope has a {} x {} matrix and {} limits; it needs a column, and a limit for each "
        "row",
        matrix.rows(), matrix.cols(), limits_.size());
    detail::require(detail::all_finite(normals_) && detail::all_finite(limits_),
                    "Polytope has an entry that is not finite");
    unit_ = Vector::Ones(dimension());
    center_ = Vector::Zero(dimension());
    detail::require(move_inside(center_, unit_, no_margin), "Polytope is empty: no x has A x <= b");
    if (dimension() <= max_measured_dimension || !estimate_extents()) {
      find_equalities();
      measure();
    }
  }

  /// The set of the x that meet the constraints, whose `players` must be empty.
  explicit Polytope(const LinearConstraints& constraints)
      : Polytope(to_inequalities(constraints)) {}

  /// The number of coordinates.
  [[nodiscard]] Index dimension() const { return normals_.rows(); }
  /// The extent along each axis. Above 32 coordinates, that of a bounded set with an interior is a
  /// lower estimate.
  [[nodiscard]] const Vector& widths() const { return widths_; }

  /// The mean of its extreme points along the axes, or where the widths are estimated its analytic
  /// centre. If it is unbounded, its point nearest to 0.
  [[nodiscard]] const Vector& center() const { return center_; }

  /// Replaces x by the nearest point of the set. Throws `std::runtime_error` if that fails.
  void project(VectorRef x) const {
    detail::require_dimension(x.size(), dimension());
    project_scaled(x, unit_);
  }

  /// The same in the metric of `ShapedSet`.
  void project(VectorRef x, VectorView scale) const { project_scaled(x, scale.cwiseSqrt()); }

  /// As in `ShapedSet`.
  void flatten(VectorRef direction, VectorView scale) const {
    if (equalities_.empty()) {
      return;
    }
    detail::LeastDistance& plane = workspace(1);
    plane.reset(dimension(), std::ssize(equalities_));
    for (Index j = 0; const Index row : equalities_) {
      plane.normal(j) = normals_.col(row).cwiseProduct(scale);
      plane.limit(j++, 0, 0);
    }
    plane.solution() = (scale.array() > 0).select(direction.cwiseQuotient(scale), 0.0);
    plane.remove_normals();
    direction = plane.solution().cwiseProduct(scale);
  }

  /// As in `ShapedSet`.
  void inset(VectorRef x, VectorRef probe) const {
    // Flattening can turn a corner of the cube of probes onto an axis.
    const auto reach = [&](Index j) {
      const auto along = normals_.col(j).cwiseProduct(probe);
      if (equalities_.empty()) {
        return along.cwiseAbs().sum();
      }
      return std::ranges::binary_search(equalities_, j) ? 0 : std::sqrt(dimension()) * along.norm();
    };
    for (int halving = 0; halving < 64; ++halving, probe /= 2) {
      if (move_inside(x, probe, reach)) {
        return;
      }
    }
    probe.setZero();
  }

  /// Each coordinate may have its own scale, so this does nothing.
  static void equalize(VectorRef /*scale*/) {}

  /// \cond
  [[nodiscard]] detail::Polyhedron to_polyhedron() const {
    detail::Polyhedron polyhedron{dimension()};
    for (Index j = 0; j < limits_.size(); ++j) {
      detail::Polyhedron::Row row{.terms = {}, .lower = -infinity, .upper = limits_[j]};
      for (Index k = 0; k < dimension(); ++k) {
        if (normals_(k, j) != 0) {
          row.terms.push_back({.column = k, .value = normals_(k, j)});
        }
      }
      polyhedron.add_row(std::move(row));
    }
    return polyhedron;
  }
  /// \endcond

 private:
  static constexpr Index max_measured_dimension =
      32;  // exact extents take time like its fourth power

  struct Inequalities {
    Matrix matrix;
    Vector limits;
  };

  explicit Polytope(const Inequalities& inequalities)
      : Polytope(inequalities.matrix, inequalities.limits) {}

  /// One row for each finite bound.
  static Inequalities to_inequalities(const LinearConstraints& constraints) {
    detail::require(constraints.players.empty(),
                    "players has {} entries; a Polytope is one player's set, so it must be empty",
                    constraints.players.size());
    const detail::RowBounds bounds{constraints};
    Matrix dense = Matrix::Zero(constraints.matrix.rows(), constraints.matrix.cols());
    for (const auto [row, column, value] : constraints.matrix.get_entries()) {
      dense(row, column) = value;
    }
    Inequalities result{.matrix = Matrix(2 * dense.rows(), dense.cols()),
                        .limits = Vector(2 * dense.rows())};
    Index count = 0;
    for (Index row = 0; row < dense.rows(); ++row) {
      for (const auto& [sign, limit] :
           {std::pair{1.0, bounds.upper[row]}, {-1.0, -bounds.lower[row]}}) {
        if (limit < infinity) {
          result.matrix.row(count) = sign * dense.row(row);
          result.limits[count++] = limit;
        }
      }
    }
    return {.matrix = result.matrix.topRows(count), .limits = result.limits.head(count)};
  }

  /// A distant point loses digits in the first pass, and an extreme metric can make it fail. The
  /// second, Euclidean pass corrects both. At a degenerate vertex it may need a looser tolerance.
  template <class Lengths>
  void project_scaled(VectorRef& x, const Lengths& lengths) const {
    move_inside(x, lengths, no_margin);
    for (double tolerance = 1; !move_inside(x, unit_, no_margin, tolerance); tolerance *= 100) {
      if (tolerance > 1e5) {
        throw std::runtime_error{fmt::format(
            "the projection of {} onto a Polytope failed; its rows are nearly dependent",
            to_string(x))};
      }
    }
  }

  static double no_margin(Index /*row*/) { return 0; }

  /// Scratch space, so that projecting is const, thread-safe and free of allocation.
  static detail::LeastDistance& workspace(std::size_t which) {
    thread_local std::vector<detail::LeastDistance> spaces(2);
    return spaces[which];
  }

  [[nodiscard]] double slack(Index j, const VectorView& x) const {
    return limits_[j] - normals_.col(j).dot(x);
  }

  [[nodiscard]] double rounding(Index j, const VectorView& x) const {
    return 16 * detail::epsilon *
           (std::abs(limits_[j]) + normals_.col(j).cwiseProduct(x).cwiseAbs().sum());
  }

  /// Moves x as little as possible, in units of `length`, until each row has `margin(row)` to
  /// spare. If that cannot be, it leaves x alone and returns false.
  template <class Lengths, class Margin>
  // NOLINTNEXTLINE(modernize-use-nodiscard): a first pass may fail
  bool move_inside(VectorRef x, const Lengths& length, Margin margin, double tolerance = 1) const {
    const VectorView point = x;
    Index met = 0;
    while (met < limits_.size() &&
           (slack(met, point) >= margin(met) ||
            slack(met, point) + tolerance * rounding(met, point) >= margin(met))) {
      ++met;
    }
    detail::LeastDistance& problem = workspace(0);
    problem.reset(dimension(), limits_.size());
    if (met == limits_.size()) {
      return true;
    }
    for (Index j = 0; j < limits_.size(); ++j) {
      problem.normal(j) = normals_.col(j).cwiseProduct(length);
      problem.limit(j, slack(j, point) - margin(j), tolerance * rounding(j, point));
    }
    if (!problem.solve()) {
      return false;
    }
    x += problem.solution().cwiseProduct(length);
    return true;
  }

  /// Returns false unless the set is bounded and has an interior.
  bool estimate_extents() {
    Vector x = center_;
    const auto get_margin = [&](Index j) {
      return 1e6 * rounding(j, center_) + 1e-9 * normals_.col(j).norm();
    };
    std::optional<detail::AnalyticCenter> found =
        move_inside(x, unit_, get_margin) ? detail::AnalyticCenter::find(normals_, limits_, x)
                                          : std::nullopt;
    if (found) {
      center_ = std::move(found->center);
      widths_ = std::move(found->widths);
    }
    return found.has_value();
  }

  /// A row is an equality if no point of the set leaves it any slack.
  void find_equalities() {
    Vector x = center_;
    for (Index row = 0; row < limits_.size(); ++row) {
      const double least = 1e4 * rounding(row, x) + 1e-12 * normals_.col(row).norm();
      if (!move_inside(x, unit_, [&](Index j) { return j == row ? least : 0; })) {
        equalities_.push_back(row);
      }
    }
  }

  /// Finds the extreme points along each axis, by projecting points far beyond every face.
  void measure() {
    widths_ = Vector::Zero(dimension());
    Vector middle = Vector::Zero(dimension());
    for (Index k = 0; k < dimension(); ++k) {
      double size = 0;
      for (Index j = 0; j < limits_.size(); ++j) {
        size = normals_(k, j) == 0 ? size
                                   : std::max(size, slack(j, center_) / std::abs(normals_(k, j)));
      }
      size = size > 1e-12 * center_.norm() ? size : 1 + center_.norm();
      for (const double side : {-1.0, 1.0}) {
        Vector extreme = center_;
        extreme[k] += side * 1e6 * size;
        project(extreme);
        widths_[k] += side * extreme[k];
        middle += extreme / (2 * static_cast<double>(dimension()));
      }
      if (widths_[k] > 1e3 * size) {
        widths_[k] = infinity;
      } else if (widths_[k] < 1e-8 * size && !equalities_.empty()) {
        widths_[k] = 0;
      }
    }
    center_ = detail::all_finite(widths_) ? middle : center_;
    project(center_);
  }

  Matrix normals_;
  Vector limits_;
  Vector unit_;
  Vector center_;
  Vector widths_;
  std::vector<Index> equalities_;
};

}  // namespace nashkit

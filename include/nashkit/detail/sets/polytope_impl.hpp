#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/numerics/least_distance.hpp>
#include <nashkit/detail/sets/analytic_center.hpp>
#include <nashkit/detail/sets/require_dimension.hpp>
#include <nashkit/detail/sets/row_bounds.hpp>
#include <nashkit/sets/polytope.hpp>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

namespace nashkit {

namespace detail {

/// One for each thread, so that a projection is const, thread-safe and free of allocation.
inline LeastDistance& get_projection_workspace(std::size_t index) {
  thread_local std::vector<LeastDistance> workspaces(2);
  return workspaces[index];
}

}  // namespace detail

NASHKIT_INLINE Polytope::Polytope(MatrixView matrix, Vector limits)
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
    measure_extents();
  }
}

NASHKIT_INLINE Polytope::Polytope(const LinearConstraints& constraints)
    : Polytope(to_inequalities(constraints)) {}

NASHKIT_INLINE void Polytope::project(VectorRef x) const {
  detail::require_dimension(x.size(), dimension());
  project_scaled(x, unit_);
}

NASHKIT_INLINE void Polytope::project(VectorRef x, VectorView scale) const {
  project_scaled(x, scale.cwiseSqrt());
}

NASHKIT_INLINE void Polytope::flatten(VectorRef direction, VectorView scale) const {
  if (equalities_.empty()) {
    return;
  }
  detail::LeastDistance& plane = detail::get_projection_workspace(1);
  plane.reset(dimension(), std::ssize(equalities_));
  for (Index j = 0; const Index row : equalities_) {
    plane.normal(j) = normals_.col(row).cwiseProduct(scale);
    plane.limit(j++, 0, 0);
  }
  plane.solution() = (scale.array() > 0).select(direction.cwiseQuotient(scale), 0.0);
  plane.remove_normals();
  direction = plane.solution().cwiseProduct(scale);
}

NASHKIT_INLINE void Polytope::inset(VectorRef x, VectorRef probe) const {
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

NASHKIT_INLINE detail::Polyhedron Polytope::to_polyhedron() const {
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

NASHKIT_INLINE Polytope::Polytope(const Inequalities& inequalities)
    : Polytope(inequalities.matrix, inequalities.limits) {}

NASHKIT_INLINE Polytope::Inequalities Polytope::to_inequalities(
    const LinearConstraints& constraints) {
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

template <class Lengths>
void Polytope::project_scaled(VectorRef& x, const Lengths& lengths) const {
  move_inside(x, lengths, no_margin);
  for (double tolerance = 1; !move_inside(x, unit_, no_margin, tolerance); tolerance *= 100) {
    if (tolerance > 1e5) {
      throw std::runtime_error{
          fmt::format("the projection of {} onto a Polytope failed; its rows are nearly dependent",
                      to_string(x))};
    }
  }
}

NASHKIT_INLINE double Polytope::compute_slack(Index j, const VectorView& x) const {
  return limits_[j] - normals_.col(j).dot(x);
}

NASHKIT_INLINE double Polytope::compute_rounding(Index j, const VectorView& x) const {
  return 16 * detail::epsilon *
         (std::abs(limits_[j]) + normals_.col(j).cwiseProduct(x).cwiseAbs().sum());
}

template <class Lengths, class Margin>
bool Polytope::move_inside(VectorRef x, const Lengths& length, Margin margin,
                           double tolerance) const {
  const VectorView point = x;
  Index satisfied_count = 0;
  while (satisfied_count < limits_.size() &&
         (compute_slack(satisfied_count, point) >= margin(satisfied_count) ||
          compute_slack(satisfied_count, point) +
                  tolerance * compute_rounding(satisfied_count, point) >=
              margin(satisfied_count))) {
    ++satisfied_count;
  }
  detail::LeastDistance& problem = detail::get_projection_workspace(0);
  problem.reset(dimension(), limits_.size());
  if (satisfied_count == limits_.size()) {
    return true;
  }
  for (Index j = 0; j < limits_.size(); ++j) {
    problem.normal(j) = normals_.col(j).cwiseProduct(length);
    problem.limit(j, compute_slack(j, point) - margin(j), tolerance * compute_rounding(j, point));
  }
  if (!problem.solve()) {
    return false;
  }
  x += problem.solution().cwiseProduct(length);
  return true;
}

NASHKIT_INLINE bool Polytope::estimate_extents() {
  Vector x = center_;
  const auto get_margin = [&](Index j) {
    return 1e6 * compute_rounding(j, center_) + 1e-9 * normals_.col(j).norm();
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

NASHKIT_INLINE void Polytope::find_equalities() {
  Vector x = center_;
  for (Index row = 0; row < limits_.size(); ++row) {
    const double least = 1e4 * compute_rounding(row, x) + 1e-12 * normals_.col(row).norm();
    if (!move_inside(x, unit_, [&](Index j) { return j == row ? least : 0; })) {
      equalities_.push_back(row);
    }
  }
}

NASHKIT_INLINE void Polytope::measure_extents() {
  widths_ = Vector::Zero(dimension());
  Vector middle = Vector::Zero(dimension());
  for (Index k = 0; k < dimension(); ++k) {
    double size = 0;
    for (Index j = 0; j < limits_.size(); ++j) {
      size = normals_(k, j) == 0
                 ? size
                 : std::max(size, compute_slack(j, center_) / std::abs(normals_(k, j)));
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

}  // namespace nashkit

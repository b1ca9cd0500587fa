#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/least_distance.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <nashkit/detail/sets/row_bounds.hpp>
#include <nashkit/sets/linear_constraints.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Linear constraints on the variables, in the user's units.
class VariableConstraints {
 public:
  /// normal' x <= limit. An equality is two of these.
  struct Inequality {
    Vector normal;
    double limit;
    double range;  ///< Of normal' x over the box.
    bool is_equality;
  };

  VariableConstraints(const LinearConstraints& constraints, const std::vector<Axis>& axes) {
    const ConstraintMatrix& matrix = constraints.matrix;
    require(matrix.rows() == 0 || matrix.cols() == std::ssize(axes),
            "variable_constraints has {} columns; it needs one for each of {} variables",
            matrix.cols(), axes.size());
    require(constraints.players.empty(),
            "variable_constraints names {} players; its rows bind all, so players must be empty",
            constraints.players.size());
    const RowBounds bounds{constraints};
    Matrix dense = Matrix::Zero(matrix.rows(), matrix.cols());
    Vector ranges = Vector::Zero(matrix.rows());
    for (const auto [row, column, value] : matrix.get_entries()) {
      require(value == 0 || !axes[column].is_categorical(),
              "variable_constraints has the coefficient {} for {}; a categorical variable needs 0",
              value, axes[column].name);
      dense(row, column) = value;
      ranges[row] += std::abs(value) * (axes[column].upper - axes[column].lower);
    }
    for (Index row = 0; row < matrix.rows(); ++row) {
      for (const auto& [sign, limit] :
           {std::pair{1.0, bounds.upper[row]}, {-1.0, -bounds.lower[row]}}) {
        if (limit < infinity) {
          rows_.push_back({.normal = sign * get_row(dense, row),
                           .limit = limit,
                           .range = ranges[row] > 0 ? ranges[row] : 1,
                           .is_equality = bounds.lower[row] == bounds.upper[row]});
        }
      }
    }
  }

  [[nodiscard]] const std::vector<Inequality>& get_rows() const { return rows_; }

  [[nodiscard]] bool has_equalities() const {
    return std::ranges::any_of(rows_, &Inequality::is_equality);
  }

  /// Within rounding error, so that 0.1 + 0.2 <= 0.3 holds on a grid. An equality gets
  /// `equality_slack` times more.
  [[nodiscard]] bool contains(const Vector& point, double equality_slack = 1e3) const {
    return std::ranges::all_of(rows_, [&](const Inequality& row) {
      return row.normal.dot(point) - row.limit <=
             (row.is_equality ? equality_slack : 1) * compute_tolerance(row, point);
    });
  }

  /// Moves the variables in `columns` as little as possible to meet the constraints and the bounds.
  /// Whole numbers are rounded one at a time. It may fail, which `contains` then tells.
  void project(Vector& point, Rows columns, const std::vector<Axis>& axes) const {
    erase_rows_if(columns, [&](Index j) { return axes[j].lower == axes[j].upper; });
    if (contains(point, 1)) {
      return;
    }
    while (!columns.empty()) {
      // A margin keeps an inequality true in the user's own arithmetic, if the set has room for it.
      if (!move_inside(point, columns, axes, /*has_margin=*/true)) {
        move_inside(point, columns, axes, /*has_margin=*/false);
      }
      const auto discrete =
          std::ranges::find_if(columns, [&](Index j) { return axes[j].count() < infinity; });
      if (discrete == columns.end()) {
        return;
      }
      point[*discrete] = axes[*discrete].from_unit(axes[*discrete].to_unit(point[*discrete]));
      columns.erase(discrete);
    }
  }

 private:
  static double compute_tolerance(const Inequality& row, const Vector& point) {
    const double size = row.normal.cwiseProduct(point).cwiseAbs().sum();
    return 4 * epsilon * (row.is_equality ? size + row.range : size);
  }

  // NOLINTNEXTLINE(modernize-use-nodiscard): the last attempt may fail
  bool move_inside(Vector& point, const Rows& columns, const std::vector<Axis>& axes,
                   bool has_margin) const {
    const Index count = std::ssize(columns);
    const auto get_width = [&](Index k) { return axes[columns[k]].upper - axes[columns[k]].lower; };
    LeastDistance problem;
    problem.reset(count, std::ssize(rows_) + 2 * count);
    Index index = 0;
    for (const Inequality& row : rows_) {
      for (Index k = 0; k < count; ++k) {
        problem.normal(index)[k] = row.normal[columns[k]] * get_width(k);
      }
      const double margin =
          has_margin && !row.is_equality ? 1e-13 * (row.range + std::abs(row.limit)) : 0;
      problem.limit(index++, row.limit - margin - row.normal.dot(point),
                    compute_tolerance(row, point) / (row.is_equality ? 1 : 4));
    }
    for (Index k = 0; k < count; ++k) {
      const Axis& axis = axes[columns[k]];
      for (const auto& [sign, bound] : {std::pair{1.0, axis.upper}, {-1.0, axis.lower}}) {
        problem.normal(index).setZero();
        problem.normal(index)[k] = sign;
        problem.limit(index++, sign * (bound - point[columns[k]]) / get_width(k), 0);
      }
    }
    if (!problem.solve()) {
      return false;
    }
    for (Index k = 0; k < count; ++k) {
      const Axis& axis = axes[columns[k]];
      double& value = point[columns[k]];
      value += problem.solution()[k] * get_width(k);
      // A value within rounding error of a bound, or beyond it, lies on it.
      const double rounding = 8 * epsilon * get_width(k);
      if (value < axis.lower + rounding) {
        value = axis.lower;
      } else if (value > axis.upper - rounding) {
        value = axis.upper;
      }
    }
    return true;
  }

  std::vector<Inequality> rows_;
};

}  // namespace nashkit::detail

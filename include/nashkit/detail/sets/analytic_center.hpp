#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <optional>

namespace nashkit::detail {

/// The analytic centre of a polytope [Boyd2004], and estimates of its extents.
struct AnalyticCenter {
  /// For {x : normals' x <= limits}, from a point strictly inside. Empty if Newton's method does
  /// not converge, as on an unbounded set.
  static std::optional<AnalyticCenter> find(const Matrix& normals, const Vector& limits, Vector x) {
    constexpr Index max_iterations = 200;
    constexpr double tolerance = 1e-6;  // of the Newton decrement
    const Matrix rows = normals.transpose();
    for (Index iteration = 0; iteration < max_iterations; ++iteration) {
      const Vector slacks = limits - multiply(rows, x);
      const Matrix scaled = normals * slacks.cwiseInverse().asDiagonal();
      Matrix factor = Matrix::Zero(x.size(), x.size());
      add_gram(factor, scaled, 1);
      if (!factor_in_place<double>(factor)) {
        break;
      }
      const auto solve = [&](const Vector& vector) {
        return solve_lower_transposed(factor, solve_lower(factor, vector));
      };
      const Vector gradient = multiply(scaled, Vector::Ones(slacks.size()));
      const Vector step = solve(gradient);
      if (std::sqrt(step.dot(gradient)) < tolerance) {
        AnalyticCenter found{.center = x, .widths = x};
        for (Index k = 0; k < x.size(); ++k) {
          const Vector direction = solve(Vector::Unit(x.size(), k));
          const Vector rates = multiply(rows, direction).cwiseQuotient(slacks);
          found.widths[k] = direction[k] * (1 / rates.maxCoeff() - 1 / rates.minCoeff());
        }
        return found;
      }
      // No slack may shrink by more than half.
      const Vector rates = multiply(rows, step).cwiseQuotient(slacks);
      x -= step / std::max(1.0, -2 * rates.minCoeff());
    }
    return std::nullopt;
  }

  Vector center;
  /// For each axis, the extent of the chord through the extreme points of the inscribed Dikin
  /// ellipsoid.
  Vector widths;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// Returns f(x) and writes its gradient. It may return infinity where f is undefined.
using SmoothFunction = std::function<double(const VectorView& x, VectorRef gradient)>;

struct MinimizeOptions {
  Index evaluations = 200;
  double tolerance = 1e-8;  ///< Stop when a whole step promises a smaller decrease than this.
};

struct Minimum {
  Vector x;
  Vector gradient;
  double value = infinity;
  Status status = Status::out_of_budget;
};

/// Projected BFGS for a smooth function of at most a few hundred variables, each of order one,
/// between bounds.
class BoundedMinimizer {
 public:
  BoundedMinimizer(SmoothFunction function, Vector lower, Vector upper, MinimizeOptions options)
      : function_{std::move(function)},
        lower_{std::move(lower)},
        upper_{std::move(upper)},
        options_{options} {}

  [[nodiscard]] Minimum from(const Vector& start) {
    evaluations_ = 0;
    Minimum current = evaluate(start);
    hessian_ = make_diagonal_matrix(start.size(), 1);
    while (std::isfinite(current.value) && evaluations_ < options_.evaluations) {
      const Vector direction = compute_newton_direction(current);
      if (-compute_dot(current.gradient, direction) <= options_.tolerance) {
        current.status = Status::converged;
        break;
      }
      std::optional<Minimum> next = line_search(current, direction);
      if (!next) {
        current.status = Status::stalled;
        break;
      }
      update_hessian(sum_scaled(next->x, -1, current.x),
                     sum_scaled(next->gradient, -1, current.gradient));
      current = std::move(*next);
    }
    return current;
  }

 private:
  Minimum evaluate(Vector x) {
    ++evaluations_;
    for (Index k = 0; k < x.size(); ++k) {
      x[k] = std::min(std::max(x[k], lower_[k]), upper_[k]);
    }
    Minimum point{.x = std::move(x), .gradient = make_vector(lower_.size(), 0)};
    point.value = function_(point.x, point.gradient);
    return point;
  }

  /// Newton's step in the variables whose bounds are inactive.
  [[nodiscard]] Vector compute_newton_direction(const Minimum& current) const {
    Matrix hessian = hessian_;
    Vector descent(current.x.size());
    for (Index k = 0; k < descent.size(); ++k) {
      descent[k] = -current.gradient[k];
      if (descent[k] > 0 ? current.x[k] >= upper_[k] : current.x[k] <= lower_[k]) {
        for (Index j = 0; j < descent.size(); ++j) {
          hessian(k, j) = hessian(j, k) = 0;
        }
        hessian(k, k) = 1;
        descent[k] = 0;
      }
    }
    std::optional<Vector> step = solve_positive_definite(std::move(hessian), descent);
    return std::move(step ? *step : descent);
  }

  /// Backtracks along the projected ray until Armijo's condition holds.
  std::optional<Minimum> line_search(const Minimum& current, const Vector& direction) {
    constexpr double max_step_length = 2;
    double step = std::min(
        1.0, max_step_length / std::max(find_maximum(direction), -find_minimum(direction)));
    const double slope = compute_dot(current.gradient, direction);
    while (-slope * step > options_.tolerance / 100 && evaluations_ < options_.evaluations) {
      Minimum next = evaluate(sum_scaled(current.x, step, direction));
      const double change = next.value - current.value;
      if (change <
          std::min(0.0, 1e-4 * compute_dot(current.gradient, sum_scaled(next.x, -1, current.x)))) {
        return next;
      }
      const double parabola = -slope * step / (2 * (change - slope * step));
      step *= std::isfinite(parabola) ? std::clamp(parabola, 0.1, 0.5) : 0.1;
    }
    return std::nullopt;
  }

  /// The BFGS update, with Powell's damping to keep the matrix positive definite.
  void update_hessian(const Vector& step, Vector change) {
    const Vector expected = multiply(hessian_, step);
    const double expected_curvature = compute_dot(step, expected);
    double curvature = compute_dot(step, change);
    if (curvature < 0.2 * expected_curvature) {
      const double weight = 0.8 * expected_curvature / (expected_curvature - curvature);
      for (Index k = 0; k < step.size(); ++k) {
        change[k] = weight * change[k] + (1 - weight) * expected[k];
      }
      curvature = compute_dot(step, change);
    }
    for (Index k = 0; k < step.size(); ++k) {
      const auto update = [a = change[k] / curvature, b = expected[k] / expected_curvature](
                              auto entry, auto y, auto e) { return entry + (y * a - e * b); };
      double* column = get_column_data(hessian_, k);
      transform_entries(column, step.size(), update, column, change.data(), expected.data());
    }
  }

  SmoothFunction function_;
  Vector lower_;
  Vector upper_;
  MinimizeOptions options_;
  Matrix hessian_;
  Index evaluations_ = 0;
};

}  // namespace nashkit::detail

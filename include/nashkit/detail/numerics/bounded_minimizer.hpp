#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// Returns f(x) and writes its gradient. It may return infinity where f is undefined.
using SmoothFunction = std::function<double(const VectorView& x, VectorRef gradient)>;

struct MinimizeOptions {
  Index evaluations = 200;
  double tolerance = 1e-8;  ///< Stop when the predicted decrease of a full step is below this.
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

  [[nodiscard]] Minimum minimize(const Vector& start) {
    evaluations_ = 0;
    Minimum current = evaluate(start);
    hessian_ = Matrix::Identity(start.size(), start.size());
    while (std::isfinite(current.value) && evaluations_ < options_.evaluations) {
      const Vector direction = compute_newton_direction(current);
      if (-current.gradient.dot(direction) <= options_.tolerance) {
        current.status = Status::converged;
        break;
      }
      std::optional<Minimum> next = search_line(current, direction);
      if (!next) {
        current.status = Status::stalled;
        break;
      }
      update_hessian(next->x - current.x, next->gradient - current.gradient);
      current = std::move(*next);
    }
    return current;
  }

 private:
  static constexpr double max_step_length = 2;  // in the maximum norm
  static constexpr double armijo_fraction = 1e-4;
  static constexpr double min_decrease_fraction = 0.01;  // of `tolerance`; it ends a line search
  static constexpr double min_step_factor = 0.1;
  static constexpr double max_step_factor = 0.5;
  static constexpr double min_curvature_ratio = 0.2;  // of Powell's damping

  Minimum evaluate(const Vector& x) {
    ++evaluations_;
    Minimum point{.x = x.cwiseMax(lower_).cwiseMin(upper_), .gradient = Vector::Zero(x.size())};
    point.value = function_(point.x, point.gradient);
    return point;
  }

  /// Newton's step in the variables whose bounds are inactive.
  [[nodiscard]] Vector compute_newton_direction(const Minimum& current) const {
    Matrix hessian = hessian_;
    Vector descent = -current.gradient;
    for (Index k = 0; k < descent.size(); ++k) {
      if (descent[k] > 0 ? current.x[k] >= upper_[k] : current.x[k] <= lower_[k]) {
        hessian.row(k).setZero();
        hessian.col(k).setZero();
        hessian(k, k) = 1;
        descent[k] = 0;
      }
    }
    std::optional<Vector> step = solve_positive_definite(std::move(hessian), descent);
    return std::move(step ? *step : descent);
  }

  /// Backtracks along the projected ray until Armijo's condition holds.
  std::optional<Minimum> search_line(const Minimum& current, const Vector& direction) {
    double step = std::min(1.0, max_step_length / direction.cwiseAbs().maxCoeff());
    const double slope = current.gradient.dot(direction);
    while (-slope * step > min_decrease_fraction * options_.tolerance &&
           evaluations_ < options_.evaluations) {
      Minimum next = evaluate(current.x + step * direction);
      const double change = next.value - current.value;
      if (change < std::min(0.0, armijo_fraction * current.gradient.dot(next.x - current.x))) {
        return next;
      }
      const double parabola = -slope * step / (2 * (change - slope * step));
      step *= std::isfinite(parabola) ? std::clamp(parabola, min_step_factor, max_step_factor)
                                      : min_step_factor;
    }
    return std::nullopt;
  }

  /// The BFGS update, with Powell's damping to keep the matrix positive definite.
  void update_hessian(const Vector& step, Vector change) {
    const Vector expected = multiply(hessian_, step);
    const double expected_curvature = step.dot(expected);
    double curvature = step.dot(change);
    if (curvature < min_curvature_ratio * expected_curvature) {
      const double weight =
          (1 - min_curvature_ratio) * expected_curvature / (expected_curvature - curvature);
      change = weight * change + (1 - weight) * expected;
      curvature = step.dot(change);
    }
    add_outer_square(hessian_, 1 / curvature, change);
    add_outer_square(hessian_, -1 / expected_curvature, expected);
  }

  SmoothFunction function_;
  Vector lower_;
  Vector upper_;
  MinimizeOptions options_;
  Matrix hessian_;
  Index evaluations_ = 0;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/numerics/affine_vi/operators.hpp>
#include <nashkit/detail/numerics/affine_vi/problem.hpp>
#include <nashkit/detail/numerics/update_multiplier.hpp>
#include <utility>

namespace nashkit::detail {

struct ActiveSetParameters {
  /// The proximal weight is the inverse of the penalty.
  double final_penalty = 1e6;
  double penalty_growth = 100;
  Index max_multiplier_updates = 40;
  /// At the final penalty, a residual stagnates if an update leaves this fraction of it.
  double min_progress = 0.5;
  /// A residual that stagnates within this many tolerances is accepted.
  double stagnation_factor = 1e3;
  /// The line search divides the step by `backtrack_factor` until it brackets the root, down to
  /// `min_length`, and then bisects to `length_tolerance`.
  double backtrack_factor = 8;
  double min_length = 1e-30;
  double length_tolerance = 1e-3;
};

/// The proximal method of multipliers, with each subproblem solved by semismooth Newton steps,
/// which are primal-dual active-set steps [Hintermuller2002]. It tolerates dependent rows and
/// solutions that are not unique, and near a solution it needs one factorisation.
class ActiveSetMethod {
 public:
  /// It may change the active set `max_factorizations` times.
  ActiveSetMethod(const AffineVi& problem, Index max_factorizations,
                  const ActiveSetParameters& parameters = {})
      : problem_{problem}, parameters_{parameters}, remaining_steps_{max_factorizations} {}

  /// Moves the point to a solution, and returns whether its residual reached `tolerance`.
  [[nodiscard]] bool solve(AffinePoint& point, double initial_penalty, double tolerance) {
    values_ = problem_.operators.multiply_rows(point.x, false);
    double residual = infinity;
    penalty_ = initial_penalty;
    for (Index update = 0; update < parameters_.max_multiplier_updates; ++update) {
      if (!solve_subproblem(point)) {
        return false;
      }
      const double previous = std::exchange(
          residual,
          problem_.compute_residual(problem_.compute_stationarity(point), values_, point.y));
      const bool is_slow =
          penalty_ == parameters_.final_penalty && residual > parameters_.min_progress * previous;
      if (residual <= tolerance * (is_slow ? parameters_.stagnation_factor : 1)) {
        return true;
      }
      penalty_ = std::min(penalty_ * parameters_.penalty_growth, parameters_.final_penalty);
    }
    return false;
  }

 private:
  /// The multipliers that the rows' values imply, when the values move by `length * changes`.
  [[nodiscard]] Vector compute_multipliers(const Vector& center, const Vector& changes,
                                           double length) const {
    Vector y(center.size());
    for (Index j = 0; j < y.size(); ++j) {
      y[j] = update_multiplier(center[j], penalty_, values_[j] + length * changes[j],
                               problem_.lower[j], problem_.upper[j]);
    }
    return y;
  }

  [[nodiscard]] bool have_same_signs(const Vector& first, const Vector& second) const {
    for (Index j = 0; j < first.size(); ++j) {
      if (problem_.lower[j] < problem_.upper[j] &&
          ((first[j] > 0) != (second[j] > 0) || (first[j] < 0) != (second[j] < 0))) {
        return false;
      }
    }
    return true;
  }

  /// Solves stationarity(x, y(x)) + (x - center) / penalty = 0, a piecewise linear monotone
  /// equation.
  bool solve_subproblem(AffinePoint& point) {
    AffineOperators& operators = problem_.operators;
    const AffinePoint center = point;
    point.y = compute_multipliers(center.y, values_, 0);
    Vector weights(point.y.size());
    while (true) {
      for (Index j = 0; j < weights.size(); ++j) {
        weights[j] = point.y[j] != 0 || problem_.lower[j] == problem_.upper[j] ? penalty_ : 0;
      }
      if (!operators.update_factorization(problem_.shift + 1 / penalty_, weights)) {
        return false;
      }
      const Vector equation =
          problem_.compute_stationarity(point) + (point.x - center.x) / penalty_;
      const Vector step = operators.solve(-equation);
      const Vector changes = operators.multiply_rows(step, false);
      if (!all_finite(step)) {
        return false;
      }
      Vector y = compute_multipliers(center.y, changes, 1);
      const double length =
          have_same_signs(y, point.y) ? 1 : search_line(center.y, point.y, equation, step, changes);
      if (length < 1) {
        y = compute_multipliers(center.y, changes, length);
      }
      const bool is_solved = length == 1 && have_same_signs(y, point.y);
      point.x += length * step;
      point.y = std::move(y);
      values_ += length * changes;
      if (is_solved || step.dot(equation) == 0) {
        return true;
      }
      if (--remaining_steps_ <= 0) {
        return false;
      }
    }
  }

  /// The length at which the equation's component along the step changes sign, by bisection.
  [[nodiscard]] double search_line(const Vector& center, const Vector& y, const Vector& equation,
                                   const Vector& step, const Vector& changes) const {
    const Vector priced_changes = problem_.operators.multiply_rows(step, true);
    const double curvature = step.dot(problem_.operators.multiply_jacobian(step)) +
                             (problem_.shift + 1 / penalty_) * step.squaredNorm();
    const double slope = step.dot(equation);
    const auto is_past_root = [&](double length) {
      return slope + length * curvature +
                 priced_changes.dot(compute_multipliers(center, changes, length) - y) >
             0;
    };
    double below = 0;
    double above = 1;
    if (slope >= 0 || !is_past_root(above)) {
      return 1;
    }
    while (above - below > parameters_.length_tolerance * above && above > parameters_.min_length) {
      const double middle = below > 0 ? (below + above) / 2 : above / parameters_.backtrack_factor;
      (is_past_root(middle) ? above : below) = middle;
    }
    return std::min(above, std::nextafter(1.0, 0.0));  // 1 means that no root was passed
  }

  const AffineVi& problem_;
  ActiveSetParameters parameters_;
  Index remaining_steps_;
  double penalty_ = 1;
  Vector values_;  // A x
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/models/cost_link.hpp>
#include <nashkit/detail/search/models/output_model.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <optional>

namespace nashkit::detail {

/// F_j = d cost / d x_j for the owner of each variable j, under the posterior mean, and dF / dx.
struct PseudoGradient {
  PseudoGradient(const SurrogateModel& surrogate, const Vector& unit)
      : value(unit.size()), jacobian(unit.size(), unit.size()) {
    constexpr double step = 1e-3;
    const Index dimension = unit.size();
    // The point, then its neighbours along each axis; twice, to be moved either way along j.
    const Index half = dimension + 1;
    Matrix stencil(2 * half, dimension);
    for (Index j = 0; j < dimension; ++j) {
      fill_entries(get_column_data(stencil, j), 2 * half, unit[j]);
      stencil(1 + j, j) += step;
      stencil(half + 1 + j, j) += step;
    }
    for (Index player = 0; player < surrogate.space().players(); ++player) {
      const OutputModel& model = surrogate.model(player);
      const CostLink& link = model.get_link();
      for (const Index j : surrogate.space().factors()[player].columns) {
        Matrix points = stencil;
        for (Index k = 0; k < points.rows(); ++k) {
          points(k, j) += k < half ? step : -step;
        }
        const Vector means = model.predict_mean(points);
        const auto get_cost = [&](Index k) {
          return link.cost_of_objective(link.to_objective(link.to_output(means[k])));
        };
        const auto get_slope = [&](Index k) {
          return surrogate.space().axes()[j].has_slope()
                     ? (get_cost(k) - get_cost(half + k)) / (2 * step)
                     : 0;
        };
        value[j] = get_slope(0);
        for (Index k = 0; k < dimension; ++k) {
          jacobian(j, k) = (get_slope(1 + k) - value[j]) / step;
        }
      }
    }
  }

  Vector value;
  Matrix jacobian;
};

/// Newton's method on the first-order conditions of the mean game in the unit cube. It finds the
/// equilibria that best replies circle around, and finds them to many digits.
inline Vector find_stationary_point(const SurrogateModel& surrogate, Vector unit) {
  for (Index iteration = 0; iteration < 10; ++iteration) {
    PseudoGradient field{surrogate, unit};
    Matrix transposed(unit.size(), unit.size());
    for (Index j = 0; j < unit.size(); ++j) {
      const double curvature = std::max(field.jacobian(j, j), 1e-6);
      const double reply = unit[j] - field.value[j] / curvature;
      const bool is_interior = reply > 0 && reply < 1;
      field.value[j] =
          is_interior ? field.value[j] / curvature : unit[j] - std::clamp(reply, 0.0, 1.0);
      for (Index k = 0; k < unit.size(); ++k) {
        transposed(k, j) =
            is_interior ? field.jacobian(j, k) / curvature : static_cast<double>(k == j);
      }
    }
    // Least squares with a little damping, since the Jacobian may be singular.
    Matrix normal = make_diagonal_matrix(unit.size(), 1e-9);
    add_gram(normal, transposed, 1);
    const std::optional<Vector> move =
        solve_positive_definite(normal, multiply(transposed, field.value));
    const double length =
        move && all_finite(*move) ? std::max(find_maximum(*move), -find_minimum(*move)) : 0;
    if (!move || length < 1e-6) {
      break;
    }
    for (Index j = 0; j < unit.size(); ++j) {
      unit[j] = std::clamp(unit[j] - std::min(1.0, 0.3 / length) * (*move)[j], 0.0, 1.0);
    }
  }
  return unit;
}

}  // namespace nashkit::detail

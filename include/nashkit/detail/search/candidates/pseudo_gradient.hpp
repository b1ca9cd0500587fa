#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/numerics/dense.hpp>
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
    Matrix stencil = unit.transpose().replicate(2 * half, 1);
    for (Index j = 0; j < dimension; ++j) {
      stencil(1 + j, j) += step;
      stencil(half + 1 + j, j) += step;
    }
    for (Index player = 0; player < surrogate.get_space().get_player_count(); ++player) {
      for (const Index j : surrogate.get_space().get_factors()[player].columns) {
        QueryPoints query{.units = stencil};
        for (Index k = 0; k < stencil.rows(); ++k) {
          query.units(k, j) += k < half ? step : -step;
        }
        const Vector means = surrogate.predict_output(player, query);
        const auto get_cost = [&](Index k) {
          return surrogate.objective_to_cost(player,
                                             surrogate.output_to_objective(player, means[k]));
        };
        const auto get_slope = [&](Index k) {
          return surrogate.get_space().get_axes()[j].has_slope()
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
  const NashParameters& parameters = surrogate.get_parameters().nash;
  for (Index iteration = 0; iteration < parameters.max_newton_iterations; ++iteration) {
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
    Matrix normal = 1e-9 * Matrix::Identity(unit.size(), unit.size());
    add_gram(normal, transposed, 1);
    const std::optional<Vector> move = solve_positive_definite(normal, transposed * field.value);
    const double length = move && all_finite(*move) ? move->cwiseAbs().maxCoeff() : 0;
    if (!move || length < 1e-6) {
      break;
    }
    unit =
        (unit - std::min(1.0, parameters.max_newton_step / length) * *move).cwiseMax(0).cwiseMin(1);
  }
  return unit;
}

}  // namespace nashkit::detail

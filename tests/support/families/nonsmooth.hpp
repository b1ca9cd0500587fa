#pragma once

#include "tests/support/families/instance.hpp"

namespace games {

/// A firm buys inputs at fixed prices, and its output is limited by the scarcest.
inline Instance generate_complements(Random& random) {
  const Index size = 2 + random.below(3);
  const Vector yields = draw_uniform(random, size, 0.5, 2);
  const Vector prices = draw_uniform(random, size, 0.5, 2);
  const double value = random.uniform(1.2, 3) * prices.cwiseQuotient(yields).sum();
  return {
      .game = make_single_player_game(
          Box{Vector::Zero(size), Vector::Constant(size, 10)},
          [=](VectorView x) { return prices.dot(x) - value * yields.cwiseProduct(x).minCoeff(); }),
      .solution = 10 * yields.minCoeff() * yields.cwiseInverse(),
      .trap = Vector::Zero(size)};
}

inline Instance generate_diagonal_kink(Random& random) {
  const double weight = draw_log_uniform(random, 0.3, 30);
  const double target = random.uniform(1, 9);
  return {.game = make_single_player_game(Box{{0, 0}, {10, 10}},
                                          [=](VectorView x) {
                                            return weight * std::abs(x[0] - x[1]) +
                                                   std::pow(x.sum() - 2 * target, 2) / 10;
                                          }),
          .solution = Vector::Constant(2, target),
          .trap = Vector::Constant(2, target + 0.5)};
}

/// A quadratic game plus terms w |c' x - b| in each player's action, about half of them at their
/// kink. `rotation` scales a further skew coupling of the players.
inline Instance make_kinked_game(Random& random, double rotation) {
  const Sets sets = draw_cubes(random, 5, 4, -5, 5);
  const Index size = nashkit::Layout{sets}.dimension();
  QuadraticCosts costs{sets, draw_uniform(random, size, -2, 2), random};
  for (Index i = 0; i < size && rotation > 0; ++i) {
    for (Index j = 0; j < costs.layout.offset(costs.layout.owner(i)); ++j) {
      const double coupling = rotation * random.normal();
      costs.jacobian(i, j) += coupling;
      costs.jacobian(j, i) -= coupling;
    }
  }
  Matrix normals = Matrix::Zero(size, size);
  Vector offsets(size);
  for (Index k = 0; k < size; ++k) {
    const Index owner = costs.layout.owner(k);
    costs.layout.slice(normals.col(k), owner) =
        random.uniform(0.3, 2) * draw_uniform(random, costs.layout.size(owner), -1, 1).normalized();
    const double distance = random.uniform() < 0.5 ? 0 : random.uniform(-1, 1);
    offsets[k] = normals.col(k).dot(costs.center) - distance;
    costs.slope -=
        (distance == 0 ? random.uniform(-0.8, 0.8) : std::copysign(1, distance)) * normals.col(k);
  }
  const auto cost = [=](Index player, VectorView x) {
    double total = costs(player, x);
    for (Index k = costs.layout.offset(player); k < costs.layout.offset(player + 1); ++k) {
      total += std::abs(normals.col(k).dot(x) - offsets[k]);
    }
    return total;
  };
  return {.game = from_player_costs(sets, cost), .solution = costs.center};
}

inline Instance generate_kinked_game(Random& random) { return make_kinked_game(random, 0); }

/// Part of each cost is metered in steps, and a linear fee is exact.
inline Instance generate_rounded_game(Random& random) {
  const Sets sets = draw_cubes(random, 3, 2, 0, 10);
  const Index size = nashkit::Layout{sets}.dimension();
  QuadraticCosts costs{sets, draw_uniform(random, size, 2, 8), random};
  const Vector fees = draw_uniform(random, size, -1, 1);
  costs.slope = -fees;
  const double step = draw_log_uniform(random, 1e-4, 3e-3);
  const auto cost = [=](Index player, VectorView x) {
    return step * std::round(costs(player, x) / step) +
           costs.layout.view(fees, player).dot(costs.layout.view(x, player));
  };
  return {.game = from_player_costs(sets, cost), .solution = costs.center};
}

/// Each player is indifferent within a band around its target, which follows the next player's
/// action.
inline Instance generate_dead_bands(Random& random) {
  const Index count = 2 + random.below(4);
  const Vector targets = draw_uniform(random, count, 10, 60);
  const double band = random.uniform(0.5, 5);
  const double power = random.uniform() < 0.5 ? 1 : 2;
  const auto compute_excess = [=](Index i, const VectorView& x) {
    const double distance = x[i] - targets[i] - 0.3 * x[(i + 1) % count];
    return distance - std::clamp(distance, -band, band);
  };
  const auto find_nearest = [=](Vector x) {
    for (Index step = 0; step < 40 * count; ++step) {
      x[step % count] -= compute_excess(step % count, x);
    }
    return x;
  };
  return {.game = from_player_costs(Sets(count, Box{0, 100}),
                                    [=](Index i, VectorView x) {
                                      return std::pow(std::abs(compute_excess(i, x)), power);
                                    }),
          .solution = find_nearest(targets),
          .find_nearest = find_nearest};
}

/// Generators with piecewise linear costs and a small quadratic term meet a demand exactly.
inline Instance generate_merit_order(Random& random) {
  const Index count = 3 + random.below(6);
  const Vector knees = draw_uniform(random, count, 2, 8);
  const Vector low_rates = draw_uniform(random, count, 1, 4);
  const Vector surcharges = draw_uniform(random, count, 1, 4);
  const double price = random.uniform(4, 6);
  Vector solution(count);
  for (Index i = 0; i < count; ++i) {
    const double unconstrained = (price - low_rates[i]) / 0.2;
    solution[i] =
        std::min(10.0, std::clamp(knees[i], unconstrained - surcharges[i] / 0.2, unconstrained));
  }
  const Game game = from_player_costs(Sets(count, Box{0, 10}), [=](Index i, VectorView x) {
    return x[i] * (low_rates[i] + 0.1 * x[i]) + surcharges[i] * std::max(0.0, x[i] - knees[i]);
  });
  const Vector demand = Vector::Constant(1, solution.sum());
  return {
      .game = game.subject_to({.matrix = Matrix::Ones(1, count), .lower = demand, .upper = demand}),
      .solution = solution};
}

/// Generators with two linear cost segments meet a demand that one of them must follow.
inline Instance generate_linear_dispatch(Random& random) {
  const Index count = 4 + random.below(60);
  const Vector rates = draw_uniform(random, count, 20, 60);
  const Vector knees = draw_uniform(random, count, 30, 70);
  Vector solution(count);
  for (Index i = 0; i < count; ++i) {
    solution[i] =
        (rates[i] < rates[0] ? knees[i] : 0) + (rates[i] + 10 < rates[0] ? 100 - knees[i] : 0);
  }
  solution[0] = random.uniform(0.2, 0.8) * knees[0];
  const Game game = from_player_costs(Sets(count, Box{0, 100}), [=](Index i, VectorView x) {
    return rates[i] * x[i] + 10 * std::max(0.0, x[i] - knees[i]);
  });
  const Vector demand = Vector::Constant(1, solution.sum());
  return {
      .game = game.subject_to({.matrix = Matrix::Ones(1, count), .lower = demand, .upper = demand}),
      .solution = solution};
}

/// A quadratic cost that is one of `penalties` beyond a plane that follows no axis.
inline Instance make_hidden_constraint(Random& random, const std::array<double, 3>& penalties) {
  const Index size = 2 + random.below(3);
  const Vector solution = draw_uniform(random, size, 1, 4);
  const Vector normal = draw_uniform(random, size, 0.3, 1);
  const Vector weights = draw_uniform(random, size, 0.5, 3);
  const Vector target = solution - random.uniform(0.5, 3) * normal.cwiseQuotient(weights);
  const double penalty = penalties[random.below(3)];
  return {.game = make_single_player_game(Box{Vector::Zero(size), Vector::Constant(size, 10)},
                                          [=](VectorView x) {
                                            return normal.dot(x - solution) < 0
                                                       ? penalty
                                                       : weights.dot((x - target).cwiseAbs2());
                                          }),
          .solution = solution};
}

inline Instance generate_hidden_constraint(Random& random) {
  return make_hidden_constraint(random, {infinity, 1e9, 1e20});
}

/// The largest of several convex quadratics, all equal at the solution, with no bounds.
inline Instance generate_minimax(Random& random) {
  const Index size = 3 + random.below(8);
  const Index count = 2 + random.below(size - 1);
  const Vector solution = draw_log_uniform(random, 0.1, 10) * draw_uniform(random, size, -1, 1);
  Matrix slopes = draw_log_uniform(random, 1, 100) * detail::gaussian(size, count, random);
  slopes.colwise() -= Vector{slopes.rowwise().mean()};
  const Vector curvatures = draw_uniform(random, count, 1, 10);
  return {.game = make_single_player_game(
              Box{Vector::Constant(size, -infinity), Vector::Constant(size, infinity)},
              [=](VectorView x) {
                double cost = -infinity;
                for (Index j = 0; j < count; ++j) {
                  cost = std::max(cost, slopes.col(j).dot(x - solution) +
                                            curvatures[j] * (x - solution).squaredNorm());
                }
                return cost - 1;
              }),
          .solution = solution};
}

}  // namespace games

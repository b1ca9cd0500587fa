#pragma once

#include <array>

#include "tests/support/families/families.hpp"

// Families for `solve` and `gap` alone. Each needs one of their methods or guards.

namespace games {

/// A quadratic cost whose Hessian has a random basis, and a condition number from 1e3 to 1e8.
inline Instance generate_ill_conditioned_gradient(Random& random) {
  const Index size = 3 + random.below(10);
  const double condition = draw_log_uniform(random, 1e3, 1e8);
  const Vector solution = draw_uniform(random, size, 1, 4);
  Matrix hessian = Matrix::Zero(size, size);
  for (Index k = 0; k < size; ++k) {
    hessian(k, k) = std::pow(condition, -static_cast<double>(k) / static_cast<double>(size - 1));
  }
  for (Index reflection = 0; reflection < size; ++reflection) {
    const Vector normal = draw_uniform(random, size, -1, 1).normalized();
    const Matrix householder =
        Matrix::Identity(size, size) - 2 * normal.lazyProduct(normal.transpose());
    hessian = householder.lazyProduct(hessian.lazyProduct(householder).eval()).eval();
  }
  const auto gradient = [=](VectorView x, VectorRef slopes) {
    slopes = hessian.lazyProduct(Vector{x - solution});
  };
  const auto cost = [=](VectorView x) {
    const Vector offset = x - solution;
    return offset.dot(hessian.lazyProduct(offset)) / 2;
  };
  return {.game = make_single_player_game(Box{Vector::Zero(size), Vector::Constant(size, 10)}, cost)
                      .with_gradient(gradient),
          .solution = solution};
}

/// Each player has two wells, and starts in the worse one.
inline Instance generate_double_wells_gradient(Random& random) {
  const Index count = 1 + random.below(5);
  const double tilt = random.uniform(0.1, 0.8);
  const auto compute_slope = [=](double x) { return 4 * x * (x * x - 1) + tilt; };
  const Game game = from_player_costs(
      Sets(count, Box{-2, random.uniform(2.5, 5)}),
      [=](Index i, VectorView x) { return std::pow(x[i] * x[i] - 1, 2) + tilt * x[i]; });
  return {.game = game.with_gradient(
              [=](VectorView x, VectorRef slopes) { slopes = x.unaryExpr(compute_slope); }),
          .solution = Vector::Constant(count, find_root(compute_slope, -2, -0.6)),
          .start = Vector::Ones(count)};
}

/// Two players on balls, which the Newton method cannot take, with a map that mostly rotates.
inline Instance generate_rotation_on_balls(Random& random) {
  const Index size = 10 + random.below(20);
  const Matrix coupling = detail::gaussian(size, size, random);
  const Vector solution = draw_uniform(random, 2 * size, -1, 1);
  const double damping = draw_log_uniform(random, 1e-3, 1e-1);
  const auto gradient = [=](VectorView x, VectorRef slopes) {
    const Vector offset = x - solution;
    slopes << coupling.lazyProduct(offset.tail(size)),
        -coupling.transpose().lazyProduct(offset.head(size));
    slopes += damping * offset;
  };
  const auto cost = [=](Index i, VectorView x) {
    const Vector offset = x - solution;
    return (i == 0 ? 1 : -1) * offset.head(size).dot(coupling.lazyProduct(offset.tail(size))) +
           damping * offset.segment(i * size, size).squaredNorm() / 2;
  };
  return {
      .game = from_player_costs(Sets(2, nashkit::Ball{Vector::Zero(size), std::sqrt(size)}), cost)
                  .with_gradient(gradient),
      .solution = solution};
}

/// A quadratic game plus a large constant, whose rounding limits the differences.
inline Instance generate_large_offset(Random& random) {
  const double offset = draw_log_uniform(random, 1e5, 1e11);
  const Sets sets = draw_cubes(random, 4, 3, -5, 5);
  const QuadraticCosts costs{sets, draw_uniform(random, nashkit::Layout{sets}.dimension(), -2, 2),
                             random};
  return {
      .game = from_player_costs(sets, [=](Index i, VectorView x) { return offset + costs(i, x); }),
      .solution = costs.center};
}

/// Each player matches a fraction of the next one's action, so that best responses contract slowly.
inline Instance generate_kinked_consensus(Random& random) {
  const Index count = 2 + random.below(3);
  const double leak = draw_log_uniform(random, 1e-8, 1e-2);
  const double target = random.uniform(1, 4);
  return {.game = from_player_costs(Sets(count, Box{0, 10}),
                                    [=](Index i, VectorView a) {
                                      return std::abs(a[i] - (1 - leak) * a[(i + 1) % count] -
                                                      leak * target);
                                    }),
          .solution = Vector::Constant(count, target)};
}

/// The start is in a region in which the cost is constant along every axis.
inline Instance generate_plateau(Random& random) {
  const Index size = 2 + random.below(2);
  const Vector solution = draw_uniform(random, size, 5, 8);
  const double radius = random.uniform(3, 4.5);
  const Vector start = Vector::Constant(size, 0.25);
  return {
      .game = make_single_player_game(
          Box{Vector::Zero(size), Vector::Constant(size, 10)},
          [=](VectorView x) { return std::min((x - solution).squaredNorm(), radius * radius); }),
      .solution = solution,
      .start = start,
      .trap = start};
}

/// Best responses diverge, so only a method for kinks can solve it.
inline Instance generate_kinked_rotation(Random& random) { return make_kinked_game(random, 3); }

inline Instance generate_small_penalty(Random& random) {
  return make_hidden_constraint(random, {1e3, 1e4, 1e5});
}

/// One player with too many coordinates for the bundle method, which a chain of springs couples.
inline Instance generate_long_chain(Random& random) {
  const Index size = 41 + random.below(20);
  const Vector solution = draw_uniform(random, size, 3, 7);
  const double stiffness = draw_log_uniform(random, 1, 100);
  const auto cost = [=](VectorView x) {
    const Vector offset = x - solution;
    return offset.squaredNorm() +
           stiffness * (offset.head(size - 1) - offset.tail(size - 1)).squaredNorm();
  };
  return {
      .game = make_single_player_game(Box{Vector::Zero(size), Vector::Constant(size, 10)}, cost),
      .solution = solution,
      .trap = solution.array() + 1};
}

/// A quadratic game with each coordinate in its own unit, whose units `solve` does not estimate at
/// the start.
inline Instance generate_mixed_units_gradient(Random& random) {
  const Sets sets(17 + random.below(10), Box{0, infinity});
  const Index size = std::ssize(sets);
  const QuadraticCosts costs{sets, draw_uniform(random, size, 1, 3), random};
  Vector units(size);
  for (double& unit : units) {
    unit = draw_log_uniform(random, 1e-9, 1e9);
  }
  const auto gradient = [=](VectorView x, VectorRef slopes) {
    slopes = costs.jacobian.lazyProduct(Vector{x.cwiseQuotient(units) - costs.center})
                 .cwiseQuotient(units);
  };
  const Game game = from_player_costs(
      sets, [=](Index i, VectorView x) { return costs(i, x.cwiseQuotient(units).eval()); });
  return {.game = game.with_gradient(gradient),
          .solution = costs.center.cwiseProduct(units),
          .units = units};
}

inline constexpr std::array solver_families{
    Family{.name = "kinked consensus", .generate = generate_kinked_consensus},
    Family{.name = "kinked rotation",
           .generate = generate_kinked_rotation,
           .expected_status = nashkit::Status::stalled},
    Family{.name = "plateau", .generate = generate_plateau, .is_monotone = false},
    Family{.name = "small penalty", .generate = generate_small_penalty},
    Family{.name = "long chain", .generate = generate_long_chain},
    Family{.name = "mixed units gradient", .generate = generate_mixed_units_gradient},
    Family{.name = "ill-conditioned gradient", .generate = generate_ill_conditioned_gradient},
    Family{.name = "double wells gradient",
           .generate = generate_double_wells_gradient,
           .is_monotone = false},
    Family{.name = "rotation on balls", .generate = generate_rotation_on_balls},
    Family{.name = "large offset", .generate = generate_large_offset}};

}  // namespace games

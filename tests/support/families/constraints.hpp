#pragma once

#include <nashkit/sets/polytope.hpp>

#include "tests/support/families/instance.hpp"

namespace games {

/// Only the sum of the coordinates matters, so the solutions form a face of a box or a polytope.
inline Instance generate_substitutes(Random& random) {
  const Index size = 2 + random.below(3);
  const bool is_capped = random.uniform() < 0.5;
  const double optimum = is_capped ? random.uniform(110, 200) : random.uniform(10, 90);
  const double total = std::min(optimum, 100.0);
  Matrix rows(size + 1, size);
  rows << -Matrix::Identity(size, size), Matrix::Ones(1, size);
  const AnySet set = is_capped ? AnySet{nashkit::Polytope{rows, 100 * Vector::Unit(size + 1, size)}}
                               : AnySet{Box{Vector::Zero(size), Vector::Constant(size, 100)}};
  const double curvature = draw_log_uniform(random, 0.01, 10);
  return {.game = make_single_player_game(
              set, [=](VectorView x) { return curvature * x.sum() * (x.sum() - 2 * optimum); }),
          .solution = Vector::Constant(size, total / static_cast<double>(size)),
          .start = draw_uniform(random, size, 10, 24),
          .find_nearest = [=](const Vector& x) {
            return Vector{x.array() + (total - x.sum()) / static_cast<double>(size)};
          }};
}

/// Independent linear programs: each player builds capacities k of three technologies, and supplies
/// s.
inline Instance make_capacity_game(const Vector& demands) {
  const Index count = demands.size();
  const Vector rates = vector({4, 1, 12, 0.03, 0.05, 0.001});
  const Vector yields = vector({40, 20, 80});
  Matrix rows = Matrix::Zero(4 * count, 6 * count);
  Vector limits = Vector::Zero(4 * count);
  Vector solution(6 * count);
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < 3; ++j) {
      rows(4 * i + j, 6 * i + j) = -yields[j];
      rows(4 * i + j, 6 * i + 3 + j) = 1;
      rows(4 * i + 3, 6 * i + 3 + j) = -1;
    }
    limits[4 * i + 3] = -demands[i];
    solution.segment(6 * i, 6) << 100, 100, (demands[i] - 6000) / 80, 4000, 2000, demands[i] - 6000;
  }
  const Box set{Vector::Zero(6), vector({100, 100, 100, infinity, infinity, infinity})};
  return {.game = from_player_costs(
                      Sets(count, set),
                      [=](Index i, VectorView x) { return rates.dot(x.segment(6 * i, 6)); })
                      .subject_to(rows, limits),
          .solution = solution};
}

inline Instance generate_capacity_game(Random& random) {
  return make_capacity_game(draw_uniform(random, 2 + random.below(11), 7000, 13000));
}

/// A quadratic game with planted equalities, ranges and inequalities. With `binds_one`, each row
/// binds only one player, who has the largest coefficient in it.
inline Instance make_row_game(Random& random, bool binds_one) {
  const Sets sets = draw_cubes(random, 5, 3, -5, 5);
  const nashkit::Layout layout{sets};
  const Index size = layout.dimension();
  QuadraticCosts costs{sets, draw_uniform(random, size, -2, 2), random};
  std::vector<nashkit::LinearConstraints> blocks;
  for (Index row = 0; row < (binds_one ? layout.parts() : 1 + size / 2); ++row) {
    Vector normal =
        draw_uniform(random, size, -1, 1) * (binds_one ? 0.3 / static_cast<double>(size) : 1);
    Vector priced = normal;
    if (binds_one) {
      normal[layout.offset(row)] = 1;
      priced.setZero();
      layout.slice(priced, row) = layout.view(normal, row);
    }
    // Kinds 0 to 3 are an equality, a range held from above, a lower bound that holds, and a slack
    // range.
    const Index kind = random.below(4);
    const double value = normal.dot(costs.center);
    costs.slope -= std::array{random.uniform(-2, 2), random.uniform(0.2, 2),
                              random.uniform(-2, -0.2), 0.0}[kind] *
                   priced;
    blocks.push_back({.matrix = normal.transpose(),
                      .lower = vector({value - std::array{0, 1, 0, 1}[kind]}),
                      .upper = vector({value + std::array{0.0, 0.0, infinity, 1.0}[kind]}),
                      .players = binds_one ? std::vector{row} : std::vector<Index>{}});
  }
  Game game = from_player_costs(sets, costs);
  for (const nashkit::LinearConstraints& block : blocks) {
    game = game.subject_to(block);
  }
  return {.game = game, .solution = costs.center};
}

inline Instance generate_shared_rows(Random& random) { return make_row_game(random, false); }
inline Instance generate_private_rows(Random& random) { return make_row_game(random, true); }

/// A quadratic game within a shared ball, whose boundary holds the solution.
inline Instance generate_shared_ball(Random& random) {
  const Sets sets = draw_cubes(random, 4, 3, -5, 5);
  QuadraticCosts costs{sets, draw_uniform(random, nashkit::Layout{sets}.dimension(), -2, 2),
                       random};
  costs.slope = -draw_log_uniform(random, 0.1, 10) * costs.center;
  const auto compute_excess = [limit = costs.center.squaredNorm()](VectorView x, VectorRef values) {
    values[0] = x.squaredNorm() - limit;
  };
  return {
      .game = from_player_costs(sets, costs).subject_to({.count = 1, .function = compute_excess}),
      .solution = costs.center};
}

inline Instance generate_mixed_sets(Random& random) {
  Known known = random_game(Kind::strongly_monotone, random.below(1'000'000));
  return {.game = std::move(known.game), .solution = std::move(known.solution)};
}

/// Each player has two wells, and the centre of its set is nearer to the worse one.
inline Instance generate_double_wells(Random& random) {
  const Index count = 1 + random.below(3);
  const double tilt = random.uniform(0.1, 0.8);
  const double best = find_root([&](double x) { return 4 * x * (x * x - 1) + tilt; }, -2, -0.6);
  Instance instance{.game = from_player_costs(Sets(count, Box{-2, random.uniform(2.5, 8)}),
                                              [=](Index i, VectorView x) {
                                                return std::pow(x[i] * x[i] - 1, 2) + tilt * x[i];
                                              }),
                    .solution = Vector::Constant(count, best),
                    .trap = Vector::Constant(count, best)};
  instance.trap[0] = find_root([&](double x) { return 4 * x * (x * x - 1) + tilt; }, 0.6, 2);
  return instance;
}

/// Concave costs, stationary at the centre. The equilibria are corners.
inline Instance generate_concave_game(Random& random) {
  const double bound = random.uniform(1, 10);
  const double coupling = random.uniform(0.5, 1.5);
  return {.game = from_player_costs(
              Sets(2, Box{-bound, bound}),
              [=](Index i, VectorView a) { return -a[i] * (a[i] + coupling * a[1 - i]); }),
          .solution = Vector::Constant(2, bound),
          .find_nearest = [=](const Vector& a) {
            return Vector{Vector::Constant(2, std::copysign(bound, a.sum()))};
          }};
}

}  // namespace games

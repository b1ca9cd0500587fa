#pragma once

#include "tests/support/families/instance.hpp"

namespace games {

/// A quadratic game on [0, inf), with each coordinate in its own unit from 1e-9 to 1e9.
inline Instance generate_mixed_units(Random& random) {
  const Sets sets = draw_cubes(random, 4, 3, 0, infinity);
  const Index size = nashkit::Layout{sets}.dimension();
  const Vector target = draw_uniform(random, size, -1, 3);
  QuadraticCosts costs{sets, target.cwiseMax(0.0), random};
  costs.slope = costs.center - target;
  Vector units(size);
  for (double& unit : units) {
    unit = draw_log_uniform(random, 1e-9, 1e9);
  }
  return {.game = from_player_costs(
              sets, [=](Index i, VectorView x) { return costs(i, x.cwiseQuotient(units).eval()); }),
          .solution = costs.center.cwiseProduct(units),
          .units = units};
}

/// A narrow valley, whose two coordinates belong to one player or to two with a common cost.
inline Instance generate_narrow_valley(Random& random) {
  const double stiffness = draw_log_uniform(random, 1e3, 1e7);
  const double target = random.uniform(1, 4);
  const Sets sets =
      random.uniform() < 0.5 ? Sets{Box{{0, 0}, {10, 12}}} : Sets{Box{0, 10}, Box{0, 12}};
  return {.game = from_player_costs(sets,
                                    [=](Index, VectorView x) {
                                      return stiffness * std::pow(x[0] - x[1], 2) +
                                             std::pow(x.sum() - 2 * target, 2);
                                    }),
          .solution = Vector::Constant(2, target),
          .trap = sets.size() == 1 ? Vector{Vector::Constant(2, 5.45)} : Vector{}};
}

/// Price competition with logit demand, and upper bounds so high that demand at the centre is near
/// 0.
inline Instance generate_logit_prices(Random& random) {
  const Index count = 2 + random.below(4);
  const Vector qualities = draw_uniform(random, count, 1, 4);
  const Vector unit_costs = draw_uniform(random, count, 0.5, 2);
  const double sensitivity = random.uniform(0.5, 2);
  const auto compute_share = [=](Index i, const VectorView& prices) {
    double total = 1;
    for (Index j = 0; j < count; ++j) {
      total += std::exp(qualities[j] - sensitivity * prices[j]);
    }
    return std::exp(qualities[i] - sensitivity * prices[i]) / total;
  };
  Vector solution = unit_costs;
  for (Index step = 0; step < 40 * count; ++step) {
    const Index i = step % count;
    solution[i] = find_root(
        [&](double price) {
          solution[i] = price;
          return sensitivity * (price - unit_costs[i]) * (1 - compute_share(i, solution)) - 1;
        },
        0, 50);
  }
  return {.game = from_player_costs(
              Sets(count, Box{0, draw_log_uniform(random, 50, 5000)}),
              [=](Index i, VectorView p) { return (unit_costs[i] - p[i]) * compute_share(i, p); }),
          .solution = solution};
}

/// Tullock's contest, from efforts of 1e-9. Weak players make none.
inline Instance generate_contest(Random& random) {
  const Index count = 2 + random.below(5);
  const Vector values = draw_log_uniform(random, 0.1, 1000) * draw_uniform(random, count, 1, 3);
  const auto compute_shares = [&](double total) {
    return Vector{(1 - total / values.array()).max(0.0)};
  };
  const double total =
      find_root([&](double sum) { return 1 - compute_shares(sum).sum(); }, 0, values.maxCoeff());
  return {.game = from_player_costs(
              Sets(count, Box{1e-9, infinity}),
              [=](Index i, VectorView a) { return a[i] - values[i] * a[i] / a.sum(); }),
          .solution = (total * compute_shares(total)).cwiseMax(1e-9)};
}

/// Cournot competition with isoelastic demand, loose bounds and a pole where nothing is made.
inline Instance generate_isoelastic_market(Random& random) {
  const Index count = 2 + random.below(5);
  const Vector unit_costs = draw_uniform(random, count, 1, 2);
  const double elasticity = random.uniform(1.05, 2);
  const double demand = draw_log_uniform(random, 10, 1e4);
  const auto compute_shares = [&](double price) {
    return Vector{(elasticity * (1 - unit_costs.array() / price)).max(0.0)};
  };
  const double price =
      find_root([&](double value) { return compute_shares(value).sum() - 1; }, 1, 100);
  return {.game = from_player_costs(Sets(count, Box{0, demand * draw_log_uniform(random, 1, 1e5)}),
                                    [=](Index i, VectorView q) {
                                      return q[i] * (unit_costs[i] -
                                                     std::pow(demand / q.sum(), 1 / elasticity));
                                    }),
          .solution = demand * std::pow(price, -elasticity) * compute_shares(price)};
}

/// Logarithmic barriers, whose costs are infinite at the lower bound.
inline Instance generate_barriers(Random& random) {
  const Index count = 1 + random.below(4);
  const Vector solution = draw_log_uniform(random, 0.01, 2) * draw_uniform(random, count, 0.5, 2);
  const Vector weights = solution.array() * (1 + 0.1 * (solution.sum() + solution.array()));
  return {.game = from_player_costs(Sets(count, Box{0, 10}),
                                    [=](Index i, VectorView x) {
                                      return x[i] * (1 + 0.1 * x.sum()) -
                                             weights[i] * std::log(x[i]);
                                    }),
          .solution = solution};
}

/// Two feedback gains for one unstable scalar plant. An unstable loop costs infinity, or 1e9.
inline Instance generate_feedback_gains(Random& random) {
  const double pole = random.uniform(1.05, 1.3);
  const double effort = random.uniform(300, 2000);
  const double unit = draw_log_uniform(random, 1e-6, 1e6);
  const double penalty = random.uniform() < 0.5 ? infinity : 1e9;
  const auto compute_slope = [&](double gain) {
    const double loop = pole - 20 * gain;
    return effort * gain * (1 - loop * loop) - 10 * loop * (1 + effort * gain * gain);
  };
  const auto cost = [=](Index i, VectorView x) {
    const double loop = pole - 10 * x.sum() / unit;
    return std::abs(loop) < 1 ? (1 + effort * std::pow(x[i] / unit, 2)) / (1 - loop * loop)
                              : penalty;
  };
  return {
      .game = from_player_costs(Sets(2, Box{-infinity, infinity}), cost),
      .solution = Vector::Constant(2, unit * find_root(compute_slope, (pole - 1) / 20, pole / 20)),
      .start = Vector::Constant(2, unit * (pole - 0.5) / 20),
      .units = Vector::Constant(2, unit)};
}

}  // namespace games

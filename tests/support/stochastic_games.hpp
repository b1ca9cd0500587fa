#pragma once

#include <array>
#include <cmath>
#include <functional>
#include <memory>
#include <nashkit/analysis/solve.hpp>
#include <numbers>
#include <string_view>

#include "tests/support/families/instance.hpp"

// Generated games with random costs, whose expected games have known equilibria.

namespace games {

using RandomFunction = std::function<void(VectorView, VectorRef, Random&)>;
using StochasticGame = nashkit::Game<AnySet, RandomFunction>;

struct StochasticInstance {
  /// A game with the sets and constraints of `shape`.
  StochasticInstance(const Game& shape, RandomFunction costs, Vector equilibrium)
      : game{shape.sets(), std::move(costs)}, solution{std::move(equilibrium)} {
    static_cast<nashkit::ConstrainedProblem<AnySet>&>(game) = shape;
  }

  StochasticInstance(Sets sets, RandomFunction costs, Vector equilibrium)
      : game{std::move(sets), std::move(costs)}, solution{std::move(equilibrium)} {}

  /// The game with its stream, or with a generator of its own in place of that.
  [[nodiscard]] StochasticGame make_game(bool has_own_generator, Index seed) const {
    const auto select = [&](const RandomFunction& function) -> RandomFunction {
      const auto generator = std::make_shared<Random>(seed, 77);
      return [=](VectorView a, VectorRef values, Random& random) {
        function(a, values, has_own_generator ? *generator : random);
      };
    };
    StochasticGame result = gradient ? game.with_gradient(select(gradient)) : game;
    result.costs() = select(game.costs());
    return result;
  }

  StochasticGame game;
  Vector solution;
  RandomFunction gradient = {};
};

/// A `random_game` of up to 8 coordinates, in which each player also pays `draw` for each unit of
/// its first coordinate, or in all if not `is_per_unit`. `draw` has mean 0, and is scaled to the
/// costs.
inline StochasticInstance add_shocks(Random& random, bool is_per_unit,
                                     std::function<double(Random&)> draw) {
  Known known = random_game(Kind::strongly_monotone, random.below(1'000'000));
  while (known.game.dimension() > 8) {
    known = random_game(Kind::strongly_monotone, random.below(1'000'000));
  }
  Vector costs(known.game.players());
  Vector shifted_costs(costs.size());
  known.game.costs()(known.solution, costs);
  known.game.costs()(Vector{known.solution.array() + 0.5}, shifted_costs);
  const double scale =
      draw_log_uniform(random, 0.05, 1) * (shifted_costs - costs).cwiseAbs().mean();
  return {known.game,
          [=](VectorView a, VectorRef values, Random& stream) {
            known.game.costs()(a, values);
            for (Index i = 0; i < values.size(); ++i) {
              values[i] +=
                  scale * draw(stream) * (is_per_unit ? a[known.game.layout().offset(i)] : 1);
            }
          },
          known.solution};
}

inline StochasticInstance generate_additive_noise(Random& random) {
  return add_shocks(random, false, [](Random& stream) { return stream.normal(); });
}

inline StochasticInstance generate_multiplicative_noise(Random& random) {
  return add_shocks(random, true, [](Random& stream) { return stream.normal(); });
}

/// Pareto shocks of index 2.5, whose third moment is infinite.
inline StochasticInstance generate_heavy_tails(Random& random) {
  return add_shocks(random, true,
                    [](Random& stream) { return std::pow(1 - stream.uniform(), -0.4) - 5.0 / 3; });
}

/// A Cournot market with a noisy price, in which a rare event charges each unit `charge /
/// probability`.
inline StochasticInstance generate_rare_events(Random& random) {
  const Index count = 2 + random.below(3);
  const double probability = draw_log_uniform(random, 0.003, 0.05);
  const double charge = random.uniform(1, 4);
  return {Sets(count, Box{0, 10}),
          [=](VectorView a, VectorRef costs, Random& stream) {
            const double penalty = stream.uniform() < probability ? charge / probability : 0;
            costs = (a.sum() - 16 + penalty + stream.normal()) * a;
          },
          Vector::Constant(count, (16 - charge) / static_cast<double>(count + 1))};
}

/// Newsvendor i orders a_i at a unit cost, and sells up to its normal demand, less a share of the
/// others' orders. At the equilibrium it sells out with the probability of its unit cost.
inline StochasticInstance generate_newsvendors(Random& random) {
  const Index count = 2 + random.below(4);
  const double unit = draw_log_uniform(random, 0.1, 100);
  const Vector solution = unit * draw_uniform(random, count, 0.5, 1.5);
  const Vector quantiles = draw_uniform(random, count, -1, 1);
  const double deviation = unit * random.uniform(0.1, 0.4);
  const double rivalry = random.uniform(0.2, 0.8) / static_cast<double>(count - 1);
  const Vector means =
      (1 - rivalry) * solution.array() + rivalry * solution.sum() - deviation * quantiles.array();
  const Vector unit_costs =
      quantiles.unaryExpr([](double z) { return std::erfc(z / std::numbers::sqrt2) / 2; });
  const auto draw_demands = [=](VectorView a, VectorRef demands, Random& stream) {
    stream.fill_normal(demands);
    demands = means.array() + deviation * demands.array() - rivalry * (a.sum() - a.array());
  };
  StochasticInstance instance{Sets(count, Box{0, 4 * unit}),
                              [=](VectorView a, VectorRef costs, Random& stream) {
                                draw_demands(a, costs, stream);
                                costs = unit_costs.cwiseProduct(a) - a.cwiseMin(costs);
                              },
                              solution};
  instance.gradient = [=](VectorView a, VectorRef slopes, Random& stream) {
    draw_demands(a, slopes, stream);
    slopes = unit_costs.array() - (a.array() < slopes.array()).cast<double>();
  };
  return instance;
}

inline StochasticInstance generate_newsvendor_costs(Random& random) {
  StochasticInstance instance = generate_newsvendors(random);
  instance.gradient = {};
  return instance;
}

/// Each seller makes a sale if its price, less a share of its rival's, is below an exponential
/// valuation. Every sample cost jumps, and no sample's slope is that of the mean.
inline StochasticInstance generate_posted_prices(Random& random) {
  const Vector unit_costs = draw_uniform(random, 2, 1, 2);
  const double valuation = random.uniform(1, 3);
  const double rivalry = random.uniform(0, 0.15);
  return {Sets(2, Box{1, 6}),
          [=](VectorView a, VectorRef costs, Random& stream) {
            for (Index i = 0; i < 2; ++i) {
              const double limit = -valuation * std::log1p(-stream.uniform()) + rivalry * a[1 - i];
              costs[i] = a[i] < limit ? unit_costs[i] - a[i] : 0;
            }
          },
          unit_costs.array() + valuation};
}

/// Cournot firms under an isoelastic price with a log-normal factor, on loose bounds.
inline StochasticInstance generate_isoelastic_shocks(Random& random) {
  const Index count = 2 + random.below(4);
  const Vector solution = draw_log_uniform(random, 1, 100) * draw_uniform(random, count, 0.5, 1.5);
  const double elasticity = random.uniform(0.4, 0.9);
  const double deviation = random.uniform(0.05, 0.5);
  const Vector unit_costs = 1 - elasticity * solution.array() / solution.sum();
  return {Sets(count, Box{0.01, 10 * solution.sum()}),
          [=](VectorView a, VectorRef costs, Random& stream) {
            const double price = std::pow(solution.sum() / a.sum(), elasticity) *
                                 std::exp(deviation * (stream.normal() - deviation / 2));
            costs = (unit_costs.array() - price) * a.array();
          },
          solution};
}

/// A zero-sum game of 2 to 4 actions with a planted interior equilibrium and noisy payments.
inline StochasticInstance generate_noisy_matrix(Random& random) {
  const Index count = 2 + random.below(3);
  Vector solution = draw_uniform(random, 2 * count, 0.5, 1.5);
  solution.head(count) /= solution.head(count).sum();
  solution.tail(count) /= solution.tail(count).sum();
  const Matrix payments =
      Matrix::Identity(count, count) + 0.3 * detail::gaussian(count, count, random);
  const double deviation = draw_log_uniform(random, 0.02, 0.3);
  return {Sets(2, nashkit::Simplex{count}),
          [=](VectorView a, VectorRef costs, Random& stream) {
            costs[0] = 0;
            for (Index i = 0; i < count; ++i) {
              for (Index j = 0; j < count; ++j) {
                costs[0] +=
                    payments(i, j) * (a[i] - solution[i]) * (a[count + j] - solution[count + j]) +
                    deviation * stream.normal() * a[i] * a[count + j];
              }
            }
            costs[1] = -costs[0];
          },
          solution};
}

struct StochasticFamily {
  [[nodiscard]] StochasticInstance make_instance(Index seed) const {
    Random random{seed, std::ssize(name)};
    return generate(random);
  }

  std::string_view name;
  StochasticInstance (*generate)(Random& random);
};

inline constexpr std::array stochastic_families{
    StochasticFamily{"additive noise", generate_additive_noise},
    StochasticFamily{"multiplicative noise", generate_multiplicative_noise},
    StochasticFamily{"heavy tails", generate_heavy_tails},
    StochasticFamily{"rare events", generate_rare_events},
    StochasticFamily{"newsvendors", generate_newsvendor_costs},
    StochasticFamily{"newsvendors' gradient", generate_newsvendors},
    StochasticFamily{"posted prices", generate_posted_prices},
    StochasticFamily{"isoelastic shocks", generate_isoelastic_shocks},
    StochasticFamily{"noisy matrix", generate_noisy_matrix}};

}  // namespace games

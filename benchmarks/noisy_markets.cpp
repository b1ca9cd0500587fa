// `learn` on markets with noisy costs, beside coordinated central differences tuned for each game.

#include "tests/support/noisy_markets.hpp"

#include <bit>
#include <nashkit/learn.hpp>

#include "benchmarks/support/measure.hpp"
#include "examples/support/command_line.hpp"

namespace {

namespace nk = nashkit;
using games::Known;
using nk::Index;
using nk::Vector;

constexpr double deviation = 0.1;

/// Steps of 0.25 t^-0.66 on mirrored Hadamard differences, averaged over the later four fifths. The
/// radius is at most the distance from a bound, and at least `min_radius`. Order 4 adds half the
/// radius.
Vector run_baseline(const games::Game& game, double radius, double min_radius, int order,
                    Index rounds) {
  const Index size = game.dimension();
  const auto row_count = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(size)));
  const Index step_count = rounds / (order * row_count);
  Vector point = Vector::Constant(size, 2);
  Vector sum = Vector::Zero(size);
  Vector upper_costs(game.players());
  Vector lower_costs(game.players());
  const auto differentiate = [&](const Vector& radii) {
    const Vector pivot = point.cwiseMax(radii).cwiseMin((4 - radii.array()).matrix());
    Vector slopes = Vector::Zero(size);
    Vector step(size);
    for (Index row = 0; row < row_count; ++row) {
      for (Index k = 0; k < size; ++k) {
        step[k] = std::popcount(static_cast<std::size_t>(row & k)) % 2 == 0 ? radii[k] : -radii[k];
      }
      game.costs()(Vector{pivot + step}, upper_costs);
      game.costs()(Vector{pivot - step}, lower_costs);
      for (Index k = 0; k < size; ++k) {
        const Index player = game.layout().owner(k);
        slopes[k] += (upper_costs[player] - lower_costs[player]) / (2 * step[k]);
      }
    }
    return Vector{slopes / static_cast<double>(row_count)};
  };
  for (Index t = 1; t <= step_count; ++t) {
    const Vector radii = point.array().min(4 - point.array()).min(radius).max(min_radius);
    const Vector slopes = differentiate(radii);
    point -= 0.25 * std::pow(t, -0.66) *
             (order == 2 ? slopes : Vector{(4 * differentiate(radii / 2) - slopes) / 3});
    point = point.cwiseMax(0.0).cwiseMin(4.0);
    sum += (5 * t > step_count ? 1 : 0) * point;
  }
  const Index averaged_count = step_count - step_count / 5;
  return sum / static_cast<double>(averaged_count);
}

struct Settings {
  Index seeds = 5;
  Index first_seed = 0;
};

/// The geometric mean of the relative error of `run(noisy game)`.
double measure_error(const Settings& settings, const games::MarketForm& form,
                     std::pair<Index, Index> shape,
                     const std::function<Vector(const games::Game&)>& run) {
  std::vector<double> errors;
  for (Index seed = settings.first_seed; seed < settings.first_seed + settings.seeds; ++seed) {
    const Known market = games::make_market(form, shape.first, shape.second, seed);
    errors.push_back(market.error(run(games::noisy(market.game, deviation, seed))));
  }
  return support::geometric_mean(errors);
}

void compare(const Settings& settings) {
  constexpr Index rounds = 100'000;
  const auto measure_learning = [&](const games::MarketForm& form, std::pair<Index, Index> shape,
                                    Index budget) {
    return measure_error(settings, form, shape, [&](const games::Game& game) {
      return nk::learn(game, {.rounds = budget}).profile;
    });
  };
  fmt::print("| Form | Size | `learn` | Tuned baseline | Ratio |\n|---|---|--:|--:|--:|\n");
  std::vector<double> ratios;
  for (const games::MarketForm& form : games::market_forms) {
    for (const std::pair<Index, Index>& shape : {std::pair<Index, Index>{3, 2}, {10, 3}}) {
      double best = nk::infinity;
      for (const double radius : {0.15, 0.4, 1.0}) {
        for (const int order : {2, 4}) {
          for (const double min_radius : {0.01, 0.03}) {
            best =
                std::min(best, measure_error(settings, form, shape, [&](const games::Game& game) {
                           return run_baseline(game, radius, min_radius, order, rounds);
                         }));
          }
        }
      }
      const double ours = measure_learning(form, shape, rounds);
      ratios.push_back(ours / best);
      fmt::print("| {} | {} x {} | {:.1e} | {:.1e} | {:.2f} |\n", form.name, shape.first,
                 shape.second, ours, best, ratios.back());
    }
  }
  fmt::print("Geometric mean: {:.2f}\n", support::geometric_mean(ratios));
  const games::MarketForm& quadratic = games::market_forms[0];
  fmt::print(
      "On the quadratic form, 1,000,000 rounds over 10,000 gain a factor of {:.1f}\n",
      measure_learning(quadratic, {3, 2}, 10'000) / measure_learning(quadratic, {3, 2}, 1'000'000));
}

}  // namespace

int main(int argc, char** argv) {
  Settings settings;
  return support::run(argc, argv, "Measures learning on markets with noisy costs.",
                      {{"--seeds", &settings.seeds, "The games of each form and size"},
                       {"--first-seed", &settings.first_seed, "The seed of the first"}},
                      [&] {
                        support::check_option(settings.seeds >= 1,
                                              "--seeds is {}; it must be at least 1",
                                              settings.seeds);
                        compare(settings);
                      });
}

// A lone glitch does no harm, a spike that recurs counts, and wide probes are corrected for bias.
#include <limits>
#include <nashkit/learn.hpp>

#include "support/catch.hpp"
#include "tests/support/noisy_markets.hpp"
#include "tests/support/short_form.hpp"

namespace {
namespace large_readings_test {

namespace nk = nashkit;
using namespace games;

TEST_CASE("learn counts a rare charge, and never calls a random game converged") {
  const auto make_game = [](double probability) {
    return nk::Game{
        Sets(2, Box{0, 10}), [=](Index i, VectorView a, Random& random) {
          return a[i] * (a.sum() - 16 + (random.uniform() < probability ? 4 / probability : 0));
        }};
  };
  const nk::Outcome outcome =
      nk::learn(make_game(0.01), {.rounds = short_form::select_size(400'000, 2000)});
  CHECK(outcome.status == nk::Status::out_of_budget);
  CHECK_FULL((outcome.profile.array() - 4).abs().maxCoeff() < 0.6);
  CHECK_FULL(std::abs(outcome.profile.mean() - 4) < 0.2);
  CHECK(outcome.clipped_readings >= 4);
  CHECK(outcome.clipped_readings <= 12);
  CHECK(nk::learn(make_game(1e-9), {.rounds = 3000}).status == nk::Status::out_of_budget);
  CHECK(nk::learn(make_game(1e-9), nk::Coordinated{.noise = 0}, {.rounds = 3000}).status ==
        nk::Status::out_of_budget);
}

TEST_CASE("a lone player counts a spike of one round in a thousand") {
  nk::Player player{0, Box{0, 10}, nk::Independent{}, {.seed = 0}};
  Random random{1};
  for (Index round = 0; round < short_form::select_size(1'000'000, 10'000); ++round) {
    const double x = player.act()[0];
    player.observe((x - 5) * (x - 5) + 0.1 * random.normal() +
                   (random.uniform() < 1e-3 ? 4000 * x : 0));
  }
  CHECK_FULL(std::abs(player.strategy()[0] - 3) < 0.6);
  CHECK(player.count_clipped_readings() >= 2);
}

TEST_CASE("under noise the error falls like a root of the rounds, and curvature leaves no bias") {
  const auto measure_error = [](const MarketForm& form, Index rounds) {
    double square_sum = 0;
    for (Index seed = 0; seed < 3; ++seed) {
      const Known market = make_market(form, 3, 2, seed);
      square_sum += std::pow(
          market.error(nk::learn(noisy(market.game, 0.1, seed), {.rounds = rounds}).profile), 2);
    }
    return std::sqrt(square_sum / 3);
  };
  constexpr Index rounds = short_form::select_size(100'000, 1000);
  CHECK(measure_error(market_forms[0], rounds) < short_form::select_size(4e-4, 0.1));
  CHECK_FULL(measure_error(market_forms[1], rounds) < 1e-3);
  CHECK_FULL(measure_error(market_forms[2], rounds) < 4e-3);
}

TEST_CASE("wide probes do not bias the price of a curved constraint") {
  // On the circle of radius 4 sqrt(2), 3 a - 16 + 2 a y = 0 at a = 4.
  const Game game =
      from_player_costs(Sets(2, Box{0, 10}), [](Index i, VectorView a) {
        return a[i] * (a.sum() - 16);
      }).subject_to(1, [](VectorView a, VectorRef g) { g[0] = a.squaredNorm() - 32; });
  const nk::Outcome outcome =
      nk::learn(noisy(game, 1, 0), {.rounds = short_form::select_size(100'000, 1000)});
  CHECK_FULL((outcome.profile.array() - 4).abs().maxCoeff() < 0.02);
  CHECK_FULL(std::abs(outcome.multipliers[0] - 0.5) < 0.01);
  CHECK(outcome.status == nk::Status::out_of_budget);
}

/// The probability of action 0, of three whose costs are `change(round, action, 0.1 + 0.3 action)`.
double learn_best_action(const nk::NoRegret& method, Index rounds, Index seed,
                         const std::function<double(Index, Index, double)>& change) {
  nk::Player player{seed, nk::FiniteActions{3}, method, {.seed = 0}};
  for (Index round = 0; round < rounds; ++round) {
    const Index action = player.act();
    player.observe(change(round, action, 0.1 + 0.3 * static_cast<double>(action)));
  }
  return player.strategy()[0];
}

TEST_CASE("NoRegret finds the best action despite glitches, extreme units and a ruinous action") {
  for (Index seed = 0; seed < short_form::select_size(10, 1); ++seed) {
    CAPTURE(seed);
    for (const double glitch : {1e4, -1e4, 1e300}) {
      CHECK(learn_best_action({}, 5000, seed, [=](Index round, Index, double cost) {
              return round == seed ? glitch : cost;
            }) > 0.9);
      CHECK(learn_best_action({}, 5000, seed, [=](Index round, Index, double cost) {
              return round == 50 + seed || round == 300 ? glitch : cost;
            }) > 0.9);
    }
    for (const double ruin : {1e6, std::numeric_limits<double>::max()}) {
      CHECK(learn_best_action({}, 5000, seed, [=](Index, Index action, double cost) {
              return action == 2 ? ruin : cost;
            }) > 0.9);
    }
    CHECK(learn_best_action({}, 5000, seed,
                            [](Index, Index, double cost) { return 1e-320 * cost; }) > 0.9);
  }
}

TEST_CASE("NoRegret learns again after a long run of equal costs") {
  constexpr Index pause_end = short_form::select_size(300'000, 3000);
  CHECK(
      learn_best_action({.memory = 100}, pause_end + 2000, 0, [](Index round, Index, double cost) {
        return round > 100 && round < pause_end ? 0 : cost;
      }) > 0.6);
}

TEST_CASE("NoRegret avoids an action whose spikes recur") {
  Random random{0};
  CHECK(learn_best_action({}, 50'000, 0, [&](Index, Index action, double cost) {
          return action != 1 ? cost : random.uniform() < 0.02 ? 100 : 0;
        }) > 0.6);
}

}  // namespace large_readings_test
}  // namespace

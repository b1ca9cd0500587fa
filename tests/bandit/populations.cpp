#include <array>
#include <nashkit/learn.hpp>
#include <sstream>
#include <vector>

#include "support/catch.hpp"
#include "support/live_game.hpp"
#include "tests/support/ring_game.hpp"

namespace nk = nashkit;
using namespace games;

namespace {
namespace populations_test {

TEST_CASE("with neighbours, the rounds do not grow with the population") {
  std::vector<Index> rounds;
  for (const Index count : {101, 2501}) {
    const nk::Game game{std::vector(count, Box{0, 1}), RingCost{}};
    Index first_check = 0;
    const nk::Outcome outcome = nk::learn(
        game, {.rounds = 5000, .neighbors = RingCost::list_neighbors(count)},
        [&](const nk::Progress& now) {
          const bool is_near =
              now.round % 20 == 0 &&
              (now.result().profile - RingCost::solve(count)).cwiseAbs().maxCoeff() < 1e-6;
          first_check = first_check == 0 && is_near ? now.round : first_check;
        });
    CHECK(outcome.status == nk::Status::converged);
    REQUIRE(first_check > 0);
    rounds.push_back(first_check);
  }
  CHECK(rounds[1] <= 2 * rounds[0]);
}

TEST_CASE("a large ring that mixes slowly is not converged far from its equilibrium") {
  constexpr Index count = 1002;
  const nk::Game ring{std::vector(count, Box{0, 1}), [](Index i, VectorView a) {
                        const double mean = (a[(i + 1) % count] + a[(i + count - 1) % count]) / 2;
                        return std::pow(a[i] - mean, 2) + 1e-7 * std::pow(a[i] - 0.9, 2);
                      }};
  nk::Neighbors neighbors;
  for (Index i = 0; i < count; ++i) {
    neighbors.push_back({(i + 1) % count, (i + count - 1) % count});
  }
  const nk::Outcome outcome =
      nk::learn(ring, nk::Coordinated{.max_move = 1e-9},
                {.rounds = 300, .start = Vector::Constant(count, 0.15), .neighbors = neighbors});
  CHECK(outcome.status != nk::Status::converged);
  CHECK(outcome.message.contains("Newton step"));
}

TEST_CASE("a missing neighbour gives no false converged") {
  const nk::Game game{std::vector(1200, Box{0, 1}), RingCost{}};
  const nk::Outcome outcome = nk::learn(game, {.rounds = 1000, .neighbors = nk::Neighbors(1200)});
  CHECK((outcome.status != nk::Status::converged ||
         std::abs(outcome.profile[7] - RingCost::get_target(7)) < 1e-4));
  CHECK_THROWS_WITH(nk::learn(game, {.neighbors = nk::Neighbors(1200, {1200})}),
                    ContainsSubstring("neighbors[0] holds 1200"));
}

TEST_CASE("no player shares a slot with a neighbour") {
  nk::Random random{GENERATE(range(0, 20))};
  std::vector<Box> sets;
  nk::Neighbors neighbors(30);
  for (std::vector<Index>& list : neighbors) {
    const Index size = 1 + random.below(3);
    sets.emplace_back(Vector::Zero(size), Vector::Ones(size));
    list = {random.below(30), random.below(30)};
  }
  const nk::Layout layout{sets};
  const auto [first, count] = nk::assign_slots(layout, neighbors);
  bool are_apart = true;
  for (Index i = 0; i < 30; ++i) {
    for (const Index j : neighbors[i]) {
      are_apart = are_apart && (i == j || first[i] + layout.size(i) <= first[j] ||
                                first[j] + layout.size(j) <= first[i]);
    }
  }
  CHECK(are_apart);
  CHECK(count < layout.dimension() / 2);
}

TEST_CASE(
    "a player in a late batch acts as it would alone, on any number of threads and after a load",
    "[threads]") {
  constexpr Index count = 4200;
  constexpr Index last = count - 2;
  const nk::Game game{std::vector(count, Box{0, 1}), RingCost{}};
  nk::Player player{last, Box{0, 1}, nk::Independent{.noise = 1}, {.seed = 3}};
  const auto check_round = [&](const nk::Progress& now) {
    REQUIRE(player.act()[0] == now.action[last]);
    player.observe(now.costs[last]);
  };
  nk::Learning first{game, nk::Independent{.noise = 1}, {.seed = 3, .threads = 2}};
  nk::Learning second{game, nk::Independent{.noise = 1}, {.seed = 3}};
  first.advance(70, check_round);
  std::stringstream stream;
  first.save(stream);
  second.load(stream);
  second.advance(30, check_round);
}

/// Two lone players, so that each combination compiles little.
template <nk::Method Method>
double compute_error(const Method& method) {
  std::vector players(2, nk::Player{0, Box{0, 1}, method, {.seed = 1}});
  players[1] = nk::Player{1, Box{0, 1}, method, {.seed = 1}};
  for (int round = 0; round < 10'000; ++round) {
    const std::array actions{players[0].act()[0], players[1].act()[0]};
    for (int i = 0; i < 2; ++i) {
      players[i].observe(std::pow(actions.at(i) - actions.at(1 - i) / 4 - 0.15, 2));
    }
  }
  return std::abs(players[0].strategy()[0] - 0.2);
}

TEST_CASE("stock policies work in unusual combinations") {
  const nk::BlockSchedule blocks{.noise = 0};
  const nk::PowerSchedule powers{{0.5, 0.76}, {0.3, 0.25}};
  const auto check = [](auto schedule, auto probe, auto estimator, auto step) {
    CHECK(compute_error(nk::Assembly{std::string{"a name that ends with the call"}, schedule, probe,
                                     estimator, nk::NoRegularizer{}, step, nk::TailAverage{}}) <
          0.06);
  };
  check(blocks, nk::GaussianProbe{}, nk::BlockEstimator{}, nk::ProjectedStep{});
  check(blocks, nk::GaussianProbe{}, nk::CostEstimator{}, nk::AdaptiveStep{});
  check(blocks, nk::SignProbe{}, nk::DifferenceEstimator{}, nk::OptimisticStep{});
  check(powers, nk::SphereProbe{}, nk::BlockEstimator{}, nk::SecantStep{1e-6, infinity});
  check(powers, nk::SignProbe{}, nk::CostEstimator{}, nk::ProjectedStep{});
}

TEST_CASE("extremum seeking converges with feasible plays") {
  const nk::Outcome outcome =
      nk::learn(plain().game, nk::ExtremumSeeking{.gain = 5e-3, .decay = 2e-3}, {.rounds = 6000},
                [](const nk::Progress& now) { return now.action.minCoeff() >= 0; });
  CHECK(outcome.rounds == 6000);
  CHECK(plain().error(outcome.profile) < 1e-5);
}

TEST_CASE("extremum seeking stays near the equilibrium when its dither has decayed") {
  // The price duopoly of Frihauf, Krstic and Basar.
  const nk::Game game{std::vector(2, nk::Box{0, 100}), [](nk::Index i, nk::VectorView prices) {
                        const double sales = 5 * (prices[0] - prices[1]);
                        return (i == 0 ? 100 - sales : sales) * (30 - prices[i]);
                      }};
  const nk::Outcome outcome =
      nk::learn(game, nk::ExtremumSeeking{.decay = 1e-3}, {.rounds = 30'000});
  CHECK((outcome.profile - nk::Vector{{130.0 / 3, 110.0 / 3}}).norm() < 2);
  CHECK(outcome.error == infinity);
}

TEST_CASE("under noise a solution on a bound keeps improving") {
  const Known known = zerosum5();
  const nk::Outcome outcome = nk::learn(noisy(known.game, 0.1, 0), {.rounds = 400'000});
  CHECK(outcome.profile[4] + outcome.profile[9] < 0.008);
  CHECK(known.error(outcome.profile) < 0.04);
}

}  // namespace populations_test
}  // namespace

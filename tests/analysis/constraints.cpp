// Equalities, ranges, private rows, warm starts, and the Newton path.
#include "tests/support/families/constraints.hpp"

#include <nashkit/learn.hpp>

#include "examples/simulators/power_network.hpp"
#include "support/catch.hpp"
#include "tests/support/large_games.hpp"
#include "tests/support/live_game.hpp"

namespace nk = nashkit;
using namespace games;

TEST_CASE("a row may bind only some players, in linear or convex form") {
  const Game free = from_player_costs(Sets(2, Box{0, 10}), [](Index i, VectorView x) {
    return i == 0 ? std::pow(x[0] - 3, 2) : x[1];
  });
  const auto compute_excess = [](VectorView x, VectorRef values) {
    values[0] = 1 + x[0] / 2 - x[1];
  };
  for (const Game& game :
       {free.subject_to({.matrix = Matrix{{-0.5, 1}}, .lower = vector({1}), .players = {1}}),
        free.subject_to({.count = 1, .function = compute_excess, .players = {1}})}) {
    const nk::Outcome outcome = nk::solve(game);
    CHECK(outcome.profile.isApprox(vector({3, 2.5}), 1e-7));
    CHECK_THAT(std::abs(outcome.multipliers[0]), WithinRel(1.0, 1e-6));
    CHECK(nk::gap(game, outcome.profile).largest_gain() < 1e-7);
    CHECK(nk::gap(game, outcome.profile).kkt_residual < 1e-6);
    CHECK_THAT(nk::gap(game, vector({2.75, 2.375})).gains[0], WithinRel(0.0625, 1e-9));
  }
}

TEST_CASE("a multiplier is positive at an upper bound and negative at a lower one") {
  const auto [lower, upper, total] = GENERATE(table<double, double, double>(
      {{8, 8, 8}, {12, 12, 12}, {2, 8, 8}, {12, 14, 12}, {2, 14, 32.0 / 3}}));
  const nk::Outcome outcome = nk::solve(duopoly().game.subject_to(
      {.matrix = Matrix::Ones(1, 2), .lower = vector({lower}), .upper = vector({upper})}));
  CHECK(outcome.profile.isApprox(Vector::Constant(2, total / 2), 1e-7));
  CHECK_THAT(outcome.multipliers[0], WithinAbs(16 - 1.5 * total, 1e-6));
}

TEST_CASE("infeasible rows are proved so, and barely feasible ones are solved") {
  for (Index seed = 0; seed < 12; ++seed) {
    Random random{seed};
    const Index size = 2 + 2 * seed;
    const Game game = from_player_costs(
        Sets(size, Box{0, infinity}), [](Index i, VectorView x) { return std::pow(x[i] - 1, 2); });
    Matrix rows(size + 1, size);
    rows << Matrix::Identity(size, size), -Matrix::Ones(1, size);
    Vector limits = draw_uniform(random, size + 1, 0.5, 3);
    const double capacity = limits.head(size).sum();
    CAPTURE(seed);
    limits[size] = -1.01 * capacity;
    CHECK(nk::solve(game.subject_to(rows, limits)).status == nk::Status::infeasible);
    limits[size] = -capacity;
    const nk::Outcome outcome = nk::solve(game.subject_to(rows, limits));
    CHECK(outcome.status == nk::Status::converged);
    CHECK(outcome.profile.isApprox(limits.head(size), 1e-5));
  }
}

TEST_CASE("ten independent linear programs are solved") {
  const Instance instance = make_capacity_game(Vector::Constant(10, 10'000));
  const nk::Outcome outcome = nk::solve(instance.game);
  CHECK(outcome.status == nk::Status::converged);
  CHECK(outcome.profile.head(6).isApprox(vector({100, 100, 50, 4000, 2000, 4000}), 1e-7));
  CHECK(instance.compute_error(outcome.profile) < 1e-7);
}

TEST_CASE(
    "dense linear-quadratic games take one Jacobian, and a warm start finds the same solution") {
  const Index size = GENERATE(10, 20, 60);
  const LinearQuadraticGame data{size, Random{size}};
  const nk::Outcome outcome = nk::solve(data.make_game());
  CHECK(outcome.status == nk::Status::converged);
  CHECK((outcome.profile - data.solution).norm() < 1e-9);
  CHECK(outcome.rounds < size + 50);
  CHECK(nk::solve(data.make_game(),
                  {.start = outcome.profile, .initial_multipliers = outcome.multipliers})
            .profile.isApprox(data.solution, 1e-9));
  CHECK_THROWS_WITH(nk::solve(data.make_game(), {.initial_multipliers = Vector::Ones(1)}),
                    ContainsSubstring("initial_multipliers is (1)"));
  CHECK(nk::solve(data.make_game(), {.rounds = 3}).rounds == 3);
}

TEST_CASE("sparse games are solved from costs, by direct and by iterative linear algebra") {
  const LargeInstance instance = generate_sparse_game(GENERATE(200, 2500), Random{1});
  const nk::Outcome outcome = nk::solve(instance.game);
  CHECK(outcome.status == nk::Status::converged);
  CHECK((outcome.profile - instance.solution).cwiseAbs().maxCoeff() < 1e-6);
  CHECK(nk::gap(instance.game, outcome.profile).kkt_residual < 1e-5);
}

TEST_CASE(
    "a nodal price is the cost of more load at its bus, and a warm start agrees with a cold one") {
  power::Network network = power::generate_network(5, 6, 5, Random{GENERATE(0, 1)});
  const auto compute_total_cost = [](const auto& game, const nk::Outcome& outcome) {
    REQUIRE(outcome.status == nk::Status::converged);
    double total = 0;
    for (Index i = 0; i < game.players(); ++i) {
      total += game.costs()(i, outcome.profile);
    }
    return total;
  };
  const auto game = power::make_dispatch_game(network);
  const nk::Outcome before = nk::solve(game);
  const Matrix loads = network.compute_loads();
  const Matrix prices = power::compute_nodal_prices(network, before.multipliers);
  network.peak_loads[3] += 0.01;
  const auto changed = power::make_dispatch_game(network);
  const double warm_cost = compute_total_cost(
      changed,
      nk::solve(changed, {.start = before.profile, .initial_multipliers = before.multipliers}));
  CHECK_THAT(warm_cost, WithinRel(compute_total_cost(changed, nk::solve(changed)), 1e-10));
  CHECK_THAT(warm_cost - compute_total_cost(game, before),
             WithinRel(prices.cwiseProduct(network.compute_loads() - loads).sum(), 1e-3));
}

TEST_CASE("a Wardrop equilibrium is found from path times and from the potential") {
  const TrafficNetwork network = generate_traffic_network(3, 3, Random{0});
  const nk::VariationalInequality problem{network.sets, [&](VectorView flows, VectorRef times) {
                                            network.compute_path_times(flows, times);
                                          }};
  for (const nk::Outcome& outcome : {nk::solve(problem), nk::solve(network.make_game())}) {
    CHECK(outcome.status == nk::Status::converged);
    CHECK(network.compute_relative_gap(outcome.profile) < 1e-8);
  }
}

TEST_CASE("a variational inequality need not be a game") {
  // Within one set the map rotates, so it is the gradient of no cost.
  const nk::VariationalInequality rotation{
      std::vector{Box{{-5, -5}, {5, 5}}},
      [](VectorView x, VectorRef map) { map << x[1] - 2, 1 - x[0]; }};
  CHECK(nk::solve(rotation).profile.isApprox(vector({1, 2}), 1e-8));
  const nk::Outcome outcome = nk::solve(
      rotation.subject_to({.matrix = Matrix{{1, 0}}, .lower = vector({3}), .upper = vector({3})}));
  CHECK(outcome.profile.isApprox(vector({3, 5}), 1e-8));
  CHECK_THROWS_WITH(
      nk::solve(nk::VariationalInequality{rotation.sets(), [](VectorView, VectorRef) {}}),
      ContainsSubstring("must be written"));
}

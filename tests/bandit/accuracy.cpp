#include <nashkit/learn.hpp>

#include "support/awkward_games.hpp"
#include "support/catch.hpp"
#include "support/live_game.hpp"
#include "support/random_games.hpp"
#include "tests/support/short_form.hpp"

namespace nk = nashkit;
using namespace games;

namespace {

constexpr Index select_rounds(Index rounds) { return short_form::select_size(rounds, rounds / 20); }

}  // namespace

TEST_CASE("Coordinated solves every known game to six digits, and says so") {
  for (const std::vector<Known>& group : {benchmark(), published(), awkward(), {continuum()}}) {
    for (const Known& known : group) {
      CAPTURE(known.name);
      const nk::Outcome outcome = nk::learn(known.game, {.start = known.start});
      CHECK(outcome.method == "Coordinated");
      CHECK(outcome.status == nk::Status::converged);
      // A condition number of 610 magnifies the bias of the probe.
      CHECK(known.error(outcome.profile) < (known.name == "contreras" ? 1e-5 : 1e-6));
      CHECK((outcome.multipliers - known.multipliers).norm() <=
            1e-4 * known.multipliers.norm() + 1e-9);
    }
  }
}

TEST_CASE("Independent needs no tuning for units, loose bounds or kinds of set") {
  for (const std::vector<Known>& group :
       {awkward(), rough(), {pennies(), zerosum5(), continuum()}}) {
    for (const Known& known : group) {
      CAPTURE(known.name);
      const nk::Outcome outcome = nk::learn(
          known.game, nk::Independent{}, {.rounds = select_rounds(100'000), .start = known.start});
      CHECK(outcome.status == nk::Status::out_of_budget);
      CHECK_FULL(known.error(outcome.profile) < 5e-3);
    }
  }
}

TEST_CASE("Independent approaches planted solutions, and knows roughly how near it is") {
  for (Index seed = 100; seed < 106; ++seed) {
    const Known known = random_game(Kind::strongly_monotone, seed);
    const nk::Outcome outcome =
        nk::learn(known.game, nk::Independent{}, {.rounds = select_rounds(40'000)});
    const double distance = (outcome.profile - known.solution).norm();
    CAPTURE(seed, distance, outcome.error);
    CHECK(known.error(outcome.profile) < short_form::select_size(0.03, 0.5));
    CHECK_FULL(std::abs(std::log(outcome.error / distance)) < std::log(5));
  }
}

TEST_CASE("actions in any units reach the same equilibrium") {
  const Game game = in_other_units(GENERATE(false, true));
  for (const Vector& profile :
       {nk::learn(game).profile, nk::learn(game, nk::Independent{}).profile}) {
    CHECK_THAT(profile[0], WithinRel(4e-4, 1e-4));
    CHECK_THAT(profile[1], WithinRel(4e5, 1e-4));
  }
}

TEST_CASE("rounded and kinked costs keep three digits") {
  for (const Known& known : rough()) {
    CAPTURE(known.name);
    CHECK(known.error(nk::learn(known.game).profile) < 1e-3);
  }
}

TEST_CASE("noise is found without being declared, and the error keeps falling") {
  const Known known = benchmark()[4];
  double short_run_error = 0;
  double long_run_error = 0;
  for (Index seed = 0; seed < 5; ++seed) {
    const nk::Outcome outcome =
        nk::learn(noisy(known.game, 0.1, seed), {.rounds = select_rounds(400'000)});
    CHECK(outcome.status == nk::Status::out_of_budget);
    CHECK(std::abs(std::log(outcome.noise / 0.1)) < 1);
    long_run_error += known.error(outcome.profile) / 5;
    short_run_error +=
        known.error(nk::learn(noisy(known.game, 0.1, seed), {.rounds = 4000}).profile) / 5;
  }
  CHECK_FULL(long_run_error < std::min(0.01, short_run_error / 2));
}

TEST_CASE("noise that a distant start hides is found later") {
  const nk::Outcome outcome = nk::learn(noisy(cournot5(1e9).game, 0.1, 1));
  CHECK(outcome.noise > 0.01);
  CHECK(cournot5().error(outcome.profile) < 0.01);
}

TEST_CASE("assumed noise does not widen the probes across a pole") {
  for (Index seed = 0; seed < short_form::select_size(3, 1); ++seed) {
    const nk::Outcome outcome =
        nk::learn(noisy(cournot5().game, 0.1, seed), nk::Coordinated{.noise = 1},
                  {.rounds = short_form::select_size(30'000, 10'000)});
    CHECK(cournot5().error(outcome.profile) < 0.01);
  }
}

TEST_CASE("learn gives up coordination when the budget holds too few blocks") {
  CHECK(nk::learn(market(30, false), {.rounds = 1000}).method == "Independent");
}

TEST_CASE("every play is feasible, to the last bit of a bound") {
  const Sets sets{Box{0, 1}, nk::Simplex{3}, nk::Budget{{0.1, 0.3}, {0.9, 70}, 1.1}, Box{0.3, 0.9}};
  const Game game = from_player_costs(sets, [](Index, VectorView a) {
    return a[0] + std::pow(a[0], 1.5) + a[1] + 2 * a[2] + a[4] - a[6];
  });
  const Vector lower = vector({0, 0, 0, 0, 0.1, 0.3, 0.3});
  bool feasible = true;
  const auto check_feasibility = [&](const nk::Progress& now) {
    feasible = feasible && (now.action - lower).minCoeff() >= 0 && now.action[6] <= 0.9 &&
               std::abs(now.action.segment(1, 3).sum() - 1) < 1e-13 &&
               std::abs(now.action.segment(4, 2).sum() - 1.1) < 1e-13;
  };
  const Vector solution = vector({0, 0, 0, 1, 0.1, 1, 0.9});
  const std::optional<double> noise = GENERATE(std::optional<double>{}, std::optional{1.0});
  CHECK((nk::learn(game, nk::Coordinated{.noise = noise}, {}, check_feasibility).profile - solution)
            .norm() < 1e-6);
  CHECK((nk::learn(game, nk::Independent{.noise = noise}, {}, check_feasibility).profile - solution)
            .norm() < 5e-3);
  CHECK(feasible);
}

TEST_CASE("costs that are all 0 leave the start alone") {
  const Game game = from_player_costs(Sets{Box{0, 1}, Box{-infinity, infinity}},
                                      [](Index, VectorView) { return 0.0; });
  CHECK(nk::learn(game, {.rounds = 5000}).profile.isApprox(vector({0.5, 0})));
}

TEST_CASE("a game with no equilibrium never converges") {
  CHECK(nk::learn(with_sum_at_most(plain().game, -1)).status == nk::Status::infeasible);
  const Game unbounded_game =
      from_player_costs(Sets{Box{0, infinity}}, [](Index, VectorView a) { return -a[0]; });
  CHECK(nk::learn(unbounded_game).status == nk::Status::diverged);
}

TEST_CASE("whenever learn says converged, gap agrees") {
  Index converged = 0;
  for (Index seed = 0; seed < short_form::select_size(24, 3); ++seed) {
    const Game game = random_game(static_cast<Kind>(seed % 3), 1000 + seed).game;
    if (const nk::Outcome outcome = nk::learn(game, {.rounds = 30'000});
        outcome.status == nk::Status::converged) {
      CAPTURE(seed);
      CHECK(agrees(game, outcome.profile));
      ++converged;
    }
  }
  CHECK_FULL(converged >= 12);
}

TEST_CASE("costs rounded to the cent give a true error, and the size of the rounding") {
  const double units = GENERATE(1.0, 10.0, 1000.0);
  const Game game = distorted(
      duopoly().game, [=](Index, double cost) { return std::round(100 * units * cost) / 100; });
  for (const nk::Outcome& outcome : {nk::learn(game), nk::solve(game)}) {
    const double distance = (outcome.profile - duopoly().solution).norm();
    CAPTURE(units, outcome.method, distance, outcome.error, outcome.noise);
    CHECK(outcome.status != nk::Status::converged);
    CHECK(distance < 0.02 / std::sqrt(units));
    CHECK(outcome.error > distance / 10);
    CHECK(std::abs(std::log(outcome.noise / (0.01 / std::sqrt(12)))) < 1.5);
  }
}

TEST_CASE("tiny prices are found about as quickly as plain ones") {
  const double units = GENERATE(1e-12, 1e-9, 1e-5);
  for (const Known& known : {river(), benchmark()[6], published()[4]}) {
    CAPTURE(units, known.name);
    const Game game = distorted(known.game, [=](Index, double cost) { return units * cost; });
    CHECK(known.error(nk::learn(game, {.rounds = 10'000}).profile) < 2e-6);
  }
}

#include <nashkit/analysis/solve.hpp>

#include "support/awkward_games.hpp"
#include "support/catch.hpp"
#include "support/random_games.hpp"

namespace nk = nashkit;
using namespace games;

TEST_CASE("solve reaches eight digits on every known game, with feasible plays") {
  for (const std::vector<Known>& group : {benchmark(), published(), awkward(), {continuum()}}) {
    for (const Known& known : group) {
      CAPTURE(known.name);
      const nk::ProductSet sets{known.game.sets()};
      Index plays = 0;
      double outside = 0;
      Game watched = known.game;
      watched.costs() = [&](VectorView a, VectorRef costs) {
        Vector inside = a;
        sets.project(inside);
        outside = std::max(outside, (inside - a).norm());
        ++plays;
        known.game.costs()(a, costs);
      };
      const nk::Outcome outcome = nk::solve(watched, {.start = known.start});
      CHECK(outcome.status == nk::Status::converged);
      CHECK(known.error(outcome.profile) < 1e-8);
      CHECK((outcome.multipliers - known.multipliers).norm() <=
            1e-5 * known.multipliers.norm() + 1e-9);
      CHECK(outcome.rounds == plays);
      CHECK(outside < 1e-12);
    }
  }
}

TEST_CASE("solve is free of the units of actions") {
  const Vector profile = nk::solve(in_other_units(GENERATE(false, true))).profile;
  CHECK_THAT(profile[0], WithinRel(4e-4, 1e-8));
  CHECK_THAT(profile[1], WithinRel(4e5, 1e-8));
}

TEST_CASE("solve keeps three digits on rough costs, and does not claim more") {
  for (const Known& known : rough()) {
    CAPTURE(known.name);
    const nk::Outcome outcome = nk::solve(known.game);
    CHECK(known.error(outcome.profile) < 1e-3);
    CHECK((outcome.status != nk::Status::converged || known.error(outcome.profile) < 1e-6));
  }
}

TEST_CASE("solve converges on random monotone games") {
  for (Index seed = 2000; seed < 2020; ++seed) {
    CAPTURE(seed);
    const Known strong = random_game(Kind::strongly_monotone, seed);
    CHECK(strong.error(nk::solve(strong.game).profile) < 1e-7);
    const Game mere = random_game(Kind::merely_monotone, seed).game;
    const nk::Outcome outcome = nk::solve(mere);
    CHECK(outcome.status == nk::Status::converged);
    CHECK(agrees(mere, outcome.profile));
  }
}

TEST_CASE("with the user's gradient solve calls no cost") {
  const Game game = Game{
      Sets(200, Box{0, infinity}), [](VectorView, VectorRef) {
        FAIL("called");
      }}.with_gradient([](VectorView a, VectorRef slope) { slope = a.array() + a.sum() - 201; });
  const nk::Outcome outcome = nk::solve(game);
  CHECK((outcome.profile.array() - 1).abs().maxCoeff() < 1e-8);
  CHECK(outcome.rounds < 50);
}

TEST_CASE("solve ends honestly when it cannot finish") {
  CHECK(nk::solve(with_sum_at_most(plain().game, -1)).status == nk::Status::infeasible);
  CHECK(nk::solve(noisy(cournot5().game, 0.1, 1)).status == nk::Status::out_of_budget);
  const Index rounds = GENERATE(1, 50);
  const nk::Outcome brief = nk::solve(cournot5().game, {.rounds = rounds});
  CHECK(brief.status == nk::Status::out_of_budget);
  CHECK(brief.rounds <= rounds);
  CHECK(nk::solve(cournot5().game, {}, [](const nk::Progress&) { return false; }).status ==
        nk::Status::stopped);
  CHECK_THROWS_WITH(nk::solve(plain().game, {.tolerance = 0}), ContainsSubstring("tolerance is 0"));
}

TEST_CASE("solve finds a solution nearer to a bound than its differences are wide") {
  const Game game = from_player_costs(
      Sets(2, Box{0, infinity}), [](Index i, VectorView a) { return a[i] * (a.sum() - 3e-6); });
  CHECK_THAT(nk::solve(game).profile[0], WithinRel(1e-6, 1e-6));
}

TEST_CASE("the observer sees each gradient, and last the final status") {
  std::vector<nk::Status> statuses;
  const nk::Outcome outcome = nk::solve(cournot5().game, {}, [&](const nk::Progress& progress) {
    statuses.push_back(progress.status);
  });
  REQUIRE(statuses.size() > 5);
  CHECK(statuses.back() == outcome.status);
  CHECK(std::ranges::count(statuses, nk::Status::running) == std::ssize(statuses) - 1);
}

TEST_CASE("a jump in a given gradient ends stalled at the kink, and the message names it") {
  const Game game = from_player_costs(Sets(2, Box{0, 10}),
                                      [](Index i, VectorView a) { return std::abs(a[i] - 3); });
  const nk::Outcome outcome = nk::solve(game.with_gradient([](VectorView a, VectorRef slopes) {
    slopes = (a.array() > 3).select(1.0, -Vector::Ones(2));
  }));
  CHECK(outcome.status == nk::Status::stalled);
  CHECK(outcome.profile.isApprox(vector({3, 3}), 1e-5));
  CHECK_THAT(outcome.message, ContainsSubstring("The map jumps"));
}

TEST_CASE("solve accepts degenerate games") {
  const auto zero = [](Index, VectorView) { return 0.0; };
  CHECK(nk::solve(from_player_costs(Sets(2, Box{0, 1}), zero)).status == nk::Status::converged);
  CHECK(nk::solve(from_player_costs(Sets{Box{0.4, 0.4}}, zero)).status == nk::Status::converged);
  const Game root = from_player_costs(
      Sets{Box{0, 1}}, [](Index, VectorView a) { return a[0] + std::pow(a[0], 1.5); });
  CHECK(nk::solve(root).profile[0] == 0);
}

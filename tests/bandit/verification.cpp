// The equilibrium check, infinite costs and general constraints in learn.
#include <nashkit/learn.hpp>
#include <sstream>

#include "support/catch.hpp"
#include "tests/support/families/families.hpp"
#include "tests/support/live_game.hpp"

namespace nk = nashkit;
using namespace games;

TEST_CASE("learn is right or says that it did not converge, on every family") {
  Index right_count = 0;
  for (const Family& family : families) {
    for (Index seed = 0; seed < 2; ++seed) {
      const Instance instance = generate_instance(family, seed);
      const nk::Outcome outcome = nk::learn(instance.game, {.start = instance.start});
      const Grade grade{family, instance, outcome};
      CAPTURE(family.name, seed, outcome, grade.error);
      CHECK_FALSE(grade.is_false_claim);
      CHECK_FALSE(grade.is_error_understated);
      CHECK_FALSE(outcome.message.empty());
      right_count += grade.is_right ? 1 : 0;
    }
  }
  CHECK(right_count >= 0.85 * 2 * families.size());
}

TEMPLATE_TEST_CASE("learners retreat from an infinite cost", "", nk::Independent, nk::Coordinated) {
  const Game barrier =
      make_single_player_game(Box{0, 10}, [](VectorView x) { return x[0] - std::log(x[0]); });
  CHECK_THAT(nk::learn(barrier, TestType{}).profile[0], WithinRel(1.0, 0.01));
  const Game cliff = make_single_player_game(
      Box{0, 10}, [](VectorView x) { return x[0] < 3.9 ? infinity : std::pow(x[0] - 4, 2); });
  CHECK_THAT(nk::learn(cliff, TestType{}).profile[0], WithinRel(4.0, 0.01));
  CHECK_THROWS_WITH(nk::learn(cliff, TestType{}, {.start = vector({1})}),
                    ContainsSubstring("the cost is inf"));
}

TEST_CASE("the check can pause at any round, and resumes to the same bits after a load") {
  const Game game = generate_instance(families[1], 0).game;
  const nk::Outcome whole = nk::learn(game, nk::Coordinated{});
  REQUIRE(whole.status == nk::Status::converged);
  nk::Learning stepped{game, nk::Coordinated{}};
  for (Index round = 1; round <= whole.rounds; ++round) {
    stepped.advance(1, [&](const nk::Progress& now) {
      REQUIRE(now.round == round);
      REQUIRE((now.status == nk::Status::converged) == (round == whole.rounds));
    });
    if (round == whole.rounds - 10) {
      std::stringstream stream;
      stepped.save(stream);
      nk::Learning resumed{game, nk::Coordinated{}};
      resumed.load(stream);
      resumed.advance(whole.rounds);
      CHECK(resumed.result().profile == whole.profile);
      CHECK(resumed.result().rounds == whole.rounds);
    }
  }
  CHECK(stepped.result().profile == whole.profile);
}

TEST_CASE("the check keeps within max_probe") {
  double largest = 0;
  const nk::Outcome outcome = nk::learn(
      duopoly().game, nk::Coordinated{.max_probe = 0.01}, {}, [&](const nk::Progress& now) {
        largest = now.round > 1 && duopoly().error(now.result().profile) < 1e-4
                      ? std::max(largest, (now.action - duopoly().solution).cwiseAbs().maxCoeff())
                      : largest;
      });
  CHECK(outcome.status == nk::Status::converged);
  CHECK(largest < 0.012);
}

TEST_CASE("learn and DualPlayer price equalities and ranges") {
  const auto [lower, upper, total] = GENERATE(
      table<double, double, double>({{12, 12, 12}, {2, 8, 8}, {12, 14, 12}, {12, +infinity, 12}}));
  const nk::LinearConstraints row{
      .matrix = Matrix::Ones(1, 2), .lower = vector({lower}), .upper = vector({upper})};
  const Game game = duopoly().game.subject_to(row);
  const double price = 16 - 1.5 * total;
  const nk::Outcome cold = nk::learn(game);
  CHECK(cold.status == nk::Status::converged);
  CHECK_THAT(cold.multipliers[0], WithinRel(price, 1e-4));
  CHECK_THAT(nk::learn(game, {.rounds = 9, .initial_multipliers = cold.multipliers}).multipliers[0],
             WithinRel(price, 1e-4));

  std::vector firms{nk::Player{0, game.sets()[0], nk::Independent{}, {.seed = 1}},
                    nk::Player{1, game.sets()[1], nk::Independent{}, {.seed = 1}}};
  nk::DualPlayer regulator{row};
  for (int round = 0; round < 50'000; ++round) {
    const Vector output = vector({firms[0].act()[0], firms[1].act()[0]});
    firms[0].observe(output[0] * (output.sum() - 16 + regulator.prices()[0]));
    firms[1].observe(output[1] * (output.sum() - 16 + regulator.prices()[0]));
    regulator.observe(vector({output.sum()}));
  }
  CHECK_THAT(regulator.strategy()[0], WithinAbs(price, 0.15));
}

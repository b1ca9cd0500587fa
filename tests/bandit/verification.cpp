// The equilibrium check, infinite costs and general constraints in learn.
#include <map>
#include <nashkit/learn.hpp>
#include <sstream>

#include "support/catch.hpp"
#include "tests/support/families/families.hpp"
#include "tests/support/live_game.hpp"
#include "tests/support/short_form.hpp"

namespace nk = nashkit;
using namespace games;

TEST_CASE("learn is right on each family, and never makes a false claim") {
  // On these it often ends out of budget: linear programs.
  const std::map<std::string_view, Index> allowed_misses{{"linear dispatch", 2}, {"capacities", 5}};
  for (const Family& family : families) {
    Index miss_count = 0;
    CAPTURE(family.name);
    for (Index seed = 0; seed < short_form::select_size(5, 1); ++seed) {
      const Instance instance = generate_instance(family, seed);
      const nk::Outcome outcome =
          nk::learn(instance.game,
                    {.rounds = short_form::select_size(100'000, 5000), .start = instance.start});
      const Grade grade{family, instance, outcome};
      CAPTURE(seed, outcome, grade.error);
      CHECK_FALSE(grade.is_false_claim);
      CHECK_FULL(!grade.is_error_understated);
      CHECK_FALSE(outcome.message.empty());
      miss_count += grade.is_right ? 0 : 1;
    }
    CHECK_FULL(miss_count <=
               (allowed_misses.contains(family.name) ? allowed_misses.at(family.name) : 0));
  }
}

TEST_CASE("pauses change nothing, and show a constraint only finite profiles") {
  for (const Family& family : families) {
    const Instance instance = generate_instance(family, 0);
    CAPTURE(family.name);
    bool is_finite = true;
    const Game game = instance.game.subject_to(1, [&](VectorView profile, VectorRef values) {
      is_finite = is_finite && profile.allFinite();
      values[0] = -1;
    });
    const nk::LearnOptions options{.rounds = short_form::select_size(4000, 1500),
                                   .start = instance.start};
    nk::Learning run{game, nk::Coordinated{}, options};
    for (nk::Random random{1}; run.status() == nk::Status::running;) {
      run.advance(1 + random.below(100));
    }
    const nk::Outcome expected = nk::learn(game, nk::Coordinated{}, options);
    CHECK(run.result().profile == expected.profile);
    CHECK(run.result().rounds == expected.rounds);
    CHECK(is_finite);
  }
}

TEMPLATE_TEST_CASE("learners backtrack from an infinite cost", "", nk::Independent,
                   nk::Coordinated) {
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

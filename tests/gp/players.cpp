#include <nashkit/gp_learn.hpp>
#include <sstream>

#include "support/catch.hpp"
#include "tests/support/finite_games.hpp"

namespace nk = nashkit;

namespace {
namespace players_test {

TEST_CASE("GP players have far less regret than bandit players on a smooth table") {
  double model_regret = 0;
  double bandit_regret = 0;
  for (int seed = 0; seed < 2; ++seed) {
    nk::Random random{seed};
    const nk::MixedGame game = nk::bimatrix_game(1e3 * tables::draw_smooth_table(20, 5, random),
                                                 tables::draw_smooth_table(20, 5, random));
    model_regret += nk::learn(game, nk::GpMultiplicativeWeights{}, {.rounds = 150}).regrets[0];
    bandit_regret += nk::learn(game, nk::NoRegret{}, {.rounds = 150}).regrets[0];
  }
  CHECK(model_regret < bandit_regret / 2);
}

TEST_CASE("one glitch does not hide the best action from a GP player") {
  const nk::Index glitch_round = GENERATE(0, 2, 9, 40);
  nk::Player player{0, nk::FiniteActions{3}, nk::GpMultiplicativeWeights{}, {.seed = 0}};
  for (nk::Index round = 0; round < 100; ++round) {
    const double cost = 0.1 + 0.3 * static_cast<double>(player.act());
    player.observe(round == glitch_round ? 1e4 : cost, nk::Vector{});
  }
  CAPTURE(glitch_round);
  CHECK(player.strategy()[0] > 0.8);
  CHECK(player.count_clipped_readings() >= 1);
}

TEST_CASE("a GP player learns the best action of each context, and resumes to the same bits") {
  nk::Player player{0, nk::FiniteActions{9}, nk::GpMultiplicativeWeights{}, {.seed = 1}};
  nk::Player restored = player;
  nk::Random random{1};
  double late_cost = 0;
  const auto play = [](auto& agent, double context, double other) {
    const auto action = static_cast<double>(agent.act(nk::Vector::Constant(1, context)));
    const double cost = std::pow(action - 4 * context, 2);
    agent.observe(cost + other, nk::Vector::Constant(1, other));
    return cost;
  };
  for (int round = 0; round < 160; ++round) {
    const auto context = static_cast<double>(random.below(3));
    const double other = random.uniform();
    const double cost = play(player, context, other);
    late_cost += round >= 100 ? cost / 60 : 0;
    if (std::stringstream stream; round == 140) {
      player.save(stream);
      restored.load(stream);
    } else if (round > 140) {
      REQUIRE(play(restored, context, other) == cost);
    }
  }
  CHECK(late_cost < 1);  // 17 for uniform play
  CHECK(restored.strategy() == player.strategy());
  CHECK_THROWS_WITH(player.act(), ContainsSubstring("context is ()"));
}

}  // namespace players_test
}  // namespace

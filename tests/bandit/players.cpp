#include <nashkit/learn.hpp>

#include "support/catch.hpp"
#include "support/live_game.hpp"

namespace nk = nashkit;
using namespace games;

namespace {

template <nk::Method Method>
Method exact() {
  Method method;
  if constexpr (requires { method.noise; }) {
    method.noise = 0;
  }
  return method;
}

}  // namespace

TEMPLATE_TEST_CASE("a player's actions depend only on what it observed", "", nk::OnePoint,
                   nk::Independent, nk::Coordinated, nk::SphereSampling, nk::TwoPoint,
                   nk::ResidualFeedback) {
  // A lone player that is fed one player's costs repeats that player's actions, bit for bit.
  const Game game = market(3, false);
  Live<TestType> group{game, exact<TestType>(), 7};
  bool same = true;
  const nk::Outcome outcome =
      nk::learn(game, exact<TestType>(), {.rounds = 300, .seed = 7}, [&](const nk::Progress& now) {
        same = same && group.players[1].act() == now.action.segment(4, 4);
        group.players[1].observe(now.costs[1]);
      });
  CHECK(same);
  CHECK(group.players[1].strategy() == outcome.profile.segment(4, 4));
}

TEST_CASE("players with one seed do not collude") {
  Live live{duopoly().game, nk::Independent{}, 1};
  live.play(50'000);
  CHECK(duopoly().error(live.profile()) < 5e-3);
}

TEST_CASE("unseeded players differ") {
  const Box wide{Vector::Zero(64), Vector::Ones(64)};
  nk::Player first{0, wide};
  nk::Player second{0, wide};
  CHECK(first.act() != second.act());
}

TEST_CASE("separate players and a dual player reach the variational equilibrium") {
  Live together{river().game, exact<nk::Coordinated>(), 1};
  together.play(2000);
  CHECK(river().error(together.profile()) < 1e-6);
  CHECK(together.players[0].settled());
  CHECK(together.dual_player().settled());

  Live apart{river().game, nk::Independent{}, 1};
  apart.play(50'000);
  CHECK(river().error(apart.profile()) < 5e-3);
  CHECK((apart.dual_player().strategy() - river().multipliers).norm() < 0.01);
}

TEST_CASE("calls out of order, and bad readings, are refused and lose nothing") {
  nk::Player player{3, Box{0, 1}, nk::Independent{}, {.seed = 1}};
  auto twin = player;
  CHECK_THROWS_WITH(player.observe(1), ContainsSubstring("call act first"));
  const Vector action = player.act();
  CHECK_THROWS_WITH(player.act(), ContainsSubstring("act twice"));
  CHECK_THROWS_WITH(player.observe(infinity), ContainsSubstring("round 1, player 3"));
  player.observe(1);
  CHECK_THROWS_AS(player.observe(1), nk::InvalidArgument);
  CHECK(twin.act() == action);
  twin.observe(1);
  CHECK(twin.act() == player.act());

  CHECK_THROWS_WITH((nk::Player{0, Box{0, 1}, nk::Independent{}, {.start = Vector::Zero(2)}}),
                    ContainsSubstring("start of player 0"));
  CHECK_THROWS_WITH((nk::Player{0, Box{0, 1}, nk::Independent{.memory = 3}}),
                    ContainsSubstring("memory is 3"));
  CHECK_THROWS_WITH(nk::DualPlayer{2}.observe(Vector::Zero(3)), ContainsSubstring("it needs 2"));
  CHECK_THROWS_WITH((nk::Player{0, AnySet{Box{0, 1}}, nk::Coordinated{}}),
                    ContainsSubstring("slots is 0"));
  CHECK_THROWS_WITH((nk::Player{0, AnySet{Box{0, 1}}, nk::Coordinated{.slot = 2, .slots = 2}}),
                    ContainsSubstring("slot is 2"));
}

TEST_CASE("one absurd reading changes next to nothing") {
  const double absurd = GENERATE(1e4, -1e30, 1e300);
  const Index when = GENERATE(1, 2001, 60'001);
  CAPTURE(absurd, when);
  const auto spike = [=, calls = Index{0}](Index, double cost) mutable {
    return ++calls == when ? absurd : cost;
  };
  Live live{distorted(duopoly().game, spike), nk::Independent{}, 1};
  live.play(40'000);
  CHECK(duopoly().error(live.profile()) < 5e-3);
}

TEST_CASE("with a memory, recovery is as quick at any age") {
  const Index age = GENERATE(1000, 100'000);
  const bool rival_leaves = GENERATE(false, true);
  Live live{duopoly().game, nk::Independent{.memory = 1000}, 1};
  live.play(age);
  live.game.costs() = [=](VectorView a, VectorRef cost) {
    cost = a * (rival_leaves ? a[0] - 16 : a.sum() - 6);
  };
  live.play(2000);
  CHECK_THAT(live.profile()[0], WithinAbs(rival_leaves ? 8 : 2, 0.15));
}

TEST_CASE("lost readings, a coarse meter and a late start do not stop Independent") {
  nk::Random random{1};
  Live lossy{
      distorted(duopoly().game,
                [&](Index, double cost) { return random.uniform() < 0.3 ? std::nan("") : cost; }),
      nk::Independent{}, 1};
  lossy.play(50'000);
  CHECK(duopoly().error(lossy.profile()) < 0.01);

  Live metered{
      distorted(plain().game, [](Index, double cost) { return std::round(100 * cost) / 100; }),
      nk::Independent{}, 1};
  metered.play(50'000);
  CHECK(plain().error(metered.profile()) < 0.02);

  Live late{duopoly().game, nk::Independent{}, 1};
  for (int round = 0; round < 5003; ++round) {
    const double own = late.players[0].act()[0];
    late.players[0].observe(own * (own - 16));
  }
  late.play(50'000);
  CHECK(duopoly().error(late.profile()) < 0.01);
}

TEST_CASE("a player keeps to its limits on probing and moving") {
  const nk::Independent method{.max_probe = 0.01, .max_move = 0.02};
  Live live{market(3, true), method, 1};
  live.play(1);
  double largest = 0;
  for (int round = 0; round < 20'000; ++round) {
    const Vector before = live.action;
    live.play(1);
    largest = std::max(largest, (live.action - before).cwiseAbs().maxCoeff());
  }
  CHECK(largest <= 0.02 + 2 * 0.01);
  CHECK(benchmark()[6].error(live.profile()) < 0.01);
}

TEST_CASE("a player's actions stay finite where its gradient nearly underflows") {
  const double unit = std::pow(10.0, -GENERATE(range(150, 166)));
  nk::Player player{0, Box{0, 1000}, nk::Independent{}, {.seed = 1}};
  bool is_finite = true;
  for (int round = 0; round < 2000 && is_finite; ++round) {
    const double action = player.act()[0];
    is_finite = std::isfinite(action);
    player.observe(is_finite ? unit * std::abs(action - 400) : 0);
  }
  CHECK(is_finite);
}

#include <nashkit/learn.hpp>

#include "support/catch.hpp"
#include "support/live_game.hpp"

namespace nk = nashkit;
using namespace games;

TEST_CASE("OnePoint follows the published update to the letter") {
  const nk::OnePoint method{
      .step = {0.1, 0.76}, .probe = {0.5, 0.25}, .tikhonov = nk::PowerLaw{2, 0.19}};
  const Game game = with_sum_at_most(plain().game, 0.5);
  Vector mu = Vector::Constant(2, 0.5);
  double lambda = 0;
  nk::learn(game, method, {.rounds = 200}, [&](const nk::Progress& now) {
    const auto t = static_cast<double>(now.round);
    const double beta = 0.1 * std::pow(t, -0.76);
    const double sigma = 0.5 * std::pow(t, -0.25);
    const double excess = now.action.sum() - 0.5;
    for (Index i = 0; i < 2; ++i) {
      const double lagrangian_cost = now.costs[i] + lambda * excess;
      const double estimate = lagrangian_cost * (now.action[i] - mu[i]) / (sigma * sigma);
      mu[i] = std::clamp(mu[i] - beta * (estimate + 2 * std::pow(t, -0.19) * mu[i]), 0.0, 1.0);
    }
    lambda = std::max(0.0, lambda + beta * excess);
    REQUIRE((now.result().profile - mu).norm() < 1e-10);
    REQUIRE_THAT(now.result().multipliers[0], WithinAbs(lambda, 1e-10));
  });
}

TEST_CASE("schedules know whether the theorems cover them") {
  CHECK(nk::OnePoint{}.meets_conditions());
  CHECK(nk::OnePoint{.tikhonov = nk::PowerLaw{1, 0.19}}.meets_conditions());
  CHECK_FALSE(nk::OnePoint{.step = {1, 1.1}}.meets_conditions());
  CHECK_FALSE(nk::OnePoint{.probe = {1, 0.2}}.meets_conditions());
  CHECK_FALSE(nk::OnePoint{.probe = {1, 0.3}}.meets_conditions());
  CHECK_FALSE(nk::OnePoint{.tikhonov = nk::PowerLaw{1, 0.3}}.meets_conditions());
  CHECK_THROWS_WITH(nk::learn(plain().game, nk::OnePoint{.probe = {0, 1}}),
                    ContainsSubstring("probe is PowerLaw{0, 1}"));
}

TEST_CASE("the one-point estimate is unbiased for the gradient of the smoothed cost") {
  // With Gaussian plays, the mean of a^3 + a b^2 has slope 3 mu^2 + nu^2 + 4 sigma^2 in mu.
  const nk::Round round{.probe = 0.5};
  const Box line{-infinity, infinity};
  nk::LearnerState state{vector({0.7}), nk::Random{1}};
  nk::Random other{2};
  Vector play(1);
  VectorRef action = play;
  double mean = 0;
  for (int draw = 0; draw < 400'000; ++draw) {
    nk::GaussianProbe::play(line, round, state, action);
    const double b = 0.2 + 0.5 * other.normal();
    nk::CostEstimator::observe(round, state, std::pow(play[0], 3) + play[0] * b * b);
    mean += state.gradient[0] / 400'000;
  }
  CHECK_THAT(mean, WithinAbs(3 * 0.49 + 0.04 + 4 * 0.25, 0.05));
}

TEST_CASE("in matching pennies plain play cycles, and regularised play converges") {
  const Game fair{Sets(2, Box{-1, 1}),
                  [](VectorView a, VectorRef cost) { cost << a[0] * a[1], -a[0] * a[1]; }};
  nk::OnePoint method{.step = {0.25, 0.76}, .probe = {0.5, 0.25}};
  const nk::LearnOptions options{.rounds = 300'000, .seed = 1, .start = vector({0.6, 0.5})};
  double turned = 0;
  double angle = std::atan2(0.5, 0.6);
  const nk::Outcome plain_play = nk::learn(fair, method, options, [&](const nk::Progress& now) {
    if (now.round % 50 == 0) {
      const Vector mu = now.result().profile;
      turned +=
          std::remainder(std::atan2(mu[1], mu[0]) - std::exchange(angle, std::atan2(mu[1], mu[0])),
                         2 * std::numbers::pi);
    }
  });
  CHECK(std::abs(turned) > 4 * std::numbers::pi);
  CHECK(plain_play.profile.norm() > 0.3);
  method.tikhonov = nk::PowerLaw{2, 0.19};
  CHECK(nk::learn(fair, method, options).profile.norm() < 0.02);
}

TEST_CASE("the dual player finds the variational equilibrium among the generalized ones") {
  // Every point from (0.5, 0.5) to (1, 0) is a generalized equilibrium.
  const Game game = from_player_costs(Sets(2, Box{0, 1}), [](Index i, VectorView x) {
    return std::pow(x[i] - (i == 0 ? 1 : 0.5), 2);
  });
  const nk::Outcome outcome =
      nk::learn(with_sum_at_most(game, 1), nk::OnePoint{.step = {0.5, 0.76}}, {.rounds = 300'000});
  CHECK((outcome.profile - vector({0.75, 0.25})).norm() < 0.03);
  CHECK_THAT(outcome.multipliers[0], WithinAbs(0.5, 0.05));
}

TEST_CASE("one-point play has no regret") {
  const auto mean_regret = [](Index rounds) {
    nk::PlayLog log;
    nk::learn(plain().game, nk::OnePoint{}, {.rounds = rounds}, log);
    return nk::regret(plain().game, log.plays()).maxCoeff() / static_cast<double>(rounds);
  };
  // Probing alone costs sigma^2 = t^-1/2 a round, so a hundred times the rounds give a tenth.
  CHECK(mean_regret(20'000) < mean_regret(200) / 5);
}

TEMPLATE_TEST_CASE("published methods converge with feasible plays", "", nk::SphereSampling,
                   nk::TwoPoint, nk::ResidualFeedback) {
  const Vector target = vector({0.5, 0.3, 0.2, 0.4});
  const Game game = from_player_costs(Sets{nk::Simplex{3}, Box{0, 1}}, [&](Index i, VectorView a) {
    const Vector off = a - target;
    return i == 0 ? 2 * off.head(3).squaredNorm() : 2 * off[3] * (off[3] + off[0]);
  });
  bool feasible = true;
  const nk::Outcome outcome =
      nk::learn(game, TestType{}, {.rounds = 50'000}, [&](const nk::Progress& now) {
        feasible = feasible && now.action.minCoeff() >= 0 &&
                   std::abs(now.action.head(3).sum() - 1) < 1e-12;
      });
  CHECK(feasible);
  CHECK((outcome.profile - target).norm() < 0.02);
}

TEST_CASE("a user's own game and set need only a projection") {
  struct HalfLine {
    static Index dimension() { return 1; }
    static void project(VectorRef x) { x[0] = std::max(x[0], 1.0); }
  };
  struct Own {
    static std::vector<HalfLine> sets() { return {{}, {}}; }
    static std::function<double(Index, VectorView)> costs() {
      return [](Index i, VectorView a) { return std::pow(a[i] - 2 * static_cast<double>(i), 2); };
    }
  };
  CHECK((nk::learn(Own{}, nk::OnePoint{.step = {0.2, 0.76}}).profile - vector({1, 2})).norm() <
        0.05);
  CHECK_THROWS_WITH(nk::learn(Game{Sets{HalfLine{}}, plain().game.costs()}),
                    ContainsSubstring("only a projection"));
}

#include <nashkit/analysis/gap.hpp>
#include <nashkit/analysis/monotonicity.hpp>
#include <nashkit/analysis/regret.hpp>

#include "support/awkward_games.hpp"
#include "support/catch.hpp"
#include "support/live_game.hpp"
#include "support/random_games.hpp"

namespace nk = nashkit;
using namespace games;

TEST_CASE("gap is what the best deviation saves") {
  // Against a rival's 4, the best reply is 6 and saves (6 - 4)^2.
  const nk::Gap cartel = nk::gap(duopoly().game, vector({4, 4}));
  CHECK(cartel.gains.isApprox(vector({4, 4}), 1e-9));
  CHECK_THAT(cartel.kkt_residual, WithinRel(4 * std::sqrt(2), 1e-8));
  CHECK(nk::gap(duopoly().game, duopoly().solution).largest_gain() < 1e-12);
  CHECK_THAT(nk::gap(duopoly().game, vector({11, 4})).violation, WithinRel(1.0));
  CHECK_THROWS_WITH(nk::gap(duopoly().game, vector({1})), ContainsSubstring("profile has 1"));
}

TEST_CASE("in a matrix game the gap is that of the best pure replies") {
  const Matrix payment{{3, -1, 0}, {-2, 1, 4}};
  const Vector x = vector({0.3, 0.7});
  const Vector y = vector({0.2, 0.2, 0.6});
  const double value = x.dot(payment * y);
  const nk::Gap gap = nk::gap(zero_sum(payment), vector({0.3, 0.7, 0.2, 0.2, 0.6}));
  CHECK_THAT(gap.gains[0], WithinAbs(value - (payment * y).minCoeff(), 1e-9));
  CHECK_THAT(gap.gains[1], WithinAbs((payment.transpose() * x).maxCoeff() - value, 1e-9));
}

TEST_CASE("the KKT residual tells the variational equilibrium from the other generalized ones") {
  const Known harker = published()[2];
  const nk::Gap other = nk::gap(harker.game, vector({9.5, 5.5}));
  CHECK(other.largest_gain() < 1e-7);
  CHECK(other.kkt_residual > 0.1);
  CHECK(nk::gap(harker.game, harker.solution).kkt_residual < 1e-7);
  CHECK_THAT(nk::gap(harker.game, vector({10, 10})).violation, WithinRel(5.0));

  for (const Known& known : {river(), awkward().back()}) {
    const nk::Gap gap = nk::gap(known.game, known.solution);
    CHECK(gap.largest_gain() < 1e-6);
    CHECK(gap.kkt_residual < 1e-6);
    CHECK((gap.multipliers - known.multipliers).norm() < 1e-5);
  }
}

TEST_CASE("regret is against the best fixed action in hindsight") {
  // Each pays -32 and -24 in turn; the best reply to a rival's mean of 5 is 5.5, for -30.25 a
  // round.
  const Matrix plays{{4, 6}, {4, 6}};
  CHECK(nk::regret(duopoly().game, plays).isApprox(vector({4.5, 4.5}), 1e-9));
  CHECK_THROWS_WITH(nk::regret(duopoly().game, Matrix::Ones(3, 2)), ContainsSubstring("3 x 2"));
}

TEST_CASE("the monotonicity check names the class of a game") {
  const nk::MonotonicityReport market_report = nk::monotonicity(market(3, true));
  CHECK(market_report.monotonicity == nk::Monotonicity::strong);
  CHECK(market_report.potential);
  CHECK_THAT(fmt::format("{}", market_report), ContainsSubstring("strongly monotone, potential"));
  for (const Known& known : {pennies(), zerosum5()}) {
    CHECK(nk::monotonicity(known.game).monotonicity == nk::Monotonicity::mere);
    CHECK_FALSE(nk::monotonicity(known.game).potential);
  }
  CHECK_FALSE(nk::monotonicity(cournot5().game).potential);
  for (Index seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    CHECK(nk::monotonicity(random_game(Kind::strongly_monotone, seed).game, {.samples = 2})
              .monotonicity == nk::Monotonicity::strong);
    CHECK_FALSE(
        nk::monotonicity(random_game(Kind::merely_monotone, seed).game, {.samples = 2}).witness);
  }
  CHECK_THROWS_WITH(nk::monotonicity(market(200, false)), ContainsSubstring("at most 500"));
}

TEST_CASE("a game that is not monotone comes with a witness") {
  const Game game = from_player_costs(
      Sets(2, Box{-1, 1}), [](Index i, VectorView a) { return a[i] * (a[i] / 2 + 3 * a[1 - i]); });
  const nk::MonotonicityReport report = nk::monotonicity(game);
  CHECK(report.monotonicity == nk::Monotonicity::none);
  const nk::Witness witness =
      report.witness.value_or(nk::Witness{Vector::Zero(2), Vector::Zero(2), 0});
  const Vector step = witness.first - witness.second;
  CHECK(witness.product < 0);
  CHECK_THAT(witness.product, WithinRel(step.dot(Matrix{{1, 3}, {3, 1}} * step), 1e-4));
}

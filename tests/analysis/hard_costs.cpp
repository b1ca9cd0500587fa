// Single games with the right answer known in closed form.
#include <nashkit/analysis/monotonicity.hpp>
#include <nashkit/learn.hpp>

#include "support/catch.hpp"
#include "tests/support/families/families.hpp"

namespace nk = nashkit;
using namespace games;

TEST_CASE("a kink at a corner does not pass for a minimum") {
  const Game game = make_single_player_game(
      Box{{0, 0}, {10, 10}}, [](VectorView x) { return x.sum() - 3 * x.minCoeff(); });
  const nk::Outcome outcome = nk::solve(game, {.start = vector({0, 0})});
  CHECK(outcome.status == nk::Status::converged);
  CHECK(outcome.profile.isApprox(vector({10, 10}), 1e-6));
  CHECK_THAT(nk::gap(game, vector({0, 0})).gains[0], WithinRel(10.0, 1e-6));
}

TEST_CASE("a well off the axes is found from a plateau") {
  const Game game = make_single_player_game(Box{{0, 0}, {10, 10}}, [](VectorView x) {
    return std::min((x - vector({6, 7})).squaredNorm(), 16.0);
  });
  CHECK(nk::solve(game, {.start = vector({0.25, 0.25})}).profile.isApprox(vector({6, 7}), 1e-5));
}

TEST_CASE("solve and gap backtrack from poles, but a start must be finite") {
  const Game barrier =
      make_single_player_game(Box{0, 10}, [](VectorView x) { return x[0] - std::log(x[0]); });
  CHECK_THAT(nk::solve(barrier).profile[0], WithinRel(1.0, 1e-7));
  CHECK_THAT(nk::gap(barrier, vector({2})).gains[0], WithinRel(1 - std::log(2), 1e-9));
  const Game market{Sets(5, Box{0, 200}), cournot5().game.costs()};
  CHECK(cournot5().error(nk::solve(market).profile) < 1e-7);
  CHECK_THROWS_WITH(nk::solve(barrier, {.start = vector({0})}),
                    ContainsSubstring("player 0, at (0): the cost is inf"));
  CHECK_THROWS_AS(nk::gap(barrier, vector({0})), nk::CostError);
  const Game unwritten{Sets(2, Box{0, 4}), [](VectorView, VectorRef costs) { costs[0] = 1; }};
  CHECK_THROWS_WITH(nk::solve(unwritten),
                    ContainsSubstring("player 1, at (2, 2): the cost is nan"));
}

TEST_CASE("feedback gains are found in any units, whether instability costs infinity or 1e9") {
  const double penalty = GENERATE(true, false) ? infinity : 1e9;
  const double unit = GENERATE(1e-6, 1.0, 1e6);
  const Game game =
      from_player_costs(Sets(2, Box{-infinity, infinity}), [=](Index i, VectorView k) {
        const double loop = 1.1 - 10 * k.sum() / unit;
        return std::abs(loop) < 1 ? (1 + 1000 * std::pow(k[i] / unit, 2)) / (1 - loop * loop)
                                  : penalty;
      });
  const nk::Outcome outcome = nk::solve(game, {.start = Vector::Constant(2, 0.03 * unit)});
  CAPTURE(penalty, unit, outcome);
  CHECK(outcome.status == nk::Status::converged);
  CHECK(outcome.profile.isApprox(Vector::Constant(2, 0.01962337 * unit), 2e-6));
}

TEST_CASE("an exact equilibrium is recognised early") {
  const auto check = [](const auto& game, Index max_rounds) {
    const nk::Outcome outcome = nk::solve(game);
    CAPTURE(outcome);
    CHECK(outcome.status == nk::Status::converged);
    CHECK(outcome.rounds < max_rounds);
    CHECK(nk::gap(game, outcome.profile).largest_gain() < 1e-7);
  };
  check(from_player_costs(Sets(2, Box{0, 1}), [](Index, VectorView) { return 0.0; }), 200);
  check(make_single_player_game(Box{0, 1}, [](VectorView x) { return x[0] + std::pow(x[0], 1.5); }),
        200);
  check(nk::bimatrix_game(-Matrix{{4, 6, 6}, {9, 8, 6}, {5, 4, 1}},
                          -Matrix{{9, 5, 4}, {0, 0, 5}, {1, 3, 8}}),
        2000);
}

TEST_CASE(
    "a stationary point with a better deviation is not converged, also with the gradient given") {
  const Game concave =
      from_player_costs(Sets(2, Box{-5, 5}), [](Index i, VectorView a) { return -a[i] * a.sum(); });
  const Game well = make_single_player_game(
      Box{-2, 4}, [](VectorView x) { return std::pow(x[0] * x[0] - 1, 2) + x[0] / 2; });
  CHECK(std::abs(nk::solve(concave.with_gradient([](VectorView a, VectorRef m) {
                   m = -a.array() - a.sum();
                 })).profile.sum()) == 10);
  CHECK(nk::solve(well.with_gradient([](VectorView x, VectorRef m) {
          m[0] = 4 * x[0] * (x[0] * x[0] - 1) + 0.5;
        })).profile[0] < -1);
  CHECK(nk::gap(concave, vector({0, 0})).gains == vector({25, 25}));
}

TEST_CASE("a row with a kink does not pass a generalized equilibrium as the variational one") {
  const Game game = from_player_costs(Sets(2, Box{0, 10}), [](Index i, VectorView a) {
    return a[i] * (a.sum() - 16 - 2 * static_cast<double>(i));
  });
  const nk::Outcome outcome = nk::solve(game.subject_to(
      1, [](VectorView a, VectorRef values) { values[0] = std::abs(a.sum() - 8); }));
  CAPTURE(outcome);
  CHECK((outcome.profile - vector({3, 5})).norm() <
        (outcome.status == nk::Status::converged ? 1e-4 : outcome.error));
}

TEST_CASE(
    "at a kink, the error covers ill-conditioning between players and the rounding of a large "
    "cost") {
  const double leak = GENERATE(1e-3, 1e-6);
  const Game consensus = from_player_costs(Sets(3, Box{0, 10}), [=](Index i, VectorView a) {
    return std::abs(a[i] - (1 - leak) * a[(i + 1) % 3] - 2 * leak);
  });
  const Game offset = make_single_player_game(Box{{0, 0}, {10, 10}}, [=](VectorView x) {
    return 100 / leak + std::abs(x[0] - x[1]) + std::pow(x.sum() - 4, 2);
  });
  for (const Game& game : {consensus, offset}) {
    for (const nk::Outcome& outcome : {nk::solve(game), nk::learn(game)}) {
      const double distance = (outcome.profile.array() - 2).matrix().norm();
      CAPTURE(leak, outcome);
      CHECK(distance < 10 * outcome.error);
      CHECK((outcome.status != nk::Status::converged || distance < 1e-3));
    }
  }
}

TEST_CASE("gap tells an unbounded gain from rounding") {
  const Game game{Sets(2, Box{1, infinity}), [](VectorView x, VectorRef costs) {
                    costs << x[0] * x[1] - 2 * x[0], 3 * x[1] - x[0] * x[1];
                  }};
  CHECK(nk::gap(game, vector({3, 2})).largest_gain() < 1e-9);
  CHECK(nk::gap(game, vector({3, 2 - 1e-15})).largest_gain() < 1e-9);
  CHECK(nk::gap(game, vector({3, 1.5})).gains[0] == infinity);
  const nk::Outcome outcome =
      nk::solve(make_single_player_game(Box{0, infinity}, [](VectorView x) { return -x[0]; }));
  CHECK(outcome.status == nk::Status::diverged);
  CHECK(outcome.error == infinity);
  CHECK_THAT(outcome.message, ContainsSubstring("bounded below"));
}

TEST_CASE("a convex potential game on polytopes is never proved not monotone") {
  for (Index seed = 0; seed < 10; ++seed) {
    Random random{seed};
    Matrix rows(5, 3);
    rows << Matrix::Identity(3, 3), draw_uniform(random, 3, 0.5, 0.99).transpose(),
        Matrix::Ones(1, 3);
    const double total = seed % 2 == 0 ? 2 : 0;
    const nk::Polytope set{{.matrix = rows,
                            .lower = vector({0, 0, 0, -infinity, total}),
                            .upper = vector({2, 2, 2, 1.99, 2})}};
    const Vector weights = draw_uniform(random, 6, 0, 1).cwiseProduct(vector({1, 1, 0, 1, 0, 1}));
    const Vector prices = draw_uniform(random, 6, -9, 9);
    const Game game = from_player_costs(Sets(2, set), [=](Index, VectorView x) {
      return std::pow(weights.dot(x), 2) + prices.dot(x);
    });
    const nk::MonotonicityReport report =
        nk::monotonicity(game, {.samples = 4, .seed = static_cast<std::uint64_t>(seed)});
    CAPTURE(seed, report);
    CHECK(report.monotonicity == nk::Monotonicity::mere);
    CHECK(report.potential);
  }
}

TEST_CASE("kinks along the axes are solved in a game too large for the ellipsoid method") {
  const Index count = 60;
  const Vector knees = Vector::LinSpaced(count, 1, 3);
  const Game game = from_player_costs(Sets(count, Box{0, 10}), [=](Index i, VectorView x) {
    return x[i] * (x[i] / 2 + 0.1 * (x.sum() - x[i] - knees.sum()) - 2) +
           2 * std::abs(x[i] - knees[i]);
  });
  CHECK(nk::solve(game).profile.isApprox(knees, 1e-5));
}

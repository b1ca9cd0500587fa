#include <nashkit/detail/table/logit_path.hpp>
#include <nashkit/search.hpp>

#include "support/catch.hpp"
#include "tests/search/games.hpp"
#include "tests/support/finite_games.hpp"

namespace nk = nashkit;

namespace {
namespace mixed_test {

TEST_CASE("The logit path ends at an equilibrium of random tables") {
  for (int seed = 0; seed < short_form::select_size(200, 20); ++seed) {
    nk::Random random{seed};
    const nk::StrategyIndex index =
        seed % 2 == 0 ? nk::StrategyIndex{2 + random.below(12), 2 + random.below(12)}
                      : nk::StrategyIndex{2, 3, 1 + random.below(4)};
    // Every third table is full of ties.
    const nk::Matrix table = nk::Matrix::NullaryExpr(index.size(), index.players(), [&] {
      return seed % 3 == 0 ? std::round(random.uniform()) : random.uniform();
    });
    const std::vector<nk::Vector> strategies = nk::detail::LogitPath{index, table}.solve();
    CAPTURE(seed);
    CHECK(nk::detail::compute_deviation_gains(
              index, table, nk::detail::compute_joint_probabilities(index, strategies))
              .maxCoeff() < 1e-3);
  }
}

TEST_CASE("Matching pennies has no pure equilibrium, and its mixed one is found") {
  const nk::Matrix sides{{0.0}, {1.0}};
  const nk::Strategies space{{sides, sides}};
  const auto pay = [](nk::VectorView x) {
    return nk::Matrix{{3, -1}, {-2, 1}}(std::lround(x[0]), std::lround(x[1]));
  };
  const auto both = [&](nk::VectorView x) { return std::array{pay(x), -pay(x)}; };
  CHECK_THAT(nk::search(both, space, nk::Nash{}).message, ContainsSubstring("MixedNash"));
  for (const nk::SearchResult& result :
       {nk::search(both, space, nk::MixedNash{}),
        nk::search([&](nk::VectorView x) { return std::array{pay(x)}; }, space, nk::MixedNash{})}) {
    CHECK(result.status == nk::Status::exhausted);
    CHECK_THAT(result.strategies[0][0], WithinAbs(3.0 / 7, 1e-3));
    CHECK_THAT(result.strategies[1][0], WithinAbs(2.0 / 7, 1e-3));
    CHECK_THAT(result.objectives[0], WithinAbs(1.0 / 7, 1e-3));
    CHECK(result.exploitability < 1e-3);
  }
  CHECK_THROWS_WITH((nk::Search{nk::Box{0.0, 1.0}, nk::MixedNash{}}),
                    ContainsSubstring("needs Strategies"));
  CHECK_THROWS_WITH((nk::Search{space, nk::MixedNash{}, {.constraints = 1}}),
                    ContainsSubstring("neither constraints"));
}

TEST_CASE("A converged mixed equilibrium of a smooth game is within twice the tolerance") {
  const int seed = GENERATE(take(short_form::select_size(2, 1), values({100, 101})));
  const tables::Bimatrix game = tables::draw_cyclic_game(seed, seed % 2 == 0);
  const nk::Matrix levels = nk::Vector::LinSpaced(30, 0, 29);
  const auto simulator = [&](nk::VectorView x) {
    return std::array{game.first(std::lround(x[0]), std::lround(x[1])),
                      game.second(std::lround(x[0]), std::lround(x[1]))};
  };
  const nk::SearchResult result =
      nk::search(simulator, nk::Strategies{{levels, levels}}, nk::MixedNash{},
                 games::shorten_search({.evaluations = 120, .tolerance = 0.005}));
  games::check_consistency(result);
  CHECK_FULL(result.status == nk::Status::converged);
  CHECK_FULL(game.compute_exploitability(result.strategies[0], result.strategies[1]) < 0.01);
}

TEST_CASE("Tables that are not smooth give no false convergence") {
  const int seed = GENERATE(range(0, short_form::select_size(4, 1)));
  nk::Random random{seed};
  const nk::Matrix costs = nk::Matrix::NullaryExpr(8, 8, [&](nk::Index i, nk::Index j) {
    const double diagonal = i == j ? random.uniform(1, 8) : 0;
    return seed % 2 == 0 ? diagonal : std::round(random.uniform(-1, 1));
  });
  const nk::Matrix levels = nk::Vector::LinSpaced(8, 0, 7);
  const nk::SearchResult result = nk::search(
      [&](nk::VectorView x) { return std::array{costs(std::lround(x[0]), std::lround(x[1]))}; },
      nk::Strategies{{levels, levels}}, nk::MixedNash{},
      {.evaluations = 80, .seed = static_cast<std::uint64_t>(seed), .tolerance = 0.01});
  CHECK(result.status != nk::Status::out_of_budget);
  CHECK(tables::Bimatrix{costs, -costs}.compute_exploitability(result.strategies[0],
                                                               result.strategies[1]) < 0.02);
}

}  // namespace mixed_test
}  // namespace

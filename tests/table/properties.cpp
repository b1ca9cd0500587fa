#include <nashkit/core/random.hpp>
#include <nashkit/table/solve_table.hpp>
#include <span>
#include <vector>

#include "support/catch.hpp"
#include "table/brute_force.hpp"

namespace nk = nashkit;
using brute_force::Rows;

namespace {

nk::StrategyIndex draw_game(nk::Random& random) {
  Rows counts(1 + random.below(5));
  for (nk::Index& count : counts) {
    count = 1 + random.below(counts.size() > 2 ? 4 : 20);
  }
  return counts;
}

nk::Index draw_level_count(nk::Random& random) { return nk::Index{1} << random.below(12); }

}  // namespace

TEST_CASE("Compromises match brute force on random tables with ties") {
  for (int seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    nk::Random random{seed};
    const nk::Index rows = 1 + random.below(300);
    const nk::Index columns = 1 + random.below(7);
    nk::Matrix table = brute_force::draw_table(random, rows, columns, draw_level_count(random));
    if (seed % 2 == 0) {  // opposed objectives make a large front
      for (nk::Index k = 1; k < columns; ++k) {
        for (nk::Index row = 0; row < rows; ++row) {
          table(row, 0) -= table(row, k);
        }
      }
    }
    const nk::Vector utopia = brute_force::compute_utopia(table);
    const nk::Vector nadir = brute_force::compute_nadir(table);
    const nk::Matrix ranks = brute_force::compute_ranks(table);

    CHECK(nk::pareto_set(table) == brute_force::find_pareto_set(table));
    CHECK(nk::nadir_point(table) == nadir);
    CHECK(nk::ranks(table) == ranks);
    CHECK(nk::solve_table(table, nk::KalaiSmorodinsky{}).rows ==
          brute_force::find_bargaining_rows(table, utopia, nadir));
    CHECK(nk::solve_table(table, nk::CopulaKalaiSmorodinsky{}).rows ==
          brute_force::find_leximax_rows(ranks));
  }
}

TEST_CASE("Equilibria match brute force on random games with ties and infeasible rows") {
  for (int seed = 0; seed < 600; ++seed) {
    CAPTURE(seed);
    nk::Random random{seed};
    const nk::StrategyIndex game = draw_game(random);
    nk::Matrix table =
        brute_force::draw_table(random, game.size(), game.players(), draw_level_count(random));
    const Rows equilibria = brute_force::find_nash_rows(table, game);
    CHECK(nk::solve_table(table, nk::Nash{}, game).rows == equilibria);
    if (!equilibria.empty()) {
      CHECK(nk::solve_table(table, nk::NashKalaiSmorodinsky{}, game).rows ==
            brute_force::find_bargaining_rows(table, brute_force::compute_utopia(table),
                                              table.row(equilibria[0])));
    }
    for (double& entry : std::span(table.data(), table.size())) {
      entry = random.uniform() < 0.1 ? nk::infinity : entry;
    }
    CHECK(nk::solve_table(table, nk::Nash{}, game).rows ==
          brute_force::find_nash_rows(table, game));
  }
}

TEST_CASE("KS ignores affine rescaling; copula KS and Nash ignore any increasing one") {
  for (int seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    nk::Random random{seed};
    const nk::StrategyIndex game = draw_game(random);
    const nk::Matrix table = brute_force::draw_table(random, game.size(), game.players(), 40);
    nk::Matrix affine = table;
    nk::Matrix warped = table;
    for (nk::Index k = 0; k < table.cols(); ++k) {
      const double shift = random.uniform(-100, 100);
      const double scale = std::exp(random.uniform(-20, 20));
      for (nk::Index row = 0; row < table.rows(); ++row) {
        const double y = table(row, k);
        affine(row, k) = (y + shift) * scale;
        warped(row, k) = k % 2 == 0 ? std::exp(y) : std::cbrt(y + shift);
      }
    }
    CHECK(nk::solve_table(affine, nk::KalaiSmorodinsky{}).rows ==
          nk::solve_table(table, nk::KalaiSmorodinsky{}).rows);
    CHECK(nk::solve_table(affine, nk::NashKalaiSmorodinsky{}, game).rows ==
          nk::solve_table(table, nk::NashKalaiSmorodinsky{}, game).rows);
    CHECK(nk::solve_table(warped, nk::CopulaKalaiSmorodinsky{}).rows ==
          nk::solve_table(table, nk::CopulaKalaiSmorodinsky{}).rows);
    CHECK(nk::solve_table(warped, nk::Nash{}, game).rows ==
          nk::solve_table(table, nk::Nash{}, game).rows);
  }
}

TEST_CASE("Preferences cap the disagreement point") {
  const nk::Matrix line{{0, 8}, {2, 6}, {4, 4}, {6, 2}, {8, 0}};
  const auto solve = [&](double first, double second) {
    return nk::solve_table(line, nk::KalaiSmorodinsky{.preferences = {first, second}});
  };
  CHECK(solve(nk::infinity, 100).rows == Rows{2});
  CHECK(solve(nk::infinity, 3).rows == Rows{3});
  CHECK(solve(nk::infinity, 3).value == 0.25);
  CHECK(solve(nk::infinity, 0).rows == Rows{4});
  CHECK(solve(nk::infinity, 0).status == nk::Status::converged);

  CHECK(solve(3, 3).status == nk::Status::infeasible);
  CHECK(solve(3, 3).rows == Rows{2});
  CHECK(solve(nk::infinity, -1).status == nk::Status::infeasible);
  CHECK(solve(nk::infinity, -1).rows == Rows{4});

  CHECK_THROWS_AS(solve(1, std::nan("")), nk::InvalidArgument);
  CHECK_THROWS_AS(nk::solve_table(line, nk::KalaiSmorodinsky{.preferences = {1}}),
                  nk::InvalidArgument);
}

TEST_CASE("An infeasible row takes no part in a compromise") {
  const nk::Matrix table{{-9, nk::infinity}, {0, 8}, {3, 3}, {8, 0}};
  CHECK(nk::pareto_set(table) == Rows{1, 2, 3});
  CHECK(fmt::format("{}", nk::solve_table(table, nk::KalaiSmorodinsky{})) ==
        "row 2, smallest benefit ratio 0.625");
  CHECK(nk::solve_table(table, nk::CopulaKalaiSmorodinsky{}).rows == Rows{2});
  CHECK(nk::ranks(table)(1, 0) == 1);
  CHECK(nk::smallest_benefit_ratios(table, nk::Vector::Zero(2), nk::Vector::Constant(2, 8)) ==
        nk::Vector{{-nk::infinity, 0, 0.625, 0}});

  CHECK(nk::solve_table(table.topRows(1), nk::KalaiSmorodinsky{}).status == nk::Status::infeasible);
  CHECK(nk::solve_table(table.topRows(1), nk::Nash{}, {1, 1}).status == nk::Status::infeasible);
}

TEST_CASE("Matching pennies has no pure equilibrium") {
  const nk::Matrix pennies{{1, -1}, {-1, 1}, {-1, 1}, {1, -1}};
  CHECK(fmt::format("{}", nk::solve_table(pennies, nk::Nash{}, {2, 2})) == "no pure equilibrium");
}

TEST_CASE("Malformed tables are refused with the cause") {
  CHECK_THROWS_WITH(
      nk::pareto_set(nk::Matrix{{1, 2}, {3, std::nan("")}}),
      "table(1, 1) is nan; a cost must be finite, or +infinity to mark its row infeasible");
  CHECK_THROWS_AS(nk::pareto_set(nk::Matrix(0, 2)), nk::InvalidArgument);
  CHECK_THROWS_AS(nk::solve_table(nk::Matrix::Zero(5, 2), nk::Nash{}, {2, 2}), nk::InvalidArgument);
  CHECK_THROWS_AS(nk::solve_table(nk::Matrix::Zero(4, 3), nk::Nash{}, {2, 2}), nk::InvalidArgument);
}

TEST_CASE("Joint strategies are numbered with the first player fastest") {
  const nk::StrategyIndex index{2, 3, 4};
  CHECK(index.strategies(1 + 2 * (2 + 3 * 3)) == Rows{1, 2, 3});
  for (nk::Index row = 0; row < index.size(); ++row) {
    CHECK(index.row(index.strategies(row)) == row);
  }
  CHECK(index.strategies(index.deviation(23, 1, 0)) == Rows{1, 0, 3});
  CHECK_THROWS_AS((nk::StrategyIndex{3, 0}), nk::InvalidArgument);
  CHECK_THROWS_WITH(nk::StrategyIndex{Rows(20, 10)},
                    "the game has 1e+20 joint strategies; at most 9.22e+18 can be numbered");
}

#include <fstream>
#include <nashkit/table/solve_table.hpp>
#include <nlohmann/json.hpp>
#include <vector>

#include "support/catch.hpp"
#include "table/brute_force.hpp"

namespace nk = nashkit;
using brute_force::Rows;

TEST_CASE("The solutions of the reference tables match exhaustive search") {
  const auto tables =
      nlohmann::json::parse(std::ifstream{NASHKIT_TEST_DATA "/equilibria.json"}).at("tables");
  REQUIRE(tables.size() == 19);
  for (const auto& entry : tables) {
    INFO(entry.at("name").get<std::string>());
    const auto values = entry.at("Y").get<std::vector<std::vector<double>>>();
    const nk::Matrix table = nk::Matrix::NullaryExpr(
        std::ssize(values), std::ssize(values[0]),
        [&](nk::Index row, nk::Index column) { return values[row][column]; });
    const auto& expected_values = entry.at("brute");
    const auto check_bargain = [](const nk::TableSolution& found, const nlohmann::json& expected) {
      CHECK(found.rows == expected.at("rows").get<Rows>());
      CHECK(std::abs(found.value - expected.at("value").get<double>()) < 1e-12);
      CHECK(std::ranges::equal(found.utopia, expected.at("utopia").get<std::vector<double>>()));
      CHECK(std::ranges::equal(found.disagreement,
                               expected.at("disagreement").get<std::vector<double>>()));
    };

    CHECK(nk::pareto_set(table) == expected_values.at("non_dominated").get<Rows>());
    check_bargain(nk::solve_table(table, nk::KalaiSmorodinsky{}), expected_values.at("ks"));
    check_bargain(nk::solve_table(nk::ranks(table), nk::KalaiSmorodinsky{}),
                  expected_values.at("cks_rank_nadir"));

    const auto copula = nk::solve_table(table, nk::CopulaKalaiSmorodinsky{});
    // The reference lists all efficient rows with the best worst rank, of which the next worst
    // picks some.
    CHECK(!copula.rows.empty());
    CHECK(
        std::ranges::includes(expected_values.at("cks_unit").at("rows").get<Rows>(), copula.rows));
    CHECK(std::lround((1 - copula.value) * static_cast<double>(table.rows())) ==
          expected_values.at("cks_unit").at("worst_rank").get<long>());

    if (entry.at("strategies").is_null()) {
      continue;
    }
    const nk::StrategyIndex strategies{entry.at("strategies").get<Rows>()};
    CHECK(nk::solve_table(table, nk::Nash{}, strategies).rows ==
          expected_values.at("nash").get<Rows>());
    const auto bargain = nk::solve_table(table, nk::NashKalaiSmorodinsky{}, strategies);
    if (expected_values.contains("nks")) {
      check_bargain(bargain, expected_values.at("nks"));
    } else {
      CHECK(bargain.status == nk::Status::no_pure_equilibrium);
    }
  }
}

TEST_CASE("copula KS breaks ties in the worst rank by the next worst") {
  const nk::Matrix table{{1, 5, 0}, {2, 4, 0}, {3, 3, 0}, {4, 2, 0}, {5, 1, 0}};
  CHECK(nk::solve_table(table, nk::CopulaKalaiSmorodinsky{}).rows == std::vector<nk::Index>{2});
}

TEST_CASE("a given utopia and disagreement point replace those of the table") {
  const nk::Matrix table{{0, 4}, {1, 3}, {2, 2}, {3, 1}, {4, 0}};
  const nk::TableSolution given =
      nk::solve_table(table, nk::KalaiSmorodinsky{.utopia = {0, 0}, .disagreement = {2, 6}});
  CHECK(given.rows == std::vector<nk::Index>{1});
  CHECK(given.value == 0.5);
  CHECK(nk::solve_table(table, nk::KalaiSmorodinsky{.disagreement = {1, 1}}).status ==
        nk::Status::infeasible);
}

// The given and reported points of a compromise, and its front.

#include <nashkit/search.hpp>

#include "tests/search/games.hpp"
#include "tests/support/catch.hpp"

namespace nk = nashkit;

TEST_CASE(
    "the result shows the front, the two points and the benefit ratios, with the user's names") {
  const nk::Variables variables{nk::Real{"width", 0, 1}, nk::Real{"height", 0, 1}};
  const nk::SearchResult result =
      games::run_long_search(games::evaluate_two_bowls, variables, nk::KalaiSmorodinsky{},
                             {.evaluations = 18, .objectives = {"mass", "cost"}});
  CHECK_FULL(games::distance(result.utopia, 0, 0) < 1e-3);
  CHECK_FULL(games::distance(result.disagreement, 0.72, 0.72) < 0.02);
  CHECK_FULL(games::distance(result.benefit_ratios, 0.75, 0.75) < 0.01);
  CHECK_FULL(result.pareto_points.rows() > 100);
  CHECK(std::ssize(nk::pareto_set(result.pareto_objectives)) == result.pareto_points.rows());
  for (nk::Index row = 0; row < result.pareto_points.rows(); ++row) {
    // On the front, the distances from the two minima add up to that between them.
    const nk::Vector truth =
        games::evaluate_two_bowls(nk::detail::get_row(result.pareto_points, row));
    CHECK_FULL(std::sqrt(truth[0]) + std::sqrt(truth[1]) < 0.6 * std::numbers::sqrt2 + 0.04);
  }
  CHECK_FULL_THAT(fmt::format("{}", result), ContainsSubstring("(width = 0.") &&
                                                 ContainsSubstring("benefits      (mass = 0.7"));
  CHECK_FULL_THAT(result.message, ContainsSubstring("budget of 18"));
}

TEST_CASE("a given utopia and disagreement point replace the estimated ones") {
  // Along the front y = (2 s^2, 2 (0.6 - s)^2), so these ranges make the ratios agree at s = 0.2.
  const nk::KalaiSmorodinsky solution{.utopia = {0, 0}, .disagreement = {0.25, 1}};
  const nk::SearchResult result = games::run_long_search(games::evaluate_two_bowls, games::square(),
                                                         solution, {.evaluations = 16});
  CHECK_FULL(games::distance(result.point, 0.4, 0.4) < 0.01);
  CHECK(games::distance(result.disagreement, 0.25, 1) == 0);
  const nk::KalaiSmorodinsky unreachable{.disagreement = {0.05, 0.05}};
  const nk::SearchResult missed = games::run_long_search(games::evaluate_two_bowls, games::square(),
                                                         unreachable, {.evaluations = 10});
  CHECK_FULL(missed.status == nk::Status::infeasible);
  CHECK_FULL_THAT(missed.message, ContainsSubstring("y1 is 0.1"));
  const nk::KalaiSmorodinsky beaten{.utopia = {5, 0}};
  CHECK_FULL_THAT(games::run_long_search(games::evaluate_two_bowls, games::square(), beaten,
                                         {.evaluations = 10})
                      .message,
                  ContainsSubstring("beats the utopia 5 of y1"));
  CHECK_THROWS_WITH(
      (nk::Search{games::square(), nk::KalaiSmorodinsky{.utopia = {0, 2}, .disagreement = {1, 1}}}),
      ContainsSubstring("utopia[1] is 2"));
  CHECK_THROWS_WITH(
      (nk::Search{games::square(), nk::KalaiSmorodinsky{.utopia = {0}, .disagreement = {1, 1}}}),
      ContainsSubstring("utopia has 1 entries"));
}

TEST_CASE("the answer is estimated with the sizes that Sur was given") {
  const nk::SearchResult result =
      games::run(games::evaluate_two_bowls, games::grid(11), nk::KalaiSmorodinsky{},
                 {.evaluations = 7, .criterion = nk::Sur{.points = 32, .paths = 12}});
  CHECK(result.cloud.rows() == 12);
}

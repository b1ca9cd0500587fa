// The utopia and the nadir where they are hard to place: on faces, in corners, with idle variables.
#include <cstdint>
#include <nashkit/search/execution/run.hpp>
#include <numbers>

#include "search/games.hpp"
#include "support/catch.hpp"
#include "tests/support/closed_form_problems.hpp"

namespace nk = nashkit;

TEST_CASE("KS on a box agrees with the closed form") {
  const problems::Framed problem =
      problems::framed().at(GENERATE(take(short_form::select_size(4, 2), values({0, 1, 2, 3}))));
  const std::uint64_t seed = GENERATE(take(short_form::select_size(2, 1), values({1, 2})));
  CAPTURE(problem.name, seed);
  const nk::Box cube{nk::Vector::Zero(problem.dimension), nk::Vector::Ones(problem.dimension)};
  const nk::SearchResult result =
      games::run_long_search(problem.function, cube, nk::KalaiSmorodinsky{},
                             {.evaluations = problem.evaluations, .seed = seed});
  CHECK_FULL(problem.gap(result.point) < 0.04);
}

TEST_CASE("a face of a grid on which an objective is least does not pass for the nadir") {
  const std::uint64_t seed = GENERATE(take(short_form::select_size(3, 1), values({1, 2, 3})));
  const nk::SearchResult result = games::run_long_search(
      [](nk::VectorView x) { return problems::zdt(x, 2); }, games::grid(11, 3),
      nk::KalaiSmorodinsky{}, {.evaluations = 24, .seed = seed});
  CHECK_FULL(games::compute_distance(result.point, nk::Vector{{0.6, 0, 0}}) < 1e-9);
}

TEST_CASE(
    "the ends of the front are found on a curved constraint, and no false precision claimed") {
  // The front is a quarter circle from (0.2, 1) to (1, 0.2), and the models are all but exact.
  const auto excess = [](nk::VectorView x) { return games::compute_squared_distance(x, 1) - 0.64; };
  const bool known = GENERATE(true, false);
  nk::SearchOptions options{.evaluations = 16, .constraints = known ? 0 : 1};
  if (known) {
    options.feasible = [&](nk::VectorView x) { return excess(x) <= 0; };
  }
  const auto simulator = [&](nk::VectorView x) {
    return known ? nk::Vector{x} : nk::Vector{{x[0], x[1], excess(x)}};
  };
  int accurate_count = 0;
  for (options.seed = 0; options.seed < short_form::select_size(5U, 1U); ++options.seed) {
    const nk::SearchResult result =
        games::run_long_search(simulator, games::square(), nk::KalaiSmorodinsky{}, options);
    const double gap = (result.point.maxCoeff() - (1 - 0.8 / std::numbers::sqrt2)) / 0.8;
    CHECK_FULL(gap < (known ? 0.02 : 0.01));
    accurate_count += gap < 1e-3 + result.uncertainty ? 1 : 0;
  }
  // A `feasible` test has no gradient, so the error of the utopia on its boundary is larger, and
  // `uncertainty` does not include it.
  CHECK_FULL(accurate_count >= (known ? 3 : 5));
}

TEST_CASE("with too few results for a model, the answer is a point that has run") {
  const nk::SearchResult result =
      games::run(games::evaluate_two_bowls, games::square(), nk::KalaiSmorodinsky{},
                 {.evaluations = GENERATE(1, 2, 3)});
  CHECK(games::contains_row(result.evaluated_points, result.point));
}

TEST_CASE("separate minima on a grid are not taken for a tie") {
  int exact = 0;
  for (std::uint64_t seed = 1; seed <= short_form::select_size(6U, 1U); ++seed) {
    const nk::SearchResult result =
        games::run_long_search(problems::p1, games::grid(21), nk::KalaiSmorodinsky{},
                               {.evaluations = 20, .initial = 6, .seed = seed});
    exact += games::distance(result.point, 0.2, 1) < 1e-9 ? 1 : 0;
  }
  CHECK_FULL(exact >= 4);
}

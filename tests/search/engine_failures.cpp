// The answer must be a point at which the simulator runs.
#include <nashkit/search/search.hpp>

#include "search/games.hpp"
#include "support/catch.hpp"

namespace nk = nashkit;

TEST_CASE("an answer at the edge of a failing region is on the side that runs") {
  const nk::Solution solution = GENERATE(as<nk::Solution>{}, nk::Nash{}, nk::KalaiSmorodinsky{},
                                         nk::CopulaKalaiSmorodinsky{}, nk::NashKalaiSmorodinsky{});
  const std::uint64_t seed = GENERATE(range(short_form::select_size(0, 2), 3));
  CAPTURE(solution.get_name(), seed);
  const auto runs = [](const nk::Vector& x) { return x.sum() <= 0.7; };
  nk::Search search{games::split_square(), solution,
                    games::shorten_search({.evaluations = 20, .seed = seed})};
  while (!search.done()) {
    for (const nk::Trial& trial : search.ask(seed == 2 ? 4 : 1)) {
      if (!runs(trial.point)) {
        search.fail(trial.id);
      } else {
        search.tell(trial.id, solution.get_name() == nk::Nash::name
                                  ? games::coupled(trial.point)
                                  : games::evaluate_two_bowls(trial.point));
      }
    }
    // A search may be stopped at any moment.
    const nk::SearchResult result = search.result();
    REQUIRE((result.point.size() == 2) == (result.failures < result.evaluations));
    CHECK((result.failures == 0 || runs(result.point)));
  }
  CHECK(search.result().failures > 0);
  CHECK_FULL(search.result().point.size() == 2);
}

TEST_CASE("the last trials confirm a better answer than any that has run") {
  nk::Search search{nk::Box{0.0, 1.0}, nk::KalaiSmorodinsky{}, {.evaluations = 8}};
  for (const double x : {0.0, 0.1, 0.2, 0.3, 0.7, 0.8}) {
    search.tell(nk::Vector{{x}}, nk::Vector{{std::pow(x - 0.2, 2), std::pow(x - 0.8, 2)}});
  }
  search.tell(nk::Vector{{1.0}}, nk::Vector::Constant(2, nk::infinity));
  CHECK(search.result().observed);
  const nk::Trial last = search.ask();
  CHECK_THAT(last.point[0], WithinAbs(0.5, 0.05));
  search.tell(last.id,
              nk::Vector{{std::pow(last.point[0] - 0.2, 2), std::pow(last.point[0] - 0.8, 2)}});
  CHECK_THAT(search.result().point[0], WithinAbs(0.5, 0.05));
}

TEST_CASE("a feasible region that the candidate sample misses does not crash the search") {
  const nk::Index dimension = GENERATE(take(short_form::select_size(2, 1), values({3, 5})));
  const std::uint64_t seed = GENERATE(take(short_form::select_size(2, 1), values({0, 1})));
  const auto simulator = [](nk::VectorView x) {
    return nk::Vector{{x[0], 1 - x[0], games::compute_squared_distance(x, 0.5) - 0.03 * 0.03}};
  };
  nk::Search search{nk::Box{nk::Vector::Zero(dimension), nk::Vector::Ones(dimension)},
                    nk::KalaiSmorodinsky{},
                    games::shorten_search({.evaluations = 20, .seed = seed, .constraints = 1})};
  const nk::SearchResult result = games::finish(search, simulator);
  REQUIRE(result.point.size() == dimension);
  CHECK(result.evaluations == search.options().evaluations);
  CHECK_FULL((result.status == nk::Status::infeasible || simulator(result.point)[2] < 1e-3));
}

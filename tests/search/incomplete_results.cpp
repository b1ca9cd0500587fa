// Missing outputs, large failing regions, regions without volume, and extreme units.

#include <cmath>
#include <nashkit/search.hpp>

#include "tests/search/games.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/temporary_journal.hpp"

namespace nk = nashkit;

namespace {
namespace incomplete_test {

constexpr double missing = nk::detail::not_a_number;
const nk::KnowledgeGradient small_criterion{.points = 64, .paths = 32};

TEST_CASE("results that lack an output inform the others, and rule out no region") {
  const TemporaryJournal file;
  const nk::SearchOptions options{
      .evaluations = 22, .journal = file.path(), .criterion = small_criterion};
  const nk::Vector probe{{0.3, 0.9}};
  {
    nk::Search search{games::square(), nk::KalaiSmorodinsky{}, options};
    nk::Random random{GENERATE(range(0, short_form::select_size(2, 1)))};
    for (int k = 0; k < 12; ++k) {
      const nk::Vector point{{random.uniform(0.4, 0.6), random.uniform(0.4, 0.6)}};
      search.tell(point, nk::Vector{{games::evaluate_two_bowls(point)[0], missing}});
    }
    CHECK(search.result().point.size() == 0);
    const nk::Trial trial = search.ask();
    search.tell(trial.id, games::evaluate_two_bowls(trial.point));
  }
  nk::Search resumed{games::square(), nk::KalaiSmorodinsky{}, options};
  CHECK_THAT(resumed.predict(probe.transpose()).means(0, 0), WithinAbs(0.5, 1e-3));
  const nk::SearchResult result = games::finish(resumed, games::evaluate_two_bowls);
  CHECK(result.failures == 0);
  CHECK(games::distance(result.point, 0.5, 0.5) < 0.01);
  CHECK_THAT(result.message, ContainsSubstring("An output is missing in 12 of the results"));
}

TEST_CASE("an output can be added to a study") {
  const TemporaryJournal file;
  games::run(
      games::evaluate_two_bowls, games::square(), nk::KalaiSmorodinsky{},
      {.evaluations = 12, .initial = 12, .journal = file.path(), .objectives = {"mass", "sag"}});
  nk::Search search{
      games::square(),
      nk::KalaiSmorodinsky{},
      {.objectives = {"sag", nk::AtMost{"stress", 1}, "mass"}, .imports = {file.path()}}};
  search.tell(nk::Vector{{0.8, 0.8}}, nk::Vector{{0, 0.5, 0.72}});
  CHECK(search.progress().evaluations == 13);
  CHECK(search.predict(nk::Matrix{{0.3, 0.9}}).means.isApprox(nk::Matrix{{0.26, 0.5, 0.5}}, 1e-3));
}

TEST_CASE("a failed trial keeps its finite outputs, also on resume") {
  const TemporaryJournal file;
  const auto open = [&] {
    return nk::Search{
        games::square(), nk::KalaiSmorodinsky{}, {.initial = 12, .journal = file.path()}};
  };
  nk::Trial last;
  {
    nk::Search search = open();
    for (const nk::Trial& trial : search.ask(12)) {
      const nk::Vector outputs = games::evaluate_two_bowls(trial.point);
      search.tell(trial.id, trial.id == 0 ? outputs : nk::Vector{{outputs[0], missing}});
      last = trial;
    }
  }
  nk::Search resumed = open();
  CHECK(resumed.progress().failures == 11);
  CHECK_THAT(resumed.predict(nk::Matrix{{0.3, 0.9}}).means(0, 0), WithinAbs(0.5, 1e-3));
  resumed.retry(last.id);
  CHECK(resumed.progress().failures == 10);
}

TEST_CASE("a small region in which the simulator runs is found and exploited") {
  const std::uint64_t seed = GENERATE(range(0, short_form::select_size(2, 1)));
  const double center = seed == 0 ? 0.5 : 0.7;
  const auto simulator = [&](nk::VectorView x) {
    return games::compute_max_error(x, center) > 0.25
               ? nk::Vector::Constant(2, missing)
               : nk::Vector{{games::compute_squared_distance(x, center - 0.1),
                             games::compute_squared_distance(x, center + 0.1)}};
  };
  const nk::SearchResult result = games::run(
      simulator, nk::Box{nk::Vector::Zero(4), nk::Vector::Ones(4)}, nk::KalaiSmorodinsky{},
      {.evaluations = short_form::select_size(40, 14), .seed = seed, .criterion = small_criterion});
  games::check_consistency(result);
  CHECK_FULL(2 * result.failures < result.evaluations + 6);
  CHECK_FULL(result.objectives.maxCoeff() < 0.045);
}

TEST_CASE("a strategy that always fails gets no probability") {
  const nk::Matrix levels = nk::Vector::LinSpaced(5, 0, 4);
  const double failing = GENERATE(0.0, 2.0, 4.0);
  // Extrapolation makes the failing strategy the best reply.
  const auto simulator = [&](nk::VectorView x) {
    return nk::Vector{
        {x[0] == failing ? missing : std::pow(x[0] - failing - 0.1, 2) + std::sin(x[1])}};
  };
  const nk::SearchResult result =
      games::run(simulator, nk::Strategies{{levels, levels}}, nk::MixedNash{},
                 {.evaluations = 24, .tolerance = 0.01});
  CHECK(result.strategies[0][std::lround(failing)] == 0);
  CHECK(result.exploitability_bound < 0.2);
}

TEST_CASE("a feasible region without volume is searched") {
  const auto simulator = [](nk::VectorView x) {
    return nk::Vector{{(x - nk::Vector{{0.8, 0.2, 0}}).squaredNorm(),
                       (x - nk::Vector{{0.2, 0.8, 0}}).squaredNorm()}};
  };
  const nk::SearchResult result = games::run_long_search(
      simulator, nk::Box{nk::Vector::Zero(3), nk::Vector::Ones(3)}, nk::KalaiSmorodinsky{},
      {.evaluations = 18,
       .feasible = [](nk::VectorView x) { return (x.array() == 0).any(); },
       .criterion = small_criterion});
  CHECK(result.evaluated_points.rowwise().minCoeff().maxCoeff() == 0);
  CHECK_FULL(games::compute_distance(result.point, nk::Vector{{0.5, 0.5, 0}}) < 0.02);
}

TEST_CASE("outputs in extreme units give the answer of plain units") {
  const double unit = GENERATE(1e-300, 1e-150, 1e125, 1e300);
  nk::Search search{games::square(), nk::KalaiSmorodinsky{}, {.criterion = small_criterion}};
  nk::Random random{2};
  for (int k = 0; k < 16; ++k) {
    const nk::Vector point{{random.uniform(), random.uniform()}};
    const nk::Vector bowls = games::evaluate_two_bowls(point);
    search.tell(point, nk::Vector{{unit * bowls[0], bowls[1], 1e-150}});
  }
  const nk::SearchResult result = search.result();
  CHECK(games::distance(result.point, 0.5, 0.5) < 0.01);
  CHECK_THAT(result.objectives[0], WithinRel(0.18 * unit, 0.05));
  CHECK(result.deviations[0] < 0.01 * unit);
}

}  // namespace incomplete_test
}  // namespace

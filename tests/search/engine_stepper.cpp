// Asking, telling and resuming.
#include <nashkit/search/search.hpp>

#include "search/games.hpp"
#include "support/catch.hpp"
#include "tests/support/temporary_journal.hpp"

namespace nk = nashkit;

TEST_CASE("a batch has distinct points, is told in any order, and survives a restart") {
  const TemporaryJournal file;
  const nk::SearchOptions options{
      .initial = 6, .journal = file.path(), .criterion = games::shorten_search({}).criterion};
  std::vector<nk::Trial> batch;
  {
    nk::Search search{games::square(), nk::KalaiSmorodinsky{}, options};
    for (const nk::Trial& trial : search.ask(8)) {
      search.tell(trial.id, games::evaluate_two_bowls(trial.point));
    }
    batch = search.ask(4);
    for (const int k : {2, 0, 3}) {
      CHECK(games::compute_distance(batch[k].point, batch[1].point) > 1e-3);
      search.tell(batch[k].id, games::evaluate_two_bowls(batch[k].point));
    }
    CHECK_THROWS_WITH(search.tell(batch[2].id, nk::Vector::Zero(2)), ContainsSubstring("already"));
  }
  const nk::Search resumed{games::square(), nk::CopulaKalaiSmorodinsky{}, options};
  REQUIRE(resumed.pending().size() == 1);
  CHECK(resumed.pending()[0].point == batch[1].point);
  CHECK(resumed.pending()[0].seed == batch[1].seed);
  CHECK(resumed.result().evaluations == 11);
}

TEST_CASE("a search reopened at every step ends where an unbroken one ends, on any threads") {
  const nk::Solution solution =
      GENERATE(take(short_form::select_size(2, 1),
                    values({nk::Solution{nk::KalaiSmorodinsky{}}, nk::Solution{nk::Nash{}}})));
  const nk::Criterion criterion =
      GENERATE(nk::Criterion{nk::KnowledgeGradient{64, 128}}, nk::Criterion{nk::Sur{64, 8, 8, 2}});
  const auto simulator = [](nk::VectorView x) {
    return x[0] > 0.85 ? nk::Vector::Constant(2, nk::infinity) : games::evaluate_two_bowls(x);
  };
  nk::SearchOptions options{.evaluations = 20,
                            .initial = short_form::select_size(14, 18),
                            .seed = 5,
                            .criterion = criterion};
  nk::Search unbroken{games::split_square(), solution, options};
  const nk::SearchResult expected = games::finish(unbroken, simulator);

  const TemporaryJournal file;
  options.journal = file.path();
  for (int step = 0; step < 20; ++step) {
    options.threads = 1 + step % 7;
    nk::Search search{games::split_square(), solution, options};
    CHECK(search.progress().evaluations == step);
    const nk::Trial trial = search.ask();
    search.tell(trial.id, simulator(trial.point));
  }
  const nk::SearchResult resumed = nk::Search{games::split_square(), solution, options}.result();
  CHECK(resumed.evaluated_points == expected.evaluated_points);
  CHECK(resumed.point == expected.point);
  CHECK(resumed.uncertainty == expected.uncertainty);
}

TEST_CASE("targets may change on resume") {
  const TemporaryJournal file;
  const auto calibrate = [&](double target, nk::Index evaluations) {
    return games::run([](nk::VectorView x) { return nk::Vector{x}; }, games::square(),
                      nk::KalaiSmorodinsky{},
                      {.evaluations = evaluations,
                       .journal = file.path(),
                       .targets = {target, 0.5},
                       .criterion = games::shorten_search({}).criterion});
  };
  CHECK(games::distance(calibrate(0.2, 12).point, 0.2, 0.5) < 0.01);
  CHECK(games::distance(calibrate(0.7, 13).point, 0.7, 0.5) < 0.01);
}

TEST_CASE("a trial marked for retry is pending again and costs nothing") {
  nk::Search search{games::square(), nk::KalaiSmorodinsky{}};
  const nk::Trial trial = search.ask();
  search.fail(trial.id, "node lost");
  CHECK(search.progress().failures == 1);
  search.retry(trial.id);
  CHECK(search.progress().evaluations == 0);
  CHECK(search.pending().at(0).point == trial.point);
  search.tell(trial.id, nk::Vector::Ones(2));
  CHECK_THROWS_WITH(search.retry(trial.id), ContainsSubstring("has a result"));
}

TEST_CASE("a result told by its point settles the trial that asked for it") {
  nk::Search search{games::square(), nk::KalaiSmorodinsky{}};
  const std::vector<nk::Trial> trials = search.ask(2);
  search.tell(trials[1].point, nk::Vector::Ones(2));
  REQUIRE(search.pending().size() == 1);
  CHECK(search.pending()[0].id == trials[0].id);
}

TEST_CASE("told results replace the initial design, and close or repeated ones are accepted") {
  nk::Search search{games::split_square(), nk::Nash{}, games::shorten_search({.evaluations = 24})};
  const nk::Matrix points{{0.4, 0.4}, {0.4 + 1e-9, 0.4}, {0.9, 0.1}, {0.9, 0.1}, {1.2, 0.5}};
  for (nk::Index row = 0; row < points.rows(); ++row) {
    const nk::Vector point = nk::detail::get_row(points, row);
    search.tell(point, games::coupled(point));
  }
  const nk::SearchResult result = games::finish(search, games::coupled);
  games::check_consistency(result);
  CHECK_FULL(games::distance(result.point, 0.4, 0.4) < 2e-3);
  // A row of a matrix, which is not contiguous, is a valid point too.
  const nk::Vector exact = games::coupled(points.row(2));
  search.tell(points.row(2), nk::Vector{{exact[0] + 0.02, exact[1] + 0.02}});
  CHECK_FULL(!search.result().observed);
}

TEST_CASE("misuse of a search is refused by name, and records nothing") {
  const auto refused = [](const nk::Space& space, const nk::Solution& solution,
                          const nk::SearchOptions& options, const std::string& words) {
    CHECK_THROWS_WITH((nk::Search{space, solution, options}), ContainsSubstring(words));
  };
  const nk::KalaiSmorodinsky ks;
  refused(games::square(), nk::Nash{}, {}, "no players");
  refused(nk::Box{0.0, nk::infinity}, ks, {}, "x1 has bounds [0, inf]");
  refused(nk::Variables{nk::Log{"rate", 0, 1}}, ks, {}, "rate has the lower bound 0");
  refused(nk::Variables{nk::Real{"a", 0, 1}, nk::Integer{"a", 0, 1}}, ks, {}, "named a");
  refused(nk::Split{games::square(), {1, 1}}, nk::Nash{}, {}, "player 0 no variable");
  refused(nk::Points{}, ks, {}, "Points is 0 x 0");
  refused(games::grid(2, 101), nk::Nash{}, {}, "variables is 101");
  refused(games::grid(2, 51), nk::Nash{}, {}, "outputs is 51");
  refused(games::square(), ks, {.evaluations = 5001}, "evaluations is 5001");
  refused(games::square(), ks, {.evaluations = 5, .initial = 6}, "initial is 6");
  refused(games::grid(2), nk::Nash{}, {.targets = {1.0}}, "targets has 1");
  refused(games::square(), ks, {.feasible = [](nk::VectorView) { return false; }}, "refused all");
  refused(games::square(), ks, {.criterion = nk::ProbabilityOfEquilibrium{}}, "to be Nash");

  nk::Search search{games::grid(5), nk::Nash{}};
  const nk::Trial trial = search.ask();
  CHECK_THROWS_WITH(search.tell(trial.id, nk::Vector::Ones(3)), ContainsSubstring("2 players"));
  CHECK_THROWS_WITH(search.tell(9, nk::Vector::Ones(2)), ContainsSubstring("id is 9"));
  CHECK_THROWS_WITH(search.tell(trial.id, nk::Vector::Ones(2), nk::Vector::Constant(2, -1)),
                    ContainsSubstring("holds -1"));
  CHECK_THROWS_WITH(
      search.tell_all(nk::Matrix{{0.0, 0.0}, {nk::infinity, 0.0}}, nk::Matrix::Ones(2, 2)),
      ContainsSubstring("finite"));
  CHECK(search.pending().size() == 1);
  CHECK(search.result().evaluations == 0);
}

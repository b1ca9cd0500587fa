// Inputs of the kinds that break optimisers.
#include <nashkit/detail/search/models/output_transform.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/search/search.hpp>

#include "search/games.hpp"
#include "support/catch.hpp"

namespace nk = nashkit;

TEST_CASE("a small grid is exhausted, and the search says so") {
  const nk::SearchResult declared = games::run(games::coupled, games::grid(3), nk::Nash{},
                                               {.evaluations = 20, .noise = nk::Noise::none});
  CHECK(declared.evaluations == 9);
  CHECK(declared.status == nk::Status::exhausted);
  CHECK(declared.objectives == games::coupled(declared.point));
  // Undeclared, it takes one repeat to show that there is no noise.
  CHECK(games::run(games::coupled, games::grid(3), nk::Nash{}, {.evaluations = 20}).evaluations ==
        10);
}

TEST_CASE("degenerate objectives give a sensible answer") {
  const nk::Solution solution = GENERATE(as<nk::Solution>{}, nk::Nash{}, nk::KalaiSmorodinsky{},
                                         nk::CopulaKalaiSmorodinsky{}, nk::NashKalaiSmorodinsky{});
  const auto bowl = [](nk::VectorView x) { return games::compute_squared_distance(x, 0.3); };
  const auto run = [&](const games::Simulator& simulator, nk::Index evaluations) {
    const nk::SearchResult result =
        games::run_long_search(simulator, games::grid(11), solution, {.evaluations = evaluations});
    CHECK((nk::detail::all_finite(result.objectives) && nk::detail::all_finite(result.cloud)));
    CHECK_FULL(nk::detail::all_finite(result.deviations) == (evaluations > 1));
    return result;
  };
  INFO("solution " << solution.get_name());
  const nk::SearchResult flat =
      run([&](nk::VectorView x) { return nk::Vector{{bowl(x), 0.1}}; }, 16);
  CHECK_FULL_THAT(flat.point[0], WithinAbs(0.3, 1e-12));
  CHECK_FULL_THAT(flat.objectives[1], WithinAbs(0.1, 1e-12));
  const nk::SearchResult twins =
      run([&](nk::VectorView x) { return nk::Vector{{bowl(x), bowl(x)}}; }, 16);
  CHECK_FULL(games::distance(twins.point, 0.3, 0.3) < 1e-12);
  const nk::SearchResult single = run(games::coupled, 1);
  CHECK(single.point.size() == 2);
  CHECK(single.uncertainty > 0.5);
}

TEST_CASE("too few results claim no precision") {
  const auto noisy = games::with_noise(games::evaluate_two_bowls, 0.1);
  const nk::KalaiSmorodinsky ks;
  for (const nk::Index evaluations : {1, 2, 3}) {
    const nk::SearchResult result =
        games::run(noisy, games::square(), ks, {.evaluations = evaluations, .targets = {0, 0}});
    CHECK(!result.observed);
    CHECK(result.deviations.minCoeff() == nk::infinity);
    CHECK(result.errors[0].lower == -nk::infinity);
    CHECK(result.errors[0].upper == nk::infinity);
  }
  // What the user declares still holds at a point that has run.
  const nk::Points only{nk::Matrix{{0.5, 0.5}}};
  CHECK(
      games::run(games::evaluate_two_bowls, only, ks, {.evaluations = 1, .noise = nk::Noise::none})
          .observed);
  const nk::SearchResult known =
      games::run(noisy, only, ks, {.evaluations = 1, .noise_variances = {0.01, 0.04}});
  CHECK_THAT(known.deviations[0], WithinAbs(0.1, 1e-9));
  CHECK_THAT(known.deviations[1], WithinAbs(0.2, 1e-9));
}

TEST_CASE("units and fixed variables do not change the answer") {
  const auto stretched = [](nk::VectorView x) {
    nk::Vector y = games::coupled(nk::Vector{{x[0] * 1e6, x[1] / 1e6 - 1}});
    y[0] = 1e9 + 1e6 * y[0];
    return y;
  };
  const nk::Split space{.box = nk::Box{{0.0, 1e6, 7.0}, {1e-6, 2e6, 7.0}}, .owners = {0, 1, 1}};
  const nk::SearchResult result =
      games::run_long_search(stretched, space, nk::Nash{}, {.evaluations = 18});
  CHECK_FULL_THAT(result.point[0], WithinAbs(0.4e-6, 1e-9));
  CHECK_FULL_THAT(result.point[1], WithinAbs(1.4e6, 1e3));
  CHECK(result.point[2] == 7);
  CHECK_FULL_THAT(result.objectives[0], WithinAbs(1e9, 100));
}

TEST_CASE("proposals stay inside bounds that round badly") {
  const auto simulator = [](nk::VectorView x) {
    REQUIRE((0.3 <= x[0] && x[0] <= 0.9));
    return nk::Vector{{-x[0], -x[0] * x[0]}};
  };
  CHECK_FULL(games::run_long_search(simulator, nk::Box{0.3, 0.9}, nk::KalaiSmorodinsky{},
                                    {.evaluations = 10})
                 .point[0] > 0.8999);
}

TEST_CASE(
    "under noise the answer comes from the posterior, not from a reading with a negative error") {
  nk::Search search{games::grid(11), nk::Nash{},
                    games::shorten_search({.evaluations = 60, .initial = 12})};
  search.tell(nk::Vector{{0.8, 0.8}}, nk::Vector{{-0.1, -0.1}});
  const nk::SearchResult result = games::finish(search, games::with_noise(games::coupled, 0.05));
  games::check_consistency(result);
  CHECK_FULL(games::distance(result.point, 0.4, 0.4) < 0.15);
  CHECK_FULL(!result.observed);
  CHECK_FULL(
      std::ranges::all_of(result.deviations, [](double deviation) { return deviation > 0.002; }));
}

TEST_CASE("noise on a small grid is met with repeats, and known variances weigh the readings") {
  const nk::SearchResult repeated = games::run(games::with_noise(games::coupled, 0.02),
                                               games::grid(3), nk::Nash{}, {.evaluations = 20});
  CHECK(repeated.evaluations == 20);
  CHECK(games::distance(repeated.point, 0.5, 0.5) == 0);

  nk::Search search{nk::Points{nk::Matrix{{0.0}, {1.0}}}, nk::KalaiSmorodinsky{}};
  search.tell_all(nk::Matrix{{0.0}, {0.0}, {1.0}}, nk::Matrix{{1.0}, {9.0}, {2.0}},
                  nk::Matrix{{1e-4}, {100.0}, {1e-4}});
  CHECK_THAT(search.result().objectives[0], WithinAbs(1, 0.01));
}

TEST_CASE("no equilibrium is a result, and several are all listed") {
  const auto play = [](const games::Simulator& game) {
    return games::run(game, games::grid(2), nk::Nash{}, {.evaluations = 10});
  };
  const nk::SearchResult pennies = play([](nk::VectorView x) {
    return x[0] == x[1] ? nk::Vector{{-1.0, 1.0}} : nk::Vector{{1.0, -1.0}};
  });
  CHECK(pennies.status == nk::Status::no_pure_equilibrium);
  CHECK(pennies.equilibria.empty());
  CHECK(play([](nk::VectorView x) {
          return nk::Vector::Constant(2, std::abs(x[0] - x[1]));
        }).equilibria.size() == 2);
  CHECK(play([](nk::VectorView) { return nk::Vector::Ones(2); }).equilibria.size() == 4);

  // On a box, players who like to agree and dislike the middle meet at 0.2 or at 0.8.
  const auto meeting = [](nk::VectorView x) {
    return games::generate_vector(2, [&](nk::Index i) {
      return std::pow((x[i] - 0.2) * (x[i] - 0.8), 2) * 10 + std::pow(x[0] - x[1], 2);
    });
  };
  const nk::SearchResult both =
      games::run_long_search(meeting, games::split_square(), nk::Nash{}, {.evaluations = 40});
  for (const double center : {0.2, 0.8}) {
    CHECK_FULL(std::ranges::any_of(both.equilibria, [&](const nk::Equilibrium& found) {
      return games::distance(found.point, center, center) < 0.03;
    }));
  }
}

TEST_CASE("the search stops paying for a region that fails or gives a failure code") {
  const double bad =
      GENERATE(take(short_form::select_size(4, 2), values({std::nan(""), 1e30, -1e30, 1e9})));
  const auto simulator = [&](nk::VectorView x) {
    return x[0] > 0.8 ? nk::Vector{{games::coupled(x)[0], bad}} : games::coupled(x);
  };
  const nk::SearchResult result = games::run_long_search(
      simulator, games::split_square(), nk::Nash{}, {.evaluations = 26, .initial = 10});
  INFO(bad);
  CHECK_FULL(games::distance(result.point, 0.4, 0.4) < 2e-3);
  CHECK_FULL((2 <= result.failures && result.failures <= 5));
  CHECK_FULL(result.evaluated_points.rows() + result.failures == 26);
}

TEST_CASE("an accident at the equilibrium does not hide it") {
  bool has_failed = false;
  const auto simulator = [&](nk::VectorView x) {
    const bool fails = games::distance(x, 0.4, 0.4) < 1e-9 && !std::exchange(has_failed, true);
    return fails ? nk::Vector::Constant(2, nk::infinity) : games::coupled(x);
  };
  const nk::SearchResult result =
      games::run_long_search(simulator, games::grid(6), nk::Nash{}, {.evaluations = 36});
  CHECK_FULL(result.failures == 1);
  CHECK_FULL(games::distance(result.point, 0.4, 0.4) < 1e-9);
}

TEST_CASE("a simulator that always fails gives a status and the cause") {
  nk::Search search{games::square(), nk::KalaiSmorodinsky{}, {.evaluations = 9}};
  while (!search.done()) {
    search.fail(search.ask().id, "no licence");
  }
  CHECK(search.result().status == nk::Status::infeasible);
  CHECK_THAT(fmt::format("{}", search.result()), ContainsSubstring("9 failed (last: no licence)"));
}

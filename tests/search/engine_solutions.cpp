// Each solution, space and criterion, against closed forms and exact tables.
#include <nashkit/detail/table/solvers/kalai_smorodinsky_solver.hpp>
#include <nashkit/search/search.hpp>
#include <nashkit/table/solve_table.hpp>

#include "search/games.hpp"
#include "support/catch.hpp"
#include "tests/support/search_problems.hpp"

namespace nk = nashkit;

TEST_CASE("the search finds the four solutions of P1 on a grid") {
  const problems::Problem p1{"p1", problems::p1, problems::square_grid(11), 6, 24};
  const nk::Criterion criterion =
      GENERATE(nk::Criterion{nk::KnowledgeGradient{}},
               nk::Criterion{
                   nk::Sur{.candidates = short_form::select_size(64, 4), .paths = 24, .draws = 4}});
  const auto check = [&](const nk::Solution& solution, const nk::TableSolution& exact) {
    INFO("solution " << solution.get_name() << ", paths " << criterion.get_sizes().paths);
    // The disagreement point of Nash-KS takes evaluations of its own.
    const nk::Index evaluations = solution.get_name() == nk::NashKalaiSmorodinsky::name ? 34 : 26;
    const nk::SearchResult result =
        games::run_long_search(problems::p1, games::grid(11), solution,
                               {.evaluations = evaluations, .criterion = criterion});
    CHECK_FULL(result.point == nk::detail::get_row(p1.design, exact.rows.at(0)));
    CHECK_FULL(result.status == nk::Status::out_of_budget);
    CHECK_FULL(result.evaluations == evaluations);
  };
  check(nk::Nash{}, nk::solve_table(p1.values, nk::Nash{}, {11, 11}));
  check(nk::KalaiSmorodinsky{}, nk::solve_table(p1.values, nk::KalaiSmorodinsky{}));
  check(nk::CopulaKalaiSmorodinsky{}, nk::solve_table(p1.values, nk::CopulaKalaiSmorodinsky{}));
  check(nk::NashKalaiSmorodinsky{},
        nk::solve_table(p1.values, nk::NashKalaiSmorodinsky{}, {11, 11}));
}

TEST_CASE("the probability criterion finds P1's equilibrium") {
  const nk::SearchResult result = games::run_long_search(
      problems::p1, games::grid(21), nk::Nash{},
      {.evaluations = 24, .criterion = nk::ProbabilityOfEquilibrium{.paths = 128}});
  CHECK_FULL(games::distance(result.point, 0.1, 1) < 1e-12);
}

TEST_CASE("told a whole random table, the search agrees with the exact solver") {
  nk::Random random{GENERATE(range(0, short_form::select_size(12, 2)))};
  const nk::Matrix points = problems::square_grid(5);
  nk::Matrix table(25, 2);
  std::generate_n(table.data(), table.size(), [&] { return random.below(9); });
  const auto check = [&](const nk::Solution& solution, const nk::TableSolution& exact) {
    INFO("solution " << solution.get_name() << '\n' << table);
    nk::Search search{games::grid(5), solution, {.noise = nk::Noise::none}};
    search.tell_all(points, table);
    const nk::SearchResult result = search.result();
    if (exact.rows.empty()) {
      CHECK(result.status == nk::Status::no_pure_equilibrium);
      return;
    }
    CHECK(result.status == nk::Status::exhausted);
    CHECK(result.observed);
    CHECK(games::contains_row(nk::detail::take_rows(points, exact.rows), result.point));
    CHECK(result.equilibria.size() ==
          (solution.get_name() == nk::Nash::name ? exact.rows.size() : 0));
  };
  check(nk::Nash{}, nk::solve_table(table, nk::Nash{}, {5, 5}));
  check(nk::KalaiSmorodinsky{}, nk::solve_table(table, nk::KalaiSmorodinsky{}));
  check(nk::CopulaKalaiSmorodinsky{}, nk::solve_table(table, nk::CopulaKalaiSmorodinsky{}));
  check(nk::NashKalaiSmorodinsky{}, nk::solve_table(table, nk::NashKalaiSmorodinsky{}, {5, 5}));
}

TEST_CASE(
    "the single-precision KS solver agrees with the exact solver on tables with constraints") {
  nk::Random random{GENERATE(range(0, 40))};
  const nk::Index objectives = 2 + random.below(6);
  nk::detail::CostTable fast{1 + random.below(300), objectives + 1, objectives};
  for (nk::Index k = 0; k <= objectives; ++k) {
    for (nk::Index row = 0; row < fast.rows(); ++row) {
      fast.values(row, k) = static_cast<float>(random.below(30) - (k == objectives ? 20 : 0));
    }
  }
  fast.values(0, objectives) = 0;
  fast.mark_infeasible();
  nk::Matrix table(fast.rows(), objectives);
  for (nk::Index k = 0; k < objectives; ++k) {
    for (nk::Index row = 0; row < fast.rows(); ++row) {
      table(row, k) = k == 0 && !fast.is_feasible(row) ? nk::infinity : fast.values(row, k);
    }
  }
  const nk::TableSolution exact = nk::solve_table(table, nk::KalaiSmorodinsky{});

  // What another table left in the result must not matter.
  const nk::detail::KalaiSmorodinskySolver solver{{}, nullptr};
  nk::detail::CostTable other = fast;
  for (nk::Index k = 0; k <= objectives; ++k) {
    other.values.col(k).reverseInPlace();
  }
  nk::detail::TableResult result;
  solver.solve(other, result);
  solver.solve(fast, result);
  CHECK_THAT(1 - result.score, WithinAbs(exact.value, 1e-5));
  for (nk::Index k = 0; k < objectives; ++k) {
    CHECK(result.frame[objectives + k] == exact.disagreement[k]);
  }
}

TEST_CASE("on a box the answer is not confined to a grid") {
  SECTION("Nash") {
    const nk::SearchResult result = games::run_long_search(problems::p1, games::split_square(),
                                                           nk::Nash{}, {.evaluations = 24});
    CHECK_FULL(games::distance(result.point, 0.08092742, 1) < 2e-3);
  }
  SECTION("the compromises") {
    const nk::Solution solution =
        GENERATE(nk::Solution{nk::KalaiSmorodinsky{}}, nk::Solution{nk::CopulaKalaiSmorodinsky{}});
    const nk::SearchResult result = games::run_long_search(
        games::evaluate_two_bowls, games::square(), solution, {.evaluations = 18});
    CHECK_FULL(games::distance(result.point, 0.5, 0.5) < 0.01);
    CHECK_FULL(result.uncertainty < 0.01);
    CHECK_FULL(games::compute_distance(result.objectives, games::evaluate_two_bowls(result.point)) <
               1e-3);
    const nk::Vector cloud_mean = games::generate_vector(result.cloud.cols(), [&](nk::Index k) {
      return nk::detail::get_column(result.cloud, k).mean();
    });
    CHECK_FULL(games::compute_distance(cloud_mean, result.objectives) < 0.01);
  }
  SECTION("Nash-KS of a duopoly is the cartel, shared equally") {
    const auto duopoly = [](nk::VectorView x) {
      return games::generate_vector(
          2, [&](nk::Index i) { return x[i] * (x[0] + x[1] - 1.6) + 0.5 * x[i] * x[i]; });
    };
    const nk::SearchResult result = games::run_long_search(
        duopoly, games::split_square(), nk::NashKalaiSmorodinsky{}, {.evaluations = 18});
    CHECK_FULL(games::distance(result.point, 0.32, 0.32) < 0.02);
  }
}

TEST_CASE("an equilibrium that best replies spiral away from is found") {
  const auto spiral = [](nk::VectorView x) {
    const double a = x[0] - 0.45;
    const double b = x[1] - 0.6;
    return nk::Vector{{std::pow(a - 2 * b, 2), std::pow(b + 2 * a, 2)}};
  };
  const nk::SearchResult result =
      games::run_long_search(spiral, games::split_square(), nk::Nash{}, {.evaluations = 16});
  CHECK_FULL(games::distance(result.point, 0.45, 0.6) < 2e-3);
}

TEST_CASE("preferences move the compromise, and ones that nothing meets are reported") {
  // Along the front y = (2 s^2, 2 (0.6 - s)^2), with the first nadir capped from 0.72 to 0.18.
  const nk::SearchResult capped =
      games::run_long_search(games::evaluate_two_bowls, games::square(),
                             nk::KalaiSmorodinsky{{0.18, nk::infinity}}, {.evaluations = 18});
  CHECK_FULL(games::distance(capped.point, 0.4, 0.4) < 0.01);
  CHECK_FULL(games::run_long_search(games::evaluate_two_bowls, games::square(),
                                    nk::KalaiSmorodinsky{{0.05, 0.05}}, {.evaluations = 12})
                 .status == nk::Status::infeasible);
}

TEST_CASE("whole and logarithmic variables are searched on their own scales") {
  const auto simulator = [](nk::VectorView x) {
    REQUIRE(x[0] == std::round(x[0]));
    return games::evaluate_two_bowls(nk::Vector{{x[0] / 10, std::log10(x[1]) / 6 + 0.5}});
  };
  const nk::SearchResult result = games::run_long_search(
      simulator, nk::Variables{nk::Integer{"count", 0, 10}, nk::Log{"rate", 1e-3, 1e3}},
      nk::KalaiSmorodinsky{}, {.evaluations = 18});
  CHECK_FULL(result.point[0] == 5);
  CHECK_FULL_THAT(result.point[1], WithinRel(1, 0.3));
}

TEST_CASE("a long list of points is searched through its nearest rows") {
  const nk::Matrix design = problems::uniform_design(60'000, 2);
  const nk::SearchResult result = games::run_long_search(
      games::evaluate_two_bowls, nk::Points{design}, nk::KalaiSmorodinsky{}, {.evaluations = 16});
  CHECK_FULL(games::distance(result.point, 0.5, 0.5) < 0.02);
  CHECK_FULL(games::contains_row(design, result.point));
}

TEST_CASE("games too large to list are searched by unilateral deviations") {
  // Each player follows the next; all play 0.4.
  const auto ring = [](nk::VectorView x) {
    return games::generate_vector(
        x.size(), [&](nk::Index i) { return std::pow(x[i] - x[(i + 1) % x.size()] / 4 - 0.3, 2); });
  };
  const nk::SearchResult four =
      games::run_long_search(ring, games::grid(21, 4), nk::Nash{}, {.evaluations = 30});
  CHECK_FULL(games::compute_max_error(four.point, 0.4) < 1e-12);
  const nk::SearchResult twenty =
      games::run_long_search(ring, games::grid(10, short_form::select_size(20, 5)), nk::Nash{},
                             {.evaluations = 11, .initial = 10});
  CHECK_FULL(nk::detail::all_finite(twenty.objectives));
  CHECK_FULL(twenty.uncertainty > 0.5);
}

TEST_CASE("three players with two variables each find their equilibrium on a box") {
  const auto game = [](nk::VectorView x) {
    return games::generate_vector(3, [&](nk::Index i) {
      return std::pow(x[i] - x[(i + 1) % 3] / 4 - 0.3, 2) + std::pow(x[3 + i] - 1.5 * x[i], 2);
    });
  };
  const nk::Split space{.box = nk::Box{nk::Vector::Zero(6), nk::Vector::Ones(6)},
                        .owners = {0, 1, 2, 0, 1, 2}};
  const nk::SearchResult result =
      games::run_long_search(game, space, nk::Nash{}, {.evaluations = 32});
  CHECK_FULL(games::compute_distance(result.point, nk::Vector{{0.4, 0.4, 0.4, 0.6, 0.6, 0.6}}) <
             0.03);
}

TEST_CASE("the answer keeps out of a failing region that hides the ideal") {
  const auto simulator = [](nk::VectorView x) {
    return x.sum() > 0.8 ? nk::Vector::Constant(2, nk::infinity) : games::evaluate_two_bowls(x);
  };
  const nk::SearchResult result = games::run_long_search(
      simulator, games::square(), nk::CopulaKalaiSmorodinsky{}, {.evaluations = 24, .initial = 10});
  CHECK_FULL(result.point.sum() <= 0.8);
}

TEST_CASE("constraints, known or revealed, bind the answer") {
  const bool known = GENERATE(true, false);
  const auto run = [&](const games::Simulator& costs, const nk::Solution& solution) {
    const auto excess = [](nk::VectorView x) { return x[1] - 0.3; };
    nk::SearchOptions options{.evaluations = 20, .constraints = known ? 0 : 1};
    if (known) {
      options.feasible = [=](nk::VectorView x) { return excess(x) <= 0; };
    }
    const auto simulator = [&](nk::VectorView x) {
      REQUIRE((!known || excess(x) <= 0));
      return known ? costs(x) : nk::Vector{{costs(x)[0], costs(x)[1], excess(x)}};
    };
    const nk::SearchResult result =
        games::run_long_search(simulator, games::split_square(), solution, options);
    CHECK((excess(result.point) <= 0 || (short_form::is_enabled && !known)));
    return result.point;
  };
  CHECK_FULL(games::distance(run(games::coupled, nk::Nash{}), 0.375, 0.3) < 0.01);
  // Between the ends (0.2, 0.2) and (0.8, 0.3) the ratios agree where x solves
  // ((x - 0.2)^2 + 0.01) / 0.37 = (x - 0.8)^2 / 0.47.
  CHECK_FULL(games::distance(run(games::evaluate_two_bowls, nk::KalaiSmorodinsky{}), 0.4725, 0.3) <
             0.02);
}

TEST_CASE("a constraint that nothing meets is a status") {
  const auto simulator = [](nk::VectorView x) { return nk::Vector{{x[0], x[1], 1 + x[0]}}; };
  const nk::Solution solution =
      GENERATE(nk::Solution{nk::Nash{}}, nk::Solution{nk::KalaiSmorodinsky{}},
               nk::Solution{nk::CopulaKalaiSmorodinsky{}});
  CHECK(games::run_long_search(simulator, games::split_square(), solution,
                               {.evaluations = 10, .constraints = 1})
            .status == nk::Status::infeasible);
}

TEST_CASE("calibration gives signed errors whose intervals hold the truth") {
  const auto model = [](nk::VectorView x) { return nk::Vector{{x[0] + x[1], 10 * (x[0] - x[1])}}; };
  const nk::SearchResult result = games::run_long_search(
      games::with_noise(model, 0.02), games::square(), nk::CopulaKalaiSmorodinsky{},
      {.evaluations = 24, .targets = {0.9, 3.0}});
  CHECK_FULL(games::distance(result.point, 0.6, 0.3) < 0.02);
  const nk::Vector truth = model(result.point) - nk::Vector{{0.9, 3.0}};
  for (nk::Index k = 0; k < 2; ++k) {
    const nk::SignedError& error = result.errors.at(k);
    CHECK_FULL(
        (error.lower < truth[k] && truth[k] < error.upper && error.upper - error.lower < 0.06));
    CHECK_FULL_THAT(result.objectives[k], WithinRel(error.mean * error.mean, 1e-12));
  }
}

TEST_CASE("the search stops once it is sure") {
  const nk::SearchResult result = games::run_long_search(
      games::coupled, games::grid(11), nk::Nash{}, {.evaluations = 60, .tolerance = 0.01});
  CHECK_FULL(result.status == nk::Status::converged);
  CHECK_FULL(result.evaluations < 20);
  CHECK_FULL(games::distance(result.point, 0.4, 0.4) < 1e-12);
  CHECK_FULL(result.equilibria.at(0).probability >= 0.99);
  CHECK_FULL_THAT(fmt::format("{}", result), ContainsSubstring("(0.4, 0.4) with probability"));
}

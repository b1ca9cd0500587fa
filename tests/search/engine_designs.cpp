// Engineering design problems, against brute force on the functions themselves.

#include <nashkit/search.hpp>

#include "tests/search/games.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/design/hard_families.hpp"
#include "tests/support/design/monomials.hpp"
#include "tests/support/design/re_suite.hpp"
#include "tests/support/design/reference.hpp"

namespace nk = nashkit;

TEST_CASE("the reference finds the published ends of the two-objective RE fronts") {
  // The nadirs of the fronts that Tanabe and Ishibuchi publish.
  const std::vector<nk::Vector> published{
      nk::Vector{{2886.37, 0.04}}, nk::Vector{{361.263, 180.015}}, nk::Vector{{481.608, 44.2819}},
      nk::Vector{{0.40397, 2224669.0}}};
  const std::size_t index = GENERATE(take(short_form::select_size(4, 1), values({0, 1, 2, 3})));
  const design::Reference reference{design::make_re_suite().at(index), false};
  for (nk::Index k = 0; k < 2; ++k) {
    CHECK_THAT(reference.get_nadir()[k], WithinRel(published[index][k], 1e-4));
  }
}

TEST_CASE("KS is right on design problems, and reports its utopia and nadir") {
  const std::vector<design::Problem> problems{
      design::make_monomial_problem(design::StressLimit::as_signed, 2),
      design::make_re_suite().at(0), design::make_re_suite().at(2)};
  const design::Problem& problem = problems.at(GENERATE(range(0, short_form::select_size(3, 1))));
  const design::Reference reference{problem, false};
  const nk::SearchResult result = games::run_long_search(
      problem.function, nk::Box{problem.lower, problem.upper}, nk::KalaiSmorodinsky{},
      {.evaluations = 36, .constraints = problem.constraint_count});
  INFO(problem.name << ": " << nk::to_string(result));
  CHECK_FULL(reference.compute_gap(result.point) < 0.01);
  CHECK_FULL(result.uncertainty < 0.02);
  CHECK_FULL(result.observed);
  for (nk::Index k = 0; k < 2; ++k) {
    const double range = reference.get_nadir()[k] - reference.get_utopia()[k];
    CHECK_FULL_THAT(result.utopia[k], WithinAbs(reference.get_utopia()[k], 0.02 * range));
    CHECK_FULL_THAT(result.disagreement[k], WithinAbs(reference.get_nadir()[k], 0.1 * range));
  }
}

TEST_CASE("KS finds a nadir in a corner on most seeds") {
  const design::Problem problem = design::make_monomial_problem(design::StressLimit::as_signed, 1);
  const design::Reference reference{problem, false};
  nk::Index right_count = 0;
  for (std::uint64_t seed = 0; seed < short_form::select_size(6U, 1U); ++seed) {
    const nk::SearchResult result = games::run_long_search(
        problem.function, nk::Box{problem.lower, problem.upper}, nk::KalaiSmorodinsky{},
        {.seed = seed, .constraints = problem.constraint_count});
    right_count += reference.compute_gap(result.point) < 0.01 ? 1 : 0;
  }
  CHECK_FULL(right_count >= 3);  // seven seeds in ten find it
}

TEST_CASE("under six clipped constraints, the median run finds the best feasible region") {
  std::vector<double> ratios;
  for (std::uint64_t seed = 0; seed < short_form::select_size(5U, 1U); ++seed) {
    const nk::SearchResult result =
        design::search_osyczka_kundu({.adjust_options = games::shorten_search}, seed);
    games::check_consistency(result);
    CHECK_FULL(result.observed);
    ratios.push_back(std::min(result.benefit_ratios[0], result.benefit_ratios[1]));
  }
  std::ranges::sort(ratios);
  CHECK_FULL(ratios[2] > design::osyczka_kundu_ratio - 0.05);
}

TEST_CASE("copula ranks are accurate in a feasible region that is 3% of the box") {
  // The region is a disc of radius 0.1, so by symmetry the solution lies on its diagonal.
  const auto simulator = [](nk::VectorView x) {
    return nk::Vector{{x[0], x[1], std::pow(x[0] - 0.3, 2) + std::pow(x[1] - 0.6, 2) - 0.01}};
  };
  const nk::SearchResult result =
      games::run_long_search(simulator, nk::Box{{0.0, 0.0}, {1.0, 1.0}},
                             nk::CopulaKalaiSmorodinsky{}, {.evaluations = 16, .constraints = 1});
  // The chord at 1 / sqrt(2) of the radius cuts off 1 / 4 - 1 / (2 pi) of the disc.
  for (const double ratio : result.benefit_ratios) {
    CHECK_FULL_THAT(ratio, WithinAbs(0.75 + 0.5 / std::numbers::pi, 0.01));
  }
}

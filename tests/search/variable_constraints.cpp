// Linear constraints on the variables, and uniform samples of small regions.

#include <nashkit/detail/search/space/space_sampler.hpp>
#include <nashkit/search.hpp>

#include "tests/search/games.hpp"
#include "tests/support/catch.hpp"

namespace nk = nashkit;

namespace {

nk::Box make_unit_box(nk::Index dimension) {
  return {nk::Vector::Zero(dimension), nk::Vector::Ones(dimension)};
}

nk::LinearConstraints make_sum_constraint(nk::Index dimension, double lower, double upper) {
  return {.matrix = nk::Matrix::Ones(1, dimension),
          .lower = nk::Vector{{lower}},
          .upper = nk::Vector{{upper}}};
}

}  // namespace

TEST_CASE("samples of a simplex and of ordered variables have the exact means") {
  constexpr nk::Index dimension = 12;
  nk::Matrix differences = nk::Matrix::Zero(dimension - 1, dimension);
  for (nk::Index j = 0; j + 1 < dimension; ++j) {
    differences(j, j) = 1;
    differences(j, j + 1) = -1;
  }
  const int form = GENERATE(range(0, short_form::select_size(4, 1)));
  const std::vector<nk::LinearConstraints> constraints{
      {},
      make_sum_constraint(dimension, 0, 1),
      make_sum_constraint(dimension, 1, 1),
      {.matrix = differences, .upper = nk::Vector::Zero(dimension - 1)}};
  const auto is_in_simplex = [](nk::VectorView x) { return x.sum() <= 1; };
  const nk::detail::SearchSpace space{make_unit_box(dimension),
                                      form == 0 ? std::function{is_in_simplex} : nullptr,
                                      constraints.at(form)};
  const nk::Matrix sample = nk::detail::SpaceSampler{space, 1}.draw();
  REQUIRE(sample.rows() > 4000);
  for (nk::Index j = 0; j < dimension; ++j) {
    const double expected =
        form == 2 ? 1.0 / dimension : static_cast<double>(form == 3 ? j + 1 : 1) / (dimension + 1);
    CHECK_THAT(nk::detail::get_column(sample, j).mean(),
               WithinAbs(expected, form == 3 ? 0.02 : 0.008));
  }
}

TEST_CASE("every trial of a mixture sums to 1, and the compromise is halfway between the recipes") {
  const nk::Vector first{{0.6, 0.2, 0.1, 0.1}};
  const nk::Vector second{{0.0, 0.2, 0.3, 0.5}};
  const auto simulator = [&](nk::VectorView x) {
    REQUIRE_THAT(x.sum(), WithinAbs(1, 1e-12));
    return nk::Vector{{std::pow(games::compute_distance(x, first), 2),
                       std::pow(games::compute_distance(x, second), 2)}};
  };
  const nk::SearchResult result = games::run_long_search(
      simulator, make_unit_box(4), nk::KalaiSmorodinsky{},
      {.evaluations = 26, .variable_constraints = make_sum_constraint(4, 1, 1)});
  CHECK_FULL(games::compute_distance(result.point, nk::Vector{{0.3, 0.2, 0.2, 0.3}}) < 0.02);
}

TEST_CASE("linear constraints hold with whole numbers, on grids and between players") {
  const nk::Variables counts{nk::Integer{"a", 0, 200}, nk::Integer{"b", 0, 200},
                             nk::Integer{"c", 0, 200}};
  const auto simulator = [](nk::VectorView x) {
    REQUIRE(x[0] + x[1] + x[2] == 150);
    REQUIRE(x[0] == std::round(x[0]));
    return nk::Vector{{-x[0], -x[1]}};
  };
  const nk::SearchResult shared = games::run_long_search(
      simulator, counts, nk::KalaiSmorodinsky{},
      {.evaluations = 16, .variable_constraints = make_sum_constraint(3, 150, 150)});
  CHECK_FULL(games::compute_distance(shared.point, nk::Vector{{75.0, 75.0, 0.0}}) == 0);
  // Each player's best reply lies beyond the shared limit, so the limit binds.
  const nk::Space space = GENERATE(as<nk::Space>{}, games::split_square(), games::grid(11));
  const nk::SearchResult game = games::run_long_search(
      games::coupled, space, nk::Nash{},
      {.evaluations = 16, .variable_constraints = make_sum_constraint(2, 0, 0.3)});
  CHECK_FULL_THAT(game.point[0] + game.point[1], WithinAbs(0.3, 2e-3));
}

TEST_CASE("linear constraints that do not fit are refused before any trial") {
  const auto open = [](const nk::LinearConstraints& constraints) {
    return nk::Search{
        games::square(), nk::KalaiSmorodinsky{}, {.variable_constraints = constraints}};
  };
  CHECK_THROWS_WITH(open(make_sum_constraint(3, 0, 1)),
                    ContainsSubstring("variable_constraints has 3 columns"));
  CHECK_THROWS_WITH(open(make_sum_constraint(2, 3, 4)),
                    ContainsSubstring("variable_constraints refused all"));
}

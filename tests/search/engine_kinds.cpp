#include <cmath>
#include <nashkit/search.hpp>

#include "support/catch.hpp"
#include "tests/search/games.hpp"
#include "tests/support/design/catalogue.hpp"

namespace nk = nashkit;

namespace {
namespace kinds_test {

TEST_CASE("A material and a catalogue size are chosen well") {
  const design::CatalogueProblem problem{
      GENERATE(take(short_form::select_size(2, 1), values({0U, 1U})))};
  const nk::SearchResult result =
      games::run_long_search(problem, problem.get_variables(), nk::KalaiSmorodinsky{});
  CHECK_FULL(problem.compute_gap(result.point, 40) < 0.02);
  for (nk::Index row = 0; row < result.evaluated_points.rows(); ++row) {
    const nk::Vector point = result.evaluated_points.row(row);
    CHECK(problem.round_point(point) == point);
  }
}

TEST_CASE("The order of the labels does not affect the models") {
  const auto predict = [](const std::vector<double>& indices) {
    nk::Search search{
        nk::Variables{nk::Real{"x", -1, 1}, nk::Categorical{"c", {"a", "b", "c", "d"}}},
        nk::KalaiSmorodinsky{}};
    nk::Random random{1};
    for (int k = 0; k < 16; ++k) {
      const double x = random.uniform(-1, 1);
      search.tell(nk::Vector{{x, indices[k % 4]}}, nk::Vector{{std::sin(2 * x + 0.3 * (k % 4))}});
    }
    return search.predict(nk::Matrix{{0.3, indices[1]}}).means(0, 0);
  };
  CHECK_THAT(predict({0, 1, 2, 3}), WithinAbs(predict({2, 0, 3, 1}), 1e-4));
}

TEST_CASE("A whole number on a log scale is sampled by its logarithm") {
  const auto simulator = [](nk::VectorView x) { return nk::Vector{{x[0], 1e6 / x[0]}}; };
  const nk::SearchResult result =
      games::run_long_search(simulator, nk::Variables{nk::LogInteger{"cells", 1, 1'000'000}},
                             nk::KalaiSmorodinsky{}, {.evaluations = 14});
  CHECK_FULL_THAT(result.point[0], WithinAbs(1000, 30));
  CHECK(result.evaluated_points == result.evaluated_points.array().round().matrix());
  CHECK_FULL(result.evaluated_points.topRows(4).minCoeff() < 40);
}

TEST_CASE("Maximised and limited outputs equal their standard form, in the user's values") {
  const nk::Box box{{0.0, 0.0}, {1.0, 1.0}};
  const auto user = [](nk::VectorView x) {
    return nk::Vector{{x[0] + x[1], x[0], 2 - x[1] * x[1], x[0] - x[1]}};
  };
  const auto standard = [&](nk::VectorView x) {
    const nk::Vector y = user(x);
    return nk::Vector{{y[1], -y[2], 0.9 - y[0], y[3] - 0.1}};
  };
  const nk::SearchResult expected =
      nk::search(standard, box, nk::KalaiSmorodinsky{.disagreement = {1, -1}},
                 games::shorten_search({.evaluations = 12, .constraints = 2}));
  nk::Search search{
      box, nk::KalaiSmorodinsky{.disagreement = {1, 1}},
      games::shorten_search({.evaluations = 12,
                             .objectives = {nk::AtLeast{"area", 0.9}, "cost", nk::Maximize{"yield"},
                                            nk::AtMost{"skew", 0.1}}})};
  const nk::SearchResult result = nk::search(user, search);
  REQUIRE(result.point == expected.point);
  const nk::Vector outputs = user(result.point);
  CHECK(result.objectives == nk::Vector{{outputs[1], outputs[2]}});
  CHECK(result.constraints == nk::Vector{{outputs[0], outputs[3]}});
  CHECK(result.utopia[1] == -expected.utopia[1]);
  CHECK(result.benefit_ratios == expected.benefit_ratios);
  CHECK(result.evaluated_outputs.row(0).transpose() ==
        user(result.evaluated_points.row(0).transpose()));
  CHECK(search.predict(result.point.transpose()).means.transpose().isApprox(outputs));
  CHECK_FULL(search.cross_validate().predictions.isApprox(result.evaluated_outputs, 1e-3));
  CHECK_FULL_THAT(to_string(result), ContainsSubstring("yield = 1.") &&
                                         ContainsSubstring("constraints   (area = 0.9"));
}

TEST_CASE("Invalid kinds are refused") {
  const auto open = [](const nk::Variable& variable, const nk::SearchOptions& options = {}) {
    return nk::Search{nk::Variables{variable}, nk::KalaiSmorodinsky{}, options};
  };
  CHECK_THROWS_WITH(open(nk::Discrete{"d", {}}), ContainsSubstring("d has 0 values"));
  CHECK_THROWS_WITH(open(nk::Categorical{"c", {"a", "a"}}), ContainsSubstring("distinct"));
  CHECK_THROWS_WITH(open(nk::LogInteger{"n", 0, 9}), ContainsSubstring("must be positive"));
  CHECK_THROWS_WITH(open(nk::Real{}, {.objectives = {nk::AtMost{"g", 1}}}),
                    ContainsSubstring("must be an objective"));
  CHECK_THROWS_WITH(open(nk::Real{}, {.objectives = {nk::Maximize{"f"}}, .targets = {1}}),
                    ContainsSubstring("no target"));
  CHECK_THROWS_WITH(
      open(nk::Categorical{"c", {"a", "b"}}).tell(nk::Vector{{0.5}}, nk::Vector{{1.0}}),
      ContainsSubstring("index of a label"));
}

}  // namespace kinds_test
}  // namespace

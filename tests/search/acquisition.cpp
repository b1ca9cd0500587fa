// Acquisition functions that users write.

#include <nashkit/search.hpp>
#include <vector>

#include "search/games.hpp"
#include "support/catch.hpp"

namespace nk = nashkit;

namespace {

/// Calls a function on the context.
struct CallbackCriterion {
  std::function<nk::Vector(const nk::AcquisitionContext&)> callback;

  [[nodiscard]] nk::Vector score(const nk::AcquisitionContext& context) const {
    return callback(context);
  }
};

static_assert(nk::AcquisitionFunction<CallbackCriterion> && nk::AcquisitionFunction<nk::Sur> &&
              nk::AcquisitionFunction<nk::KnowledgeGradient> && !nk::AcquisitionFunction<nk::Nash>);

nk::SearchResult search_with(const CallbackCriterion& criterion, nk::Index evaluations) {
  return games::run(games::evaluate_two_bowls, games::grid(11), nk::CopulaKalaiSmorodinsky{},
                    {.evaluations = evaluations, .criterion = criterion});
}

}  // namespace

TEST_CASE("the search evaluates the eligible candidate that a user's criterion scores highest") {
  const auto prefer_corner = [](const nk::AcquisitionContext& context) -> nk::Vector {
    const nk::Matrix& points = context.get_points();
    return games::generate_vector(
        121, [&](nk::Index row) { return -10 * points(row, 0) - points(row, 1) - 1; });
  };
  const nk::SearchResult result = search_with({prefer_corner}, 14);
  REQUIRE(result.evaluated_points.rows() == 14);
  // The last evaluation confirms the answer.
  for (nk::Index row = 6; row < 13; ++row) {
    CHECK(result.evaluated_points(row, 0) == 0);
  }
}

TEST_CASE("a criterion sees the posterior in the user's units") {
  double mean_error = 0;
  double largest_deviation = 0;
  nk::Vector incumbent;
  const auto maximize_deviation = [&](const nk::AcquisitionContext& context) -> nk::Vector {
    const nk::Matrix means = context.compute_means();
    mean_error = 0;
    for (nk::Index row = 0; row < means.rows(); ++row) {
      const nk::Vector truth =
          games::evaluate_two_bowls(nk::detail::get_row(context.get_points(), row));
      mean_error =
          std::max(mean_error, games::compute_distance(nk::detail::get_row(means, row), truth));
    }
    CHECK(context.get_solution_row(0).has_value());
    CHECK_THROWS_WITH(context.get_sample_path(context.get_path_count()),
                      ContainsSubstring("path is 1024"));
    incumbent = nk::detail::get_row(context.get_points(), context.get_incumbent_row());
    const nk::Matrix deviations = context.compute_deviations();
    largest_deviation = deviations.maxCoeff();
    return games::generate_vector(
        deviations.rows(), [&](nk::Index row) { return deviations(row, 0) + deviations(row, 1); });
  };
  CHECK(games::distance(search_with({maximize_deviation}, 16).point, 0.5, 0.5) < 1e-12);
  CHECK(games::distance(incumbent, 0.5, 0.5) < 1e-12);
  CHECK(mean_error < 0.01);
  CHECK((0 < largest_deviation && largest_deviation < 0.01));
}

TEST_CASE("invalid scores are refused with the cause") {
  const auto too_few = [](const nk::AcquisitionContext&) { return nk::Vector::Zero(3); };
  CHECK_THROWS_WITH(search_with({too_few}, 14), ContainsSubstring("criterion gave 3 scores"));
  const auto undefined = [](const nk::AcquisitionContext&) {
    return nk::Vector::Constant(121, std::nan(""));
  };
  CHECK_THROWS_WITH(search_with({undefined}, 14), ContainsSubstring("the score nan"));
}

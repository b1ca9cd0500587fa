// What the models make of real outputs, and what the user sees of them.

#include <cmath>
#include <nashkit/detail/gp/censoring.hpp>
#include <nashkit/detail/gp/leave_one_out.hpp>
#include <nashkit/detail/search/models/failure_codes.hpp>
#include <nashkit/detail/search/models/rough_kernel.hpp>
#include <nashkit/search.hpp>

#include "tests/search/games.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/search_problems.hpp"

namespace nk = nashkit;

namespace {

/// A search of the unit square that has been told a uniform design.
nk::Search tell_design(const games::Simulator& simulator, nk::Index count,
                       nk::SearchOptions options = {}) {
  nk::Search search{games::square(), nk::KalaiSmorodinsky{}, std::move(options)};
  const nk::Matrix design = problems::uniform_design(count, 2);
  for (nk::Index row = 0; row < count; ++row) {
    const nk::Vector point = nk::detail::get_row(design, row);
    search.tell(point, simulator(point));
  }
  return search;
}

}  // namespace

TEST_CASE("only repeats of one huge constant are a failure code") {
  const auto count_codes = [](const nk::Vector& values, bool is_face = false) {
    nk::Matrix points = problems::uniform_design(values.size(), 2);
    points(0, 0) = is_face ? points(1, 0) : points(0, 0);
    nk::detail::Flags is_code(values.size());
    nk::detail::mark_failure_codes(points, values, is_code);
    return std::count(is_code.begin(), is_code.end(), 1);
  };
  CHECK(count_codes(nk::Vector{{1e30, 0.5, 1e30, 1e30}}) == 3);
  CHECK(count_codes(nk::Vector{{-9999.0, 0.5, -9999.0, 2.0}}) == 2);
  CHECK(count_codes(nk::Vector{{1e30, -1e30, 1e30, -1e30, 1e9, 1e9, 3.0}}) == 6);
  CHECK(count_codes(nk::Vector{{0.0, 0.1, 0.2, 0.3, 0.4, 5000.0}}) == 0);
  CHECK(count_codes(nk::Vector{{0.0, 1e22, 3e22, 2e22}}) == 0);
  CHECK(count_codes(nk::Vector{{1.0, 1.0, 1e-6, 2e-6}}) == 0);
  CHECK(count_codes(nk::Vector{{8246211.25, 8246211.25, 1.0, 2.0}}) == 0);
  CHECK(count_codes(nk::Vector{{1e6, 1e6, 1.0, 2.0}}, /*is_face=*/true) == 0);
}

TEST_CASE("a finite result is kept, however far out it lies") {
  nk::Random random{GENERATE(range(0, short_form::select_size(6, 2)))};
  nk::Search search{nk::Box{0.0, 1.0}, nk::KalaiSmorodinsky{}};
  for (int k = 0; k < 6; ++k) {
    search.tell(nk::Vector{{1 - k / 5.0}},
                nk::Vector{{1 - k / 5.0, k < 5 ? 0.1 * k : std::pow(10, random.uniform(3, 300))}});
  }
  const nk::SearchResult result = search.result();
  CHECK(result.failures == 0);
  CHECK(result.evaluated_outputs.rows() == 6);
  CHECK(nk::detail::all_finite(result.objectives));
}

TEST_CASE("one equal repeat does not prove that a count has no noise") {
  nk::Search search{nk::Points{nk::Matrix{{0.0}, {1.0}}}, nk::KalaiSmorodinsky{}};
  search.tell_all(nk::Matrix{{0.0}, {1.0}, {0.0}}, nk::Matrix{{3.0, 1.0}, {1.0, 2.0}, {3.0, 1.0}});
  CHECK_FALSE(search.done());
  for (int repeat = 0; repeat < 6; ++repeat) {
    search.tell(nk::Vector{{1.0}}, nk::Vector{{1.0, 2.0}});
  }
  CHECK(search.result().status == nk::Status::exhausted);
}

TEST_CASE("predictions are in the user's units, and follow power laws and plateaus") {
  const auto simulator = [](nk::VectorView x) {
    return nk::Vector{{1e6 * std::exp(12 * x[0] - 5 * x[1]), 7 - 3 * x[0],
                       std::max(0.0, 1 - x[0] - x[1] * x[1])}};
  };
  const nk::Search search = tell_design(simulator, 30, {.constraints = 1});
  const nk::Matrix points = problems::uniform_design(40, 2);
  const nk::SearchPrediction predicted = search.predict(points);
  for (nk::Index row = 0; row < points.rows(); ++row) {
    const nk::Vector truth = simulator(nk::detail::get_row(points, row));
    CHECK_THAT(predicted.means(row, 0), WithinRel(truth[0], 1e-3));
    CHECK_THAT(predicted.means(row, 1), WithinAbs(truth[1], 1e-9));
    CHECK_THAT(predicted.means(row, 2), WithinAbs(truth[2], 5e-3));
    CHECK(predicted.deviations(row, 0) < 1e-2 * truth[0]);
  }
  const nk::SearchPrediction known = search.predict(search.result().evaluated_points);
  CHECK(known.means == search.result().evaluated_outputs);
  CHECK(known.deviations.maxCoeff() == 0);
  CHECK_THROWS_WITH(search.predict(nk::Matrix{{0.5}}), ContainsSubstring("2 variables"));
  CHECK_THROWS_WITH((nk::Search{games::square(), nk::KalaiSmorodinsky{}}.predict(points)),
                    ContainsSubstring("no evaluation has succeeded"));
}

TEST_CASE("cross-validation tells a good model from noise") {
  const auto simulator = [random = nk::Random{3}](nk::VectorView x) mutable {
    return nk::Vector{{games::evaluate_two_bowls(x)[0], random.normal()}};
  };
  const nk::CrossValidation validation =
      tell_design(simulator, 60, {.objectives = {"mass", "rand"}}).cross_validate();
  CHECK(validation.r_squared[0] > 0.9999);
  CHECK(validation.r_squared[1] < 0.2);
  CHECK_THAT(validation.rms_errors[1], WithinAbs(1, 0.25));
  CHECK(validation.coverage[1] > 0.85);
  CHECK_THAT(fmt::format("{}", validation), ContainsSubstring("rand  rms error"));
}

TEST_CASE("leave-one-out predictions equal those of a process without the point") {
  const nk::Matrix points = problems::uniform_design(9, 2);
  const nk::Observations data{
      .points = points,
      .values = games::generate_vector(
          9, [&](nk::Index a) { return std::sin(4 * points(a, 0)) + points(a, 1); }),
      .noise_variances = nk::Vector::Zero(9)};
  const nk::Hyperparameters parameters{
      .length_scales = nk::Vector{{0.4, 0.9}}, .variance = 2, .noise_variance = 0.01, .mean = 0.3};
  const nk::AnyKernel kernel = nk::detail::RoughKernel<nk::Matern52>{0.1, 0.2};
  const nk::Prediction left_out = nk::detail::predict_left_out(data, kernel, parameters);
  const nk::detail::Rows others = nk::detail::make_row_range(8);
  const nk::GaussianProcess process{{.points = nk::detail::take_rows(points, others),
                                     .values = nk::detail::take_rows(data.values, others)},
                                    kernel,
                                    parameters};
  const nk::Vector last = nk::detail::get_row(points, 8);
  const nk::Prediction direct = process.predict(nk::detail::to_row_matrix(last));
  CHECK_THAT(left_out.mean[8], WithinAbs(direct.mean[0], 1e-10));
  CHECK_THAT(left_out.variance[8], WithinAbs(direct.variance[0] + 0.01, 1e-10));
  // The rough kernel's slope, against a finite difference.
  const double shifted = process.tangent(nk::Vector{{last[0] + 1e-7, last[1]}}).value;
  CHECK_THAT(process.tangent(last).gradient[0], WithinAbs((shifted - direct.mean[0]) / 1e-7, 1e-4));
}

TEST_CASE("one censored observation gives the moments of a truncated normal") {
  const nk::Observations distant{.points = nk::Matrix{{1e3}},
                                 .values = nk::Vector{{0.0}},
                                 .noise_variances = nk::Vector{{0.0}}};
  const nk::Hyperparameters parameters{
      .length_scales = nk::Vector{{1.0}}, .variance = 1, .mean = 0};
  const nk::AnyKernel kernel = nk::Radial<nk::Matern52>{};
  nk::Observations data = distant;
  nk::detail::CensoredPosterior{
      {distant, kernel, parameters},
      {.points = nk::Matrix{{0.0}}, .limits = nk::Vector{{0.0}}, .signs = nk::Vector{{1.0}}}}
      .append_sites(data);
  const nk::Prediction posterior =
      nk::GaussianProcess{data, kernel, parameters}.predict(nk::Matrix{{0.0}});
  CHECK_THAT(posterior.mean[0], WithinAbs(-std::sqrt(2 / std::numbers::pi), 1e-9));
  CHECK_THAT(posterior.variance[0], WithinAbs(1 - 2 / std::numbers::pi, 1e-9));
}

// Against the values that DiceKriging 1.6.1 computed.
#include <fstream>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/gp/fit.hpp>
#include <nlohmann/json.hpp>
#include <string>

#include "gp/reference_algebra.hpp"
#include "support/catch.hpp"

namespace {

namespace nk = nashkit;
namespace ref = reference_algebra;
using Json = nlohmann::json;

Json read_reference(const std::string& name) {
  return Json::parse(std::ifstream{NASHKIT_TEST_DATA "/" + name});
}

nk::Vector vector_of(const Json& list) {
  nk::Vector vector(list.size());
  for (nk::Index k = 0; k < vector.size(); ++k) {
    vector[k] = list[k];
  }
  return vector;
}

nk::Matrix matrix_of(const Json& rows) {
  return ref::generate_matrix(
      std::ssize(rows), std::ssize(rows[0]),
      [&](nk::Index row, nk::Index column) { return rows[row][column].get<double>(); });
}

nk::AnyKernel kernel_named(const std::string& name) {
  if (name == "matern5_2") {
    return nk::Product<nk::Matern52>{};
  }
  if (name == "matern3_2") {
    return nk::Product<nk::Matern32>{};
  }
  return nk::Product<nk::SquaredExponential>{};
}

}  // namespace

TEST_CASE("predictions and likelihoods agree with DiceKriging") {
  const Json reference = read_reference("gp_fixed.json");
  const nk::Matrix points = matrix_of(reference["X_new"]);
  REQUIRE(reference["cases"].size() == 12);
  for (const Json& expected : reference["cases"]) {
    nk::Observations data{.points = matrix_of(reference["X"]), .values = vector_of(reference["y"])};
    if (expected["noisy"].get<bool>()) {
      data.noise_variances = vector_of(reference["noise_variance"]);
    }
    nk::Hyperparameters parameters{.length_scales = vector_of(reference["lengthscales"]),
                                   .variance = reference["variance"]};
    if (expected["kriging"] == "simple") {
      parameters.mean = expected["trend"].get<double>();
    }
    const nk::GaussianProcess process{data, kernel_named(expected["kernel"]), parameters};
    const nk::Prediction prediction = process.predict(points);
    CHECK_THAT(process.trend(), WithinAbs(expected["trend"].get<double>(), 1e-8));
    CHECK_THAT(process.log_likelihood(), WithinAbs(expected["loglik"].get<double>(), 1e-8));
    CHECK(ref::compute_error(prediction.mean, vector_of(expected["mean"])) < 1e-8);
    CHECK(ref::compute_error(process.mean(points), prediction.mean) == 0);
    const nk::Vector variances =
        nk::detail::map_entries(vector_of(expected["sd"]), [](auto sd) { return sd * sd; });
    CHECK(ref::compute_error(prediction.variance, variances) < 1e-8);
    CHECK(ref::compute_error(process.joint(points).covariance, matrix_of(expected["cov"])) < 1e-8);
  }
}

TEST_CASE("one start reaches the likelihood that DiceKriging reaches in twenty") {
  const Json reference = read_reference("gp_mle.json");
  REQUIRE(reference["datasets"].size() == 3);
  for (const Json& set : reference["datasets"]) {
    nk::Observations data{.points = matrix_of(set["X"]), .values = vector_of(set["y"])};
    if (set.contains("noise_variance") && set["noise_variance"].is_array()) {
      data.noise_variances = vector_of(set["noise_variance"]);
    }
    for (const Json& expected : set["fits"]) {
      INFO(set["name"] << ' ' << expected["kernel"]);
      const nk::GaussianProcess process =
          nk::fit(data, {.kernel = kernel_named(expected["kernel"]),
                         .estimate_noise = false,
                         .prior = false,
                         .widths = nk::Vector::Ones(data.points.cols()),
                         .shortest = expected["lengthscale_lower"],
                         .longest = expected["lengthscale_upper"]});
      CHECK_THAT(process.log_likelihood(), WithinAbs(expected["loglik"].get<double>(), 1e-3));
    }
  }
}

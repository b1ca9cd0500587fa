// Against the values that DiceKriging 1.6.1 computed.
#include <fstream>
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

nk::Vector parse_vector(const Json& list) {
  nk::Vector vector(list.size());
  for (nk::Index k = 0; k < vector.size(); ++k) {
    vector[k] = list[k];
  }
  return vector;
}

nk::Matrix parse_matrix(const Json& rows) {
  return ref::generate_matrix(
      std::ssize(rows), std::ssize(rows[0]),
      [&](nk::Index row, nk::Index column) { return rows[row][column].get<double>(); });
}

nk::AnyKernel make_kernel(const std::string& name) {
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
  const nk::Matrix points = parse_matrix(reference["X_new"]);
  REQUIRE(reference["cases"].size() == 12);
  for (const Json& expected : reference["cases"]) {
    nk::Observations data{.points = parse_matrix(reference["X"]),
                          .values = parse_vector(reference["y"])};
    if (expected["noisy"].get<bool>()) {
      data.noise_variances = parse_vector(reference["noise_variance"]);
    }
    nk::Hyperparameters parameters{.length_scales = parse_vector(reference["lengthscales"]),
                                   .variance = reference["variance"]};
    if (expected["kriging"] == "simple") {
      parameters.mean = expected["trend"].get<double>();
    }
    const nk::GaussianProcess process{data, make_kernel(expected["kernel"]), parameters};
    const nk::Prediction prediction = process.predict(points);
    CHECK_THAT(process.trend(), WithinAbs(expected["trend"].get<double>(), 1e-8));
    CHECK_THAT(process.log_likelihood(), WithinAbs(expected["loglik"].get<double>(), 1e-8));
    CHECK(ref::compute_error(prediction.mean, parse_vector(expected["mean"])) < 1e-8);
    CHECK(ref::compute_error(process.mean(points), prediction.mean) == 0);
    const nk::Vector variances = parse_vector(expected["sd"]).cwiseAbs2();
    CHECK(ref::compute_error(prediction.variance, variances) < 1e-8);
    CHECK(ref::compute_error(process.joint(points).covariance, parse_matrix(expected["cov"])) <
          1e-8);
  }
}

TEST_CASE("one start reaches the likelihood that DiceKriging reaches in twenty") {
  const Json reference = read_reference("gp_mle.json");
  REQUIRE(reference["datasets"].size() == 3);
  for (const Json& set : reference["datasets"]) {
    nk::Observations data{.points = parse_matrix(set["X"]), .values = parse_vector(set["y"])};
    if (set.contains("noise_variance") && set["noise_variance"].is_array()) {
      data.noise_variances = parse_vector(set["noise_variance"]);
    }
    for (const Json& expected : set["fits"]) {
      INFO(set["name"] << ' ' << expected["kernel"]);
      const nk::GaussianProcess process =
          nk::fit(data, {.kernel = make_kernel(expected["kernel"]),
                         .estimate_noise = false,
                         .prior = false,
                         .widths = nk::Vector::Ones(data.points.cols()),
                         .shortest = expected["lengthscale_lower"],
                         .longest = expected["lengthscale_upper"]});
      CHECK_THAT(process.log_likelihood(), WithinAbs(expected["loglik"].get<double>(), 1e-3));
    }
  }
}

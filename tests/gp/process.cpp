#include <cmath>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/gp/hyperparameter_estimation.hpp>
#include <nashkit/gp/fit.hpp>
#include <nashkit/gp/paths.hpp>
#include <vector>

#include "gp/reference_algebra.hpp"
#include "support/catch.hpp"

namespace {

namespace nk = nashkit;
namespace ref = reference_algebra;

nk::Matrix sample_points(nk::Index count, nk::Index dimension, int seed) {
  nk::Random random{seed};
  return ref::generate_matrix(count, dimension,
                              [&](nk::Index, nk::Index) { return random.uniform(); });
}

nk::Vector evaluate_wave(const nk::Matrix& points) {
  nk::Vector values(points.rows());
  for (nk::Index a = 0; a < points.rows(); ++a) {
    values[a] = std::sin(4 * points(a, 0)) + points(a, 1) * points(a, 1);
  }
  return values;
}

nk::Observations observe_wave(const nk::Matrix& points, double noise_deviation = 0) {
  nk::Vector noise(points.rows());
  nk::Random{99}.fill_normal(noise);
  return {.points = points, .values = evaluate_wave(points) + noise_deviation * noise};
}

/// A user's kernel: c = 1 / (1 + r^2).
struct Cauchy {
  static void correlate(nk::MatrixView points, nk::VectorView point, nk::VectorRef out) {
    for (nk::Index a = 0; a < points.rows(); ++a) {
      out[a] = evaluate(points, a, point);
    }
  }
  static void add_gradient(nk::MatrixView points, nk::VectorView point, nk::VectorView weights,
                           nk::VectorRef out) {
    for (nk::Index a = 0; a < points.rows(); ++a) {
      for (nk::Index j = 0; j < points.cols(); ++j) {
        out[j] +=
            2 * weights[a] * evaluate(points, a, point) * std::pow(points(a, j) - point[j], 2);
      }
    }
  }
  static void add_slope(nk::MatrixView points, nk::VectorView point, nk::VectorView weights,
                        nk::VectorRef out) {
    for (nk::Index a = 0; a < points.rows(); ++a) {
      for (nk::Index j = 0; j < points.cols(); ++j) {
        out[j] += 2 * weights[a] * evaluate(points, a, point) * (points(a, j) - point[j]);
      }
    }
  }
  static double evaluate(const nk::MatrixView& points, nk::Index a, const nk::VectorView& point) {
    double denominator = 1;
    for (nk::Index j = 0; j < points.cols(); ++j) {
      denominator += std::pow(points(a, j) - point[j], 2);
    }
    return 1 / denominator;
  }
};

/// `point`, with `step` added to coordinate k.
nk::Vector shift_coordinate(nk::Vector point, nk::Index k, double step) {
  point[k] += step;
  return point;
}

/// Copies the first `count` rows of `source`, plus `offset`, to the last rows of `target`.
void copy_to_last_rows(const nk::Matrix& source, nk::Index count, nk::Matrix& target,
                       double offset = 0) {
  for (nk::Index j = 0; j < source.cols(); ++j) {
    for (nk::Index k = 0; k < count; ++k) {
      target(target.rows() - count + k, j) = source(k, j) + offset;
    }
  }
}

nk::Vector generate_variances(nk::Index count, double largest, int seed) {
  return largest * sample_points(count, 1, seed);
}

static_assert(nk::Kernel<Cauchy> && !nk::Kernel<nk::Matern52>);

std::vector<nk::AnyKernel> make_all_kernels() {
  return {nk::Radial<nk::Matern52>{},
          nk::Radial<nk::Matern32>{},
          nk::Radial<nk::SquaredExponential>{},
          nk::Product<nk::Matern52>{},
          nk::Product<nk::Matern32>{},
          nk::Product<nk::SquaredExponential>{},
          Cauchy{}};
}

}  // namespace

TEST_CASE("the tangent of the posterior mean equals its finite difference") {
  const nk::Observations data = observe_wave(sample_points(20, 3, 1), 0);
  const nk::Vector at{{0.3, 0.6, 0.1}};
  for (const nk::AnyKernel& kernel : make_all_kernels()) {
    const nk::GaussianProcess process{data, kernel, {.length_scales = nk::Vector{{0.3, 0.5, 0.9}}}};
    const nk::Tangent tangent = process.tangent(at);
    CHECK_THAT(tangent.value, WithinAbs(process.mean(nk::Matrix{at.transpose()})[0], 1e-10));
    for (nk::Index k = 0; k < 3; ++k) {
      const double difference = process.tangent(shift_coordinate(at, k, 1e-5)).value -
                                process.tangent(shift_coordinate(at, k, -1e-5)).value;
      CHECK_THAT(difference / 2e-5, WithinAbs(tangent.gradient[k], 1e-5));
    }
  }
}

TEST_CASE("the gradient of the log posterior equals its finite difference") {
  nk::Matrix points = sample_points(70, 3, 1);
  copy_to_last_rows(points, 3, points);
  nk::Observations data = observe_wave(points, 0.1);
  if (GENERATE(false, true)) {
    data.noise_variances = generate_variances(70, 0.02, 2);
  }
  const nk::Vector at{{-1.0, -0.2, 0.4, -4.0, 0.3}};
  for (const nk::AnyKernel& kernel : make_all_kernels()) {
    const nk::detail::Likelihood likelihood{data, kernel, nk::Vector::Ones(3), true};
    const auto value = [&](const nk::Vector& parameters, nk::Vector& gradient) {
      const double misfit = likelihood(parameters, gradient);
      return misfit + nk::detail::compute_prior_penalty(parameters, gradient);
    };
    nk::Vector gradient(5);
    nk::Vector unused(5);
    value(at, gradient);
    for (nk::Index k = 0; k < 5; ++k) {
      CHECK_THAT((value(shift_coordinate(at, k, 1e-5), unused) -
                  value(shift_coordinate(at, k, -1e-5), unused)) /
                     2e-5,
                 WithinAbs(gradient[k], 1e-5));
    }
  }
}

TEST_CASE("a radial kernel is its profile at the distance") {
  nk::Vector value(1);
  nk::Radial<nk::Matern32>{}.correlate(nk::Matrix{{3.0, 4.0}}, nk::Vector{{0.0, 0.0}}, value);
  CHECK_THAT(value[0], WithinRel((1 + std::sqrt(75.0)) * std::exp(-std::sqrt(75.0)), 1e-12));
}

TEST_CASE("a fit finds the noise, or that there is none") {
  const nk::Matrix points = sample_points(120, 2, 3);
  CHECK_THAT(std::sqrt(nk::fit(observe_wave(points, 0.1)).hyperparameters().noise_variance),
             WithinAbs(0.1, 0.02));
  const nk::GaussianProcess exact = nk::fit(observe_wave(points));
  const nk::Matrix test_points = sample_points(600, 2, 4);
  CHECK(exact.hyperparameters().noise_variance < 1e-6);
  CHECK((exact.mean(test_points) - evaluate_wave(test_points)).cwiseAbs().mean() < 1e-3);
}

TEST_CASE("a fit does not depend on units, and a warm start stays at the optimum") {
  const nk::Observations plain = observe_wave(sample_points(25, 2, 5), 0.05);
  const auto stretch = [](nk::Matrix points) {
    for (nk::Index a = 0; a < points.rows(); ++a) {
      points(a, 0) *= 1e-6;
      points(a, 1) = 1e6 * (1 + points(a, 1));
    }
    return points;
  };
  const nk::GaussianProcess first = nk::fit(plain);
  const nk::GaussianProcess second =
      nk::fit({.points = stretch(plain.points), .values = 1e9 + 1e6 * plain.values.array()});
  const nk::Matrix test_points = sample_points(20, 2, 6);
  const nk::Vector rescaled = (second.mean(stretch(test_points)).array() - 1e9) / 1e6;
  CHECK(ref::compute_error(rescaled, first.mean(test_points)) < 1e-6);
  CHECK_THAT(nk::fit(plain, {.start = first.hyperparameters(), .restarts = 2}).log_likelihood(),
             WithinAbs(first.log_likelihood(), 0.02));
}

TEST_CASE("degenerate data give finite predictions") {
  const nk::Matrix test_points = sample_points(5, 2, 7);
  const nk::FitOptions options{.estimate_noise = GENERATE(false, true)};
  nk::Observations data = observe_wave(sample_points(10, 2, 8));
  SECTION("points 1e-9 distinct") {
    data.points(0, 0) = data.points(0, 1) = data.points(1, 1) = 0.4;
    data.points(1, 0) = 0.4 + 1e-9;
    data.values = evaluate_wave(data.points);
    CHECK(ref::compute_error(nk::fit(data, options).mean(test_points), evaluate_wave(test_points)) <
          0.7);
  }
  SECTION("a constant") {
    data.values.setConstant(0.1);
    CHECK(ref::compute_error(nk::fit(data, options).mean(test_points),
                             nk::Vector::Constant(5, 0.1)) == 0);
  }
  SECTION("one observation") { data = observe_wave(sample_points(1, 2, 8)); }
  SECTION("a constant variable") { std::fill_n(&data.points(0, 1), data.points.rows(), 3); }
  const nk::Prediction prediction = nk::fit(data, options).predict(test_points);
  CHECK(nk::detail::all_finite(prediction.mean));
  CHECK(nk::detail::all_finite(prediction.variance));
}

TEST_CASE("repeats that differ are noise") {
  nk::Observations data = observe_wave(sample_points(12, 2, 9));
  copy_to_last_rows(data.points, 1, data.points);
  data.values[11] = data.values[0] + 0.2;
  const nk::GaussianProcess process = nk::fit(data);
  CHECK(process.hyperparameters().noise_variance > 0.002);
  CHECK_THAT(process.mean(data.points)[0], WithinAbs(data.values[0] + 0.1, 0.1));
}

TEST_CASE("pooling repeats does not change the posterior") {
  nk::Observations distinct = observe_wave(sample_points(12, 2, 10), 0.2);
  distinct.noise_variances = generate_variances(12, 0.1, 11);
  nk::Observations repeated = distinct;
  copy_to_last_rows(distinct.points, 4, repeated.points);
  copy_to_last_rows(repeated.points, 4, distinct.points, 1e-12);
  const nk::Hyperparameters parameters{.length_scales = nk::Vector{{0.4, 0.6}}};
  const nk::Matrix test_points = sample_points(9, 2, 12);
  const nk::Prediction a = nk::GaussianProcess{distinct, Cauchy{}, parameters}.predict(test_points);
  const nk::Prediction b = nk::GaussianProcess{repeated, Cauchy{}, parameters}.predict(test_points);
  CHECK(ref::compute_error(a.mean, b.mean) < 1e-9);
  CHECK(ref::compute_error(a.variance, b.variance) < 1e-9);
}

TEST_CASE("paths on a grid pass through the exact data that it holds") {
  nk::Matrix grid(121, 2);
  for (nk::Index row = 0; row < 121; ++row) {
    const auto [across, up] = std::div(row, nk::Index{11});
    grid(row, 0) = static_cast<double>(across) / 10;
    grid(row, 1) = static_cast<double>(up) / 10;
  }
  const nk::Observations data = observe_wave(
      ref::generate_matrix(10, 2, [&](nk::Index k, nk::Index j) { return grid(3 + 13 * k, j); }));
  const nk::GaussianProcess process =
      nk::fit(data, {.kernel = nk::Radial<nk::SquaredExponential>{}, .estimate_noise = false});
  const nk::SamplePaths paths{process, grid, 20, 1};
  for (nk::Index k = 0; k < 10; ++k) {
    for (nk::Index path = 0; path < 20; ++path) {
      CHECK(std::abs(paths.values()(3 + 13 * k, path) - data.values[k]) < 1e-4);
    }
  }
}

TEST_CASE("updated paths have the distribution of a refit") {
  const nk::Matrix points = sample_points(6, 2, 13);
  nk::Observations data = observe_wave(sample_points(10, 2, 14));
  copy_to_last_rows(points, 2, data.points);
  data.noise_variances = shift_coordinate(nk::Vector::Zero(10), 9, 0.05);
  const nk::Hyperparameters parameters{.length_scales = nk::Vector{{0.3, 0.5}}};
  const nk::Radial<nk::Matern52> kernel;
  const nk::GaussianProcess before{
      {.points = data.points.topRows(8), .values = data.values.head(8)}, kernel, parameters};
  constexpr nk::Index count = 40'000;
  nk::SamplePaths paths{before, points, count, 2};
  paths.update(0, data.values[8]);
  paths.update(1, data.values[9], 0.05);

  const nk::JointPrediction after = nk::GaussianProcess{data, kernel, parameters}.joint(points);
  const nk::Matrix deviations = ref::generate_matrix(6, count, [&](nk::Index row, nk::Index path) {
    return paths.values()(row, path) - after.mean[row];
  });
  const nk::Matrix averaging = nk::Matrix::Constant(count, 1, 1.0 / count);
  CHECK(ref::compute_norm(ref::multiply(deviations, averaging)) < 0.01);
  CHECK(ref::compute_error(ref::compute_gram(deviations, 1.0 / count), after.covariance) < 0.01);
}

TEST_CASE("errors name the invalid input of a process") {
  nk::Observations data = observe_wave(sample_points(5, 2, 15));
  const nk::GaussianProcess process = nk::fit(data);
  CHECK_THROWS_WITH(process.predict(nk::Matrix::Zero(2, 3)), ContainsSubstring("3 columns"));
  CHECK_THROWS_WITH(process.joint(nk::Matrix::Zero(10'001, 2)), ContainsSubstring("10001"));
  CHECK_THROWS_WITH(nk::fit(data, {.shortest = 0}), ContainsSubstring("shortest is 0"));
  CHECK_THROWS_WITH(nk::fit({}), ContainsSubstring("points is 0 x 0"));
  data.values[3] = nk::infinity;
  CHECK_THROWS_WITH(nk::fit(data), ContainsSubstring("observation 3"));
}

TEST_CASE("the tangent is flat at a point whose distances overflow") {
  const nk::GaussianProcess process =
      nk::fit({.points = nk::Matrix{{0.0}, {1.0}, {2.0}}, .values = nk::Vector{{1.0, 3.0, 2.0}}});
  const nk::Tangent tangent = process.tangent(nk::Vector{{1e200}});
  CHECK(tangent.value == process.trend());
  CHECK(tangent.gradient[0] == 0);
}

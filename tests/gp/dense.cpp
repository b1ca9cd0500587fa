#include <algorithm>
#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/numerics/lane_minima.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <nashkit/detail/numerics/vector_exp.hpp>

#include "gp/reference_algebra.hpp"
#include "support/catch.hpp"

namespace {

namespace nk = nashkit;
namespace ref = reference_algebra;

nk::Matrix make_normal_matrix(nk::Index rows, nk::Index columns) {
  nk::Matrix matrix(rows, columns);
  nk::Random{rows, columns}.fill_normal(nk::Vector::Map(matrix.data(), matrix.size()));
  return matrix;
}

/// Runs the kernels for registers of `bytes`, which any processor can emulate.
template <int bytes>
void check_kernels(nk::Index size) {
  const nk::Matrix rows = make_normal_matrix(size + 2, size);
  const nk::MatrixView view = rows;
  nk::Matrix gram = nk::Matrix::Identity(size + 2, size + 2);
  nk::detail::BlockRef<double> sum = gram;
  nk::detail::ProductSum<double>::run<bytes>(sum, view, view, 0.5, false);
  CHECK(ref::is_approx(gram, ref::compute_gram(rows, 0.5, 1)));

  const nk::Matrix lower = ref::compute_cholesky(gram, size);
  nk::Matrix white = rows;
  nk::detail::BlockRef<double> solved = white;
  nk::detail::ForwardSubstitution<double>::run<bytes>(lower, solved);
  CHECK(ref::is_approx(rows, ref::multiply(white, ref::transpose(lower))));

  const nk::Vector point = make_normal_matrix(size, 1);
  const nk::Matrix squares = ref::generate_matrix(
      size + 2, size, [&](nk::Index a, nk::Index j) { return std::pow(rows(a, j) - point[j], 2); });
  Eigen::ArrayXd by_row(size + 2);
  const auto add_square = [&](auto& total, const auto& x, nk::Index j) {
    total = total + (x - point[j]) * (x - point[j]);
  };
  nk::detail::FoldRows::run<bytes>(view, nk::detail::start_sum, add_square, by_row.data());
  CHECK(ref::is_approx(by_row, ref::multiply(squares, nk::Matrix::Ones(size, 1))));
}

}  // namespace

TEST_CASE("the vector loops agree with their definitions at every width and size") {
  const nk::Index size = GENERATE(1, 3, 4, 17, 50);
  check_kernels<16>(size);
  check_kernels<32>(size);
  check_kernels<64>(size);
}

TEST_CASE("products, factors and solves agree with their definitions across their panels") {
  const nk::Index size = GENERATE(1, 17, 70, 301);
  const nk::Matrix rows = make_normal_matrix(size, size + 5);
  nk::Matrix gram = nk::Matrix::Identity(size, size);
  nk::detail::add_gram(gram, rows, 0.5);
  const nk::Matrix lower = nk::detail::factor_with_jitter(gram, 1e-12);
  CHECK(ref::is_approx(ref::compute_gram(rows, 0.5, 1), ref::compute_gram(lower, 1)));

  nk::Matrix white = ref::transpose(rows);
  nk::detail::whiten_rows(lower, white);
  CHECK(ref::is_approx(rows, nk::detail::multiply_lower(lower, white)));

  Eigen::MatrixXf single(size, size);
  std::copy_n(gram.data(), gram.size(), single.data());
  CHECK(ref::is_approx(lower, nk::detail::factor_with_jitter(single, 1e-6F), 1e-3));
}

TEST_CASE("the vector exponential is exact to rounding, and flushes what is negligible") {
  Eigen::ArrayXd exponents(101);
  for (nk::Index k = 0; k < 101; ++k) {
    exponents[k] = 10 * static_cast<double>(k);
  }
  nk::Vector values = nk::Vector::Ones(101);
  nk::detail::multiply_by_exp_of_minus(values, exponents);
  for (nk::Index k = 0; k < 15; ++k) {
    CHECK(std::abs(values[k] * std::exp(exponents[k]) - 1) < 1e-14);
  }
  for (nk::Index k = 16; k < 101; ++k) {
    CHECK(values[k] == 0);
  }
}

TEST_CASE("for_each_lane gives the bits of scalar arithmetic for every count") {
  const nk::Index count = GENERATE(range(0, 20));
  const nk::Vector x = make_normal_matrix(count, 1);
  nk::Vector actual = nk::Vector::Zero(count);
  nk::Vector expected = actual;
  const auto compute = [&](auto at, nk::Vector& y) {
    using nk::detail::choose, nk::detail::take_abs, nk::detail::take_min, nk::detail::take_sqrt;
    at.store(y, at(y) + choose(at(x) > 0, take_sqrt(take_abs(at(x))), take_min(at(x) / 3, -0.1)));
  };
  nk::detail::for_each_lane(count, [&](auto at) { compute(at, actual); });
  for (nk::Index k = 0; k < count; ++k) {
    compute(nk::detail::LaneCursor<1>{k}, expected);
  }
  CHECK(actual == expected);
}

TEST_CASE("LaneMinima finds the first minimum and every low entry for every count") {
  const nk::Index count = GENERATE(1, 31, 32, 33, 100);
  const Eigen::ArrayXd values = make_normal_matrix(count, 1).array().round();
  const nk::detail::LaneMinima minima{values};
  CHECK(minima.find_argmin() == std::ranges::min_element(values) - values.begin());
  nk::Index visit_count = 0;
  minima.for_each_at_most(0, [&](nk::Index k) { visit_count += values[k] <= 0 ? 1 : count; });
  CHECK(visit_count == (values <= 0).count());
}

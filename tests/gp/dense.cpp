#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/numerics/vector_exp.hpp>

#include "gp/reference_algebra.hpp"
#include "support/catch.hpp"

namespace {

namespace nk = nashkit;
namespace ref = reference_algebra;

nk::Matrix normal_matrix(nk::Index rows, nk::Index columns) {
  nk::Matrix matrix(rows, columns);
  nk::Random{rows, columns}.fill_normal(nk::Vector::Map(matrix.data(), matrix.size()));
  return matrix;
}

/// Narrower processors take other paths through the same loops. Any processor can emulate them.
template <int bytes>
void check_loops(nk::Index size) {
  const nk::Matrix rows = normal_matrix(size + 2, size);
  const nk::MatrixView view = rows;
  nk::Matrix gram = nk::detail::make_diagonal_matrix(size + 2, 1);
  nk::detail::BlockRef<double> sum = gram;
  nk::detail::ProductSum<double>::run<bytes>(sum, view, view, 0.5, false);
  CHECK(ref::is_approx(gram, ref::compute_gram(rows, 0.5, 1)));

  const nk::Matrix lower = ref::compute_cholesky(gram, size);
  nk::Matrix white = rows;
  nk::detail::BlockRef<double> solved = white;
  nk::detail::ForwardSubstitution<double>::run<bytes>(lower, solved);
  CHECK(ref::is_approx(rows, ref::multiply(white, ref::transpose(lower))));

  const nk::Vector point = normal_matrix(size, 1);
  const nk::Matrix squares = ref::generate_matrix(
      size + 2, size, [&](nk::Index a, nk::Index j) { return std::pow(rows(a, j) - point[j], 2); });
  Eigen::ArrayXd by_row(size + 2);
  nk::detail::FoldRows::run<bytes>(view, nk::detail::SquaresByRow{point.data()}, by_row.data());
  CHECK(ref::is_approx(by_row,
                       ref::multiply(squares, nk::detail::make_constant<nk::Matrix>(size, 1, 1))));
  nk::Vector by_column = nk::Vector::Zero(size);
  nk::VectorRef sums = by_column;
  nk::detail::SquaresByColumn::run<bytes>(view, point, by_row, sums);
  const nk::Matrix weights =
      ref::generate_matrix(1, size + 2, [&](nk::Index, nk::Index a) { return by_row[a]; });
  // NOLINTNEXTLINE(readability-suspicious-call-argument): the order is intended
  CHECK(ref::is_approx(by_column, ref::multiply(weights, squares)));
}

}  // namespace

TEST_CASE("the vector loops agree with their definitions at every width and size") {
  const nk::Index size = GENERATE(1, 3, 4, 17, 50);
  check_loops<16>(size);
  check_loops<32>(size);
  check_loops<64>(size);
}

TEST_CASE("products, factors and solves agree with their definitions across their panels") {
  const nk::Index size = GENERATE(1, 17, 70, 301);
  const nk::Matrix rows = normal_matrix(size, size + 5);
  nk::Matrix gram = nk::detail::make_diagonal_matrix(size, 1);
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

TEST_CASE("the elementwise loops cover every entry, whatever the count") {
  const nk::Index count = GENERATE(range(1, 40));
  const nk::Vector first = normal_matrix(count, 1);
  const nk::Vector second = nk::detail::map_entries(first, [](auto x) { return 2 - x; });
  const nk::Vector sum = nk::detail::sum_scaled(first, 1, second);
  CHECK(ref::is_approx(sum, nk::detail::make_vector(count, 2)));
  CHECK_THAT(nk::detail::compute_distance(first, second),
             WithinRel(ref::compute_error(first, second), 1e-12));
  CHECK(nk::detail::find_minimum(first) == *std::min_element(first.data(), first.data() + count));
  CHECK(nk::detail::find_maximum(first) == *std::max_element(first.data(), first.data() + count));
}

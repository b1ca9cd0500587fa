#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/detail/numerics/bounded_minimizer.hpp>

#include "gp/reference_algebra.hpp"
#include "support/catch.hpp"

namespace nk = nashkit;
namespace ref = reference_algebra;

TEST_CASE("the minimiser follows Rosenbrock's valley, to its end or to a bound") {
  const double limit = GENERATE(2.0, 0.5);
  nk::detail::BoundedMinimizer minimizer{[](nk::VectorView x, nk::VectorRef gradient) {
                                           const double residual = x[1] - x[0] * x[0];
                                           gradient[0] = -400 * x[0] * residual - 2 * (1 - x[0]);
                                           gradient[1] = 200 * residual;
                                           return 100 * residual * residual + std::pow(1 - x[0], 2);
                                         },
                                         nk::Vector::Constant(2, -2),
                                         nk::Vector{{limit, 2.0}},
                                         {.tolerance = 1e-14}};
  const nk::detail::Minimum minimum = minimizer.minimize(nk::Vector{{-1.2, 1.0}});
  const double x = std::min(limit, 1.0);
  CHECK(minimum.status == nk::Status::converged);
  CHECK(ref::compute_error(minimum.x, nk::Vector{{x, x * x}}) < 1e-5);
}

TEST_CASE("the minimiser meets the optimality conditions of random bounded quadratics") {
  nk::Random random{GENERATE(range(0, 30))};
  const nk::Matrix root =
      ref::generate_matrix(10, 8, [&](nk::Index, nk::Index) { return random.normal(); });
  const nk::Matrix target =
      ref::generate_matrix(10, 1, [&](nk::Index, nk::Index) { return 3 * random.normal(); });
  const auto least_squares = [&](const nk::VectorView& x, nk::VectorRef gradient) {
    const nk::Matrix residual = ref::generate_matrix(1, 10, [&](nk::Index, nk::Index row) {
      double sum = -target(row, 0);
      for (nk::Index k = 0; k < 8; ++k) {
        sum += root(row, k) * x[k];
      }
      return sum;
    });
    std::copy_n(ref::multiply(residual, root).data(), 8, gradient.data());
    return std::pow(ref::compute_norm(residual), 2) / 2;
  };
  nk::detail::BoundedMinimizer minimizer{
      least_squares, nk::Vector::Constant(8, -1), nk::Vector::Ones(8), {.tolerance = 1e-12}};
  const nk::detail::Minimum minimum = minimizer.minimize(nk::Vector::Zero(8));
  const nk::Matrix projected = ref::generate_matrix(8, 1, [&](nk::Index k, nk::Index) {
    return std::clamp(minimum.x[k] - minimum.gradient[k], -1.0, 1.0);
  });
  CHECK(ref::compute_error(minimum.x, projected) < 1e-4);
}

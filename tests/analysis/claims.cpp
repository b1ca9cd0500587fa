// Exact costs on which `converged` or `gap` could mislead.
#include <nashkit/learn.hpp>

#include "support/catch.hpp"
#include "tests/support/families/instance.hpp"
#include "tests/support/short_form.hpp"

namespace {
namespace claims_test {

namespace nk = nashkit;
using namespace games;

constexpr Index claim_seed_count = short_form::select_size(5, 1);

TEST_CASE("a finite game with an indifferent player converges early") {
  for (Index seed = 0; seed < claim_seed_count; ++seed) {
    Random random{seed};
    const Matrix first = detail::gaussian(2 + random.below(3), 2 + random.below(3), random);
    const Matrix second = Matrix::Constant(first.rows(), first.cols(), static_cast<double>(seed));
    const nk::Outcome outcome = nk::solve(nk::bimatrix_game(first, second));
    const Vector costs = first * outcome.profile.tail(first.cols());
    CAPTURE(seed, outcome);
    CHECK(outcome.status == nk::Status::converged);
    CHECK(outcome.profile.head(first.rows()).dot(costs) - costs.minCoeff() < 1e-9);
    CHECK(outcome.error < 1e-3);
    CHECK(outcome.rounds < 5000);
  }
}

TEST_CASE("nearly parallel equalities are met where they cross, or there is no claim") {
  const Game duopoly = from_player_costs(
      Sets(2, Box{0, 10}), [](Index i, VectorView a) { return a[i] * (a.sum() - 16); });
  for (Index seed = 0; seed < claim_seed_count; ++seed) {
    Random random{seed};
    const Vector solution = draw_uniform(random, 2, 1, 7);
    const Matrix rows{{1, 1}, {1, 1 + draw_log_uniform(random, 1e-8, 1e-4)}};
    const Vector totals = rows * solution;
    const nk::Outcome outcome = nk::solve(
        duopoly.subject_to(nk::LinearConstraints{.matrix = rows, .lower = totals, .upper = totals}),
        {.rounds = 3000});
    CAPTURE(seed, outcome);
    CHECK((outcome.status != nk::Status::converged || (outcome.profile - solution).norm() < 1e-3));
    CHECK((outcome.profile - solution).norm() <= std::max(outcome.error, 1e-4));
  }
}

TEST_CASE("a given map of condition 1e12 is solved to its rounding, or there is no claim") {
  for (Index seed = 0; seed < claim_seed_count; ++seed) {
    Random random{seed};
    const Index size = 2 + random.below(4);
    const Vector normal = draw_uniform(random, size, -1, 1).normalized();
    const Matrix basis = Matrix::Identity(size, size) - 2 * normal.lazyProduct(normal.transpose());
    const Vector eigenvalues = Vector::LinSpaced(size, 0, std::log(1e-12)).array().exp();
    const Matrix hessian = Matrix{basis * eigenvalues.asDiagonal()}.lazyProduct(basis);
    const Vector solution = draw_uniform(random, size, 1, 4);
    const Vector offset = hessian * solution;
    const nk::Outcome outcome = nk::solve(
        nk::VariationalInequality{Sets{Box{Vector::Zero(size), Vector::Constant(size, 10)}},
                                  [&](VectorView x, VectorRef map) { map = hessian * x - offset; }},
        {.rounds = short_form::select_size(12'000, 500)});
    CAPTURE(seed, outcome);
    CHECK((outcome.profile - solution).norm() <= std::max(outcome.error, 1e-2));
  }
}

TEST_CASE("a map that underflows does not pass for one that is 0") {
  const nk::Outcome unbounded = nk::solve(
      nk::VariationalInequality{Sets{Box{0, infinity}},
                                [](VectorView a, VectorRef map) { map[0] = -std::exp(-a[0]); }},
      {.start = vector({GENERATE(0.0, 800.0)})});
  CHECK(unbounded.status != nk::Status::converged);
  const nk::Outcome tiny = nk::solve(nk::VariationalInequality{
      Sets{Box{0, 10}}, [](VectorView a, VectorRef map) { map[0] = 1e-300 * (a[0] - 3); }});
  CHECK(tiny.status == nk::Status::stalled);
  CHECK(tiny.message.contains("underflows"));
}

TEST_CASE("gap follows a firm from its bound to a distant best response") {
  for (Index seed = 0; seed < claim_seed_count; ++seed) {
    Random random{seed};
    const double demand = draw_log_uniform(random, 1e2, 1e7);
    const auto cost = [=](Index i, VectorView a) {
      return a[i] * (1 - std::pow(demand / a.sum(), 2.0 / 3));
    };
    const Vector profile = vector({1e-6, demand * random.uniform(0.1, 0.3), demand / 5});
    Vector deviated = profile;
    double gain = 0;
    for (Index step = 1; step < 1000; ++step) {
      deviated[0] = demand * static_cast<double>(step) / 1000;
      gain = std::max(gain, cost(0, profile) - cost(0, deviated));
    }
    const nk::Gap gap = nk::gap(from_player_costs(Sets(3, Box{1e-6, infinity}), cost), profile);
    CHECK(std::abs(gap.gains[0] / gain - 1) < 1e-4);
  }
}

}  // namespace claims_test
}  // namespace

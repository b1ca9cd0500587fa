// The differences, steps and termination of solve, and the parts of the check, each on its own.
#include <nashkit/detail/analysis/solver/termination.hpp>
#include <nashkit/detail/bandit/convergence_check.hpp>
#include <nashkit/detail/game/check/entry_points.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/game/problem/jacobian.hpp>
#include <nashkit/detail/game/problem/secant_model.hpp>
#include <nashkit/detail/numerics/affine_vi/dense_operators.hpp>
#include <nashkit/detail/numerics/affine_vi/solve_affine_vi.hpp>
#include <nashkit/detail/numerics/affine_vi/sparse_operators.hpp>
#include <nashkit/detail/numerics/ellipsoid.hpp>
#include <nashkit/detail/numerics/line_search.hpp>
#include <tuple>

#include "support/catch.hpp"
#include "tests/support/families/families.hpp"
#include "tests/support/live_game.hpp"

namespace nk = nashkit;
using namespace games;

TEST_CASE("corrected differences match the gradient along the sets, also at their bounds") {
  const Game game =
      from_player_costs(Sets{Box{{0, 0}, {1, 2}}, nk::Simplex{3}},
                        [](Index, VectorView x) { return x.array().exp().sum() + x[0] * x[2]; });
  const Vector profile = GENERATE(vector({0.3, 0.7, 0.2, 0.3, 0.5}), vector({0, 2, 0, 1, 0}));
  const Vector expected =
      profile.array().exp().matrix() + vector({profile[2], 0, profile[0], 0, 0});
  const nk::detail::ErasedGame erased = nk::detail::erase_game(game);
  nk::detail::GameOracle oracle{erased};
  nk::detail::GameMap map{oracle, erased.default_units};
  const auto measure_error = [&] {
    Vector error = map.map() - expected;
    error.tail(3).array() -= error.tail(3).mean();
    return error.norm();
  };
  REQUIRE(map.evaluate(profile));
  CHECK(oracle.rounds() <= 6);
  CHECK(measure_error() > 1e-6);
  REQUIRE(map.correct());
  CHECK(measure_error() < 1e-7);
  REQUIRE(map.evaluate(profile));
  CHECK(map.is_corrected());
  CHECK(measure_error() < 1e-7);
}

TEST_CASE("units are estimated where bounds do not show them") {
  const double unit = GENERATE(1e-9, 1e-4, 1e4, 1e9);
  const Game game = make_single_player_game(Box{{0, 0}, {infinity, 5}}, [=](VectorView x) {
    return std::pow(x[0] / unit - 1, 2) + x[1];
  });
  const nk::detail::ErasedGame erased = nk::detail::erase_game(game);
  nk::detail::GameOracle oracle{erased};
  const Vector units = nk::detail::estimate_units(oracle, Vector::Zero(2));
  CHECK_THAT(units[0], WithinRel(unit, 0.1));
  CHECK(units[1] == 1);
}

TEST_CASE("with a full set of secants, the model's step solves an affine game") {
  const Game game = duopoly().game;
  const nk::detail::ErasedGame erased = nk::detail::erase_game(game);
  nk::detail::GameOracle oracle{erased};
  nk::detail::NaturalResidual metric{erased};
  metric.set_weights(Vector::Constant(2, 0.1), Vector::Ones(2), {oracle, erased.default_units});
  const auto evaluate = [](const Vector& z) {
    return nk::detail::Iterate{.z = z, .field = z.array() + z.sum() - 16};
  };
  nk::detail::SecantModel model;
  model.add(evaluate(vector({4, 4})), evaluate(vector({5, 4})));
  model.add(evaluate(vector({5, 4})), evaluate(vector({6, 6})));
  CHECK(model.minimize_residual(evaluate(vector({6, 6})), metric)
            .z.isApprox(duopoly().solution, 1e-9));
}

TEST_CASE(
    "termination corrects the differences before it stops, and distrusts a small residual after a "
    "long step") {
  using nk::detail::Decision;
  nk::detail::Termination termination{1e-8};
  CHECK(termination.decide({.residual = 1e-2, .step = 1e-2, .residual_error = 1e-12}, false,
                           false) == Decision::proceed);
  CHECK(termination.decide({.residual = 1e-10, .step = 1e-10, .residual_error = 1e-12}, false,
                           false) == Decision::correct);
  CHECK(termination.decide({.residual = 1e-10, .step = 1e-10, .residual_error = 1e-12}, true,
                           false) == Decision::stop);
  CHECK(termination.decide({.residual = 1e-10, .step = 1e-7, .residual_error = 1e-12}, true,
                           false) == Decision::proceed);
  CHECK(termination.decide({.residual = 1e-10, .step = 1e-10, .residual_error = 1e-12}, true,
                           false) == Decision::proceed);
  CHECK(termination.decide({.residual = 1e-3, .step = 1e-3, .residual_error = 1e-2}, true, true) ==
        Decision::stop);
}

TEST_CASE("the check accepts an equilibrium, and names what is wrong with other candidates") {
  const Game game = with_sum_at_most(duopoly().game, 8);
  const nk::detail::ErasedGame erased = nk::detail::erase_game(game);
  nk::detail::GameOracle oracle{erased};
  const auto check = [&](double action, double price) {
    return nk::detail::verify_equilibrium(
        oracle, {.profile = Vector::Constant(2, action), .multipliers = vector({price})},
        {.units = erased.default_units, .tolerance = 1e-6});
  };
  CHECK(check(4, 4).is_equilibrium);
  CHECK(check(4, 4).error < 1e-7);
  CHECK_THAT(check(5, 1).message, ContainsSubstring("Constraint 0 is violated by 2"));
  CHECK_FALSE(check(4, 3.99).is_equilibrium);
  CHECK_FALSE(check(3, 7).is_equilibrium);  // stationary, but a row with slack has a price
}

TEST_CASE("the check rejects a point in a narrow valley, and Newton steps reach the solution") {
  const Game game = from_player_costs(Sets(2, Box{0, 10}), [](Index, VectorView x) {
    return 1e6 * std::pow(x[0] - x[1], 2) + std::pow(x.sum() - 4, 2);
  });
  const nk::detail::ErasedGame erased = nk::detail::erase_game(game);
  nk::detail::GameOracle oracle{erased};
  const nk::detail::CheckOptions options{.units = erased.default_units, .tolerance = 1e-6};
  const nk::detail::Candidate start{.profile = vector({2.1, 2.1}), .multipliers = {}};
  const nk::detail::Verdict verdict = nk::detail::verify_equilibrium(oracle, start, options);
  CHECK(verdict.is_ill_conditioned);
  CHECK_FALSE(verdict.is_equilibrium);
  const nk::detail::Candidate improved =
      nk::detail::improve_by_newton_steps(oracle, start, options, 3);
  CHECK(improved.profile.isApprox(vector({2, 2}), 1e-6));
  CHECK(nk::detail::verify_equilibrium(oracle, improved, options).is_equilibrium);
}

TEST_CASE("the check and the improvement end soon, at finite profiles, once costs are infinite") {
  for (const Family& family : families) {
    const Instance instance = generate_instance(family, 0);
    nk::detail::ErasedGame erased = nk::detail::erase_game(instance.game);
    const nk::detail::ErasedGame::Costs costs = erased.costs;
    const Vector start = instance.solution + 1e-3 * (erased.sets.center() - instance.solution);
    for (const Index last_round : {0, 3, 20, 150, 700, 2000}) {
      bool are_profiles_finite = true;
      erased.costs = [&](nk::detail::PlayKey key, const VectorView& profile, VectorRef values,
                         Index first, Index last) {
        are_profiles_finite = are_profiles_finite && nk::detail::all_finite(profile);
        costs(key, profile, values, first, last);
        if (key.round > last_round) {
          values.setConstant(infinity);
        }
        return false;
      };
      nk::detail::GameOracle oracle{erased};
      const nk::detail::Candidate answer{.profile = start,
                                         .multipliers = Vector::Zero(erased.constraints.size())};
      const nk::detail::ConvergenceCriterion criterion{
          .units = nk::detail::estimate_units(oracle, start),
          .tolerance = 1e-6,
          .is_settled = true};
      std::ignore = nk::detail::has_jumps(oracle, answer, criterion.units, 0);
      nk::detail::improve_answer(
          oracle, answer, nk::detail::check_convergence(oracle, answer, criterion), criterion);
      CAPTURE(family.name, last_round);
      CHECK(are_profiles_finite);
      CHECK(oracle.rounds() < last_round + 5000 * start.size());
    }
  }
}

TEST_CASE("the difference Jacobian of an affine game is its matrix") {
  const Index size = GENERATE(3, 20);
  const Matrix expected = Matrix::Identity(size, size) + Matrix::Ones(size, size);
  const Game game = from_player_costs(Sets(size, Box{0, 10}),
                                      [](Index i, VectorView a) { return a[i] * (a.sum() - 16); });
  const nk::detail::ErasedGame erased = nk::detail::erase_game(game);
  nk::detail::GameOracle oracle{erased};
  nk::detail::GameMap map{oracle, erased.default_units};
  const nk::detail::Candidate at{.profile = Vector::LinSpaced(size, 1, 9), .multipliers = {}};
  REQUIRE(map.evaluate(at.profile));
  const nk::detail::Jacobian jacobian =
      nk::detail::estimate_jacobian(map, at, true).value_or(nk::detail::Jacobian{});
  Matrix actual = Matrix::Zero(size, size);
  for (const nk::detail::RowEntry& entry : jacobian.entries) {
    actual(entry.row, entry.column) = entry.value;
  }
  CHECK(actual.isApprox(expected, 1e-5));
}

TEST_CASE("jumps are distinguished from curvature, kinks and one discontinuity") {
  const auto estimate = [](const nk::detail::LineFunction& function) {
    return nk::detail::estimate_resolution(function, 1);
  };
  CHECK_THAT(estimate([](double t) { return 1e-3 * std::round(1e3 * t * t) + t; }),
             WithinRel(1e-3, 0.01));
  CHECK(estimate([](double t) { return std::exp(3 * t); }) == 0);
  CHECK(estimate([](double t) { return std::abs(t - 0.3); }) < 1e-15);
  CHECK(estimate([](double t) { return t > 0.3 ? 1.0 : 0.0; }) == 0);
}

TEST_CASE("central cuts find the minimum of a sum of kinks") {
  const Matrix normals{{1, 2}, {3, -1}};
  nk::detail::Ellipsoid ellipsoid{Vector::Zero(2), 5 * Matrix::Identity(2, 2), 2};
  for (int count = 0; count < 150; ++count) {
    REQUIRE(ellipsoid.cut(normals.transpose().lazyProduct(
        normals.lazyProduct(ellipsoid.center() - vector({1, -2})).cwiseSign())));
  }
  CHECK(ellipsoid.center().isApprox(vector({1, -2}), 1e-7));
}

TEST_CASE("dense and sparse operators solve a planted affine problem from every kind of start") {
  using nk::detail::StartQuality;
  const StartQuality quality =
      GENERATE(StartQuality::cold, StartQuality::rough, StartQuality::warm, StartQuality::close);
  const Index size = GENERATE(3, 40);
  Random random{size};
  const Matrix skew = games::detail::gaussian(size, size, random);
  const Matrix jacobian = 0.1 * Matrix::Identity(size, size) + skew - skew.transpose();
  const Matrix rows = games::detail::gaussian(size, size, random);
  const Vector solution = draw_uniform(random, size, -1, 1);
  const Vector multipliers = draw_uniform(random, size, -1, 1).cwiseMax(0.0);
  const auto list_entries = [](const Matrix& matrix) {
    std::vector<nk::detail::RowEntry> entries;
    entries.reserve(matrix.size());
    for (Index k = 0; k < matrix.size(); ++k) {
      entries.push_back({.row = k % matrix.rows(),
                         .column = k / matrix.rows(),
                         .value = matrix(k),
                         .priced_value = matrix(k)});
    }
    return entries;
  };
  Vector upper = Vector::Constant(2 * size, 2);
  upper.head(size) =
      rows.lazyProduct(solution) + (multipliers.array() == 0).cast<double>().matrix();
  const Vector scales = Vector::Ones(2 * size);
  nk::detail::DenseOperators dense{jacobian, size, list_entries(rows)};
  nk::detail::SparseOperators sparse{size, list_entries(jacobian), size, list_entries(rows)};
  for (nk::detail::AffineOperators* operators :
       std::array<nk::detail::AffineOperators*, 2>{&dense, &sparse}) {
    const nk::detail::AffineVi problem{
        .operators = *operators,
        .constant = -jacobian.lazyProduct(solution) - rows.transpose().lazyProduct(multipliers),
        .lower = Vector::Constant(2 * size, -infinity),
        .upper = upper,
        .scales = scales};
    nk::detail::AffinePoint point{.x = Vector::Zero(size), .y = Vector::Zero(2 * size)};
    REQUIRE(nk::detail::solve_affine_vi(problem, point, quality, 1e-9));
    CHECK(point.x.isApprox(solution, 1e-6));
    CHECK((point.y.head(size) - multipliers).norm() < 1e-6);
  }
}

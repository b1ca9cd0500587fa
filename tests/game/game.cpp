#include <nashkit/detail/game/evaluator.hpp>
#include <nashkit/game/finite_game.hpp>
#include <nashkit/game/outcome.hpp>

#include "support/catch.hpp"

namespace nk = nashkit;
using nk::Index;
using nk::Matrix;
using nk::Vector;

namespace {

template <class Model>
Vector costs_at(const Model& game, const Vector& profile, Index round = 1) {
  Vector costs(std::ssize(game.sets()));
  nk::detail::Evaluator{game, 0}({round}, profile, costs, 0, costs.size());
  return costs;
}

template <class Costs>
Vector costs_of(Costs costs) {
  return costs_at(nk::Game{std::vector(2, nk::Box{0, 9}), costs}, Vector{{2.0, 3.0}});
}

}  // namespace

TEST_CASE("every form of oracle gives the same costs") {
  const Vector twice{{4.0, 6.0}};
  CHECK(costs_of([](Index i, nk::VectorView a) { return 2 * a[i]; }) == twice);
  CHECK(costs_of([](int i, const Vector& a) { return 2 * a[i]; }) == twice);
  CHECK(costs_of([](Index i, const auto& a) { return 2 * a[i]; }) == twice);
  CHECK(costs_of([](auto i, const auto& a) { return 2 * a[i]; }) == twice);
  CHECK(costs_of([](const Index& i, nk::VectorView a) { return 2 * a[i]; }) == twice);
  CHECK(costs_of([](auto&& i, auto&& a) { return 2 * a[i]; }) == twice);
  CHECK(costs_of([](auto i, auto a) { return 2 * a[i]; }) == twice);
  CHECK(costs_of([](auto i, nk::VectorView a) { return 2 * a[i]; }) == twice);
  CHECK(costs_of([](nk::VectorView a, nk::VectorRef costs) { costs = 2 * a; }) == twice);
  CHECK(costs_of([](nk::VectorView a, auto costs) { costs = 2 * a; }) == twice);
  CHECK(costs_of([](auto a, nk::VectorRef costs) { costs = 2 * a; }) == twice);
  CHECK(costs_of([](const auto& a, auto costs) { costs << 2 * a[0], 2 * a[1]; }) == twice);
  CHECK(costs_of([](const auto& a, auto&& costs) { costs = 2 * a; }) == twice);
  CHECK(costs_of([](auto a, auto& costs) { costs = 2 * a; }) == twice);
  CHECK(costs_of([](auto a, auto costs) -> void { costs = 2 * a; }) == twice);
  CHECK(costs_of([two = 0](Index i, nk::VectorView a) mutable { return (two = 2) * a[i]; }) ==
        twice);
}

TEST_CASE("a noisy oracle gets a stream keyed by round and player") {
  const nk::Game game{std::vector(2, nk::Box{0, 1}),
                      [](Index, nk::VectorView, nk::Random& random) { return random.normal(); }};
  const Vector first = costs_at(game, Vector::Zero(2), 1);
  CHECK(first == costs_at(game, Vector::Zero(2), 1));
  CHECK(first[0] != first[1]);
  CHECK(first != costs_at(game, Vector::Zero(2), 2));
}

TEST_CASE("a cost that is left unwritten reads as NaN") {
  CHECK(std::isnan(costs_of([](nk::VectorView, nk::VectorRef costs) { costs[0] = 1; })[1]));
}

TEST_CASE("shared constraints stack, in dense, sparse and convex form") {
  const nk::Game free{std::vector(2, nk::Box{0, 9}), [](Index, nk::VectorView) { return 0.0; }};
  const Matrix row{{1, 2}};
  const auto game =
      free.subject_to(row, Vector::Ones(1))
          .subject_to(1, [](nk::VectorView a, nk::VectorRef g) { g[0] = a.squaredNorm(); })
          .subject_to(Eigen::SparseMatrix<double, Eigen::RowMajor>{row.sparseView()},
                      Vector::Zero(1));
  Vector values(3);
  game.constraints().evaluate(1, Vector{{2.0, 3.0}}, values);
  CHECK(values - game.constraints().upper() == Vector{{7, 13, 8}});
  CHECK(game.constraints().compute_violation(Vector{{2.0, 3.0}}) == 13);
  CHECK(free.constraints().size() == 0);
  CHECK_THROWS_WITH(free.subject_to(Matrix::Ones(1, 3), Vector::Ones(1)),
                    ContainsSubstring("1 x 3"));
  CHECK_THROWS_WITH(free.subject_to({.matrix = row}), ContainsSubstring("neither lower nor upper"));
  CHECK_THROWS_WITH(
      free.subject_to({.matrix = row, .lower = Vector::Ones(1), .upper = Vector::Zero(1)}),
      ContainsSubstring("row 0 has bounds [1, 0]"));
  CHECK_THROWS_WITH(free.subject_to({.matrix = row, .upper = Vector::Ones(1), .players = {2}}),
                    ContainsSubstring("players is 2"));
  CHECK_THROWS_WITH(free.subject_to({.count = 1}), ContainsSubstring("function is empty"));
}

TEST_CASE("the mixed extension is the mean over all outcomes") {
  nk::Random random{1};
  const Matrix table = Matrix::NullaryExpr(24, 3, [&] { return random.normal(); });
  const Vector mix{{0.3, 0.7, 0.2, 0.5, 0.3, 0.1, 0.2, 0.3, 0.4}};
  Vector expected = Vector::Zero(3);
  for (Index row = 0; row < 24; ++row) {
    expected += mix[row % 2] * mix[2 + row / 2 % 3] * mix[5 + row / 6] * table.row(row).transpose();
  }
  CHECK(costs_at(nk::mixed_extension({2, 3, 4}, table), mix).isApprox(expected, 1e-14));
  CHECK_THROWS_WITH(nk::mixed_extension({2, 3, 5}, table), ContainsSubstring("30 outcomes"));

  const Matrix first{{1, 2, 3}, {4, 5, 6}};
  CHECK(costs_at(nk::bimatrix_game(first, -first), Vector{{0, 1, 0, 0, 1}}) == Vector{{6.0, -6.0}});
}

TEST_CASE("an outcome prints what it found") {
  const nk::Outcome outcome{
      .profile = Vector{{1.5, 2.0}}, .rounds = 7, .status = nk::Status::stopped, .method = "m"};
  CHECK_THAT(fmt::format("{}", outcome),
             ContainsSubstring("m: stopped after 7 rounds") && ContainsSubstring("(1.5, 2)"));
}

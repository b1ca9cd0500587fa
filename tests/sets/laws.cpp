#include <nashkit/core/random.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/sets/ball.hpp>
#include <nashkit/sets/polytope.hpp>
#include <nashkit/sets/product_set.hpp>
#include <nashkit/sets/simplex.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"

namespace nk = nashkit;
using nk::Index;
using nk::infinity;
using nk::Matrix;
using nk::Vector;

namespace {

/// A user's own set with no interior: the unit disc of the plane z = 0.
struct Disc {
  static Index dimension() { return 3; }
  static Vector center() { return Vector::Zero(3); }
  static double inner_radius() { return 1; }
  static void flatten(nk::VectorRef direction) { direction[2] = 0; }
  static void project(nk::VectorRef x) {
    x[2] = 0;
    x /= std::max(1.0, x.norm());
  }
};

Vector draw_normal(Index size, nk::Random& random) {
  Vector values(size);
  random.fill_normal(values);
  return values;
}

std::vector<nk::AnySet> make_sets() {
  nk::Random random{3};
  const Matrix faces = Matrix::NullaryExpr(14, 5, [&] { return random.normal(); });
  const Matrix planar{{1, 1, 1}, {-1, -1, -1}, {-1, 0, 0}, {0, -1, 0}, {0, 0, -1}, {2, 2, 2}};
  return {nk::Box{{-1, 0.4, 0}, {2, 0.4, 1e-3}},
          nk::Box{{0, -infinity}, {infinity, infinity}},
          nk::Simplex{1},
          nk::Simplex{6},
          nk::Budget{{0, 0, 1, 2}, {1, 100, 3, 2}, 7},
          nk::Budget{{0, 0}, {1, 1}, 2},
          nk::Budget{{-infinity, 0, -infinity}, {infinity, 1, 5}, 2},
          nk::Ball{{1, 2, 3}, 0.5},
          nk::Ball{{1}, 0},
          nk::Polytope{faces, Vector::Ones(14)},
          nk::Polytope{faces.topRows(3), -Vector::Ones(3)},
          nk::Polytope{planar, Vector{{1, -1, 0, 0, 0, 2}}},
          nk::ProductSet{nk::Simplex{3}, nk::Ball{{0, 0}, 1}, nk::Box{0, 1}},
          Disc{}};
}

Vector project_copy(const nk::AnySet& set, Vector x) {
  set.project(x);
  return x;
}

double distance(const nk::AnySet& set, const Vector& x) {
  return (x - project_copy(set, x)).norm();
}

}  // namespace

TEST_CASE("every set obeys the laws of projection and probing") {
  const std::size_t which = GENERATE(range(std::size_t{0}, make_sets().size()));
  CAPTURE(which);
  const nk::AnySet set = make_sets()[which];
  const Index size = set.dimension();
  const Vector widths = set.widths();
  nk::Random random{which};
  REQUIRE(distance(set, set.center()) < 1e-12);

  for (int trial = 0; trial < 100; ++trial) {
    const Vector x = set.center() + std::pow(10, random.uniform(-2, 2)) * draw_normal(size, random);
    const Vector nearest = project_copy(set, x);
    const Vector other = project_copy(set, 3 * draw_normal(size, random));
    const double slack = 1e-11 * (1 + x.squaredNorm());
    // Projecting twice changes nothing, and no point of the set lies beyond the projection.
    REQUIRE(distance(set, nearest) < 1e-11);
    REQUIRE((x - nearest).dot(other - nearest) < slack);
    REQUIRE(((other - nearest).cwiseAbs() - widths).maxCoeff() < 1e-6);

    // The same in a metric.
    Vector scale = (2 * draw_normal(size, random)).array().exp();
    set.equalize(scale);
    Vector weighted = x;
    set.project(weighted, scale);
    REQUIRE(distance(set, weighted) < 1e-10);
    REQUIRE((x - weighted).cwiseQuotient(scale).dot(other - weighted) < slack / scale.minCoeff());

    // A difference of two points of the set is already flat.
    Vector chord = other - nearest;
    set.flatten(chord, scale);
    REQUIRE((chord - (other - nearest)).norm() < 1e-9);

    // Every corner of a probe is inside.
    Vector pivot = nearest;
    Vector probe = std::pow(10, random.uniform(-7, 0)) * scale;
    nk::detail::fit_probe_in_set(set, widths, pivot, probe);
    Vector play = probe.cwiseProduct(draw_normal(size, random).cwiseSign());
    set.flatten(play, probe);
    REQUIRE(distance(set, pivot + play) < 1e-11);
    REQUIRE((probe.array() > 0).count() == (widths.array() > 0).count());
  }

  Vector x = Vector::Constant(size, 9);
  const std::size_t before = support::allocations();
  set.project(x);
  CHECK(support::allocations() == before);
}

TEST_CASE("the simplex projects, and does not clip and rescale") {
  CHECK(project_copy(nk::Simplex{3}, Vector{{0.9, 0.5, -0.2}})
            .isApprox(Vector{{0.7, 0.3, 0}}, 1e-15));
  CHECK(project_copy(nk::Simplex{3}, Vector{{1e18, 5, -1e18}}).isApprox(Vector{{1, 0, 0}}));
}

TEST_CASE("a budget agrees with bisection, and with the same set as a polytope") {
  nk::Random random{5};
  for (int trial = 0; trial < 300; ++trial) {
    const Index size = 1 + random.below(12);
    const Vector lower = draw_normal(size, random);
    const Vector upper = lower.array() + (2 * draw_normal(size, random)).array().exp();
    const double total = random.uniform(lower.sum(), upper.sum());
    const Vector x = 5 * draw_normal(size, random).array().round();
    const Vector scale = (trial % 2 * 3 * draw_normal(size, random)).array().exp();
    const auto at = [&](double shift) -> Vector {
      return (x - shift * scale).cwiseMax(lower).cwiseMin(upper);
    };
    double below = -1e12;
    double above = 1e12;
    for (int halving = 0; halving < 200; ++halving) {
      (at((below + above) / 2).sum() > total ? below : above) = (below + above) / 2;
    }
    Vector found = x;
    nk::Budget{lower, upper, total}.project(found, scale);
    REQUIRE((found - at(below)).norm() < 1e-9);

    Matrix rows(2 * size + 2, size);
    rows << Matrix::Identity(size, size), -Matrix::Identity(size, size), Matrix::Ones(1, size),
        -Matrix::Ones(1, size);
    Vector limits(rows.rows());
    limits << upper, -lower, total, -total;
    found = x;
    nk::Polytope{rows, limits}.project(found, scale);
    REQUIRE((found - at(below)).norm() < 1e-7);
  }
}

TEST_CASE("a polytope finds its widths in any units") {
  const nk::Polytope box{Matrix{{1, 0}, {-1, 0}, {0, 1}, {0, -1}}, Vector{{1e-3, 0, 1e6, 0}}};
  CHECK_THAT(box.widths()[0], WithinRel(1e-3, 1e-6));
  CHECK_THAT(box.widths()[1], WithinRel(1e6, 1e-6));
}

TEST_CASE("invalid sets are refused, with the cause") {
  CHECK_THROWS_WITH((nk::Box{{0, 1}, {1, 0}}), ContainsSubstring("coordinate 1 has bounds [1, 0]"));
  CHECK_THROWS_WITH((nk::Box{0, std::nan("")}), ContainsSubstring("nan"));
  CHECK_THROWS_WITH((nk::Box{{0, 1}, {1}}), ContainsSubstring("2 lower and 1 upper"));
  CHECK_THROWS_WITH((nk::Budget{{0, 0}, {1, 1}, 3}), ContainsSubstring("total is 3"));
  CHECK_THROWS_WITH(nk::Simplex{0}, ContainsSubstring("0 actions"));
  CHECK_THROWS_WITH((nk::Ball{{0}, -1}), ContainsSubstring("radius is -1"));
  CHECK_THROWS_WITH((nk::Polytope{Matrix{{1, 1}, {-1, -1}}, Vector{{1, -2}}}),
                    ContainsSubstring("empty"));
  CHECK_THROWS_WITH((nk::Polytope{Matrix::Ones(2, 2), Vector::Ones(3)}),
                    ContainsSubstring("3 limits"));
  CHECK_THROWS_WITH(project_copy(nk::Simplex{3}, Vector::Ones(2)),
                    ContainsSubstring("2 coordinates"));
}

TEST_CASE("two braced numbers are two bounds, not a size") {
  CHECK(nk::Box{{5, 1}, {6, 2}}.lower() == Vector{{5.0, 1.0}});
}

TEST_CASE("a polytope of many coordinates estimates its extents") {
  constexpr nk::Index size = 40;
  nk::Matrix faces(size + 1, size);
  faces << -nk::Matrix::Identity(size, size), nk::Matrix::Ones(1, size);
  const nk::Polytope corner{faces, nk::Vector::Unit(size + 1, size)};
  CHECK_THAT(corner.center()[3], WithinAbs(1.0 / (size + 1), 1e-6));
  CHECK_THAT(corner.widths()[3], WithinAbs(1, 1e-4));
  CHECK(nk::Polytope{faces.topRows(size), nk::Vector::Zero(size)}.widths()[3] == nk::infinity);
}

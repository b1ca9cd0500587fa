#pragma once

#include <cmath>
#include <nashkit/core/types.hpp>
#include <numbers>

/// Published test functions on the unit cube, with every objective minimised.
namespace problems {

using nashkit::Index;
using nashkit::Matrix;
using nashkit::Vector;
using nashkit::VectorView;
using std::numbers::pi;

/// Branin's function and a partner for it.
inline Vector p1(VectorView x) {
  const double a = 15 * x[0] - 5;
  const double b = 15 * x[1];
  const double c = (1 - 1 / (8 * pi)) * std::cos(a) + 1;
  const double q = b - 5.1 * std::pow(a / (2 * pi), 2) - 6;
  return Vector{{std::pow(q + 5 * a / pi, 2) + 10 * c,
                 -std::sqrt((10.5 - a) * (a + 5.5) * (b + 0.5)) - q * q / 30 - c / 3}};
}

/// DTLZ2 with four objectives: the Pareto front is part of the unit sphere.
inline Vector dtlz2(VectorView x) {
  constexpr Index objectives = 4;
  double radius = 1 + (x.tail(x.size() - objectives + 1).array() - 0.5).square().sum();
  Vector y(objectives);
  for (Index k = 0; k + 1 < objectives; ++k) {
    y[objectives - 1 - k] = radius * std::sin(pi / 2 * x[k]);
    radius *= std::cos(pi / 2 * x[k]);
  }
  y[0] = radius;
  return y;
}

/// The square grid in the order of `StrategyIndex`.
inline Matrix square_grid(Index side) {
  const Vector ticks = Vector::LinSpaced(side, 0, 1);
  Matrix grid(side * side, 2);
  for (Index row = 0; row < grid.rows(); ++row) {
    grid.row(row) << ticks[row % side], ticks[row / side];
  }
  return grid;
}

}  // namespace problems

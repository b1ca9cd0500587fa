#pragma once

#include <cmath>
#include <nashkit/core/types.hpp>
#include <numbers>
#include <string>
#include <vector>

#include "tests/support/search_problems.hpp"

/// Problems whose KS solution on the whole cube is known. Each has its utopia at 0 and nadir at 1.
namespace problems {

/// Zitzler, Deb and Thiele's first two problems. The first objective is least on a whole face, and
/// the front is y1 = 1 - y0^power.
inline Vector zdt(VectorView x, double power) {
  const double g = 1 + 9 * x.tail(x.size() - 1).mean();
  return Vector{{x[0], g * (1 - std::pow(x[0] / g, power))}};
}

/// The front is the cube's diagonal, y = (t^2, 1 - t). No sample comes near its ends.
inline Vector diagonal(VectorView x) { return Vector{{x.array().square().mean(), 1 - x.mean()}}; }

/// Three wishes at the corners of an equilateral triangle. Only the first cares about x2.
inline Vector triangle(VectorView x) {
  const Matrix wishes{{0.5, 0.1 + 0.4 * std::numbers::sqrt3}, {0.1, 0.1}, {0.9, 0.1}};
  Vector y = (wishes.rowwise() - x.head(2).transpose()).rowwise().squaredNorm() / 0.64;
  y[0] += 5 * std::pow(x[2] - 0.3, 2);
  return y;
}

struct Framed {
  std::string name;
  Problem::Function function;
  Index dimension;
  Index evaluations;
  double level;  ///< The value that all objectives share at the solution.

  [[nodiscard]] double gap(VectorView point) const { return function(point).maxCoeff() - level; }
};

inline std::vector<Framed> framed() {
  constexpr double golden = std::numbers::phi - 1;
  return {{"zdt1", [](VectorView x) { return zdt(x, 0.5); }, 4, 30, 1 - golden},
          {"zdt2", [](VectorView x) { return zdt(x, 2); }, 3, 24, golden},
          {"diagonal", diagonal, 6, 40, 1 - golden},
          {"triangle", triangle, 3, 30, 1. / 3},
          {"dtlz2", dtlz2, 5, 50, 0.5}};
}

}  // namespace problems

#pragma once

#include <cmath>
#include <numbers>
#include <numeric>
#include <vector>

#include "tests/support/design/problem.hpp"
#include "tests/support/design/re_suite.hpp"

/// Published problems on which no part of the search was tuned.
namespace design {

/// RE23 [Tanabe2020]: cost and total violation.
inline Vector evaluate_pressure_vessel(VectorView x) {
  const double shell = std::round(x[0]) / 16;
  const double head = std::round(x[1]) / 16;
  const double radius = x[2];
  const double length = x[3];
  const double volume = std::numbers::pi * radius * radius * (length + 4 * radius / 3);
  return Vector{
      {radius * (0.6224 * shell * length + 1.7781 * head * radius) +
           shell * shell * (3.1661 * length + 19.84 * radius),
       sum_violations({shell - 0.0193 * radius, head - 0.00954 * radius, volume - 1296000})}};
}

/// RE32 [Tanabe2020] with its constraints as outputs: cost and deflection, then shear stress,
/// bending stress, weld size and buckling.
inline Vector evaluate_welded_beam(VectorView x) {
  constexpr double load = 6000;
  constexpr double span = 14;
  const double weld = x[0];
  const double length = x[1];
  const double height = x[2];
  const double width = x[3];
  const double offset = std::midpoint(weld, height);
  const double radius = std::hypot(length / 2, offset);
  const double primary = load / (std::numbers::sqrt2 * weld * length);
  const double secondary =
      primary * (span + length / 2) * radius / (length * length / 6 + 2 * offset * offset);
  const double shear =
      std::sqrt(primary * primary + primary * secondary * length / radius + secondary * secondary);
  const double buckling = 102372.4 * (1 - 0.0282346 * height) * height * std::pow(width, 3);
  return Vector{{1.10471 * weld * weld * length + 0.04811 * height * width * (span + length),
                 2.1952 / (width * std::pow(height, 3)), shear - 13600,
                 6 * load * span / (width * height * height) - 30000, weld - width,
                 load - buckling}};
}

/// RE34 [Tanabe2020]: mass, deceleration and intrusion.
inline Vector evaluate_vehicle_crash(VectorView x) {
  return Vector{{1640.2823 + 2.3573285 * x[0] + 2.3220035 * x[1] + 4.5688768 * x[2] +
                     7.7213633 * x[3] + 4.4559504 * x[4],
                 6.5856 + x[0] * (1.15 - 0.1106 * x[0] - 0.3695 * x[3] + 0.0861 * x[4]) +
                     x[1] * (0.3628 * x[3] - 1.0427) + x[2] * (0.9738 - 0.3437 * x[2]) +
                     x[3] * (0.8364 + 0.1764 * x[3]),
                 -0.0551 + x[0] * (0.0181 - 0.0073 * x[1]) +
                     x[1] * (0.1024 - 0.0241 * x[1] + 0.024 * x[2] - 0.0118 * x[3]) +
                     x[2] * (0.0421 - 0.0204 * x[3] - 0.008 * x[4]) + 0.0109 * x[3] * x[3]}};
}

inline Vector evaluate_srinivas(VectorView x) {
  return Vector{{2 + std::pow(x[0] - 2, 2) + std::pow(x[1] - 1, 2),
                 9 * x[0] - std::pow(x[1] - 1, 2), x.squaredNorm() - 225, x[0] - 3 * x[1] + 10}};
}

inline Vector evaluate_fonseca_fleming(VectorView x) {
  const double center = 1 / std::sqrt(x.size());
  return Vector{{1 - std::exp(-(x.array() - center).square().sum()),
                 1 - std::exp(-(x.array() + center).square().sum())}};
}

inline Vector evaluate_poloni(VectorView x) {
  const auto compute_terms = [](double a, double b) {
    return Vector{{0.5 * std::sin(a) - 2 * std::cos(a) + std::sin(b) - 1.5 * std::cos(b),
                   1.5 * std::sin(a) - std::cos(a) + 2 * std::sin(b) - 0.5 * std::cos(b)}};
  };
  return Vector{{1 + (compute_terms(1, 2) - compute_terms(x[0], x[1])).squaredNorm(),
                 std::pow(x[0] + 3, 2) + std::pow(x[1] + 1, 2)}};
}

inline Vector evaluate_viennet(VectorView x) {
  const double square = x.squaredNorm();
  return Vector{{square / 2 + std::sin(square),
                 std::pow(3 * x[0] - 2 * x[1] + 4, 2) / 8 + std::pow(x[0] - x[1] + 1, 2) / 27 + 15,
                 1 / (square + 1) - 1.1 * std::exp(-square)}};
}

inline std::vector<Problem> list_held_out_problems() {
  const auto make_cube = [](const char* name, Index dimension, double lower, double upper,
                            Vector (*function)(VectorView), Index constraint_count = 0) {
    return Problem{name, Vector::Constant(dimension, lower), Vector::Constant(dimension, upper),
                   function, constraint_count};
  };
  return {{"RE23", Vector{{1, 1, 10, 10}}, Vector{{100, 100, 200, 240}}, evaluate_pressure_vessel},
          {"welded beam", Vector{{0.125, 0.1, 0.1, 0.125}}, Vector{{5, 10, 10, 5}},
           evaluate_welded_beam, 4},
          make_cube("RE34", 5, 1, 3, evaluate_vehicle_crash),
          make_cube("Srinivas", 2, -20, 20, evaluate_srinivas, 2),
          make_cube("Fonseca-Fleming", 3, -2, 2, evaluate_fonseca_fleming),
          make_cube("Poloni", 2, -std::numbers::pi, std::numbers::pi, evaluate_poloni),
          make_cube("Viennet", 2, -3, 3, evaluate_viennet)};
}

}  // namespace design

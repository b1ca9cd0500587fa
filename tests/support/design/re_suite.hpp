#pragma once

#include <algorithm>
#include <cmath>
#include <initializer_list>
#include <numbers>
#include <vector>

#include "tests/support/design/problem.hpp"

/// Ten problems of the RE suite [Tanabe2020], from the formulas in its supplementary file. The
/// authors' implementation, which published results use, differs from that file in the bounds of
/// RE24 and RE25, the sign of RE25's last constraint and one area of RE22; these follow it.
/// As in the suite, a discrete variable is rounded inside the function.
namespace design {

/// The total violation of the constraints margin >= 0.
inline double sum_violations(std::initializer_list<double> margins) {
  double total = 0;
  for (const double margin : margins) {
    total += std::max(-margin, 0.0);
  }
  return total;
}

inline double round_to_catalogue(double value, std::initializer_list<double> sizes) {
  return std::ranges::min(sizes, {}, [value](double size) { return std::abs(size - value); });
}

/// RE21: volume and joint displacement.
inline Vector evaluate_four_bar_truss(VectorView x) {
  using std::numbers::sqrt2;
  return Vector{{200 * (2 * x[0] + sqrt2 * x[1] + std::sqrt(x[2]) + x[3]),
                 0.02 * (1 / x[0] + sqrt2 / x[1] - sqrt2 / x[2] + 1 / x[3])}};
}

/// RE22: cost and violation.
inline Vector evaluate_concrete_beam(VectorView x) {
  const double area = round_to_catalogue(
      x[0], {0.2,  0.31, 0.4,  0.44,  0.6,  0.62,  0.79,  0.8,  0.88, 0.93, 1,   1.2,  1.24,
             1.32, 1.4,  1.55, 1.58,  1.6,  1.76,  1.8,   1.86, 2,    2.17, 2.2, 2.37, 2.4,
             2.48, 2.6,  2.64, 2.79,  2.8,  3,     3.08,  3.16, 3.41, 3.52, 3.6, 3.72, 3.95,
             3.96, 4,    4.03, 4.2,   4.34, 4.4,   4.65,  4.74, 4.8,  4.84, 5,   5.28, 5.4,
             5.53, 5.72, 6,    6.16,  6.32, 6.6,   7.11,  7.2,  7.8,  7.9,  8,   8.4,  8.69,
             9,    9.48, 10,   10.27, 11,   11.06, 11.85, 12,   13,   14,   15});
  const double width = x[1];
  const double depth = x[2];
  return Vector{
      {29.4 * area + 0.6 * width * depth,
       sum_violations({area * depth - 7.735 * area * area / width - 180, 4 - depth / width})}};
}

/// RE24: weight and violation.
inline Vector evaluate_hatch_cover(VectorView x) {
  constexpr double modulus = 7e5;
  const double thickness = x[0];
  const double height = x[1];
  const double bending = 4500 / (thickness * height);
  const double deflection = 56.2e4 / (modulus * thickness * height * height);
  const double buckling = modulus * thickness * thickness / 100;
  return Vector{
      {thickness + 120 * height, sum_violations({1 - bending / 700, 1 - 1800 / height / 450,
                                                 1 - deflection / 1.5, 1 - bending / buckling})}};
}

/// RE25: volume and violation. The suite's fifth constraint is 0 identically, and is left out.
inline Vector evaluate_coil_spring(VectorView x) {
  using std::numbers::pi;
  const double coils = std::nearbyint(x[0]);
  const double diameter = x[1];
  const double wire =
      round_to_catalogue(x[2], {0.092, 0.105, 0.12, 0.135, 0.148, 0.162, 0.177, 0.192, 0.207, 0.225,
                                0.244, 0.263, 0.283, 0.307, 0.331, 0.362, 0.394, 0.4375, 0.5});
  const double index = diameter / wire;
  const double wahl_factor = (4 * index - 1) / (4 * index - 4) + 0.615 / index;
  const double stiffness = 11.5e6 * wire / (8 * coils * std::pow(index, 3));
  const double free_length = 1000 / stiffness + 1.05 * (coils + 2) * wire;
  return Vector{
      {pi * pi * diameter * wire * wire * (coils + 2) / 4,
       sum_violations({189e3 - 8e3 * wahl_factor * index / (pi * wire * wire), 14 - free_length,
                       index - 3, 6 - 300 / stiffness, 1.25 - 700 / stiffness})}};
}

/// RE31: weight, displacement and violation.
inline Vector evaluate_two_bar_truss(VectorView x) {
  const double long_bar = std::hypot(4, x[2]);
  const double short_bar = std::hypot(1, x[2]);
  const double weight = x[0] * long_bar + x[1] * short_bar;
  const double displacement = 20 * long_bar / (x[2] * x[0]);
  return Vector{
      {weight, displacement,
       sum_violations({0.1 - weight, 1e5 - displacement, 1e5 - 80 * short_bar / (x[2] * x[1])})}};
}

/// RE33: mass, stopping time and violation.
inline Vector evaluate_disc_brake(VectorView x) {
  const double squares = x[1] * x[1] - x[0] * x[0];
  const double lever = (std::pow(x[1], 3) - std::pow(x[0], 3)) / squares;
  const double torque = x[2] * x[3] * lever;
  return Vector{{4.9e-5 * squares * (x[3] - 1), 9.82e6 / torque,
                 sum_violations({x[1] - x[0] - 20, 0.4 - x[2] / (3.14 * squares),
                                 1 - 2.22e-3 * x[2] * lever / squares, 2.66e-2 * torque - 900})}};
}

/// RE35: volume, shaft stress and violation.
inline Vector evaluate_speed_reducer(VectorView x) {
  const double width = x[0];
  const double pitch = x[1];
  const double teeth = std::nearbyint(x[2]);
  const double pinion = pitch * teeth;
  double volume =
      0.7854 * width * pitch * pitch * (10 * teeth * teeth / 3 + 14.933 * teeth - 43.0934);
  double violation = sum_violations({1. / 27 - 1 / (width * pitch * pinion),
                                     1 / 397.5 - 1 / (width * pinion * pinion), 40 - pinion,
                                     12 - width / pitch, width / pitch - 5});
  const auto add_shaft = [&](double span, double diameter, double clearance, double torsion,
                             double limit) {
    const double stress =
        std::sqrt(std::pow(745 * span / pinion, 2) + torsion) / (0.1 * std::pow(diameter, 3));
    volume += diameter * diameter * (7.477 * diameter + 0.7854 * span - 1.508 * width);
    violation += sum_violations({1 / 1.93 - std::pow(span, 3) / (pinion * std::pow(diameter, 4)),
                                 span - clearance * diameter - 1.9, limit - stress});
    return stress;
  };
  const double stress = add_shaft(x[3], x[5], 1.5, 1.69e7, 1300);
  add_shaft(x[4], x[6], 1.1, 1.575e8, 1100);
  return Vector{{volume, stress, violation}};
}

/// RE37: two temperatures and a length, as response surfaces.
inline Vector evaluate_rocket_injector(VectorView x) {
  const double a = x[0];
  const double h = x[1];
  const double o = x[2];
  const double t = x[3];
  return Vector{{0.692 + a * (0.477 - 0.167 * a - 0.0129 * h - 0.0634 * o - 0.0521 * t) +
                     h * (-0.687 + 0.0796 * h - 0.0257 * o + 0.00156 * t) +
                     o * (-0.08 + 0.0877 * o + 0.00198 * t) + t * (-0.065 + 0.0184 * t),
                 0.153 + a * (-0.322 + 0.175 * a + 0.0185 * h - 0.251 * o + 0.0134 * t) +
                     h * (0.396 - 0.0701 * h + 0.179 * o + 0.0296 * t) +
                     o * (0.424 + 0.015 * o + 0.0752 * t) + t * (0.0226 + 0.0192 * t),
                 0.37 + a * (-0.205 - 0.135 * a + 0.0141 * h + 0.208 * o + 0.353 * t) +
                     h * (0.0307 + 0.0998 * h - 0.0301 * o) + o * (0.108 - 0.226 * o - 0.0497 * t) +
                     t * (1.019 - 0.423 * t) + a * a * (0.202 * h - 0.281 * o) -
                     h * h * (0.342 * a + 0.245 * o) + 0.281 * h * o * (o - a) -
                     0.184 * a * t * t}};
}

/// RE41: weight, pubic force, pillar velocity and violation.
inline Vector evaluate_side_impact(VectorView x) {
  const double weight = 1.98 + 4.9 * x[0] + 6.67 * x[1] + 6.98 * x[2] + 4.01 * x[3] + 1.78 * x[4] +
                        1e-5 * x[5] + 2.73 * x[6];
  const double force = 4.72 - 0.5 * x[3] - 0.19 * x[1] * x[2];
  const double pillar = 10.58 - x[1] * (0.674 * x[0] + 0.67275);
  const double door = 16.45 - 0.489 * x[2] * x[6] - 0.843 * x[4] * x[5];
  const double violation =
      sum_violations({-0.16 + 0.3717 * x[1] * x[3] + 0.0092928 * x[2],
                      0.059 + x[0] * (0.0159 * x[1] + 0.06486) + 0.019 * x[1] * x[6] -
                          0.0144 * x[2] * x[4] - 0.0154464 * x[5],
                      0.106 + 0.0587118 * x[0] + x[1] * (0.018 * (x[1] + x[6]) - 0.03099 * x[5]) -
                          0.030408 * x[2] + x[4] * (0.00364 * x[5] - 0.00817),
                      -0.42 + x[1] * (0.61 - 0.227 * x[1]) + 0.031296 * x[2] + 0.031872 * x[6],
                      3.02 - 3.818 * x[2] + 4.2 * x[0] * x[1] - 1.27296 * x[5] + 2.68065 * x[6],
                      -3.31728 - 2.95 * x[2] + x[1] * (5.057 * x[0] + 3.795) + 3.4431 * x[6],
                      -14.36 + 9.9 * x[1] + 4.4505 * x[0], 4 - force, 9.9 - pillar, 15.7 - door});
  return Vector{{weight, force, (pillar + door) / 2, violation}};
}

/// RE42: transport cost, light ship weight, minus the annual cargo, and violation.
inline Vector evaluate_bulk_carrier(VectorView x) {
  using std::pow;
  const double length = x[0];
  const double beam = x[1];
  const double depth = x[2];
  const double draft = x[3];
  const double knots = x[4];
  const double block = x[5];
  const double displacement = 1.025 * length * beam * draft * block;
  const double froude = 0.5144 * knots / std::sqrt(9.8065 * length);
  const double admiralty = 4456.51 + block * (4977.06 * block - 8105.61) +
                           froude * (block * (12817 - 10847.2 * block) - 6960.32);
  const double power = pow(displacement, 2. / 3) * pow(knots, 3) / admiralty;
  const double steel =
      0.034 * pow(length, 1.7) * pow(beam, 0.7) * pow(depth, 0.4) * pow(block, 0.5);
  const double outfit = pow(length, 0.8) * pow(beam, 0.6) * pow(depth, 0.3) * pow(block, 0.1);
  const double light_ship = steel + outfit + 0.17 * pow(power, 0.9);
  const double deadweight = displacement - light_ship;
  const double sea_days = 5000. / 24 * knots;  // as published; a passage takes 5000 / (24 knots)
  const double daily_fuel = 0.19 * 24e-3 * power + 0.2;
  const double cargo = deadweight - daily_fuel * (sea_days + 5) - 2 * std::sqrt(deadweight);
  const double trips = 350 / (sea_days + cargo / 4000 + 1);
  const double annual_cost =
      0.26 * (2000 * pow(steel, 0.85) + 3500 * outfit + 2400 * pow(power, 0.8)) +
      4e4 * pow(deadweight, 0.3) +
      trips * (105 * daily_fuel * sea_days + 6.3 * pow(deadweight, 0.8));
  const double metacentric_height =
      0.53 * draft + (0.085 * block - 0.002) * beam * beam / (draft * block) - 1 - 0.52 * depth;
  return Vector{{annual_cost / (cargo * trips), light_ship, -cargo * trips,
                 sum_violations({length / beam - 6, 15 - length / depth, 19 - length / draft,
                                 0.45 * pow(deadweight, 0.31) - draft, 0.7 * depth + 0.7 - draft,
                                 deadweight - 3000, 5e5 - deadweight, 0.32 - froude,
                                 metacentric_height - 0.07 * beam})}};
}

inline std::vector<Problem> make_re_suite() {
  using std::numbers::sqrt2;
  const auto make = [](const char* name, std::initializer_list<double> lower,
                       std::initializer_list<double> upper, Vector (*function)(VectorView)) {
    return Problem{
        .name = name, .lower = Vector{lower}, .upper = Vector{upper}, .function = function};
  };
  return {make("RE21", {1, sqrt2, sqrt2, 1}, {3, 3, 3, 3}, evaluate_four_bar_truss),
          make("RE22", {0.2, 0, 0}, {15, 20, 40}, evaluate_concrete_beam),
          make("RE24", {0.5, 0.5}, {4, 50}, evaluate_hatch_cover),
          make("RE25", {1, 0.6, 0.09}, {70, 3, 0.5}, evaluate_coil_spring),
          make("RE31", {1e-5, 1e-5, 1}, {100, 100, 3}, evaluate_two_bar_truss),
          make("RE33", {55, 75, 1000, 11}, {80, 110, 3000, 20}, evaluate_disc_brake),
          make("RE35", {2.6, 0.7, 17, 7.3, 7.3, 2.9, 5}, {3.6, 0.8, 28, 8.3, 8.3, 3.9, 5.5},
               evaluate_speed_reducer),
          make("RE37", {0, 0, 0, 0}, {1, 1, 1, 1}, evaluate_rocket_injector),
          make("RE41", {0.5, 0.45, 0.5, 0.5, 0.875, 0.4, 0.4},
               {1.5, 1.35, 1.5, 1.5, 2.625, 1.2, 1.2}, evaluate_side_impact),
          make("RE42", {150, 20, 13, 10, 14, 0.63}, {274.32, 32.31, 25, 11.71, 18, 0.75},
               evaluate_bulk_carrier)};
}

}  // namespace design

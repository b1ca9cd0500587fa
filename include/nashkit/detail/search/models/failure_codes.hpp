#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>

namespace nashkit::detail {

/// No physical quantity is this large in the units of a simulator.
inline constexpr double unphysical_magnitude = 1e20;

/// Whether a magnitude looks typed: at most two significant digits, or only nines.
inline bool is_round_number(double magnitude) {
  const double mantissa = magnitude / std::pow(10, std::floor(std::log10(magnitude)) - 1);
  return std::abs(mantissa - std::round(mantissa)) < 1e-9 || mantissa >= 99.9 - 1e-9;
}

/// Whether the rows agree in some variable that is not fixed, as do the points of one face.
inline bool share_coordinate(const Matrix& points, const Rows& rows) {
  for (Index j = 0; j < points.cols(); ++j) {
    const Vector column = get_column(points, j);
    if (!is_constant(column) && is_constant(take_rows(column, rows))) {
      return true;
    }
  }
  return false;
}

/// Sets the flags of the values that are a simulator's failure code: repeats of one huge constant,
/// such as 1e30 or -9999. Every other finite value is data.
///
/// A real output also repeats a huge value, on a face where it is singular. So unless the value is
/// beyond any physical scale, it must be a round number, at points that share no coordinate.
inline void mark_failure_codes(const Matrix& points, const Vector& values, Flags& is_code) {
  constexpr double least_code = 999;
  constexpr double least_ratio = 100;  // to the largest magnitude that is no code

  Rows remaining = make_row_range(values.size());
  while (!remaining.empty()) {
    const double code = values[*std::ranges::max_element(
        remaining, {}, [&](Index row) { return std::abs(values[row]); })];
    Rows rows = remaining;
    erase_rows_if(rows, [&](Index row) { return values[row] != code; });
    erase_rows_if(remaining, [&](Index row) { return values[row] == code; });
    double scale = 0;
    for (const Index row : remaining) {
      // Another code may have the same magnitude, or a smaller one.
      scale = std::abs(values[row]) < unphysical_magnitude ? std::max(scale, std::abs(values[row]))
                                                           : scale;
    }
    const double magnitude = std::abs(code);
    if (magnitude < least_code ||
        (magnitude < unphysical_magnitude && magnitude < least_ratio * scale)) {
      return;
    }
    const bool is_failure =
        magnitude >= unphysical_magnitude
            ? is_round_number(magnitude) ||
                  (!remaining.empty() && magnitude > 1e10 * scale && scale > 0)
            : scale > 0 && is_round_number(magnitude) && !share_coordinate(points, rows);
    for (const Index row : is_failure&& rows.size() > 1 ? rows : Rows{}) {
      is_code[row] = 1;
    }
  }
}

}  // namespace nashkit::detail

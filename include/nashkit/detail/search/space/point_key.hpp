#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/text.hpp>

namespace nashkit::detail {

/// Names a point by a 64-bit hash. It is a sum over the coordinates, so that some can be left out.
using PointKey = std::uint64_t;

inline PointKey compute_coordinate_key(double value, Index column) {
  // Adding zero turns -0 into 0.
  PointKey key = std::bit_cast<PointKey>(value + 0.0) + 0x9e3779b97f4a7c15U * (column + 1);
  key = (key ^ (key >> 32U)) * 0xd6e8feb86659fd93U;
  key = (key ^ (key >> 32U)) * 0xd6e8feb86659fd93U;
  return key ^ (key >> 32U);
}

/// The key of `count` coordinates that lie `stride` entries apart.
[[gnu::noinline]] inline PointKey compute_key(const double* coordinates, Index count,
                                              Index stride) {
  PointKey key = 0;
  for (Index column = 0; column < count; ++column) {
    key += compute_coordinate_key(coordinates[column * stride], column);
  }
  return key;
}

inline PointKey compute_row_key(const Matrix& points, Index row) {
  return compute_key(points.data() + row, points.cols(), points.rows());
}

inline PointKey compute_point_key(const Vector& point) {
  return compute_key(point.data(), point.size(), 1);
}

/// Whether one number may be the other, saved with ten significant digits. Two NaNs are equal.
inline bool are_nearly_equal(double first, double second) {
  return std::isnan(first) == std::isnan(second) &&
         !(std::abs(first - second) > 1e-9 * std::max(std::abs(first), std::abs(second)));
}

/// The same, or with the three digits that a spreadsheet keeps of a number with an exponent.
inline bool is_rounded_from(double saved, double exact) {
  const bool has_exponent = std::abs(exact) < 1e-4 || std::abs(exact) >= 1e16;
  return are_nearly_equal(saved, exact) ||
         (has_exponent && parse_number(fmt::format("{:.2e}", exact)) == saved);
}

inline bool are_nearly_equal(const Vector& first, const Vector& second) {
  return std::equal(first.data(), first.data() + first.size(), second.data(),
                    second.data() + second.size(),
                    [](double a, double b) { return are_nearly_equal(a, b); });
}

}  // namespace nashkit::detail

#pragma once

#include <bit>
#include <cstdint>
#include <nashkit/core/types.hpp>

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

}  // namespace nashkit::detail

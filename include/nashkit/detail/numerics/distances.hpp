#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/simd.hpp>

/// Sums over the offsets d(a, j) = points(a, j) - point[j], as radial kernels need them.
namespace nashkit::detail {

/// For each row a, the square root of the sum over j of d(a, j)^2.
[[gnu::noinline]] inline Eigen::ArrayXd compute_distances(const MatrixView& points,
                                                          const VectorView& point) {
  const auto add_square = [center = point.data()](auto& sum, const auto& x, Index j) {
    sum.values += (x.values - center[j]) * (x.values - center[j]);
  };
  Eigen::ArrayXd distances(points.rows());
  fold_rows<Arithmetic::fused>(points, start_sum, add_square, distances.data());
  distances = distances.sqrt();
  return distances;
}

/// sums[j] += the sum over a of weights[a] factors[a] d(a, j)^2.
[[gnu::noinline]] inline void add_weighted_squares(const MatrixView& points,
                                                   const VectorView& point,
                                                   const VectorView& weights,
                                                   Eigen::ArrayXd factors, VectorRef& sums) {
  factors *= weights.array();
  for (Index j = 0; j < points.cols(); ++j) {
    sums[j] += (factors * (points.col(j).array() - point[j]).square()).sum();
  }
}

/// sums[j] += the sum over a of weights[a] factors[a] d(a, j).
[[gnu::noinline]] inline void add_weighted_offsets(const MatrixView& points,
                                                   const VectorView& point,
                                                   const VectorView& weights,
                                                   Eigen::ArrayXd factors, VectorRef& sums) {
  factors *= weights.array();
  for (Index j = 0; j < points.cols(); ++j) {
    sums[j] += (factors * (points.col(j).array() - point[j])).sum();
  }
}

}  // namespace nashkit::detail

#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/numerics/fold_rows.hpp>
#include <nashkit/detail/numerics/simd.hpp>

/// The squares s(a, j) = (points(a, j) - point[j])^2, summed either way.
namespace nashkit::detail {

/// For `FoldRows`: the sum over j of s(a, j).
struct SquaresByRow {
  template <class Values>
  [[gnu::always_inline]] static void start(Values& sum, Index /*top*/) {
    sum = Values{};
  }

  template <class Values>
  [[gnu::always_inline]] void step(Values& sum, const Values& entries, Index j) const {
    sum.lanes += (entries.lanes - point[j]) * (entries.lanes - point[j]);
  }

  const double* point;
};

/// sums[j] += the sum over a of weights[a] s(a, j).
struct SquaresByColumn {
  template <int bytes>
  [[gnu::always_inline]] static void run(const MatrixView& points, const VectorView& point,
                                         const Eigen::ArrayXd& weights, VectorRef& sums) {
    using Values = Pack<double, bytes>;
    for (Index j = 0; j < points.cols(); ++j) {
      const double* column = get_column_data(points, j);
      const double center = point.data()[j];
      Values partial{};
      Index a = 0;
      for (; a + Values::size <= points.rows(); a += Values::size) {
        Values offset;
        Values weight;
        offset.load(column + a);
        weight.load(weights.data() + a);
        offset.lanes -= center;
        partial.lanes += weight.lanes * offset.lanes * offset.lanes;
      }
      double sum = 0;
      for (; a < points.rows(); ++a) {
        sum += weights.data()[a] * (column[a] - center) * (column[a] - center);
      }
      for (Index lane = 0; lane < Values::size; ++lane) {
        sum += partial.lanes[lane];
      }
      sums.data()[j] += sum;
    }
  }
};

[[gnu::noinline]] inline Eigen::ArrayXd compute_distances(const MatrixView& points,
                                                          const VectorView& point) {
  Eigen::ArrayXd lengths(points.rows());
  run_vectorized<FoldRows>(points, SquaresByRow{point.data()}, lengths.data());
  lengths = lengths.sqrt();
  return lengths;
}

/// sums[j] += the sum over a of weights[a] factors[a] s(a, j).
[[gnu::noinline]] inline void add_weighted_squares(const MatrixView& points,
                                                   const VectorView& point,
                                                   const VectorView& weights,
                                                   Eigen::ArrayXd factors, VectorRef& sums) {
  multiply_entries(factors.data(), factors.size(), weights.data(), factors.data());
  run_vectorized<SquaresByColumn>(points, point, factors, sums);
}

/// sums[j] += the sum over a of weights[a] factors[a] (points(a, j) - point[j]).
[[gnu::noinline]] inline void add_weighted_offsets(const MatrixView& points,
                                                   const VectorView& point,
                                                   const VectorView& weights,
                                                   Eigen::ArrayXd factors, VectorRef& sums) {
  multiply_entries(factors.data(), factors.size(), weights.data(), factors.data());
  for (Index j = 0; j < points.cols(); ++j) {
    const auto term = [center = point[j]](auto weight, auto x) { return weight * (x - center); };
    sums[j] += sum_entries(points.rows(), term, factors.data(), get_column_data(points, j));
  }
}

/// distances[a] = |points(a, j) - point[j]|.
inline void compute_axis_distances(const MatrixView& points, const VectorView& point, Index j,
                                   Eigen::ArrayXd& distances) {
  const auto distance = [center = point[j]](auto x) { return select_max(x - center, center - x); };
  transform_entries(distances.data(), points.rows(), distance, get_column_data(points, j));
}

}  // namespace nashkit::detail

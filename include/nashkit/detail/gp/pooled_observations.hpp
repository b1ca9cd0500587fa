#pragma once

#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/validation.hpp>
#include <nashkit/gp/types.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

inline bool is_constant(const Vector& values) { return values.minCoeff() == values.maxCoeff(); }

/// The standard deviation, or for equal values a positive number far below their size.
inline double compute_spread(const Vector& values) {
  if (is_constant(values)) {
    constexpr double relative_spread = 1e-12;
    return relative_spread * (values[0] == 0 ? 1 : std::abs(values[0]));
  }
  // A power of two changes no digit, and keeps the squares of extreme values in range.
  const double unit = std::ldexp(1, std::ilogb(values.cwiseAbs().maxCoeff()));
  return unit * std::sqrt(((values.array() - values.mean()) / unit).square().mean());
}

/// The sets of equal rows, in the order of their first rows. It takes quadratic time, which is
/// negligible beside the cubic time of a fit.
inline std::vector<Rows> group_equal_rows(const Matrix& points) {
  std::vector<Rows> groups;
  Flags is_grouped(points.rows());
  for (Index a = 0; a < points.rows(); ++a) {
    if (is_grouped[a] != 0) {
      continue;
    }
    Rows group;
    const double* first_column = points.data();
    for (Index b = a; b < points.rows(); ++b) {
      bool is_equal = first_column[a] == first_column[b];
      for (Index j = 1; is_equal && j < points.cols(); ++j) {
        is_equal = points(a, j) == points(b, j);
      }
      if (is_equal) {
        is_grouped[b] = 1;
        group.push_back(b);
      }
    }
    groups.push_back(std::move(group));
  }
  return groups;
}

/// Observations with the repeats of each point merged into their weighted mean, which is a
/// sufficient statistic for the function.
struct PooledObservations {
  explicit PooledObservations(const Observations& data) {
    check_observations(data);
    const std::vector<Rows> groups = group_equal_rows(data.points);
    const Index count = std::ssize(groups);
    points.resize(count, data.points.cols());
    values.resize(count);
    known_noise.resize(count);
    noise_fractions.resize(count);
    for (Index row = 0; row < count; ++row) {
      merge(data, groups[row], row);
    }
  }

  /// The noise variance of each mean, in units of the process `variance`. `noise_ratio` is the
  /// common noise variance in those units.
  [[nodiscard]] Vector compute_nuggets(double noise_ratio, double variance) const {
    return noise_ratio * noise_fractions + known_noise / variance;
  }

  Matrix points;
  Vector values;
  Vector known_noise;      ///< The variance of each mean.
  Vector noise_fractions;  ///< The fraction of a common noise variance that is left in each mean.
  Index repeat_count = 0;  ///< The number of repeats of unknown noise.
  double scatter = 0;      ///< Their sum of squares about their means.

 private:
  void merge(const Observations& data, const std::vector<Index>& group, Index row) {
    const auto noise = [&](Index a) {
      return data.noise_variances.size() == 0 ? 0.0 : data.noise_variances[a];
    };
    Index best = group.front();
    for (const Index a : group) {
      best = noise(a) < noise(best) ? a : best;
    }
    const bool is_noise_known = noise(best) > 0;
    double weight_sum = 0;
    double offset = 0;
    for (const Index a : group) {
      const double weight = noise(a) == noise(best) ? 1 : noise(best) / noise(a);
      weight_sum += weight;
      offset += weight * (data.values[a] - data.values[best]);
    }
    points.row(row) = data.points.row(best);
    values[row] = data.values[best] + offset / weight_sum;
    known_noise[row] = noise(best) / weight_sum;
    noise_fractions[row] = 1 / weight_sum;
    for (const Index a : group) {
      if (!is_noise_known && noise(a) == 0) {
        scatter += std::pow(data.values[a] - values[row], 2);
        repeat_count += a == best ? 0 : 1;
      }
    }
  }
};

}  // namespace nashkit::detail

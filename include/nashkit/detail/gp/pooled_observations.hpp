#pragma once

#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/gp/observations.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// A fit takes memory n^2 and time n^3 in the number of observations.
inline constexpr Index max_observations = 10'000;

inline void check_observations(const Observations& data) {
  const Index count = data.points.rows();
  require(count >= 1 && count <= max_observations && data.points.cols() >= 1,
          "points is {} x {}; it needs 1 to {} rows and at least one column", count,
          data.points.cols(), max_observations);
  require(data.values.size() == count, "values has {} entries; it needs one for each of {} points",
          data.values.size(), count);
  require(data.noise_variances.size() == 0 || data.noise_variances.size() == count,
          "noise_variances has {} entries; it needs none, or one for each of {} points",
          data.noise_variances.size(), count);
  for (Index a = 0; a < count; ++a) {
    bool is_finite = std::isfinite(data.values[a]);
    for (Index j = 0; j < data.points.cols(); ++j) {
      is_finite = is_finite && std::isfinite(data.points(a, j));
    }
    require(is_finite, "observation {} has a coordinate or a value that is not finite", a);
  }
  check_variances("noise_variances", data.noise_variances);
}

inline bool is_constant(const Vector& values) {
  return find_minimum(values) == find_maximum(values);
}

/// The standard deviation, or for equal values a positive number far below their size.
inline double compute_spread(const Vector& values) {
  if (is_constant(values)) {
    return values[0] == 0 ? 1e-12 : 1e-12 * std::abs(values[0]);
  }
  const double mean = compute_average(values);
  double squares = 0;
  for (double value : values) {
    squares += (value - mean) * (value - mean);
  }
  return std::sqrt(squares / static_cast<double>(values.size()));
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

/// Observations with the repeats of each point merged into their weighted mean, which tells as
/// much about the function as they do.
struct PooledObservations {
  explicit PooledObservations(const Observations& data) : total{data.points.rows()} {
    check_observations(data);
    const std::vector<Rows> groups = group_equal_rows(data.points);
    const Index count = std::ssize(groups);
    points.resize(count, data.points.cols());
    values.resize(count);
    known_noise.resize(count);
    noise_share.resize(count);
    for (Index row = 0; row < count; ++row) {
      merge(data, groups[row], row);
    }
  }

  /// The noise variance of each mean, in units of the process `variance`. `noise_ratio` is the
  /// common noise variance in those units.
  [[nodiscard]] Vector compute_nuggets(double noise_ratio, double variance) const {
    Vector nuggets(values.size());
    for (Index a = 0; a < nuggets.size(); ++a) {
      nuggets[a] = noise_ratio * noise_share[a] + known_noise[a] / variance;
    }
    return nuggets;
  }

  Matrix points;
  Vector values;
  Vector known_noise;  ///< The variance of each mean.
  Vector noise_share;  ///< The share of a common noise variance that is left in each mean.
  Index total;         ///< The count before merging.
  Index repeats = 0;   ///< Those of unknown noise: the degrees of freedom of `scatter`.
  double scatter = 0;  ///< The sum of their squared distances from their means.

 private:
  void merge(const Observations& data, const std::vector<Index>& group, Index row) {
    const auto noise = [&](Index a) {
      return data.noise_variances.size() == 0 ? 0.0 : data.noise_variances[a];
    };
    Index best = group.front();
    for (const Index a : group) {
      best = noise(a) < noise(best) ? a : best;
    }
    const bool known = noise(best) > 0;
    double weights = 0;
    double offset = 0;
    for (const Index a : group) {
      const double weight = noise(a) == noise(best) ? 1 : noise(best) / noise(a);
      weights += weight;
      offset += weight * (data.values[a] - data.values[best]);
    }
    for (Index j = 0; j < points.cols(); ++j) {
      points(row, j) = data.points(best, j);
    }
    values[row] = data.values[best] + offset / weights;
    known_noise[row] = noise(best) / weights;
    noise_share[row] = 1 / weights;
    for (const Index a : group) {
      if (!known && noise(a) == 0) {
        scatter += std::pow(data.values[a] - values[row], 2);
        repeats += a == best ? 0 : 1;
      }
    }
  }
};

}  // namespace nashkit::detail

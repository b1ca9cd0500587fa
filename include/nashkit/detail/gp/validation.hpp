#pragma once

#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/gp/types.hpp>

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

inline Hyperparameters check_hyperparameters(Hyperparameters given, Index dimension) {
  require(given.length_scales.size() == dimension,
          "length_scales has {} entries; it needs one for each of {} variables",
          given.length_scales.size(), dimension);
  for (Index j = 0; j < dimension; ++j) {
    const double scale = given.length_scales[j];
    require(scale > 0 && scale < infinity, "length_scales holds {}; each must be positive", scale);
  }
  require(given.variance > 0 && given.variance < infinity, "variance is {}; it must be positive",
          given.variance);
  require(given.noise_variance >= 0 && given.noise_variance < infinity,
          "noise_variance is {}; it must be finite and at least 0", given.noise_variance);
  require(std::isfinite(given.mean.value_or(0)), "mean is {}; it must be finite",
          given.mean.value_or(0));
  return given;
}

}  // namespace nashkit::detail

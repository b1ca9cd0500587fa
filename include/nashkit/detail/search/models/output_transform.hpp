#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/gp/types.hpp>
#include <optional>

namespace nashkit::detail {

/// An increasing map from an output y to the latent value z that a process models. It is the
/// identity (side 0), or z = side log(side (y - pivot)), which shortens a long tail above (side 1)
/// or below (side -1). A warped Gaussian process [Snelson2004] applies it to each reading, and a
/// `MeanModel` to the mean. The latter also has the logit of (y - pivot) / span, with side 1.
struct OutputTransform {
  [[nodiscard]] bool is_logit() const { return span > 0; }

  [[nodiscard]] double to_latent(double y) const {
    if (is_logit()) {
      return std::log((y - pivot) / (pivot + span - y));
    }
    return side == 0 ? y : side * std::log(side * (y - pivot));
  }

  [[nodiscard]] double to_output(double z) const {
    if (is_logit()) {
      return pivot + span / (1 + std::exp(-z));
    }
    return side == 0 ? z : pivot + side * std::exp(side * z);
  }

  /// dz / dy, of the identity or the logarithm.
  [[nodiscard]] double get_slope(double y) const { return side == 0 ? 1 : 1 / std::abs(y - pivot); }

  [[nodiscard]] Observations apply(Observations data) const {
    for (Index a = 0; a < data.values.size(); ++a) {
      data.noise_variances[a] *= std::pow(get_slope(data.values[a]), 2);
      data.values[a] = to_latent(data.values[a]);
    }
    return data;
  }

  /// Turns the likelihood of the latent values into that of the outputs.
  [[nodiscard]] double compute_log_jacobian(const Vector& values) const {
    double sum = 0;
    for (const double value : values) {
      sum += std::log(get_slope(value));
    }
    return sum;
  }

  bool operator==(const OutputTransform&) const = default;

  int side = 0;
  double pivot = 0;
  double span = 0;
};

/// The median distance from `end` of the first values that differ from it, or 1 if none does. The
/// first values are spread over the space, whereas later ones cluster near the solution.
inline double compute_typical_distance(const Vector& values, double end) {
  Vector distances(std::max<Index>(12, values.size() / 4));
  Index count = 0;
  for (Index k = 0; k < values.size() && count < distances.size(); ++k) {
    distances[count] = std::abs(values[k] - end);
    count += distances[count] > 0 ? 1 : 0;
  }
  sort_values(distances.data(), count);
  return count > 0 ? distances[(count - 1) / 2] : 1;
}

/// The pivots that an output's transform may have, and their prior.
class PivotRange {
 public:
  /// The transform must also be defined at `reference`.
  PivotRange(const Vector& values, std::optional<double> reference, int side)
      : side_{side},
        end_{side > 0 ? std::min(values.minCoeff(), reference.value_or(infinity))
                      : std::max(values.maxCoeff(), reference.value_or(-infinity))},
        bulk_{std::max(compute_typical_distance(values, end_), 1e-9 * std::abs(end_))} {}

  static double compute_skewness(const Vector& values) {
    return ((values.array() - values.mean()) / compute_spread(values)).cube().mean();
  }

  /// The side of the longer tail. Values of one sign that are not skewed may still be a power law.
  static int choose_side(const Vector& values) {
    const double skewness = compute_skewness(values);
    const double direction = std::abs(skewness) > 0.5 ? skewness : values.mean();
    return direction >= 0 ? 1 : -1;
  }

  /// The plain logarithm if it is defined, else one that bends moderately.
  [[nodiscard]] OutputTransform get_default() const {
    return side_ * end_ > 0 && side_ * end_ < 100 * bulk_
               ? OutputTransform{.side = side_, .pivot = 0}
               : make_transform(-1);
  }

  /// The pivot lies beyond the short end of the values, by exp(log_margin) typical distances.
  [[nodiscard]] OutputTransform make_transform(double log_margin) const {
    return {.side = side_, .pivot = end_ - side_ * bulk_ * std::exp(log_margin)};
  }

  /// The likelihood grows without bound as the pivot nears a value, so that needs a prior.
  [[nodiscard]] double compute_log_prior(const OutputTransform& transform) const {
    return transform.pivot == 0
               ? 0
               : -1 - std::pow(std::log(std::abs(end_ - transform.pivot) / bulk_), 2) / 8;
  }

  static constexpr double least_log_margin = -7;
  static constexpr double most_log_margin = 3;

 private:
  int side_;
  double end_;
  double bulk_;
};

}  // namespace nashkit::detail

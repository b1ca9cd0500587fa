#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/gp/types.hpp>
#include <vector>

namespace nashkit::detail {

/// The sufficient statistics of a noisy output at each distinct point.
struct PooledReadings {
  /// `groups` are the rows of `data` at each point. A variance of 0 counts as reported only where
  /// `is_reported` is set.
  ///
  /// All readings have equal weight, because a sample that misses a rare event reports both a low
  /// mean and a low variance. If `uses_reported_weights`, they are weighted by their precision.
  PooledReadings(const Observations& data, const Flags& is_reported,
                 const std::vector<Rows>& groups, bool uses_reported_weights)
      : points(std::ssize(groups), data.points.cols()),
        means(points.rows()),
        weights(points.rows()),
        counts(points.rows()),
        scatter(points.rows()),
        reported_sums(points.rows()),
        reported_counts(points.rows()) {
    constexpr double least_variance_ratio = 1e-12;
    const double unit_variance = data.noise_variances.mean();
    for (Index k = 0; k < size(); ++k) {
      const Eigen::ArrayXd values = take_rows(data.values, groups[k]);
      Eigen::ArrayXd variances = take_rows(data.noise_variances, groups[k]);
      Eigen::ArrayXd precisions = Eigen::ArrayXd::Ones(values.size());
      reported_counts[k] = static_cast<double>(
          std::ranges::count_if(groups[k], [&](Index row) { return is_reported[row] != 0; }));
      reported_sums[k] = variances.sum();
      counts[k] = static_cast<double>(values.size());
      if (uses_reported_weights && reported_counts[k] == counts[k]) {
        precisions = unit_variance / variances.max(least_variance_ratio * unit_variance);
        reported_sums[k] = unit_variance * counts[k];
      }
      points.row(k) = data.points.row(groups[k].front());
      weights[k] = precisions.sum();
      means[k] = values[0] + (precisions * (values - values[0])).sum() / weights[k];
      scatter[k] = (precisions * (values - means[k]).square()).sum();
    }
  }

  [[nodiscard]] Index size() const { return points.rows(); }

  Matrix points;
  Eigen::ArrayXd means;
  Eigen::ArrayXd weights;  ///< The variance of one reading, divided by that of the mean.
  Eigen::ArrayXd counts;
  Eigen::ArrayXd scatter;          ///< The weighted sum of squares about the mean.
  Eigen::ArrayXd reported_sums;    ///< The sum of the variances that the simulator reported.
  Eigen::ArrayXd reported_counts;  ///< The number of those.
};

}  // namespace nashkit::detail

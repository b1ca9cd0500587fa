#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/leave_one_out.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/types.hpp>
#include <numbers>

namespace nashkit::detail {

/// The rows that a model had better treat as sporadic outliers, and the log probability of their
/// values under that hypothesis.
struct Outliers {
  Rows rows{};
  double log_probability = 0;
};

/// The log density of an outlier with this error, which is about uniform in its logarithm, times
/// the prior probability of an outlier.
inline double compute_outlier_log_density(double error) {
  return std::log(0.005 / std::abs(error));
}

/// Greedy relevance pursuit [Ament2024]: it leaves out the observation with the largest
/// standardised leave-one-out error, again and again, and keeps the set that explains the data
/// best. An outlier must be off by more than the other values' standard deviation.
inline Outliers find_outliers(const Observations& data, const AnyKernel& kernel,
                              const Hyperparameters& parameters) {
  constexpr Index max_outliers = 32;
  const Index count = data.values.size();
  Matrix precision = make_unpooled_system(data, kernel, parameters).compute_lower_inverse();
  for (Index b = 1; b < count; ++b) {
    precision.col(b).head(b) = precision.row(b).head(b);
  }
  Vector sorted = data.values;
  sort_values(sorted.data(), count);
  const double median = sorted[count / 2];
  Rows inliers = make_row_range(count);
  Outliers current;
  Outliers best;
  double best_score = -infinity;
  double log_precisions = 0;
  double least_error = infinity;
  while (true) {
    const Vector values = take_rows(data.values, inliers);
    const double mean = values.mean();
    Vector centered = Vector::Zero(count);
    for (const Index a : inliers) {
      centered[a] = data.values[a] - mean;
    }
    const Vector weights = precision * centered;
    const auto size = static_cast<double>(inliers.size());
    const double variance = weights.dot(centered) / size;
    if (!(variance > 0)) {
      return best;
    }
    const double score =
        current.log_probability -
        (size * (std::log(2 * std::numbers::pi * variance) + 1) + log_precisions) / 2;
    if (score > best_score && least_error > compute_spread(values)) {
      best = current;
      best_score = score;
    }
    if (std::ssize(current.rows) >= std::min(count / 3, max_outliers)) {
      return best;
    }
    // Of two close points that disagree, the one further from the median is the outlier.
    const Index worst = std::ranges::max(inliers, {}, [&](Index a) {
      return std::abs(weights[a] * (data.values[a] - median)) / std::sqrt(precision(a, a));
    });
    const double error = weights[worst] / precision(worst, worst);
    least_error = std::min(least_error, std::abs(error));
    current.rows.push_back(worst);
    current.log_probability += compute_outlier_log_density(error);
    log_precisions += std::log(precision(worst, worst));
    add_outer_square(precision, -1 / precision(worst, worst), get_column(precision, worst));
    erase_rows_if(inliers, [worst](Index a) { return a == worst; });
  }
}

}  // namespace nashkit::detail

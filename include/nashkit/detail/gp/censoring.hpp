#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/kriging_system.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/gp/process.hpp>
#include <nashkit/gp/types.hpp>
#include <numbers>
#include <utility>

namespace nashkit::detail {

/// Below this z, asymptotic series replace Phi(z), whose logarithm would lose its precision.
inline constexpr double normal_tail_start = -20;

/// log Phi(z), also far in the lower tail.
inline double compute_log_normal_cdf(double z) {
  return z > normal_tail_start ? std::log(std::erfc(-z / std::numbers::sqrt2) / 2)
                               : -z * z / 2 - std::log(-z * std::sqrt(2 * std::numbers::pi));
}

/// Observations that only bound a process: sign (value - limit) <= 0 at each point.
struct CensoredObservations {
  Matrix points{};
  Vector limits{};
  Vector signs{};
};

/// Expectation propagation [Minka2001] for censored observations. It replaces each by a Gaussian
/// one, a site, that gives the marginal there the mean and variance that the truncation would.
class CensoredPosterior {
 public:
  /// `process` is conditioned on the other observations.
  CensoredPosterior(const GaussianProcess& process, CensoredObservations censored)
      : censored_{std::move(censored)},
        posterior_{process.joint(censored_.points)},
        precisions_{Vector::Zero(censored_.limits.size())},
        shifts_{precisions_},
        log_probabilities_{precisions_} {
    const Hyperparameters& parameters = process.hyperparameters();
    posterior_.mean -= censored_.limits;
    for (Index a = 0; a < precisions_.size(); ++a) {
      double& variance = posterior_.covariance(a, a);
      variance = std::max(variance, 0.0) + parameters.noise_variance +
                 known_variance_ratio * parameters.variance;
    }
    for (Index step = 0; step < sweep_count * precisions_.size(); ++step) {
      update_site(step % precisions_.size());
    }
  }

  /// The sum of the log probabilities of each observation, given the others.
  [[nodiscard]] double compute_cross_validation_score() const { return log_probabilities_.sum(); }

  /// Appends the sites that carry information.
  void append_sites(Observations& data) const {
    Rows rows = make_row_range(precisions_.size());
    erase_rows_if(rows, [this](Index a) { return precisions_[a] == 0; });
    const Index count = std::ssize(rows);
    const Index total = data.points.rows() + count;
    data.points.conservativeResize(total, censored_.points.cols());
    data.values.conservativeResize(total);
    data.noise_variances.conservativeResize(total);
    for (Index k = 0; k < count; ++k) {
      const Index site = rows[k];
      const Index row = total - count + k;
      data.points.row(row) = censored_.points.row(site);
      data.noise_variances[row] = 1 / precisions_[site];
      data.values[row] = censored_.limits[site] + shifts_[site] * data.noise_variances[row];
    }
  }

 private:
  static constexpr Index sweep_count = 5;
  /// The range of the fraction by which a site reduces the cavity's variance.
  static constexpr double negligible_reduction = 1e-3;
  static constexpr double max_reduction = 1 - 1e-4;

  /// With the cavity N(m, v), z = -sign m / sqrt(v) and r = phi(z) / Phi(z), the truncated marginal
  /// has the mean m - sign r sqrt(v) and the variance v (1 - r (r + z)).
  void update_site(Index a) {
    const double variance = posterior_.covariance(a, a);
    const double cavity_precision = 1 / variance - precisions_[a];
    if (!(cavity_precision > 0 && variance > 0)) {
      return;
    }
    const double deviation = 1 / std::sqrt(cavity_precision);
    const double cavity_shift = posterior_.mean[a] / variance - shifts_[a];
    const double z = -censored_.signs[a] * cavity_shift * deviation;
    log_probabilities_[a] = compute_log_normal_cdf(z);
    const double ratio = z > normal_tail_start ? std::exp(-z * z / 2 - log_probabilities_[a]) /
                                                     std::sqrt(2 * std::numbers::pi)
                                               : -z - 1 / z;
    const double reduction = z > normal_tail_start ? std::min(ratio * (ratio + z), max_reduction)
                                                   : std::min(1 - 1 / (z * z), max_reduction);
    const bool is_negligible = reduction < negligible_reduction;
    const double precision = is_negligible ? 0 : cavity_precision * reduction / (1 - reduction);
    const double mean = -censored_.signs[a] * deviation * (z + ratio);
    const double shift = is_negligible ? 0 : mean * (cavity_precision + precision) - cavity_shift;
    const double precision_change = precision - std::exchange(precisions_[a], precision);
    const double shift_change = shift - std::exchange(shifts_[a], shift);
    if (precision_change != 0) {
      const Vector column = posterior_.covariance.col(a);
      const double scale = 1 / (1 + precision_change * variance);
      posterior_.mean += (shift_change - precision_change * posterior_.mean[a]) * scale * column;
      add_outer_square(posterior_.covariance, -precision_change * scale, column);
    }
  }

  CensoredObservations censored_;
  JointPrediction posterior_;  // of the values minus their limits
  Vector precisions_;          // of the sites
  Vector shifts_;              // their precisions times their means
  Vector log_probabilities_;
};

}  // namespace nashkit::detail

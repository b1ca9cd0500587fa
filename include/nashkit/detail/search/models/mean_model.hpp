#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/hyperparameter_estimation.hpp>
#include <nashkit/detail/gp/kriging_system.hpp>
#include <nashkit/detail/gp/likelihood.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/bounded_minimizer.hpp>
#include <nashkit/detail/search/models/model_choice.hpp>
#include <nashkit/detail/search/models/noise_model.hpp>
#include <nashkit/detail/search/models/pooled_readings.hpp>
#include <nashkit/detail/search/models/quasi_likelihood.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/gp/types.hpp>
#include <utility>

namespace nashkit::detail {

/// The mean of a noisy output: a Gaussian process behind a link, with a `NoiseModel`. It assumes
/// only a mean and a variance, so it is consistent for counts, skewed noise and rare events. The
/// three updates alternate, as in penalised quasi-likelihood [Breslow1993].
class MeanModel {
 public:
  /// The points of `readings` are encoded as `choice` requires. Without length scales in `choice`,
  /// it starts from a smooth mean under large noise, so that a rare event is taken for noise first.
  MeanModel(PooledReadings readings, ModelChoice choice, const MeanModelParameters& parameters)
      : parameters_{&parameters},
        readings_{std::move(readings)},
        choice_{std::move(choice)},
        noise_{.family = {.link = choice_.transform, .power = choice_.variance_power},
               .dispersion = choice_.dispersion} {
    const OutputTransform& link = choice_.transform;
    const double total = readings_.weights.sum();
    const double mean = (readings_.weights * readings_.means).sum() / total;
    const Eigen::ArrayXd center = Eigen::ArrayXd::Constant(1, link.to_latent(mean));
    const double variance =
        std::max(((readings_.weights * (readings_.means - mean).square()).sum() +
                  readings_.scatter.sum() + readings_.reported_sums.sum()) /
                     total,
                 std::pow(compute_spread(Vector::Constant(1, mean)), 2));
    const double latent_variance = variance / noise_.family.compute_slopes(center).square()[0];
    typical_variance_ = link.side == 0 ? variance : std::min(latent_variance, 1.0);
    typical_variance_ = link.is_logit() ? parameters.typical_logit_variance : typical_variance_;
    least_dispersion_ = min_noise_ratio * variance;
    latent_ = link.is_logit() ? Eigen::ArrayXd::Constant(readings_.size(), center[0])
                              : Eigen::ArrayXd{(readings_.means * 3 + mean) / 4};
    for (double& value : latent_) {
      value = link.is_logit() ? value : link.to_latent(value);
    }
    const Index dimension = readings_.points.cols();
    if (choice_.parameters.length_scales.size() == 0) {
      choice_.parameters = {
          .length_scales = Vector::Constant(dimension, std::exp(get_typical_log_scale(dimension))),
          .variance = typical_variance_};
      noise_.dispersion =
          link.is_logit() ? 1 : variance / noise_.family.compute_variances(center)[0];
    }
    dispersions_ = noise_.compute_dispersions(readings_.points);
    update_mean_and_noise();
    update_mean_and_noise();
  }

  /// One round of all three updates.
  void refit(double tolerance) {
    update_hyperparameters(tolerance);
    update_mean_and_noise();
  }

  /// Regression on these observations, with the hyperparameters of `get_choice`, is the posterior.
  [[nodiscard]] Observations compute_working_observations() const {
    Eigen::ArrayXd latent = latent_;
    find_mode(latent);
    return linearize_at(latent);
  }

  [[nodiscard]] const ModelChoice& get_choice() const { return choice_; }
  [[nodiscard]] const NoiseModel& get_noise() const { return noise_; }
  [[nodiscard]] const Eigen::ArrayXd& get_latent_means() const { return latent_; }

  /// The tempered log posterior odds of this model against another of the same readings.
  [[nodiscard]] double compute_log_odds(const MeanModel& other) const {
    return std::max(likelihood_weight_, other.likelihood_weight_) *
               (compute_log_likelihood() - other.compute_log_likelihood()) -
           prior_penalty_ + other.prior_penalty_;
  }

 private:
  [[nodiscard]] bool has_known_variance() const {
    return choice_.transform.is_logit() || readings_.reported_sums.sum() > 0;
  }

  [[nodiscard]] Observations linearize_at(const Eigen::ArrayXd& latent) const {
    Observations working =
        linearize(noise_.family, readings_.means, dispersions_ / readings_.weights, latent);
    working.points = readings_.points;
    return working;
  }

  KrigingSystem find_mode(Eigen::ArrayXd& latent) const {
    const Matrix scaled = scale_points(readings_.points, get_row(readings_.points, 0),
                                       choice_.parameters.length_scales);
    return find_posterior_mode(noise_.family, readings_.means, dispersions_ / readings_.weights,
                               compute_lower_correlations(choice_.get_kernel(), scaled),
                               choice_.parameters.variance, latent);
  }

  /// The normal pseudo-likelihood of the readings, which is comparable between links.
  [[nodiscard]] double compute_log_likelihood() const {
    const Eigen::ArrayXd variances = dispersions_ * noise_.family.compute_variances(latent_);
    return GaussianProcess{linearize_at(latent_), choice_.get_kernel(), choice_.parameters}
               .log_likelihood() -
           noise_.family.compute_slopes(latent_).log().sum() -
           ((readings_.counts - 1) * variances.log() + readings_.scatter / variances).sum() / 2;
  }

  /// Finds the mode, and then fits the noise to the residuals, of which each has lost its leverage
  /// in degrees of freedom. Reported variances replace the residuals, and so are smoothed.
  void update_mean_and_noise() {
    constexpr double least_freedom = 1e-6;
    const KrigingSystem system = find_mode(latent_);
    if (choice_.transform.is_logit()) {
      return;
    }
    const Observations working = linearize_at(latent_);
    const Eigen::ArrayXd nuggets =
        working.noise_variances.array() / choice_.parameters.variance + min_noise_ratio;
    const Eigen::ArrayXd precisions = system.compute_lower_inverse().diagonal();
    const Eigen::ArrayXd residual_shares = (nuggets * precisions).min(1).max(least_freedom);
    // A large reading raises its own mean, which would make the variance seem to grow with that. So
    // the mean leaves out its own point, except as far as it would then be an extrapolation.
    const Eigen::ArrayXd left_out =
        latent_ -
        (system.weights.array() / precisions * (1 - residual_shares)) * residual_shares.sqrt();
    const Eigen::ArrayXd errors = readings_.means - noise_.family.compute_means(latent_);
    SquareSums residuals{.sums = readings_.weights * errors.square() + readings_.scatter,
                         .degrees_of_freedom = readings_.counts - 1 + residual_shares};
    residuals.sums += min_noise_ratio * least_dispersion_ * residuals.degrees_of_freedom;
    SquareSums squares = residuals;
    if (has_known_variance()) {
      const Eigen::ArrayX<bool> is_reported = readings_.reported_counts > 0;
      squares = {.sums = is_reported.select(readings_.reported_sums, residuals.sums),
                 .degrees_of_freedom =
                     is_reported.select(readings_.reported_counts, residuals.degrees_of_freedom)};
    }
    if (choice_.transform.side != 0) {
      noise_.select_power(squares, left_out, *parameters_);
    }
    const Eigen::ArrayXd variances = noise_.family.compute_variances(left_out);
    noise_.dispersion = squares.estimate_dispersion(variances);
    if (parameters_->uses_dispersion_process) {
      noise_.fit_process(readings_.points, squares, left_out, *parameters_);
    }
    if (has_known_variance()) {
      // Repeats overrule reported variances that are too small.
      const double prior_count = parameters_->reported_variance_prior_count;
      const double misfit =
          (readings_.scatter / noise_.compute_variances(readings_.points, latent_)).sum();
      noise_.dispersion *=
          std::max((misfit + prior_count) / ((readings_.counts - 1).sum() + prior_count), 1.0);
    }
    dispersions_ = noise_.compute_dispersions(readings_.points);
    choice_.variance_power = noise_.family.power;
    choice_.dispersion = noise_.dispersion;
    likelihood_weight_ = std::min(2 / residuals.estimate_square_variance(variances), 1.0);
  }

  /// Maximises the tempered likelihood of the working observations, times the prior.
  void update_hyperparameters(double tolerance) {
    const Observations working = linearize_at(latent_);
    const Index dimension = working.points.cols();
    const bool is_known = has_known_variance();
    PooledObservations pooled{working};
    const double unit_noise = 1 / working.noise_variances.cwiseInverse().mean();
    if (!is_known) {
      pooled.noise_fractions = pooled.known_noise / unit_noise;
      pooled.known_noise.setZero();
      pooled.scatter =
          unit_noise *
          (readings_.scatter / (dispersions_ * noise_.family.compute_variances(latent_))).sum();
      pooled.repeat_count = std::lround((readings_.counts - 1).sum());
    }
    const Likelihood likelihood{std::move(pooled), choice_.get_kernel(), Vector::Ones(dimension),
                                std::sqrt(typical_variance_)};
    Vector lower = Vector::Constant(dimension + 2, std::log(parameters_->least_length_scale));
    Vector upper = Vector::Constant(dimension + 2, std::log(parameters_->max_length_scale));
    lower.tail(2).setConstant(std::log(min_noise_ratio));
    upper.tail(2).setConstant(-std::log(min_noise_ratio));
    upper[dimension] = is_known ? lower[dimension] : upper[dimension];
    Hyperparameters start = choice_.parameters;
    start.noise_variance = unit_noise;
    const auto objective = [&](const VectorView& parameters, VectorRef gradient) {
      const double value = likelihood_weight_ * likelihood(parameters, gradient);
      gradient *= likelihood_weight_;
      return value + compute_penalty(parameters, gradient);
    };
    Minimum minimum = BoundedMinimizer{objective, lower, upper, {.tolerance = tolerance}}.minimize(
        likelihood.encode(start));
    prior_penalty_ = compute_penalty(minimum.x, minimum.gradient);
    choice_.parameters = likelihood.decode(minimum.x);
    const double noise_factor = std::exchange(choice_.parameters.noise_variance, 0) / unit_noise;
    dispersions_ *= is_known ? 1 : noise_factor;
  }

  /// Minus the log prior; adds its gradient. Noise can hide any signal, so without a prior on the
  /// variance the likeliest mean is often a constant, with a narrow interval.
  [[nodiscard]] double compute_penalty(const VectorView& parameters, VectorRef gradient) const {
    const Index last = parameters.size() - 1;
    const double deviation = parameters[last] < 0 ? parameters_->lower_variance_prior_deviation
                                                  : parameters_->upper_variance_prior_deviation;
    gradient[last] += parameters[last] / (deviation * deviation);
    return add_length_scale_penalty(std::pow(parameters[last] / deviation, 2) / 2,
                                    parameters.head(last - 1), gradient.head(last - 1));
  }

  const MeanModelParameters* parameters_;
  PooledReadings readings_;
  ModelChoice choice_;
  NoiseModel noise_;
  Eigen::ArrayXd latent_;       // the mode at each point
  Eigen::ArrayXd dispersions_;  // of one reading at each point
  double typical_variance_;     // the prior median of the process's variance
  double least_dispersion_;
  /// Heavy tails multiply the variance of a normal likelihood's score for the hyperparameters. This
  /// is the reciprocal of that factor, by which the log likelihood is tempered.
  double likelihood_weight_ = 1;
  double prior_penalty_ = 0;
};

}  // namespace nashkit::detail

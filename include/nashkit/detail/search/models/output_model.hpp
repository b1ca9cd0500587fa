#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/censoring.hpp>
#include <nashkit/detail/gp/hyperparameter_estimation.hpp>
#include <nashkit/detail/gp/kriging_system.hpp>
#include <nashkit/detail/gp/leave_one_out.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/models/cost_link.hpp>
#include <nashkit/detail/search/models/exact_polynomial.hpp>
#include <nashkit/detail/search/models/flag_process.hpp>
#include <nashkit/detail/search/models/model_selection.hpp>
#include <nashkit/detail/search/models/output_data.hpp>
#include <nashkit/detail/search/models/output_fit.hpp>
#include <nashkit/detail/search/models/rough_kernel.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <nashkit/detail/search/space/input_encoder.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/observations.hpp>
#include <nashkit/gp/prediction.hpp>
#include <nashkit/gp/process.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The posterior of one output, on the standard scale of its `CostLink`. Points are those of the
/// unit cube.
class OutputModel {
 public:
  OutputModel(const OutputSource& source, OutputFit fit, bool is_squared)
      : fit_{std::move(fit)},
        encoder_{source.space->axes(), fit_.choice.has_log_inputs},
        link_{fit_.data, fit_.choice.transform,
              source.reference.value_or(find_minimum(fit_.data.data.values)), is_squared},
        process_{condition_process(source.space->axes())},
        readings_{make_vector(source.count, not_a_number)} {
    if (!is_exact()) {
      reading_noise_ =
          compute_average(fit_.choice.transform.apply(fit_.data.data).noise_variances) +
          fit_.choice.parameters.noise_variance;
    }
    // Noise that is normal in the latent value moves the mean of the output away from its median.
    bias_ = fit_.choice.transform.side * reading_noise_ / 2;
    collect_readings(source);
    calibrate_variance();
    // Widening the posterior would push censored values past their limit, so the prior is widened.
    if (fit_.data.saturation.is_censored && variance_factor_ > 1) {
      fit_.choice.parameters.variance *= variance_factor_;
      fit_.choice.parameters.noise_variance *= variance_factor_;
      variance_factor_ = 1;
      process_ = condition_process(source.space->axes());
    }
  }

  [[nodiscard]] const CostLink& get_link() const { return link_; }
  [[nodiscard]] const OutputFit& get_fit() const { return fit_; }
  [[nodiscard]] bool is_polynomial() const { return polynomial_.has_value(); }
  [[nodiscard]] bool is_exact() const { return fit_.is_exact; }

  /// The exact output at the point of a training row, or NaN. `row` may be -1.
  [[nodiscard]] double get_reading(Index row) const {
    return row < 0 ? not_a_number : readings_[row];
  }

  /// The range of an objective over the efficient readings, as a cost. One reading may dominate all
  /// others by luck, and one that is efficient by luck may be huge, so it is bounded both ways.
  [[nodiscard]] float get_efficient_range() const {
    constexpr double least = 1e-3;
    return static_cast<float>(
        fit_.data.reference
            ? 1
            : std::clamp(fit_.data.efficient_range / link_.get_scale(), least, 4.0));
  }

  /// The variance of a new observation's noise, on the standard scale.
  [[nodiscard]] double get_reading_noise() const {
    return reading_noise_ / std::pow(link_.get_latent_unit(), 2);
  }

  /// Takes its own mean as the observation at each point: the mean stays, and the variance falls as
  /// it will once the results are in.
  void add_fantasy_observations(const Matrix& unit_points) {
    const Matrix points = encoder_.encode(unit_points);
    const double noise = std::max(reading_noise_ - fit_.choice.parameters.noise_variance, 0.0);
    append_matrix_rows(latent_.points, points);
    append_matrix_rows(latent_.values, process_.mean(points));
    append_matrix_rows(latent_.noise_variances, make_vector(points.rows(), noise));
    process_ = GaussianProcess{latent_, process_.kernel(), process_.hyperparameters()};
  }

  /// The latent mean and variance.
  [[nodiscard]] Prediction predict(const Matrix& unit_points) const {
    const Matrix points = encoder_.encode(unit_points);
    Prediction latent = process_.predict(points);
    add_trend(points, latent.mean);
    for (double& variance : latent.variance) {
      variance *= variance_factor_;
    }
    return latent;
  }

  [[nodiscard]] Vector predict_mean(const Matrix& unit_points) const {
    const Matrix points = encoder_.encode(unit_points);
    Vector means = process_.mean(points);
    add_trend(points, means);
    return means;
  }

  /// The latent mean and covariance. The diagonal includes the rounding error.
  [[nodiscard]] JointPrediction predict_jointly(const Matrix& unit_points) const {
    const Matrix points = encoder_.encode(unit_points);
    JointPrediction latent = process_.joint(points);
    add_trend(points, latent.mean);
    const double rounding = known_variance_ratio * process_.hyperparameters().variance;
    for (Index row = 0; row < unit_points.rows(); ++row) {
      latent.covariance(row, row) = std::max(latent.covariance(row, row), 0.0) + rounding;
    }
    double* entries = latent.covariance.data();
    transform_entries(
        entries, latent.covariance.size(), [this](auto x) { return variance_factor_ * x; },
        entries);
    return latent;
  }

  /// The mean on the standard scale, and its gradient.
  [[nodiscard]] Tangent compute_tangent(const Vector& unit_point) const {
    const Vector point = encoder_.encode(unit_point);
    Tangent tangent = polynomial_ ? polynomial_->compute_tangent(point)
                                  : (smooth_process_ ? *smooth_process_ : process_).tangent(point);
    tangent.value += polynomial_ ? process_.trend() : 0;
    tangent.value = link_.standardize(tangent.value + bias_);
    if (point.size() > unit_point.size()) {
      tangent.gradient = to_vector(tangent.gradient.data(), unit_point.size());
    }
    for (Index j = 0; j < unit_point.size(); ++j) {
      tangent.gradient[j] *= encoder_.get_slope(j, unit_point[j]) / link_.get_latent_unit();
    }
    return tangent;
  }

  /// For each training row, the latent prediction of its reading from the other points, noise
  /// included.
  [[nodiscard]] Prediction predict_left_out(const Matrix& unit_points) const {
    const Matrix points = encoder_.encode(unit_points);
    Prediction result = process_.predict(points);
    const Prediction left_out =
        detail::predict_left_out(latent_, process_.kernel(), process_.hyperparameters());
    Flags is_used(latent_.values.size());
    for (Index row = 0; row < points.rows(); ++row) {
      result.variance[row] += reading_noise_;
      const bool is_outlier = std::ranges::contains(fit_.outliers, row);
      const Eigen::ArrayXd distances = compute_distances(latent_.points, get_row(points, row));
      for (Index a = 0; a < distances.size() && !is_outlier; ++a) {
        if (distances[a] == 0 && is_used[a] == 0) {
          is_used[a] = 1;
          result.mean[row] = left_out.mean[a];
          result.variance[row] = left_out.variance[a];
          break;
        }
      }
      result.variance[row] *= variance_factor_;
    }
    add_trend(points, result.mean);
    return result;
  }

 private:
  /// Adds what the process leaves out to its means at encoded points.
  void add_trend(const Matrix& points, Vector& means) const {
    transform_entries(
        means.data(), means.size(), [this](auto mean) { return mean + bias_; }, means.data());
    if (polynomial_) {
      add_scaled(means, 1, polynomial_->evaluate(points));
    }
  }

  /// Also sets the members that precede `process_`.
  GaussianProcess condition_process(const std::vector<Axis>& axes) {
    const ModelFitter fitter{axes, fit_.data};
    if (fit_.data.saturation.is_flag) {
      return fit_flag_process(fitter.get_censored(fit_.choice), fit_.choice, is_exact(), latent_);
    }
    const ModelChoice& choice = fit_.choice;
    latent_ = fitter.to_latent(fit_.data.saturation.is_censored
                                   ? take_observations(fit_.data.data, fitter.get_rows())
                                   : fit_.data.data,
                               choice);
    uncensored_count_ = latent_.values.size();
    if (is_exact() && !fit_.data.saturation.is_censored) {
      polynomial_ = ExactPolynomial::find(latent_, encoder_);
    }
    if (polynomial_) {
      constexpr double precision = 1e-9;
      const double variance = std::pow(precision * compute_spread(latent_.values), 2);
      add_scaled(latent_.values, -1, polynomial_->evaluate(latent_.points));
      return {latent_,
              Radial<Matern52>{},
              {.length_scales = make_vector(latent_.points.cols(), 1),
               .variance = variance,
               .noise_variance = 1e-4 * variance}};
    }
    const bool is_rough = is_exact() && choice.parameters.noise_variance >
                                            100 * least_noise_ratio * choice.parameters.variance;
    const GaussianProcess process =
        is_rough ? condition_rough_process(latent_, choice.is_analytic, choice.parameters)
                 : GaussianProcess{latent_, choice.get_kernel(), choice.parameters};
    if (fit_.data.saturation.is_censored) {
      CensoredPosterior{process, fitter.get_censored(choice)}.append_sites(latent_);
    }
    if (is_rough) {
      smooth_process_.emplace(latent_, choice.get_kernel(), choice.parameters);
    }
    return fit_.data.saturation.is_censored
               ? GaussianProcess{latent_, process.kernel(), process.hyperparameters()}
               : process;
  }

  /// An outlier is exact once the simulator is known to repeat its results. A constraint that
  /// always read 0 at a point is satisfied there, whatever the noise elsewhere.
  void collect_readings(const OutputSource& source) {
    const Rows first_rows = source.training_data->find_first_rows();
    const auto get_value = [&](Index row) {
      return source.training_data->outputs(row, source.output);
    };
    for (const Index row : fit_.outliers) {
      readings_[first_rows[row]] = is_exact() && fit_.outlier_repeats == RepeatEvidence::exact
                                       ? get_value(row)
                                       : not_a_number;
    }
    for (const Rows& group : fit_.data.groups) {
      const Vector values = take_rows(fit_.data.data.values, group);
      if (is_exact() ||
          (fit_.data.repeats != RepeatEvidence::noisy && values[0] <= fit_.data.saturation.floor)) {
        readings_[first_rows[fit_.rows[group.front()]]] =
            values[0] == 0 ? 0 : get_value(fit_.rows[group.front()]);
      }
    }
  }

  /// Widens the posterior by the leave-one-out errors, and for the hyperparameters' own error.
  void calibrate_variance() {
    if (uncensored_count_ < 3) {
      return;
    }
    const Prediction left_out =
        detail::predict_left_out(latent_, process_.kernel(), process_.hyperparameters());
    constexpr double max_square = 25;  // so that one step or kink does not widen all of the space
    double squares = 0;
    for (Index a = 0; a < uncensored_count_; ++a) {
      squares += std::min(std::pow(latent_.values[a] - left_out.mean[a], 2) / left_out.variance[a],
                          max_square);
    }
    const auto count = static_cast<double>(uncensored_count_);
    const auto parameter_count = static_cast<double>(latent_.points.cols() + 2);
    variance_factor_ = std::max(squares / count, 1.0) * (1 + 2 * parameter_count / count);
  }

  OutputFit fit_;
  InputEncoder encoder_;
  CostLink link_;
  Observations latent_;  // the uncensored observations, and then the sites of the censored ones
  Index uncensored_count_ = 0;
  std::optional<ExactPolynomial> polynomial_;  // the process then models only its rounding errors
  std::optional<GaussianProcess> smooth_process_;  // for descents, if `process_` is rough
  GaussianProcess process_;
  Vector readings_;

  double reading_noise_ = 0;
  double bias_ = 0;
  double variance_factor_ = 1;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/censoring.hpp>
#include <nashkit/detail/gp/hyperparameter_estimation.hpp>
#include <nashkit/detail/gp/kriging_system.hpp>
#include <nashkit/detail/gp/leave_one_out.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/search/models/cost_link.hpp>
#include <nashkit/detail/search/models/exact_polynomial.hpp>
#include <nashkit/detail/search/models/flag_process.hpp>
#include <nashkit/detail/search/models/model_selection.hpp>
#include <nashkit/detail/search/models/noise_model.hpp>
#include <nashkit/detail/search/models/output_data.hpp>
#include <nashkit/detail/search/models/output_fit.hpp>
#include <nashkit/detail/search/models/rough_kernel.hpp>
#include <nashkit/detail/search/models/sample_paths.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <nashkit/detail/search/space/input_encoder.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/process.hpp>
#include <nashkit/gp/types.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Points at which a model is queried.
struct QueryPoints {
  /// The first training row at the point `row`, or -1.
  [[nodiscard]] Index get_training_row(Index row) const {
    return training_rows.empty() ? -1 : training_rows[row];
  }

  Matrix units;          ///< In the unit cube.
  Rows training_rows{};  ///< If it is empty, exact readings are not looked up.
};

/// The marginal posterior of one output, on the standard scale. An exact reading has deviation 0.
struct StandardPrediction {
  Eigen::ArrayXf mean;
  Eigen::ArrayXf deviation;
};

/// Maps z to the outputs whose latent values lie z deviations above their means.
using QuantileFunction = std::function<Vector(double)>;

/// The properties of an output's model that the later stages depend on.
struct OutputTraits {
  bool is_exact;          ///< The model has no noise.
  bool is_noisy;          ///< The model is a `MeanModel`.
  bool is_known_exact;    ///< A declaration or a repeat shows that.
  bool is_squared;        ///< The objective is the squared distance from a target.
  bool is_polynomial;     ///< The model is an `ExactPolynomial`.
  bool has_saturation;    ///< The output is clipped, or is a flag.
  double floor;           ///< The value at which the output saturates below, or -infinity.
  double standard_floor;  ///< The standard value below which the cost is constant, or -infinity.

  float efficient_range;  ///< Of an objective over the efficient readings, as a cost.
};

/// The posterior of one output, on the standard scale of its `CostLink`. Points are those of the
/// unit cube.
class OutputModel {
 public:
  OutputModel(const OutputSource& source, OutputFit fit, bool is_squared)
      : parameters_{source.parameters},
        fit_{std::move(fit)},
        encoder_{source.space->get_axes(), fit_.choice.has_log_inputs},
        link_{fit_.data, fit_.choice.transform, find_origin(fit_), is_squared, *parameters_},
        process_{condition_process(source.space->get_axes())},
        readings_{Vector::Constant(source.count, not_a_number)} {
    if (!is_exact() && !fit_.mean) {
      reading_noise_ = fit_.choice.parameters.noise_variance;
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
      process_ = condition_process(source.space->get_axes());
    }
    traits_ = {.is_exact = is_exact(),
               .is_noisy = fit_.mean.has_value(),
               .is_known_exact = is_exact() && fit_.data.is_known_exact(),
               .is_squared = is_squared,
               .is_polynomial = polynomial_.has_value(),
               .has_saturation = fit_.data.saturation.exists(),
               .floor = fit_.data.saturation.floor * fit_.data.unit,
               .standard_floor = link_.get_standard_floor(),
               .efficient_range = 1};
    if (!source.reference) {
      set_efficient_range(source.efficient_range);
    }
  }

  /// One reading may dominate all others, or an efficient one be huge, so `range` is bounded both
  /// ways.
  void set_efficient_range(double range) {
    traits_.efficient_range =
        static_cast<float>(std::clamp(range / link_.get_scale(), parameters_->least_efficient_range,
                                      parameters_->max_efficient_range));
  }

  [[nodiscard]] const CostLink& get_link() const { return link_; }
  [[nodiscard]] const OutputFit& get_fit() const { return fit_; }
  [[nodiscard]] const OutputTraits& get_traits() const { return traits_; }
  [[nodiscard]] bool is_exact() const { return fit_.is_exact; }

  /// The exact output at the point of a training row, or NaN. `row` may be -1.
  [[nodiscard]] double get_reading(Index row) const {
    return row < 0 ? not_a_number : readings_[row];
  }

  /// Takes its own mean as the observation at each point: the mean stays, and the variance falls as
  /// it will once the results are in.
  void condition(const Matrix& unit_points) {
    const Matrix points = encoder_.encode(unit_points);
    const Vector means = process_.mean(points);
    extend_rows(latent_.points, points);
    extend_rows(latent_.values, means);
    extend_rows<Vector>(latent_.noise_variances,
                        compute_latent_noise(points, means) - reading_noise_);
    process_ = GaussianProcess{latent_, process_.kernel(), process_.hyperparameters()};
  }

  [[nodiscard]] StandardPrediction predict(const QueryPoints& query) const {
    const Prediction latent = predict_latent(query.units);
    StandardPrediction result{
        .mean = standardize_means(latent.mean, query),
        .deviation = (latent.variance.array().sqrt() / link_.get_latent_unit()).cast<float>()};
    for (Index row = 0; row < std::ssize(query.training_rows); ++row) {
      result.deviation[row] = has_reading(query, row) ? 0 : result.deviation[row];
    }
    return result;
  }

  [[nodiscard]] Eigen::ArrayXf predict_mean(const QueryPoints& query) const {
    return standardize_means(predict_latent_mean(query.units), query);
  }

  /// The exact readings where there are any, and else the outputs at the latent means.
  [[nodiscard]] Vector predict_outputs(const QueryPoints& query) const {
    Vector values = predict_latent_mean(query.units);
    for (Index row = 0; row < values.size(); ++row) {
      values[row] = has_reading(query, row) ? get_reading(query.training_rows[row])
                                            : link_.to_output(values[row]);
    }
    return values;
  }

  [[nodiscard]] QuantileFunction predict_quantiles(const Matrix& units) const {
    return make_quantile_function(predict_latent(units));
  }

  /// The variance of a new reading at each point, in the units of the output.
  [[nodiscard]] Eigen::ArrayXd predict_noise(const Matrix& units) const {
    if (!fit_.mean) {
      return Eigen::ArrayXd::Constant(
          units.rows(), reading_noise_ * std::pow(link_.get_scale() / link_.get_latent_unit(), 2));
    }
    const Matrix points = encoder_.encode(units);
    return fit_.mean->get_noise().compute_variances(points, process_.mean(points)) *
           std::pow(fit_.data.unit, 2);
  }

  /// A path for each row of `normals`. The paths pass through exact readings.
  [[nodiscard]] OutputPaths sample(const QueryPoints& query,
                                   const Eigen::Ref<const Eigen::MatrixXf>& normals) const {
    const Matrix points = encoder_.encode(query.units);
    JointPrediction latent = process_.joint(points);
    add_trend(points, latent.mean);
    const double rounding = known_variance_ratio * process_.hyperparameters().variance;
    Flags is_known(points.rows());
    for (Index row = 0; row < points.rows(); ++row) {
      latent.covariance(row, row) = std::max(latent.covariance(row, row), 0.0) + rounding;
      is_known[row] = has_reading(query, row) ? 1 : 0;
    }
    const double unit = link_.get_latent_unit();
    OutputPaths paths{
        .link = &link_,
        .mean = standardize_means(latent.mean, query),
        .sampler = {std::move(latent.covariance), unit / std::sqrt(variance_factor_), is_known},
        .departures = {},
        .noise_variances =
            (compute_latent_noise(points, latent.mean) / (unit * unit)).cast<float>() + 1e-12F};
    paths.departures = paths.sampler.draw(normals);
    return paths;
  }

  /// The mean on the standard scale, and its gradient.
  [[nodiscard]] Tangent predict_tangent(const Vector& unit_point) const {
    const Vector point = encoder_.encode(unit_point);
    Tangent tangent = polynomial_ ? polynomial_->compute_tangent(point)
                                  : (smooth_process_ ? *smooth_process_ : process_).tangent(point);
    tangent.value += polynomial_ ? process_.trend() : 0;
    tangent.value = link_.standardize(tangent.value + bias_);
    if (point.size() > unit_point.size()) {
      tangent.gradient = Vector{tangent.gradient.head(unit_point.size())};
    }
    for (Index j = 0; j < unit_point.size(); ++j) {
      tangent.gradient[j] *= encoder_.get_slope(j, unit_point[j]) / link_.get_latent_unit();
    }
    return tangent;
  }

  /// For each training row, the prediction of its reading from the other points, noise
  /// included.
  [[nodiscard]] QuantileFunction predict_left_out(const Matrix& unit_points) const {
    const Matrix points = encoder_.encode(unit_points);
    Prediction result = process_.predict(points);
    const Prediction left_out =
        detail::predict_left_out(latent_, process_.kernel(), process_.hyperparameters());
    if (fit_.mean) {
      return predict_left_out_points(points, left_out, fit_.mean->get_noise());
    }
    Flags is_used(latent_.values.size());
    for (Index row = 0; row < points.rows(); ++row) {
      result.variance[row] += reading_noise_;

      const Eigen::ArrayXd distances = compute_distances(latent_.points, get_row(points, row));
      for (Index a = 0; a < distances.size(); ++a) {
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
    return make_quantile_function(std::move(result));
  }

 private:
  /// A target or a limit, or else the least value of the output.
  static double find_origin(const OutputFit& fit) {
    return fit.data.reference.value_or(
        fit.mean ? fit.choice.transform.to_output(fit.mean->get_latent_means().minCoeff())
                 : fit.data.data.values.minCoeff());
  }

  /// The variance of a new reading on the latent scale, at encoded points with these latent means.
  [[nodiscard]] Eigen::ArrayXd compute_latent_noise(const Matrix& points,
                                                    const Vector& means) const {
    if (!fit_.mean) {
      return Eigen::ArrayXd::Constant(points.rows(), reading_noise_);
    }
    return fit_.mean->get_noise().compute_latent_variances(points, means);
  }

  /// `predict_left_out` for a `MeanModel`, which leaves out all readings at a point together.
  [[nodiscard]] QuantileFunction predict_left_out_points(const Matrix& points,
                                                         const Prediction& left_out,
                                                         const NoiseModel& noise) const {
    Rows group_of(points.rows());
    for (Index group = 0; group < std::ssize(fit_.data.groups); ++group) {
      for (const Index row : fit_.data.groups[group]) {
        if (row < points.rows()) {
          group_of[row] = group;
        }
      }
    }

    const Eigen::ArrayXd latent = take_rows(left_out.mean, group_of);
    const Eigen::ArrayXd latent_variances =
        take_rows(Vector{left_out.variance - latent_.noise_variances}, group_of);
    const Vector deviations = fit_.data.unit * (variance_factor_ * latent_variances.max(0) *
                                                    noise.family.compute_slopes(latent).square() +
                                                noise.compute_variances(points, latent))
                                                   .sqrt();
    const Vector means = fit_.data.unit * noise.family.compute_means(latent);
    return [means, deviations](double z) -> Vector { return means + z * deviations; };
  }

  [[nodiscard]] bool has_reading(const QueryPoints& query, Index row) const {
    return !std::isnan(get_reading(query.get_training_row(row)));
  }

  [[nodiscard]] Prediction predict_latent(const Matrix& units) const {
    const Matrix points = encoder_.encode(units);
    Prediction latent = process_.predict(points);
    add_trend(points, latent.mean);
    latent.variance *= variance_factor_;
    return latent;
  }

  [[nodiscard]] Vector predict_latent_mean(const Matrix& units) const {
    const Matrix points = encoder_.encode(units);
    Vector means = process_.mean(points);
    add_trend(points, means);
    return means;
  }

  [[nodiscard]] Eigen::ArrayXf standardize_means(const Vector& latent_means,
                                                 const QueryPoints& query) const {
    Eigen::ArrayXf means(latent_means.size());
    for (Index row = 0; row < means.size(); ++row) {
      means[row] = has_reading(query, row)
                       ? link_.standardize_reading(get_reading(query.training_rows[row]))
                       : link_.to_standard(latent_means[row]);
    }
    return means;
  }

  [[nodiscard]] QuantileFunction make_quantile_function(Prediction latent) const {
    return [this, latent = std::move(latent)](double z) {
      Vector values = latent.mean + z * latent.variance.cwiseSqrt();
      for (double& value : values) {
        value = link_.to_output(value);
      }
      return values;
    };
  }

  /// Adds the terms that the process does not model to its means at encoded points.
  void add_trend(const Matrix& points, Vector& means) const {
    means.array() += bias_;
    if (polynomial_) {
      means += polynomial_->evaluate(points);
    }
  }

  /// Also sets the members that precede `process_`.
  GaussianProcess condition_process(const std::vector<Axis>& axes) {
    if (fit_.mean) {
      latent_ = fit_.mean->compute_working_observations();
      latent_.noise_variances.array() += min_noise_ratio * fit_.choice.parameters.variance;
      uncensored_count_ = latent_.values.size();
      return {latent_, fit_.choice.get_kernel(), fit_.choice.parameters};
    }
    const ModelFitter fitter{axes, fit_.data, *parameters_};
    if (fit_.data.saturation.is_flag) {
      return fit_flag_process(fitter.get_censored(fit_.choice), fit_.choice, is_exact(),
                              *parameters_, latent_);
    }
    const ModelChoice& choice = fit_.choice;
    latent_ = fitter.to_latent(take_observations(fit_.data.data, fit_.data.saturation.is_censored
                                                                     ? fitter.get_rows()
                                                                     : fit_.data.informative_rows),
                               choice);
    uncensored_count_ = latent_.values.size();
    if (parameters_->uses_polynomials && is_exact() && !fit_.data.saturation.is_censored) {
      polynomial_ = ExactPolynomial::find(latent_, encoder_);
    }
    if (polynomial_) {
      constexpr double precision = 1e-9;
      const double variance = std::pow(precision * compute_spread(latent_.values), 2);
      latent_.values -= polynomial_->evaluate(latent_.points);
      return {latent_,
              Radial<Matern52>{},
              {.length_scales = Vector::Ones(latent_.points.cols()),
               .variance = variance,
               .noise_variance = 1e-4 * variance}};
    }
    const bool is_rough =
        parameters_->uses_rough_kernel && is_exact() &&
        choice.parameters.noise_variance > 100 * min_noise_ratio * choice.parameters.variance;
    const GaussianProcess process =
        is_rough ? condition_rough_process(latent_, choice.is_squared_exponential,
                                           choice.parameters, *parameters_)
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

  /// A constraint that always read 0 at a point is satisfied there, whatever the noise elsewhere.
  void collect_readings(const OutputSource& source) {
    for (const Rows& group : fit_.data.groups) {
      const Index row = group.front();
      const double value = fit_.data.data.values[row];
      if (row < source.count && (is_exact() || (fit_.data.repeats != RepeatEvidence::noisy &&
                                                value <= fit_.data.saturation.floor))) {
        readings_[row] = value == 0 ? 0 : source.training_data->outputs(row, source.output);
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
    const double mean_square =
        ((latent_.values - left_out.mean).array().square() / left_out.variance.array())
            .min(parameters_->max_squared_error)
            .head(uncensored_count_)
            .mean();
    const auto count = static_cast<double>(uncensored_count_);
    const auto parameter_count = static_cast<double>(latent_.points.cols() + 2);
    variance_factor_ = std::max(mean_square, 1.0) *
                       (1 + parameters_->hyperparameter_inflation * parameter_count / count);
  }

  const ModelParameters* parameters_;
  OutputFit fit_;
  InputEncoder encoder_;
  CostLink link_;
  Observations latent_;  // the uncensored observations, and then the sites of the censored ones
  Index uncensored_count_ = 0;
  std::optional<ExactPolynomial> polynomial_;  // the process then models only its rounding errors
  std::optional<GaussianProcess> smooth_process_;  // for descents, if `process_` is rough
  GaussianProcess process_;
  Vector readings_;

  double reading_noise_ = 0;  // of a warped process
  double bias_ = 0;
  double variance_factor_ = 1;
  OutputTraits traits_{};
};

}  // namespace nashkit::detail

#pragma once

#include <cmath>
#include <iterator>
#include <limits>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/censoring.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/search/model_checks.hpp>
#include <numbers>

namespace nashkit::detail {

/// The 97.5% quantile of the standard normal distribution.
inline constexpr double interval_half_width = 1.96;

/// The standard deviation of get_quantiles(z) for a standard normal z, by the three-point
/// Gauss-Hermite rule, whose weights are 1/6, 2/3 and 1/6.
inline Vector integrate_deviations(const QuantileFunction& get_quantiles) {
  const Vector center = get_quantiles(0);
  Eigen::ArrayXd below = get_quantiles(-std::numbers::sqrt3) - center;
  Eigen::ArrayXd above = get_quantiles(std::numbers::sqrt3) - center;
  // The squares of values in extreme units would overflow or underflow.
  const Eigen::ArrayXd units = below.abs().max(above.abs()).max(std::numeric_limits<double>::min());
  below /= units;
  above /= units;
  return units * ((below.square() + above.square()) / 6 - ((below + above) / 6).square()).sqrt();
}

/// The exact readings where there are any, and otherwise the posterior's centre.
inline Matrix predict_means(const SurrogateModel& surrogate, const Matrix& points) {
  const QueryPoints query = surrogate.make_query(points);
  Matrix means(points.rows(), surrogate.get_output_count());
  for (Index k = 0; k < means.cols(); ++k) {
    means.col(k) = surrogate.predict_output(k, query);
  }
  return means;
}

/// The objectives of each row of outputs.
inline Matrix to_objectives(const SurrogateModel& surrogate, const Matrix& outputs) {
  Matrix objectives = outputs.leftCols(surrogate.get_objective_count());
  for (Index k = 0; k < objectives.cols(); ++k) {
    for (double& value : objectives.col(k)) {
      value = surrogate.output_to_objective(k, value);
    }
  }
  return objectives;
}

inline Vector predict_objectives(const SurrogateModel& surrogate, const Vector& point) {
  return get_row(to_objectives(surrogate, predict_means(surrogate, to_row_matrix(point))), 0);
}

inline SearchPrediction predict_outputs(const SurrogateModel& surrogate, const Matrix& points) {
  const QueryPoints query = surrogate.make_query(points);
  SearchPrediction result{
      .means = predict_means(surrogate, points),
      .deviations = Matrix::Constant(points.rows(), surrogate.get_output_count(), infinity)};
  for (Index k = 0; k < surrogate.get_output_count(); ++k) {
    if (!surrogate.has_scarce_data()) {
      result.deviations.col(k) = integrate_deviations(surrogate.predict_quantiles(k, query));
    }
    for (Index row = 0; row < points.rows(); ++row) {
      if (!std::isnan(surrogate.find_reading(k, get_row(points, row)))) {
        result.deviations(row, k) = 0;
      }
    }
  }
  return result;
}

/// The posterior standard deviations of the objectives, with a row for each point.
inline Matrix predict_objective_deviations(const SurrogateModel& surrogate, const Matrix& points) {
  Matrix deviations =
      predict_outputs(surrogate, points).deviations.leftCols(surrogate.get_objective_count());
  for (Index k = 0; k < std::ssize(surrogate.get_targets()) && !surrogate.has_scarce_data(); ++k) {
    const QuantileFunction get_quantiles =
        surrogate.predict_quantiles(k, surrogate.make_query(points));
    const Vector squared = integrate_deviations([&](double z) -> Vector {
      return (get_quantiles(z).array() - surrogate.get_targets()[k]).square();
    });
    deviations.col(k) = (deviations.col(k).array() > 0).select(squared, 0);
  }
  return deviations;
}

/// The log probability that each point runs and meets every constraint [Gelbart2014].
inline Vector score_feasibility(const SurrogateModel& surrogate, const Matrix& points) {
  const QueryPoints query{.units = surrogate.get_space().to_unit_rows(points)};
  Vector scores = surrogate.predict_success(points);
  for (double& score : scores) {
    score = std::log(score);
  }
  for (Index k = surrogate.get_objective_count(); k < surrogate.get_output_count(); ++k) {
    const auto [mean, deviation] = surrogate.predict(k, query);
    for (Index row = 0; row < points.rows(); ++row) {
      scores[row] += compute_log_normal_cdf(-mean[row] / (deviation[row] + 1e-9));
    }
  }
  return scores;
}

inline CrossValidation cross_validate(const SurrogateModel& surrogate) {
  const Matrix& outputs = surrogate.get_training_data().outputs;
  const Vector zeros = Vector::Zero(outputs.cols());
  const auto count = static_cast<double>(outputs.rows());
  CrossValidation result{.predictions = outputs,
                         .errors = outputs,
                         .deviations = outputs,
                         .rms_errors = zeros,
                         .r_squared = zeros,
                         .coverage = zeros};
  for (Index k = 0; k < outputs.cols(); ++k) {
    const QuantileFunction get_quantiles = surrogate.predict_left_out(k);
    const Vector readings = outputs.col(k);
    result.predictions.col(k) = get_quantiles(0);
    result.errors.col(k) -= result.predictions.col(k);
    result.deviations.col(k) = integrate_deviations(get_quantiles);
    result.rms_errors[k] = result.errors.col(k).hypotNorm() / std::sqrt(count);
    result.coverage[k] =
        static_cast<double>((get_quantiles(-interval_half_width).array() <= readings.array() &&
                             readings.array() <= get_quantiles(interval_half_width).array())
                                .count()) /
        count;
    result.r_squared[k] = 1 - std::pow(result.rms_errors[k] / compute_spread(readings), 2);
  }
  return result;
}

}  // namespace nashkit::detail

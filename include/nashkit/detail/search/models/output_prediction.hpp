#pragma once

#include <cmath>
#include <functional>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/search/models/cost_link.hpp>
#include <nashkit/detail/search/models/output_model.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/gp/prediction.hpp>
#include <nashkit/search/model_checks.hpp>
#include <numbers>

namespace nashkit::detail {

/// The standard deviation of function(z) for a standard normal z, by the three-point Gauss-Hermite
/// rule, whose weights are 1/6, 2/3 and 1/6.
inline double compute_deviation_of(const std::function<double(double)>& function) {
  const double center = function(0);
  const double below = function(-std::numbers::sqrt3) - center;
  const double above = function(std::numbers::sqrt3) - center;
  return std::sqrt((below * below + above * above) / 6 - std::pow((below + above) / 6, 2));
}

/// The output that lies z deviations from the centre of a latent prediction.
inline double compute_quantile(const CostLink& link, const Prediction& latent, Index row,
                               double z) {
  return link.to_output(latent.mean[row] + z * std::sqrt(latent.variance[row]));
}

/// The exact readings where there are any, and otherwise the posterior's centre.
inline Matrix predict_means(const SurrogateModel& surrogate, const Matrix& points) {
  const Matrix units = surrogate.space().to_unit_rows(points);
  const Rows observations = surrogate.find_observations(points);
  Matrix means(points.rows(), surrogate.outputs());
  for (Index k = 0; k < means.cols(); ++k) {
    const OutputModel& model = surrogate.model(k);
    const Vector latent = model.predict_mean(units);
    for (Index row = 0; row < means.rows(); ++row) {
      const double reading = model.get_reading(observations[row]);
      means(row, k) = std::isnan(reading) ? model.get_link().to_output(latent[row]) : reading;
    }
  }
  return means;
}

/// The objectives of each row of outputs.
inline Matrix to_objectives(const SurrogateModel& surrogate, const Matrix& outputs) {
  Matrix objectives(outputs.rows(), surrogate.objectives());
  for (Index k = 0; k < objectives.cols(); ++k) {
    for (Index row = 0; row < objectives.rows(); ++row) {
      objectives(row, k) = surrogate.model(k).get_link().to_objective(outputs(row, k));
    }
  }
  return objectives;
}

inline Vector predict_objectives(const SurrogateModel& surrogate, const Vector& point) {
  return get_row(to_objectives(surrogate, predict_means(surrogate, to_row_matrix(point))), 0);
}

inline SearchPrediction predict_outputs(const SurrogateModel& surrogate, const Matrix& points) {
  const Matrix units = surrogate.space().to_unit_rows(points);
  const Rows observations = surrogate.find_observations(points);
  SearchPrediction result{.means = predict_means(surrogate, points),
                          .deviations = Matrix(points.rows(), surrogate.outputs())};
  for (Index k = 0; k < surrogate.outputs(); ++k) {
    const OutputModel& model = surrogate.model(k);
    const Prediction latent = model.predict(units);
    for (Index row = 0; row < points.rows(); ++row) {
      const auto get_output = [&](double z) {
        return compute_quantile(model.get_link(), latent, row, z);
      };
      const bool is_read = !std::isnan(model.get_reading(observations[row]));
      const double modelled =
          surrogate.has_scarce_data() ? infinity : compute_deviation_of(get_output);
      result.deviations(row, k) = is_read ? 0 : modelled;
    }
  }
  return result;
}

inline CrossValidation cross_validate(const SurrogateModel& surrogate) {
  const Matrix& outputs = surrogate.training_data().outputs;
  const Matrix units = surrogate.space().to_unit_rows(surrogate.training_data().points);
  const Vector zeros = make_vector(outputs.cols(), 0);
  const auto count = static_cast<double>(outputs.rows());
  CrossValidation result{.predictions = outputs,
                         .errors = outputs,
                         .deviations = outputs,
                         .rms_errors = zeros,
                         .r_squared = zeros,
                         .coverage = zeros};
  for (Index k = 0; k < outputs.cols(); ++k) {
    const Prediction latent = surrogate.model(k).predict_left_out(units);
    for (Index row = 0; row < outputs.rows(); ++row) {
      const auto get_output = [&](double z) {
        return compute_quantile(surrogate.model(k).get_link(), latent, row, z);
      };
      result.predictions(row, k) = get_output(0);
      result.errors(row, k) -= get_output(0);
      result.deviations(row, k) = compute_deviation_of(get_output);
      result.rms_errors[k] =
          std::hypot(result.rms_errors[k], result.errors(row, k) / std::sqrt(count));
      result.coverage[k] +=
          get_output(-1.96) <= outputs(row, k) && outputs(row, k) <= get_output(1.96) ? 1 : 0;
    }
    result.coverage[k] /= count;
    result.r_squared[k] =
        1 - std::pow(result.rms_errors[k] / compute_spread(get_column(outputs, k)), 2);
  }
  return result;
}

}  // namespace nashkit::detail

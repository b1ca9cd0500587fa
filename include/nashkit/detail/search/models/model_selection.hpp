#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/censoring.hpp>
#include <nashkit/detail/gp/hyperparameter_estimation.hpp>
#include <nashkit/detail/gp/kriging_system.hpp>
#include <nashkit/detail/gp/leave_one_out.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/search/models/model_choice.hpp>
#include <nashkit/detail/search/models/output_data.hpp>
#include <nashkit/detail/search/models/output_transform.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <nashkit/detail/search/space/input_encoder.hpp>
#include <nashkit/detail/search/space/input_warp.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/process.hpp>
#include <nashkit/gp/types.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Fits and compares the warped processes of one output, by their posterior probability.
class ModelFitter {
 public:
  ModelFitter(const std::vector<Axis>& axes, const OutputData& output,
              const ModelParameters& parameters)
      : parameters_{&parameters}, axes_{&axes}, output_{&output}, rows_{output.informative_rows} {
    if (!output.saturation.is_flag) {
      erase_rows_if(rows_,
                    [&](Index row) { return output.saturation.contains(output.data.values[row]); });
    }
    // A few hundred observations fix the hyperparameters as well as thousands.
    Rows subset = make_row_range(std::min(
        std::ssize(rows_),
        std::max(parameters.max_fit_rows, parameters.fit_rows_per_variable * std::ssize(axes))));
    for (Index& row : subset) {
      row = rows_[row * std::ssize(rows_) / std::ssize(subset)];
    }
    fitted_ = take_observations(output.data, subset);
  }

  /// The rows that are not saturated. Those of a flag count as values here.
  [[nodiscard]] const Rows& get_rows() const { return rows_; }

  [[nodiscard]] Observations to_latent(Observations data, const ModelChoice& choice) const {
    data.points = InputEncoder{*axes_, choice.has_log_inputs}.encode(std::move(data.points));
    return choice.transform.apply(std::move(data));
  }

  /// The readings at the saturation, as bounds on the latent value.
  [[nodiscard]] CensoredObservations get_censored(const ModelChoice& choice) const {
    const Saturation& saturation = output_->saturation;
    Rows rows = output_->informative_rows;
    erase_rows_if(rows, [&](Index row) { return !saturation.contains(output_->data.values[row]); });
    Observations data = to_latent(take_observations(output_->data, rows), choice);
    Vector signs(data.values.size());
    for (Index k = 0; k < signs.size(); ++k) {
      signs[k] = output_->data.values[rows[k]] <= saturation.floor ? 1 : -1;
    }
    return {.points = std::move(data.points), .limits = std::move(data.values), .signs = signs};
  }

  /// Fits the pivot and the hyperparameters of a choice, starting from those it holds.
  [[nodiscard]] ModelChoice refit(ModelChoice choice) const {
    choice.transform = can_transform() ? choice.transform : OutputTransform{};
    if (choice.transform.side != 0) {
      choice.transform = fit_pivot(choice);
    }
    return fit_hyperparameters(std::move(choice));
  }

  /// Like `refit`, for a choice that was fitted to all but the last few observations. If those are
  /// many, its hyperparameters stand, and it is only scored.
  [[nodiscard]] ModelChoice update(ModelChoice choice) const {
    return fitted_.values.size() >= parameters_->max_refit_rows && choice.transform.side == 0
               ? fit_hyperparameters(std::move(choice), infinity)
               : refit(std::move(choice));
  }

  /// Tries each combination of the transforms, with both kernels.
  [[nodiscard]] ModelChoice select() const {
    const ModelChoice plain = fit_hyperparameters({});
    ModelChoice best;
    double best_penalized_score = -infinity;
    const auto update_best = [&](const ModelChoice& alternative) {
      const double penalized_score = compute_penalized_score(alternative);
      if (penalized_score > best_penalized_score || best_penalized_score == -infinity) {
        best = alternative;
        best_penalized_score = penalized_score;
      }
      return penalized_score;
    };
    for (const bool has_log_inputs : {false, true}) {
      if (has_log_inputs && (!parameters_->uses_log_inputs || !has_enough_data() ||
                             InputWarp{*axes_, true}.is_identity())) {
        break;
      }
      for (const bool has_transform : {false, true}) {
        if (has_transform &&
            !(parameters_->uses_log_outputs && has_enough_data() && can_transform())) {
          break;
        }
        const ModelChoice alternative = has_log_inputs || has_transform
                                            ? fit_transformed(has_log_inputs, has_transform)
                                            : plain;
        if (update_best(alternative) >
                best_penalized_score -
                    parameters_->max_kernel_gain * static_cast<double>(fitted_.values.size()) &&
            parameters_->uses_squared_exponential) {
          update_best(refit(convert_to_squared_exponential(alternative)));
        }
      }
    }
    return best;
  }

 private:
  /// The score, less a penalty for each observation. The likelihood favours a logarithm that merely
  /// moves the long tail to the other side, though it predicts the large values worse. A true power
  /// law gains far more than these penalties.
  [[nodiscard]] double compute_penalized_score(const ModelChoice& choice) const {
    const double skewness = choice.transform.side *
                            PivotRange::compute_skewness(choice.transform.apply(fitted_).values);
    const double penalty = parameters_->reversed_skew_penalty * std::clamp(-skewness, 0.0, 1.0) +
                           (choice.has_log_inputs ? parameters_->log_inputs_penalty : 0);
    return choice.score - penalty * static_cast<double>(fitted_.values.size());
  }

  [[nodiscard]] ModelChoice fit_transformed(bool has_log_inputs, bool has_transform) const {
    ModelChoice choice{.has_log_inputs = has_log_inputs};
    if (!has_transform) {
      return fit_hyperparameters(choice);
    }
    choice.transform = get_pivots(PivotRange::choose_side(output_->data.values)).get_default();
    return refit(fit_hyperparameters(choice));
  }

  /// It starts with some noise, to keep the first systems well conditioned.
  [[nodiscard]] ModelChoice convert_to_squared_exponential(ModelChoice choice) const {
    choice.is_squared_exponential = true;
    choice.parameters.length_scales *= parameters_->squared_exponential_scale_ratio;
    choice.parameters.noise_variance =
        std::max(choice.parameters.noise_variance, 1e-4 * choice.parameters.variance);
    return choice;
  }

  [[nodiscard]] bool has_enough_data() const {
    return fitted_.values.size() >= parameters_->least_transform_rows;
  }

  [[nodiscard]] bool can_transform() const {
    const Saturation& saturation = output_->saturation;
    return !saturation.is_flag && (saturation.is_censored || !saturation.exists()) &&
           !is_constant(fitted_.values);
  }

  [[nodiscard]] PivotRange get_pivots(int side) const {
    return {output_->data.values, output_->reference, side};
  }

  /// With the correlations fixed, the likelihood of a pivot costs one triangular solve.
  [[nodiscard]] OutputTransform fit_pivot(const ModelChoice& choice) const {
    const PivotRange pivots = get_pivots(choice.transform.side);
    Observations data = fitted_;
    data.points = InputEncoder{*axes_, choice.has_log_inputs}.encode(std::move(data.points));
    data.noise_variances *= choice.parameters.variance / std::pow(compute_spread(data.values), 2);
    const KrigingSystem system = make_unpooled_system(data, choice.get_kernel(), choice.parameters);
    const auto compute_score = [&](const OutputTransform& transform) {
      Vector whitened = solve_lower(system.factor, transform.apply(data).values);
      whitened -=
          whitened.dot(system.white_ones) / system.white_ones.squaredNorm() * system.white_ones;
      const auto count = static_cast<double>(whitened.size());
      const double variance = whitened.squaredNorm() / count;
      return transform.compute_log_jacobian(data.values) + pivots.compute_log_prior(transform) -
             count * std::log(variance) / 2 - compute_excess_precision(system, variance, transform);
    };
    // A grid, and then ever finer ones around its best point.
    double center = 0;
    double best_score = -infinity;
    for (double step = 1, radius = -PivotRange::least_log_margin; step > 0.005;
         radius = step /= 3) {
      const double previous = center;
      for (Index k = -std::lround(radius / step); k <= std::lround(radius / step); ++k) {
        const double log_margin = previous + step * static_cast<double>(k);
        if (log_margin < PivotRange::least_log_margin || log_margin > PivotRange::most_log_margin) {
          continue;
        }
        if (const double score = compute_score(pivots.make_transform(log_margin));
            score > best_score) {
          center = log_margin;
          best_score = score;
        }
      }
    }
    return compute_score(pivots.get_default()) > best_score ? pivots.get_default()
                                                            : pivots.make_transform(center);
  }

  [[nodiscard]] ModelChoice fit_hyperparameters(ModelChoice choice,
                                                double least_tolerance = 0) const {
    const Observations data = to_latent(fitted_, choice);
    HyperparameterEstimate found = estimate_hyperparameters(
        data,
        {.kernel = choice.get_kernel(),
         .estimate_noise = output_->is_noise_unknown || !output_->has_known_noise,
         .widths = Vector::Ones(data.points.cols()),
         .start = choice.parameters.length_scales.size() > 0 ? std::optional{choice.parameters}
                                                             : std::nullopt,
         .tolerance = std::max(get_fit_tolerance(fitted_.values.size()), least_tolerance)});
    choice.parameters = std::move(found.parameters);
    choice.score =
        found.log_posterior + choice.transform.compute_log_jacobian(fitted_.values) +
        (choice.is_squared_exponential ? parameters_->squared_exponential_log_prior : 0) +
        (choice.has_log_inputs ? parameters_->log_inputs_log_prior : 0);
    if (choice.transform.side != 0) {
      choice.score += get_pivots(choice.transform.side).compute_log_prior(choice.transform) +
                      parameters_->log_output_log_prior;
    }
    if (output_->efficient_range > 0) {
      choice.score -= compute_excess_precision(
          make_unpooled_system(data, choice.get_kernel(), choice.parameters),
          choice.parameters.variance, choice.transform);
    }
    if (rows_.size() < output_->informative_rows.size()) {
      add_censored_evidence(data, choice);
    }
    return choice;
  }

  /// The log likelihood that a model owes to predicting values more finely than the resolution,
  /// less a small share. A logarithm may resolve the smallest values at the expense of all that
  /// matter.
  [[nodiscard]] double compute_excess_precision(const KrigingSystem& system, double variance,
                                                const OutputTransform& transform) const {
    const double resolution = parameters_->relative_resolution * output_->efficient_range;
    double excess = 0;
    for (Index a = 0; a < fitted_.values.size(); ++a) {
      const double deviation =
          system.factor(a, a) * std::sqrt(variance) / transform.get_slope(fitted_.values[a]);
      excess += deviation < resolution ? std::log(resolution / deviation) : 0;
    }
    return parameters_->excess_precision_weight * excess;
  }

  /// A few uncensored values may understate the variance, so it must cover the way to the limits.
  void add_censored_evidence(const Observations& data, ModelChoice& choice) const {
    const CensoredObservations censored = get_censored(choice);
    Hyperparameters& parameters = choice.parameters;
    const double least_variance = std::pow(data.values.mean() - censored.limits[0], 2) /
                                  static_cast<double>(data.values.size());
    const double factor = std::max(1.0, least_variance / parameters.variance);
    parameters.variance *= factor;
    parameters.noise_variance *= factor;
    const Prediction latent =
        GaussianProcess{data, choice.get_kernel(), parameters}.predict(censored.points);
    for (Index a = 0; a < latent.mean.size(); ++a) {
      const double z = censored.signs[a] * (censored.limits[a] - latent.mean[a]) /
                       std::sqrt(latent.variance[a] + parameters.noise_variance);
      // The terms are not independent, so one miss may not outweigh all else.
      choice.score +=
          std::max(compute_log_normal_cdf(output_->saturation.is_censored ? z : -std::abs(z)),
                   parameters_->least_censored_log_probability);
    }
  }

  const ModelParameters* parameters_;
  const std::vector<Axis>* axes_;
  const OutputData* output_;
  Rows rows_;
  Observations fitted_;
};

}  // namespace nashkit::detail

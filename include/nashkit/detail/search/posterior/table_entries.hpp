#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/search/models/output_model.hpp>
#include <nashkit/detail/search/models/pooled_readings.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <vector>

namespace nashkit::detail {

/// The posterior of one output's mean in each entry of a finite game. The table need not be smooth,
/// so under noise an entry is its model's value plus an independent effect of variance tau^2. With
/// n readings of variance v, their mean then has the weight B = tau^2 / (tau^2 + v / n).
struct TableEntries {
  TableEntries(const SurrogateModel& surrogate, Index output, const QueryPoints& table)
      : means{surrogate.predict_output(output, table)},
        noise_variances{surrogate.predict_noise(output, table)},
        model_weights{Eigen::ArrayXd::Ones(means.size())},
        effect_deviations{Eigen::ArrayXd::Zero(means.size())} {
    if (surrogate.get_fit(output).mean) {
      add_effects(surrogate, output, table);
    }
  }

  Vector means;
  Eigen::ArrayXd noise_variances;    ///< Of a new reading.
  Eigen::ArrayXd model_weights;      ///< 1 - B, which multiplies the model's error.
  Eigen::ArrayXd effect_deviations;  ///< The posterior deviation of the effect.

 private:
  /// The posterior mean of tau^2, for `errors` of variance tau^2 + v / n. The prior is uniform in
  /// tau^2 / (tau^2 + v), and the total variance is profiled.
  static double estimate_effect_variance(const Eigen::ArrayXd& errors,
                                         const PooledReadings& pooled) {
    constexpr Index grid_size = 32;
    const double reading_count = pooled.counts.sum();
    const Eigen::ArrayXd shares =
        (Eigen::ArrayXd::LinSpaced(grid_size, 0.5, grid_size - 0.5) / grid_size).square();
    Eigen::ArrayXd totals(grid_size);
    Eigen::ArrayXd log_weights(grid_size);
    for (Index k = 0; k < grid_size; ++k) {
      const Eigen::ArrayXd variances = shares[k] + (1 - shares[k]) / pooled.weights;
      totals[k] = ((errors.square() / variances).sum() + pooled.scatter.sum() / (1 - shares[k])) /
                  reading_count;
      log_weights[k] = (std::log(shares[k]) - variances.log().sum() -
                        (pooled.counts - 1).sum() * std::log(1 - shares[k]) -
                        reading_count * std::log(totals[k])) /
                       2;
    }
    const Eigen::ArrayXd weights = (log_weights - log_weights.maxCoeff()).exp();
    return totals[0] > 0 ? (weights * shares * totals).sum() / weights.sum() : 0;
  }

  void add_effects(const SurrogateModel& surrogate, Index output, const QueryPoints& table) {
    const MixedParameters& parameters = surrogate.get_parameters().mixed;
    const OutputData& data = surrogate.get_fit(output).data;
    const Vector predictions = surrogate.predict_left_out(output)(0);
    std::vector<Rows> groups = data.groups;
    std::erase_if(groups, [&](const Rows& group) { return group.front() >= predictions.size(); });
    const PooledReadings pooled{data.data, data.is_variance_reported, groups, false};
    Rows group_of(predictions.size());
    Eigen::ArrayXd errors = pooled.means;
    for (Index group = 0; group < pooled.size(); ++group) {
      group_of[groups[group].front()] = group;
      errors[group] -= predictions[groups[group].front()] / data.unit;
    }
    // Equal readings in a table of wins and losses show neither that it is smooth, nor that an
    // entry is certain.
    const double least_variance =
        data.is_tied_table
            ? parameters.tied_variance_share * std::pow(compute_spread(data.data.values), 2)
            : 0;
    const double typical_effect =
        std::max(estimate_effect_variance(errors, pooled), least_variance);
    effect_deviations.setConstant(data.unit * std::sqrt(typical_effect));
    for (Index row = 0; row < means.size(); ++row) {
      if (table.training_rows[row] < 0) {
        continue;
      }
      const Index group = group_of[table.training_rows[row]];
      const double count = pooled.weights[group];
      const double typical_noise =
          std::max(noise_variances[row] / data.unit / data.unit, least_variance);
      const double noise = (pooled.scatter[group] + parameters.noise_prior_count * typical_noise) /
                           (count - 1 + parameters.noise_prior_count);
      // The effects may have heavy tails, so an error that noise cannot explain is not shrunk.
      const double effect = std::max(
          typical_effect, errors[group] * errors[group] -
                              parameters.significant_squared_error * typical_noise / count);
      const double model_weight = effect > 0 ? noise / (noise + count * effect) : 1;
      means[row] = std::lerp(data.unit * pooled.means[group], means[row], model_weight);
      noise_variances[row] = noise * data.unit * data.unit;
      model_weights[row] = model_weight;
      effect_deviations[row] = data.unit * std::sqrt(effect * model_weight);
    }
  }
};

}  // namespace nashkit::detail

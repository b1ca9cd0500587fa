#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/search/models/mean_model.hpp>
#include <nashkit/detail/search/models/model_choice.hpp>
#include <nashkit/detail/search/models/output_data.hpp>
#include <nashkit/detail/search/models/output_transform.hpp>
#include <nashkit/detail/search/models/pooled_readings.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <nashkit/detail/search/space/input_encoder.hpp>
#include <nashkit/detail/search/space/input_warp.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Fits and compares the `MeanModel`s of one noisy output. It refers to its arguments.
class MeanFitter {
 public:
  MeanFitter(const std::vector<Axis>& axes, const OutputData& output,
             const ModelParameters& parameters)
      : parameters_{&parameters}, axes_{&axes}, output_{&output} {}

  /// Selects the link, then the kernel, and then the scale of the inputs.
  [[nodiscard]] ModelChoice select() const {
    // A few hundred points fix the hyperparameters as well as thousands.
    const std::vector<Rows>& all = output_->groups;
    std::vector<Rows> groups(std::min(
        std::ssize(all), std::max(parameters_->max_fit_rows,
                                  parameters_->fit_rows_per_variable * std::ssize(*axes_))));
    for (Index k = 0; k < std::ssize(groups); ++k) {
      groups[k] = all[k * std::ssize(all) / std::ssize(groups)];
    }
    const OutputTransform link = find_link(groups);
    MeanModel best = fit({.transform = link}, groups);
    const auto try_choice = [&](ModelChoice choice, double log_prior) {
      if (MeanModel other = fit(std::move(choice), groups);
          other.compute_log_odds(best) + log_prior > 0) {
        best = std::move(other);
      }
    };
    if (link.side != 0 && !link.is_logit()) {
      try_choice({}, parameters_->mean.identity_link_log_prior);
    }
    if (ModelChoice choice = best.get_choice(); parameters_->uses_squared_exponential) {
      choice.is_squared_exponential = true;
      choice.parameters.length_scales *= parameters_->squared_exponential_scale_ratio;
      try_choice(std::move(choice), parameters_->squared_exponential_log_prior);
    }
    if (ModelChoice choice = best.get_choice(); parameters_->uses_log_inputs && has_enough_data() &&
                                                !InputWarp{*axes_, true}.is_identity()) {
      choice.has_log_inputs = true;
      try_choice(std::move(choice), parameters_->mean.log_inputs_log_prior);
    }
    return best.get_choice();
  }

  /// The model of all readings, from a choice that was made without the last few. If those do not
  /// fit its link, it selects again.
  [[nodiscard]] MeanModel update(ModelChoice choice) const {
    const OutputTransform link = find_link(output_->groups);
    if (choice.transform != link && (choice.transform.side != 0 || link.is_logit())) {
      choice = select();
      choice = choice.transform.side == 0 || choice.transform == link
                   ? choice
                   : ModelChoice{.transform = link};
    }
    MeanModel model = make_model(std::move(choice), output_->groups);
    if (std::ssize(output_->groups) < parameters_->max_refit_rows) {
      model.refit(get_fit_tolerance(std::ssize(output_->groups)));
    }
    return model;
  }

 private:
  [[nodiscard]] bool has_enough_data() const {
    return output_->data.values.size() >= parameters_->least_transform_rows;
  }

  /// The logit for two values, the logarithm for values of one sign, and otherwise the identity.
  [[nodiscard]] OutputTransform find_link(const std::vector<Rows>& groups) const {
    Rows rows;
    for (const Rows& group : groups) {
      append_rows(rows, group);
    }
    const Eigen::ArrayXd values = take_rows(output_->data.values, rows);
    const double lowest = values.minCoeff();
    const double highest = values.maxCoeff();
    if (lowest == highest || !has_enough_data()) {
      return {};
    }
    if (!output_->has_known_noise && (values == lowest || values == highest).all()) {
      return {.side = 1, .pivot = lowest, .span = highest - lowest};
    }
    if (!parameters_->uses_log_outputs || (lowest < output_->zero && output_->zero < highest)) {
      return {};
    }
    return {.side = highest > output_->zero ? 1 : -1, .pivot = output_->zero};
  }

  [[nodiscard]] MeanModel make_model(ModelChoice choice, const std::vector<Rows>& groups) const {
    PooledReadings readings{output_->data, output_->is_variance_reported, groups,
                            output_->has_known_noise && !has_enough_data()};
    readings.points =
        InputEncoder{*axes_, choice.has_log_inputs}.encode(std::move(readings.points));
    return {std::move(readings), std::move(choice), parameters_->mean};
  }

  [[nodiscard]] MeanModel fit(ModelChoice choice, const std::vector<Rows>& groups) const {
    const Index round_count =
        choice.parameters.length_scales.size() > 0 ? 1 : parameters_->mean.round_count;
    MeanModel model = make_model(std::move(choice), groups);
    for (Index round = 0; round < round_count; ++round) {
      model.refit(get_fit_tolerance(std::ssize(groups)));
    }
    return model;
  }

  const ModelParameters* parameters_;
  const std::vector<Axis>* axes_;
  const OutputData* output_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/gp/hyperparameter_estimation.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/search/models/hyperparameter_cache.hpp>
#include <nashkit/detail/search/models/mean_model.hpp>
#include <nashkit/detail/search/models/mean_selection.hpp>
#include <nashkit/detail/search/models/model_choice.hpp>
#include <nashkit/detail/search/models/model_selection.hpp>
#include <nashkit/detail/search/models/output_data.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <optional>
#include <vector>

namespace nashkit::detail {

/// A fitted model of one output: a `MeanModel` if it is noisy, and otherwise a warped process.
class OutputFit {
 public:
  /// The fits start from `selected`, which is filled from `selection_source` as needed. If
  /// `is_noise_testable`, the results are enough to tell a large noise from a model's error.
  OutputFit(const OutputSource& source, const OutputSource& selection_source,
            SelectedModels& selected, bool is_constraint, bool is_noise_testable)
      : data{source} {
    const ModelParameters& parameters = *source.parameters;
    const std::vector<Axis>& axes = source.space->get_axes();
    if (selected.unit != data.unit) {
      selected = {.unit = data.unit};
    }
    const Saturation& saturation = data.saturation;
    // No positive mean meets the limit 0 of max(0, g), so such a limit applies to the mean of g.
    const bool is_clipped = is_constraint && saturation.floor == 0;
    // The sign of a process suffices for a limit on a flag that is not a chance constraint.
    const bool is_probability = saturation.is_flag && !is_clipped &&
                                !(is_constraint && saturation.floor == -saturation.ceiling);
    const bool is_stochastic = source.training_data->is_stochastic;
    const bool is_undecided = data.is_noise_unknown && data.repeats == RepeatEvidence::inconclusive;
    needs_repeats = is_undecided && !is_stochastic && (is_probability || data.is_tied_table);
    // Few readings can always be interpolated, so a good fit does not show a stochastic
    // simulator's output to be exact.
    bool is_noisy =
        data.has_known_noise ||
        (data.repeats == RepeatEvidence::noisy && (!is_clipped || saturation.is_flag)) ||
        (is_stochastic && (is_probability || data.is_tied_table) && data.is_noise_unknown) ||
        (is_stochastic && is_undecided && !is_clipped && !is_constant(data.data.values) &&
         (is_noise_testable || data.compute_quantum() > 0)) ||
        (needs_repeats && (is_noise_testable || is_constraint));
    if (!is_noisy) {
      if (!selected.warped) {
        selected.warped = ModelFitter{axes, OutputData{selection_source}, parameters}.select();
      }
      choice = ModelFitter{axes, data, parameters}.update(*selected.warped);
      is_exact = data.is_known_exact() || (is_undecided && is_noise_negligible());
      is_noisy =
          !is_exact && !is_clipped &&
          (is_stochastic ||
           (is_noise_testable && compute_noise_share() > parameters.noise_test.least_noise_share));
    }
    if (is_noisy) {
      fit_mean(axes, selection_source, selected);
    }
  }

  OutputData data;
  ModelChoice choice;
  std::optional<MeanModel> mean;
  bool is_exact = false;
  /// No model can tell whether the output is random, and the repeats so far are too few.
  bool needs_repeats = false;

 private:
  void fit_mean(const std::vector<Axis>& axes, const OutputSource& selection_source,
                SelectedModels& selected) {
    const ModelParameters& parameters = *selection_source.parameters;
    if (!selected.mean) {
      selected.mean = MeanFitter{axes, OutputData{selection_source}, parameters}.select();
    }
    data.saturation = {};
    choice = mean.emplace(MeanFitter{axes, data, parameters}.update(*selected.mean)).get_choice();
  }

  /// The estimated noise variance, as a share of the variance of the latent values.
  [[nodiscard]] double compute_noise_share() const {
    return choice.parameters.noise_variance /
           std::pow(compute_spread(choice.transform.apply(data.data).values), 2);
  }

  /// Rounding to a quantum q looks like noise of variance q^2 / 12.
  [[nodiscard]] bool is_noise_negligible() const {
    const double rounding =
        choice.transform.side == 0 ? std::pow(data.compute_quantum(), 2) / 7 : 0;
    return compute_noise_share() < 1e-6 ||
           choice.parameters.noise_variance <
               std::max(rounding, 100 * min_noise_ratio * choice.parameters.variance);
  }
};

}  // namespace nashkit::detail

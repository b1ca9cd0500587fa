#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/gp/censoring.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/models/model_selection.hpp>
#include <nashkit/gp/hyperparameters.hpp>
#include <nashkit/gp/observations.hpp>
#include <nashkit/gp/process.hpp>

namespace nashkit::detail {

/// A flag is the sign of a process of variance 1, conditioned by expectation propagation. The
/// length scales keep the proportions that a regression found, and cross-validation sets their
/// size. `sites` receives the observations of the process.
inline GaussianProcess fit_flag_process(CensoredObservations labels, const ModelChoice& regression,
                                        bool is_exact, Observations& sites) {
  constexpr double max_anisotropy = 3;
  labels.limits = make_vector(labels.signs.size(), 0);
  // One distant observation stands for a prior on the mean.
  const Observations prior{.points = make_constant<Matrix>(1, labels.points.cols(), -1e3),
                           .values = make_vector(1, 0),
                           .noise_variances = make_vector(1, 0)};
  const Vector& scales = regression.parameters.length_scales;
  Hyperparameters best;
  double best_score = -infinity;
  for (const double length : {0.1, 0.25, 0.6, 1.5, 4.0}) {
    const auto resize = [length, shortest = find_minimum(scales)](auto scale) {
      return length * select_min(scale / shortest, +max_anisotropy);
    };
    const Hyperparameters parameters{.length_scales = map_entries(scales, resize),
                                     .variance = 1,
                                     .noise_variance = is_exact ? 1e-8 : 0.05};
    const CensoredPosterior posterior{{prior, regression.get_kernel(), parameters}, labels};
    if (const double score = posterior.compute_cross_validation_score();
        score > best_score || best_score == -infinity) {
      best_score = score;
      best = parameters;
      sites = prior;
      posterior.append_sites(sites);
    }
  }
  return {sites, regression.get_kernel(), best};
}

}  // namespace nashkit::detail

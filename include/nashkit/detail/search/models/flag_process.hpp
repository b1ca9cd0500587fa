#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/gp/censoring.hpp>
#include <nashkit/detail/search/models/model_selection.hpp>
#include <nashkit/gp/process.hpp>
#include <nashkit/gp/types.hpp>

namespace nashkit::detail {

/// A flag is the sign of a process of variance 1, conditioned by expectation propagation. The
/// length scales keep the proportions that a regression found, and cross-validation sets their
/// size. `sites` receives the observations of the process.
inline GaussianProcess fit_flag_process(CensoredObservations labels, const ModelChoice& regression,
                                        bool is_exact, const ModelParameters& tuning,
                                        Observations& sites) {
  labels.limits = Vector::Zero(labels.signs.size());
  // One distant observation stands for a prior on the mean.
  const Observations prior{.points = Matrix::Constant(1, labels.points.cols(), -1e3),
                           .values = Vector::Zero(1),
                           .noise_variances = Vector::Zero(1)};
  const Vector& scales = regression.parameters.length_scales;
  const Vector proportions = (scales / scales.minCoeff()).cwiseMin(tuning.max_flag_anisotropy);
  Hyperparameters best;
  double best_score = -infinity;
  for (const double length : tuning.flag_length_scales) {
    const Hyperparameters parameters{
        .length_scales = length * proportions,
        .variance = 1,
        .noise_variance = is_exact ? 1e-8 : tuning.flag_noise_variance};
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

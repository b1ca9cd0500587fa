#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/kriging_system.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/types.hpp>

namespace nashkit::detail {

/// The kriging system of observations whose repeats are not merged, so that each can be left out.
inline KrigingSystem make_unpooled_system(const Observations& data, const AnyKernel& kernel,
                                          const Hyperparameters& parameters) {
  const Matrix scaled =
      scale_points(data.points, get_row(data.points, 0), parameters.length_scales);
  const Vector nuggets =
      (data.noise_variances.array() + parameters.noise_variance) / parameters.variance;
  return {compute_lower_correlations(kernel, scaled), nuggets, data.values, parameters.mean};
}

/// The prediction of each observation from all the others, with the hyperparameters and the mean
/// held fixed [Rasmussen2006]. With P = C^-1, its error is (P e)_a / P_aa, and the variance of that
/// error, noise included, is variance / P_aa.
inline Prediction predict_left_out(const Observations& data, const AnyKernel& kernel,
                                   const Hyperparameters& parameters) {
  const KrigingSystem system = make_unpooled_system(data, kernel, parameters);
  const Eigen::ArrayXd precisions = system.compute_lower_inverse().diagonal();
  return {.mean = data.values.array() - system.weights.array() / precisions,
          .variance = parameters.variance / precisions};
}

}  // namespace nashkit::detail

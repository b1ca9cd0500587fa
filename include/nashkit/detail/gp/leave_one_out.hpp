#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/gp/kriging_system.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/gp/hyperparameters.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/observations.hpp>
#include <nashkit/gp/prediction.hpp>

namespace nashkit::detail {

/// The kriging system of observations whose repeats are not merged, so that each can be left out.
inline KrigingSystem make_unpooled_system(const Observations& data, const AnyKernel& kernel,
                                          const Hyperparameters& parameters) {
  Matrix scaled = data.points;
  for (Index j = 0; j < scaled.cols(); ++j) {
    double* column = get_column_data(scaled, j);
    transform_entries(
        column, scaled.rows(), [scale = parameters.length_scales[j]](auto x) { return x / scale; },
        column);
  }
  const auto to_nugget = [&](auto known) {
    return (known + parameters.noise_variance) / parameters.variance;
  };
  return {compute_lower_correlations(kernel, scaled), map_entries(data.noise_variances, to_nugget),
          data.values, parameters.mean};
}

/// The prediction of each observation from all the others, with the hyperparameters and the mean
/// held fixed [Rasmussen2006]. With P = C^-1, its error is (P e)_a / P_aa, and the variance of that
/// error, noise included, is variance / P_aa.
inline Prediction predict_left_out(const Observations& data, const AnyKernel& kernel,
                                   const Hyperparameters& parameters) {
  const KrigingSystem system = make_unpooled_system(data, kernel, parameters);
  const Matrix precision = system.lower_inverse();
  Prediction left_out{.mean = data.values, .variance = Vector(data.values.size())};
  for (Index a = 0; a < data.values.size(); ++a) {
    left_out.mean[a] -= system.weights[a] / precision(a, a);
    left_out.variance[a] = parameters.variance / precision(a, a);
  }
  return left_out;
}

}  // namespace nashkit::detail

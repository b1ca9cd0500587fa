#pragma once

#include <nashkit/core/types.hpp>
#include <optional>

namespace nashkit {

/// The data that a Gaussian process is conditioned on. At most 10,000 observations.
struct Observations {
  Matrix points{};           ///< One to a row. Points may repeat.
  Vector values{};           ///< One for each row of `points`.
  Vector noise_variances{};  ///< The known noise of each value, or empty.
};

/// The parameters of a Gaussian process, in the units of the observations.
struct Hyperparameters {
  Vector length_scales{};        ///< One for each variable.
  double variance = 1;           ///< The prior variance of the process.
  double noise_variance = 0;     ///< Is added to each observation's known noise variance.
  std::optional<double> mean{};  ///< If absent it is estimated, and its error is predicted too.
};

/// The marginal posterior of the latent function, without observation noise.
struct Prediction {
  Vector mean;      ///< One entry for each point.
  Vector variance;  ///< One entry for each point.
};

/// The joint posterior of the latent function, without observation noise.
struct JointPrediction {
  Vector mean;        ///< One entry for each point.
  Matrix covariance;  ///< One row and one column for each point.
};

/// The linearisation of the posterior mean at a point.
struct Tangent {
  double value;     ///< The posterior mean.
  Vector gradient;  ///< Its gradient, in the units of the observations.
};

}  // namespace nashkit

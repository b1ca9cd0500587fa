#pragma once

#include <memory>
#include <nashkit/core/types.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/types.hpp>

namespace nashkit {

/// A Gaussian process with a constant mean, conditioned on observations [Rasmussen2006]. `fit`
/// chooses the hyperparameters; this class takes them as given. It is immutable and cheap to copy.
class GaussianProcess {
 public:
  /// Conditions the process on `data`.
  GaussianProcess(const Observations& data, AnyKernel kernel, const Hyperparameters& parameters);

  /// The hyperparameters, in the units of the observations.
  [[nodiscard]] const Hyperparameters& hyperparameters() const;
  /// The correlation function.
  [[nodiscard]] const AnyKernel& kernel() const;
  /// The constant mean, given or estimated.
  [[nodiscard]] double trend() const;
  /// The log likelihood of the observations, with repeats merged into their means.
  [[nodiscard]] double log_likelihood() const;

  /// The posterior mean at each row, which costs far less than the variance.
  [[nodiscard]] Vector mean(MatrixView points) const;
  /// The posterior mean at one point, and its gradient there.
  [[nodiscard]] Tangent tangent(VectorView point) const;
  /// The posterior mean and variance at each row.
  [[nodiscard]] Prediction predict(MatrixView points) const;
  /// The posterior mean and covariance at the rows, of which there may be 10,000.
  [[nodiscard]] JointPrediction joint(MatrixView points) const;

 private:
  struct Posterior;
  std::shared_ptr<const Posterior> posterior_;
};

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/gp/process_impl.hpp>
#endif

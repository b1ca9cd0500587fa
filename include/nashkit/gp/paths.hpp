#pragma once

#include <cstdint>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/gp/joint_sampler.hpp>
#include <nashkit/gp/process.hpp>

namespace nashkit {

/// Joint draws of a process at fixed points, which can be conditioned on further observations.
class SamplePaths {
 public:
  /// Draws `count` paths at the rows of `points`: at most 10^8 numbers in all.
  SamplePaths(const GaussianProcess& process, MatrixView points, Index count,
              std::uint64_t seed = 0);

  /// A row for each point and a column for each path.
  [[nodiscard]] const Matrix& values() const { return values_; }

  /// Conditions the paths on an observation at their point `row`, with no new factorisation
  /// [Chevalier2014]: path += cov(., x) (value - path(x) - noise) / (var(x) + noise variance).
  void update(Index row, double value, double noise_variance = 0);

 private:
  Random random_;
  double prior_variance_;
  detail::JointSampler<double> sampler_;
  Matrix values_;
};

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/gp/paths_impl.hpp>
#endif

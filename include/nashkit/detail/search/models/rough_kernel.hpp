#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/gp/hyperparameter_estimation.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/numerics/vector_exp.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/process.hpp>
#include <nashkit/gp/types.hpp>
#include <vector>

namespace nashkit::detail {

/// A radial kernel with a second, short-range part: c(r) = (1 - share) smooth(r) + share exp(-r /
/// range). It models an exact output with steps or kinks, such as one that rounds a variable.
/// Unlike a noise variance, it interpolates, and keeps close points alike.
template <Profile P>
class RoughKernel {
 public:
  RoughKernel(double share, double range) : share_{share}, range_{range} {}

  void correlate(const MatrixView& points, const VectorView& point, VectorRef out) const {
    const Parts parts = compute_parts(compute_distances(points, point));
    out = parts.smooth + parts.rough;
  }

  void add_gradient(const MatrixView& points, const VectorView& point, const VectorView& weights,
                    VectorRef out) const {
    add_weighted_squares(points, point, weights, compute_decay(compute_distances(points, point)),
                         out);
  }

  void add_slope(const MatrixView& points, const VectorView& point, const VectorView& weights,
                 VectorRef out) const {
    add_weighted_offsets(points, point, weights, compute_decay(compute_distances(points, point)),
                         out);
  }

 private:
  /// The two terms of c.
  struct Parts {
    Vector smooth;
    Vector rough;
  };

  [[nodiscard]] Parts compute_parts(const Eigen::ArrayXd& distances) const {
    Parts parts{.smooth = (1 - share_) * P::polynomial(distances),
                .rough = Vector::Constant(distances.size(), share_)};

    multiply_by_exp_of_minus(parts.smooth, P::exponent(distances));
    multiply_by_exp_of_minus(parts.rough, Eigen::ArrayXd{distances / range_});
    return parts;
  }

  /// As in `Profile`: the mean of the two parts' own, weighted by their shares of c.
  [[nodiscard]] Eigen::ArrayXd compute_decay(const Eigen::ArrayXd& distances) const {
    const Parts parts = compute_parts(distances);
    Eigen::ArrayXd decay = P::decay(distances);
    for (Index a = 0; a < decay.size(); ++a) {
      const double share =
          parts.rough[a] > 0 ? parts.rough[a] / (parts.rough[a] + parts.smooth[a]) : 0;
      decay[a] = std::lerp(decay[a], 1 / ((distances[a] + epsilon) * range_), share);
    }
    return decay;
  }

  double share_;
  double range_;
};

/// The process of exact data, with the fitted noise variance turned into roughness of the likeliest
/// range. `is_squared_exponential` is as in `ModelChoice`.
inline GaussianProcess condition_rough_process(const Observations& data,
                                               bool is_squared_exponential,
                                               const Hyperparameters& fitted,
                                               const ModelParameters& tuning) {
  Hyperparameters parameters = fitted;
  parameters.variance += fitted.noise_variance;
  parameters.noise_variance = min_noise_ratio * parameters.variance;
  // The points are divided by the length scales, and the ranges are shares of the cube's width.
  const double width = 1 / fitted.length_scales.minCoeff();
  const double share = fitted.noise_variance / parameters.variance;
  std::vector<GaussianProcess> processes;
  processes.reserve(tuning.roughness_ranges.size());
  for (const double range : tuning.roughness_ranges) {
    processes.emplace_back(data,
                           is_squared_exponential
                               ? AnyKernel{RoughKernel<SquaredExponential>{share, range * width}}
                               : AnyKernel{RoughKernel<Matern52>{share, range * width}},
                           parameters);
  }
  return *std::ranges::max_element(processes, {}, &GaussianProcess::log_likelihood);
}

}  // namespace nashkit::detail

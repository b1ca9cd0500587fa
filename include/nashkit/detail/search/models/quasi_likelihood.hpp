#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/gp/hyperparameter_estimation.hpp>
#include <nashkit/detail/gp/kriging_system.hpp>
#include <nashkit/detail/search/models/output_transform.hpp>
#include <nashkit/gp/types.hpp>

namespace nashkit::detail {

/// A link f = g(m) between the mean m of an output and a latent value, and the function V(m) to
/// which the output's variance is proportional [Wedderburn1974].
struct QuasiFamily {
  [[nodiscard]] Eigen::ArrayXd compute_means(Eigen::ArrayXd latent) const {
    for (double& value : latent) {
      value = link.to_output(value);
    }
    return latent;
  }

  /// dm / df.
  [[nodiscard]] Eigen::ArrayXd compute_slopes(const Eigen::ArrayXd& latent) const {
    if (link.is_logit()) {
      return link.span / (2 + 2 * latent.cosh());
    }
    return (link.side * latent).exp();
  }

  /// V(m): 1 for the identity, |m - pivot|^power for the logarithm, and Bernoulli's for the logit.
  [[nodiscard]] Eigen::ArrayXd compute_variances(const Eigen::ArrayXd& latent) const {
    if (link.is_logit()) {
      return link.span * compute_slopes(latent);
    }
    return (power * link.side * latent).exp();
  }

  OutputTransform link{};
  double power = 1;
};

/// The Gaussian observations of f that match the quasi-likelihood's gradient and expected curvature
/// at `latent`: z = f + (y - m) / m', with the variance phi V(m) / m'^2. `dispersions` are the phi
/// of the readings y.
inline Observations linearize(const QuasiFamily& family, const Eigen::ArrayXd& readings,
                              const Eigen::ArrayXd& dispersions, const Eigen::ArrayXd& latent) {
  const Eigen::ArrayXd slopes = family.compute_slopes(latent);
  return {.values = latent + (readings - family.compute_means(latent)) / slopes,
          .noise_variances = dispersions * family.compute_variances(latent) / slopes.square()};
}

/// Moves `latent` to the posterior mode under a Gaussian-process prior with these `correlations`
/// and this `variance`, by Fisher scoring. The regression on the linearised observations there is
/// the Laplace approximation [Rasmussen2006]. Returns the system of the last step.
inline KrigingSystem find_posterior_mode(const QuasiFamily& family, const Eigen::ArrayXd& readings,
                                         const Eigen::ArrayXd& dispersions,
                                         const Matrix& correlations, double variance,
                                         Eigen::ArrayXd& latent) {
  constexpr Index max_iterations = 16;
  constexpr Index undamped_iterations = 8;
  constexpr double max_step = 1.5;
  constexpr double tolerance = 0.02;
  for (Index iteration = 1;; ++iteration) {
    const Observations working = linearize(family, readings, dispersions, latent);
    const Vector nuggets = working.noise_variances.array() / variance + min_noise_ratio;
    KrigingSystem system{correlations, nuggets, working.values, std::nullopt};
    const Eigen::ArrayXd step =
        working.values.array() - nuggets.array() * system.weights.array() - latent;
    if (family.link.side == 0) {
      latent += step;
      return system;
    }
    latent += (iteration > undamped_iterations ? 0.5 : 1) * step.min(max_step).max(-max_step);
    if (step.abs().maxCoeff() < tolerance || iteration == max_iterations) {
      return system;
    }
  }
}

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/hyperparameter_estimation.hpp>
#include <nashkit/detail/gp/kriging_system.hpp>
#include <nashkit/detail/search/models/quasi_likelihood.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/process.hpp>
#include <nashkit/gp/types.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// Evidence about the variance of an output at each point: a sum of squares, whose expectation is
/// the variance times the degrees of freedom.
struct SquareSums {
  /// Pearson's estimate of phi, if the variances are phi times `variances`.
  [[nodiscard]] double estimate_dispersion(const Eigen::ArrayXd& variances) const {
    return (sums / variances).sum() / degrees_of_freedom.sum();
  }

  /// The variance of a standardised square, which is 2 for normal noise and more for heavy tails.
  [[nodiscard]] double estimate_square_variance(const Eigen::ArrayXd& variances) const {
    return (sums / (estimate_dispersion(variances) * variances) - degrees_of_freedom)
               .square()
               .sum() /
           degrees_of_freedom.sum();
  }

  /// The normal log likelihood at that phi, up to a constant.
  [[nodiscard]] double compute_log_likelihood(const Eigen::ArrayXd& variances) const {
    return -(degrees_of_freedom * (estimate_dispersion(variances) * variances).log()).sum() / 2;
  }

  Eigen::ArrayXd sums;
  Eigen::ArrayXd degrees_of_freedom;
};

/// The variance of a reading at x, phi exp(h(x)) V(m(x)). The second process h is 0 unless the data
/// support it. This is a double generalised linear model [Smyth1989]; compare [Binois2018].
struct NoiseModel {
  /// Sets the power of V to the most probable one. The likelihood is tempered for heavy tails.
  void select_power(const SquareSums& squares, const Eigen::ArrayXd& latent,
                    const MeanModelParameters& parameters) {
    const auto get_variances = [&](double power) {
      return QuasiFamily{.link = family.link, .power = power}.compute_variances(latent);
    };
    double weight = 0;
    for (const double power : parameters.variance_powers) {
      weight = std::max(weight, 2 / squares.estimate_square_variance(get_variances(power)));
    }
    family.power = std::ranges::max(parameters.variance_powers, {}, [&](double power) {
      return std::min(weight, 1.0) * squares.compute_log_likelihood(get_variances(power)) -
             std::pow((power - 1) / parameters.power_prior_deviation, 2) / 2;
    });
  }

  /// Fits h to the standardised squares, by quasi-Poisson regression. That lowers the variance only
  /// slowly in a region that has shown no rare event.
  void fit_process(const Matrix& points, const SquareSums& squares, const Eigen::ArrayXd& latent,
                   const MeanModelParameters& parameters) {
    const Eigen::ArrayXd variances = family.compute_variances(latent);
    const Eigen::ArrayXd ratios =
        squares.sums / (dispersion * variances * squares.degrees_of_freedom);
    const Eigen::ArrayXd dispersions =
        std::max(squares.estimate_square_variance(variances), parameters.least_square_variance) /
        squares.degrees_of_freedom;
    const AnyKernel kernel = Radial<Matern52>{};
    const Vector scales =
        Vector::Constant(points.cols(), std::exp(get_typical_log_scale(points.cols())));
    const Matrix correlations =
        compute_lower_correlations(kernel, scale_points(points, get_row(points, 0), scales));
    const auto compute_evidence = [&](double variance) {
      const KrigingSystem system{correlations, dispersions / variance, ratios, std::nullopt};
      return -(static_cast<double>(ratios.size()) * std::log(variance) +
               compute_log_determinant(system.factor) +
               system.compute_residual_square() / variance) /
             2;
    };
    constexpr double negligible_variance = 1e-6;
    const double variance = parameters.dispersion_process_variance;
    process.reset();
    if (compute_evidence(variance) + parameters.dispersion_process_log_prior >
        compute_evidence(negligible_variance)) {
      const QuasiFamily poisson{.link = {.side = 1}, .power = 1};
      Eigen::ArrayXd logarithms = Eigen::ArrayXd::Zero(ratios.size());
      find_posterior_mode(poisson, ratios, dispersions, correlations, variance, logarithms);
      Observations working = linearize(poisson, ratios, dispersions, logarithms);
      working.points = points;
      process.emplace(working, kernel,
                      Hyperparameters{.length_scales = scales, .variance = variance});
    }
  }

  /// phi exp(h(x)) at each row of `points`.
  [[nodiscard]] Eigen::ArrayXd compute_dispersions(const Matrix& points) const {
    if (!process) {
      return Eigen::ArrayXd::Constant(points.rows(), dispersion);
    }
    return dispersion * process->mean(points).array().exp();
  }

  /// The variance of a reading at each row of `points`, in the units of the output.
  [[nodiscard]] Eigen::ArrayXd compute_variances(const Matrix& points,
                                                 const Eigen::ArrayXd& latent) const {
    return compute_dispersions(points) * family.compute_variances(latent);
  }

  /// The same on the latent scale.
  [[nodiscard]] Eigen::ArrayXd compute_latent_variances(const Matrix& points,
                                                        const Eigen::ArrayXd& latent) const {
    // Far out on a link a reading says nothing, and single precision must still hold its variance.
    constexpr double max_linked_variance = 1e12;
    const Eigen::ArrayXd variances =
        compute_variances(points, latent) / family.compute_slopes(latent).square();
    return family.link.side == 0
               ? variances
               : (variances < max_linked_variance).select(variances, max_linked_variance).eval();
  }

  QuasiFamily family{};
  double dispersion = 1;                     ///< phi.
  std::optional<GaussianProcess> process{};  ///< h.
};

}  // namespace nashkit::detail

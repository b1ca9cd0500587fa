#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/types.hpp>
#include <optional>

namespace nashkit {

/// The options of `fit`.
struct FitOptions {
  AnyKernel kernel = Radial<Matern52>{};  ///< The correlation function.
  bool estimate_noise = true;             ///< Fit a noise variance, on top of any known noise.
  bool prior = true;       ///< Add a weak prior; without it, plain maximum likelihood.
  Vector widths{};         ///< The extent of each variable; by default that of the points.
  double shortest = 0.01;  ///< The lower bound of a length scale, as a multiple of `widths`.
  double longest = 100;    ///< The upper bound, in the same unit.
  std::optional<Hyperparameters> start{};  ///< A warm start, such as the last fit's.
  Index restarts = 0;                      ///< The number of additional random starts.
  double tolerance = 1e-3;                 ///< On the log likelihood.
};

}  // namespace nashkit

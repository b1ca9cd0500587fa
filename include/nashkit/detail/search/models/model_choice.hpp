#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/search/models/output_transform.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/types.hpp>

namespace nashkit::detail {

/// A kernel, the transforms of the inputs and the output, and their fitted hyperparameters.
struct ModelChoice {
  bool is_squared_exponential = false;  ///< The squared exponential kernel, rather than Matern 5/2.
  bool has_log_inputs = false;          ///< As in `InputWarp`.
  OutputTransform transform{};          ///< For a `MeanModel`, its link.
  Hyperparameters parameters{};         ///< Without length scales until it is fitted.
  double score = -infinity;             ///< The log posterior of a warped process.
  double variance_power = 1;            ///< For a `MeanModel`, as in `QuasiFamily`.
  double dispersion = 1;                ///< For a `MeanModel`, as in `NoiseModel`.

  [[nodiscard]] AnyKernel get_kernel() const {
    return is_squared_exponential ? AnyKernel{Radial<SquaredExponential>{}}
                                  : AnyKernel{Radial<Matern52>{}};
  }
};

/// The tolerance on the log posterior of `point_count` points. With many, the last iterations
/// change no prediction, and would take most of a step's time.
inline double get_fit_tolerance(Index point_count) {
  constexpr double least = 0.01;
  constexpr double small_count = 64;
  return least *
         std::clamp(std::pow(static_cast<double>(point_count) / small_count, 5), 1.0, 300.0);
}

}  // namespace nashkit::detail

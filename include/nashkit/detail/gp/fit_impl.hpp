#pragma once

#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/gp/hyperparameter_estimation.hpp>
#include <nashkit/gp/fit.hpp>  // IWYU pragma: keep
#include <nashkit/gp/fit_options.hpp>
#include <nashkit/gp/process.hpp>
#include <nashkit/gp/types.hpp>

namespace nashkit {

NASHKIT_INLINE GaussianProcess fit(const Observations& data, const FitOptions& options) {
  return {data, options.kernel, detail::estimate_hyperparameters(data, options).parameters};
}

}  // namespace nashkit

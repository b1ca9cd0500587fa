#pragma once

#include <nashkit/core/error.hpp>   // IWYU pragma: export
#include <nashkit/core/format.hpp>  // IWYU pragma: export
#include <nashkit/gp/fit_options.hpp>
#include <nashkit/gp/process.hpp>
#include <nashkit/gp/types.hpp>

namespace nashkit {

/// Estimates the length scales, variance and noise by maximum a posteriori, or by maximum
/// likelihood if `options.prior` is false [Rasmussen2006]. Returns the process conditioned on
/// `data`.
[[nodiscard]] GaussianProcess fit(const Observations& data, const FitOptions& options = {});

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/gp/fit_impl.hpp>
#endif

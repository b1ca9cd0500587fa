#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/text_formatter.hpp>
#include <nashkit/search/model_checks.hpp>
#include <string>

namespace nashkit {

NASHKIT_INLINE std::string to_string(const CrossValidation& validation) {
  std::string text =
      fmt::format("leave-one-out errors of {} evaluations", validation.errors.rows());
  const std::size_t width = detail::get_longest_size(validation.output_names);
  for (Index k = 0; k < validation.rms_errors.size(); ++k) {
    text +=
        fmt::format("\n  {:{}}  rms error {:<9.3g}  R^2 {:<7.4f}  within the 95% interval {:.0f}%",
                    validation.output_names[k], width, validation.rms_errors[k],
                    validation.r_squared[k], 100 * validation.coverage[k]);
  }
  return text;
}

}  // namespace nashkit

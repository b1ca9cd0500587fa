#pragma once

#include <fmt/format.h>

#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/text_formatter.hpp>
#include <string_view>

namespace nashkit::detail {

NASHKIT_INLINE fmt::format_context::iterator write_text(
    const fmt::formatter<std::string_view>& formatter, std::string_view text,
    fmt::format_context& context) {
  return formatter.format(text, context);
}

}  // namespace nashkit::detail

#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <nashkit/core/format.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace nashkit::detail {

/// The width of a column that holds these texts.
inline std::size_t get_longest_size(const std::vector<std::string>& texts) {
  std::size_t size = 0;
  for (const std::string& text : texts) {
    size = std::max(size, text.size());
  }
  return size;
}

/// Writes `text` with the width and alignment that `formatter` has parsed.
fmt::format_context::iterator write_text(const fmt::formatter<std::string_view>& formatter,
                                         std::string_view text, fmt::format_context& context);

/// Base of the formatter of any type that has a `to_string`.
template <class Value>
struct TextFormatter : fmt::formatter<std::string_view> {
  fmt::format_context::iterator format(const Value& value, fmt::format_context& context) const {
    return write_text(*this, to_string(value), context);
  }
};

}  // namespace nashkit::detail

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/core/text_formatter_impl.hpp>
#endif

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

/// Base of the formatter of any type that has a `to_string`.
template <class Value>
struct TextFormatter : fmt::formatter<std::string_view> {
  fmt::format_context::iterator format(const Value& value, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(to_string(value), context);
  }
};

}  // namespace nashkit::detail

#pragma once

#include <fmt/format.h>

#include <nashkit/core/error.hpp>
#include <nashkit/core/types.hpp>
#include <span>
#include <string_view>

namespace nashkit::detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_invalid_argument(fmt::string_view message,
                                                                          fmt::format_args values) {
  throw InvalidArgument{fmt::vformat(message, values)};
}

/// Throws `InvalidArgument` unless `condition` is true, in release builds too.
template <class... Values>
  requires(fmt::is_formattable<Values>::value && ...)
void require(bool condition, fmt::format_string<const Values&...> message,
             const Values&... values) {
  if (!condition) [[unlikely]] {
#if FMT_VERSION >= 100000
    throw_invalid_argument(message.get(), fmt::make_format_args(values...));
#else
    throw_invalid_argument(message, fmt::make_format_args(values...));
#endif
  }
}

inline void check_range(std::string_view field, Index value, Index lower, Index upper) {
  require(lower <= value && value <= upper, "{} is {}; it must be from {} to {}", field, value,
          lower, upper);
}

inline void check_variances(std::string_view field, const auto& variances) {
  for (const double variance : std::span<const double>(variances.data(), variances.size())) {
    require(variance >= 0 && variance < infinity,
            "{} holds {}; a variance must be finite and at least 0", field, variance);
  }
}

}  // namespace nashkit::detail

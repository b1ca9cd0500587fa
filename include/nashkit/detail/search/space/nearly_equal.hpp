#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/text.hpp>

namespace nashkit::detail {

/// Whether one number may be the other, saved with ten significant digits. Two NaNs are equal.
inline bool are_nearly_equal(double first, double second) {
  return std::isnan(first) == std::isnan(second) &&
         !(std::abs(first - second) > 1e-9 * std::max(std::abs(first), std::abs(second)));
}

/// The same, or with the three digits that a spreadsheet keeps of a number with an exponent.
inline bool is_rounded_from(double saved, double exact) {
  const bool has_exponent = std::abs(exact) < 1e-4 || std::abs(exact) >= 1e16;
  return are_nearly_equal(saved, exact) ||
         (has_exponent && parse_number(fmt::format("{:.2e}", exact)) == saved);
}

inline bool are_nearly_equal(const Vector& first, const Vector& second) {
  return std::equal(first.data(), first.data() + first.size(), second.data(),
                    second.data() + second.size(),
                    [](double a, double b) { return are_nearly_equal(a, b); });
}

}  // namespace nashkit::detail

#pragma once

#include <fmt/format.h>

#include <iterator>
#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <string>
#include <vector>

namespace nashkit::detail {

/// As `to_string`, with each value's name before it, unless the names are the numbered ones. A
/// value that has `labels` is the index of one.
inline std::string format_named_values(const Vector& values, const std::vector<std::string>& names,
                                       const std::vector<std::vector<std::string>>& labels = {}) {
  constexpr Index most = 20;
  const auto has_labels = [&](Index k) { return k < std::ssize(labels) && !labels[k].empty(); };
  bool is_named = false;
  for (Index k = 0; k < std::ssize(names); ++k) {
    const std::string& name = names[k];
    const bool is_numbered = name.size() > 1 && (name[0] == 'x' || name[0] == 'y') &&
                             name.find_first_not_of("0123456789", 1) == std::string::npos;
    is_named = is_named || !is_numbered || has_labels(k);
  }
  if (!is_named || std::ssize(names) < values.size()) {
    return nashkit::to_string(values, most);
  }
  std::string text;
  for (Index k = 0; k < values.size(); ++k) {
    text += fmt::format("{}{} = {}", k == 0 ? "(" : ", ", names[k],
                        has_labels(k) ? labels[k].at(static_cast<Index>(values[k]))
                                      : fmt::format("{:.7g}", values[k]));
  }
  return text + ')';
}

/// The rows that are played, with their probabilities.
inline std::string format_mixed_strategy(const Vector& strategy) {
  constexpr double least_shown = 5e-4;
  std::string text;
  for (Index row = 0; row < strategy.size(); ++row) {
    text += strategy[row] < least_shown
                ? ""
                : fmt::format("{}row {}: {:.3f}", text.empty() ? "" : ", ", row, strategy[row]);
  }
  return text;
}

}  // namespace nashkit::detail

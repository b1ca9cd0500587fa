#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/execution/output/log_text.hpp>
#include <nashkit/detail/search/limits.hpp>
#include <string_view>
#include <vector>

namespace nashkit::detail::output {

/// A line of a log that may hold the outputs without their names.
struct NumberLine {
  void parse(std::string_view line) {
    text = line;
    tokens.clear();
    token_count = value_count = 0;
    skip(line, " \t,;\"[]{}|");
    for (; !line.empty(); skip(line, " \t,;\"[]{}|")) {
      const std::string_view token = take_until(line, " \t,;\"[]{}|");
      value_count += is_value_like(token) ? 1 : 0;
      if (token_count++ <= max_outputs) {
        tokens.push_back(token);
      }
    }
  }

  /// Brackets may only enclose the whole line; R prints an index in them.
  [[nodiscard]] bool has_only_numbers() const {
    return value_count > 0 && value_count == token_count &&
           (!text.contains(']') || trim(text).ends_with(']'));
  }

  /// Whether its commas may be decimal marks.
  [[nodiscard]] bool may_have_decimal_commas() const {
    return !text.contains('.') && text.contains(',') && !text.contains(", ") &&
           2 * std::ranges::count(text, ',') <= std::ssize(tokens);
  }

  std::string_view text{};
  std::vector<std::string_view> tokens{};  ///< At most one more than `max_outputs`.
  std::size_t token_count = 0;
  std::size_t value_count = 0;
};

/// The numbers of the last run of lines of numbers, or else of its last line. `count` is the number
/// of outputs, or 0 if that is unknown.
inline std::vector<std::string_view> find_by_position(std::string_view log, std::size_t count) {
  std::string_view rest = log;
  NumberLine last;
  while (last.value_count < (count > 0 ? count : 2) &&
         (last.value_count == 0 || !is_value_like(last.tokens[0]))) {
    if (rest.empty()) {
      throw ReadError{count == 0
                          ? "its output has no line of numbers alone; to read lines such as "
                            "mass = 1.5, name the outputs in objectives"
                          : "its output has neither the outputs' names nor a line of numbers"};
    }
    last.parse(take_last_line(rest));
  }
  if (!last.has_only_numbers()) {
    throw AmbiguityError{fmt::format("its last line with numbers, {}, holds other text too",
                                     quote_line(log, last.text))};
  }
  std::vector<std::string_view> block = last.tokens;
  std::size_t line_count = 1;
  for (NumberLine line; !rest.empty() && std::ssize(block) <= max_outputs; ++line_count) {
    line.parse(take_last_line(rest));
    if (!line.has_only_numbers()) {
      break;
    }
    block.insert_range(block.begin(), line.tokens);
  }
  if (last.may_have_decimal_commas() && (line_count > 1 || count != 2)) {
    throw AmbiguityError{
        fmt::format("the commas of {} may be decimal marks", quote_line(log, last.text)),
        Remedy::conversion};
  }
  if (block.size() == (count > 0 ? count : line_count) && std::ssize(block) <= max_outputs) {
    return block;
  }
  if (count > 0 ? last.token_count != count : std::ssize(last.tokens) > max_outputs) {
    throw ReadError{fmt::format("its last line of numbers, {}, has {}; expected {}",
                                quote_line(log, last.text), last.token_count,
                                count > 0 ? fmt::to_string(count) : "fewer")};
  }
  return last.tokens;
}

}  // namespace nashkit::detail::output

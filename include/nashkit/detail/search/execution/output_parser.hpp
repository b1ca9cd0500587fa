#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/limits.hpp>
#include <optional>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace nashkit::detail {

/// Reads a program's outputs from the text that it wrote. If the text is ambiguous, it throws
/// `std::runtime_error` with the reason.
class OutputParser {
 public:
  /// `names` is empty if the outputs have none. It refers to both.
  OutputParser(std::string_view text, const std::vector<std::string>& names)
      : text_{text}, lower_{to_lower(text)}, names_{&names} {
    for (const auto line : text | std::views::split('\n')) {
      lines_.emplace_back(line.begin(), line.end());
    }
  }

  /// By `name = value` or by a table whose header has all the names, whichever comes last. Empty if
  /// the text gives no output by its name.
  [[nodiscard]] std::optional<Vector> read_by_name() const {
    std::vector<std::string_view> tokens;
    std::vector<std::string> missing;
    for (const std::string& name : *names_) {
      if (const std::optional<std::string_view> token = find_value(name)) {
        tokens.push_back(*token);
      } else {
        missing.push_back(name);
      }
    }
    if (std::vector<std::string_view> row = find_table_row();
        !row.empty() && (!missing.empty() || row[0].data() > tokens[0].data())) {
      return to_numbers(row);
    }
    if (!tokens.empty() && !missing.empty()) {
      throw std::runtime_error{
          fmt::format("its output gives no value of {}", fmt::join(missing, ", "))};
    }
    return tokens.empty() ? std::nullopt : std::optional{to_numbers(tokens)};
  }

  /// From the last run of lines that hold only numbers: all of it, or else its last line.
  [[nodiscard]] Vector read_by_position() const {
    std::vector<std::string_view> block;
    std::vector<std::string_view> last;
    Index line_count = 0;
    for (const std::string_view line : lines_ | std::views::reverse) {
      const std::vector<std::string_view> tokens = split_tokens(line);
      if (are_numeric(tokens)) {
        last = line_count++ == 0 ? tokens : last;
        block.insert(block.begin(), tokens.begin(), tokens.end());
      }
      if (line_count > 0 && (!are_numeric(tokens) || std::ssize(block) > max_outputs)) {
        break;
      }
    }
    const bool is_whole =
        names_->empty() ? std::ssize(block) == line_count : block.size() == names_->size();
    const std::vector<std::string_view>& tokens = is_whole ? block : last;
    if (tokens.empty() || (!names_->empty() && tokens.size() != names_->size())) {
      throw std::runtime_error{
          names_->empty()
              ? "its output has no line of numbers alone; to read lines such as mass = 1.5, name "
                "the outputs in objectives"
              : fmt::format(
                    "its output has no line such as {} = 1.5, and does not end in {} numbers",
                    names_->front(), names_->size())};
    }
    return to_numbers(tokens);
  }

 private:
  static constexpr std::string_view separators = " \t\r\n,;\"[]{}|";

  static std::vector<std::string_view> split_tokens(std::string_view line) {
    std::vector<std::string_view> tokens;
    for (std::size_t begin = line.find_first_not_of(separators); begin < line.size();) {
      const std::size_t end = std::min(line.find_first_of(separators, begin), line.size());
      tokens.push_back(line.substr(begin, end - begin));
      begin = line.find_first_not_of(separators, end);
    }
    return tokens;
  }

  /// Fortran fills a field with stars if the number does not fit.
  static bool is_numeric(std::string_view token) {
    return token.starts_with("**") || parse_number(token);
  }

  static bool are_numeric(const std::vector<std::string_view>& tokens) {
    return !tokens.empty() && std::ranges::all_of(tokens, is_numeric);
  }

  /// One for each output.
  [[nodiscard]] Vector to_numbers(const std::vector<std::string_view>& tokens) const {
    Vector values(tokens.size());
    for (Index k = 0; k < values.size(); ++k) {
      const std::optional<double> value = parse_number(tokens[k]);
      if (!value) {
        throw std::runtime_error{
            fmt::format("its output gives {} as \"{}\", which is not a number such as -1.5e3",
                        names_->empty() ? "a value" : (*names_)[k], tokens[k].substr(0, 40))};
      }
      values[k] = *value;
    }
    return values;
  }

  /// The last row below a header. Its rows start with a number, and the first line of words after
  /// one ends it.
  [[nodiscard]] std::vector<std::string_view> find_last_row(Index header_index,
                                                            std::size_t column_count) const {
    constexpr Index max_unit_lines = 2;
    std::vector<std::string_view> last;
    for (Index row = header_index + 1; row < std::ssize(lines_); ++row) {
      std::vector<std::string_view> tokens = split_tokens(lines_[row]);
      if (!tokens.empty() && is_numeric(tokens[0])) {
        last = std::move(tokens);
      } else if (std::ranges::any_of(lines_[row], is_letter) &&
                 (!last.empty() || row > header_index + max_unit_lines)) {
        break;
      }
    }
    if (!last.empty() && std::ranges::find_if_not(last, is_numeric) - last.begin() !=
                             static_cast<Index>(column_count)) {
      throw std::runtime_error{
          fmt::format("the last row of its table, \"{}\", does not have {} numbers",
                      fmt::join(last, " "), column_count)};
    }
    return last;
  }

  /// The outputs in the last table whose header has all the names, or none.
  [[nodiscard]] std::vector<std::string_view> find_table_row() const {
    for (Index index = std::ssize(lines_) - 2; index >= 0 && !names_->empty(); --index) {
      std::vector<std::string_view> header = split_tokens(lines_[index]);
      std::erase_if(header,
                    [](std::string_view token) { return token.starts_with('(') || token == "#"; });
      Rows columns;
      for (const std::string& name : *names_) {
        const auto exact = std::ranges::find(header, name);
        columns.push_back(
            (exact != header.end() ? exact : std::ranges::find(header, to_lower(name), to_lower)) -
            header.begin());
      }
      if (std::ranges::contains(columns, std::ssize(header)) ||
          std::ranges::any_of(header, is_numeric)) {
        continue;
      }
      if (const std::vector<std::string_view> row = find_last_row(index, header.size());
          !row.empty()) {
        std::vector<std::string_view> tokens;
        for (const Index column : columns) {
          tokens.push_back(row[column]);
        }
        return tokens;
      }
    }
    return {};
  }

  /// The value that follows a name that ends at `position`, past any unit in brackets. A word
  /// counts only after an equals sign, so that prose is skipped.
  [[nodiscard]] std::optional<std::string_view> find_token_after(std::size_t position) const {
    std::string_view rest = text_.substr(position, text_.find('\n', position) - position);
    const auto skip = [&](std::string_view letters) {
      rest.remove_prefix(std::min(rest.find_first_not_of(letters), rest.size()));
    };
    skip("\"' \t");
    if (rest.starts_with('(') || rest.starts_with('[')) {
      rest.remove_prefix(std::min(rest.find_first_of(")]"), rest.size() - 1) + 1);
      skip(" \t");
    }
    if (rest.starts_with("..") || rest.starts_with(". .")) {
      skip(". ");
    }
    const char mark = rest.empty() ? ' ' : rest[0];
    skip("=:,;");
    skip(" \t\"");
    std::size_t end = rest.find_first_of(separators);
    // A decimal comma or a thousands separator must not end a number early.
    while (end < rest.size() && end + 1 < rest.size() && is_digit(rest[end + 1]) &&
           (rest[end] == ',' ||
            (rest[end] == ' ' && end <= 3 && !rest.substr(0, end).contains('.')))) {
      end = rest.find_first_of(separators, end + 1);
    }
    const std::string_view token = rest.substr(0, end);
    const bool is_value = !token.empty() && (mark == '=' || is_numeric(token) ||
                                             is_digit(token[0]) || token == "null");
    return is_value ? std::optional{token} : std::nullopt;
  }

  /// The last value of a name. An occurrence that no other word precedes, as `stress` in `max
  /// stress`, comes first, and then one in the same case.
  [[nodiscard]] std::optional<std::string_view> find_value(const std::string& name) const {
    const std::string lower_name = to_lower(name);
    std::optional<std::string_view> best;
    int best_rank = 0;
    std::vector<std::string_view> phrases;  // each with the word before it
    for (std::size_t begin = lower_.find(lower_name); begin < lower_.size();
         begin = lower_.find(lower_name, begin + 1)) {
      const std::size_t end = begin + name.size();
      if ((begin > 0 && is_word_character(text_[begin - 1])) ||
          (end < text_.size() && is_word_character(text_[end]))) {
        continue;
      }
      const std::size_t previous = text_.substr(0, begin).find_last_not_of(" .-");
      const bool stands_alone = previous == std::string_view::npos || !is_letter(text_[previous]);
      const int rank = (stands_alone ? 2 : 0) + (text_.substr(begin).starts_with(name) ? 1 : 0);
      if (const std::optional<std::string_view> token =
              rank >= best_rank ? find_token_after(end) : std::nullopt) {
        best = token;
        best_rank = rank;
        const std::size_t first =
            stands_alone ? begin : text_.find_last_of(separators, previous) + 1;
        phrases.push_back(text_.substr(first, end - first));
      }
    }
    phrases.erase(std::ranges::unique(phrases).begin(), phrases.end());
    if (best_rank < 2 && phrases.size() > 1) {
      throw std::runtime_error{fmt::format(
          R"(its output has both "{}" and "{}"; name the output in full)", phrases[0], phrases[1])};
    }
    return best;
  }

  std::string_view text_;
  std::string lower_;
  const std::vector<std::string>* names_;
  std::vector<std::string_view> lines_;
};

}  // namespace nashkit::detail

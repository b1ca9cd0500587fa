#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <nashkit/detail/core/text.hpp>
#include <stdexcept>
#include <string>
#include <string_view>

/// Reads a solver's outputs from its log, by the grammar in docs/simulators.md.
namespace nashkit::detail::output {

/// What may make a refused log readable.
enum class Remedy : std::uint8_t {
  anchors,
  conversion,  ///< No anchor can select the value, so the log itself must change.
  none,        ///< The solver reported an error.
};

/// The log lacks a readable value of an output.
class ReadError : public std::runtime_error {
 public:
  explicit ReadError(const std::string& message, Remedy remedy = Remedy::anchors)
      : std::runtime_error{message}, remedy_{remedy} {}

  [[nodiscard]] Remedy get_remedy() const { return remedy_; }

 private:
  Remedy remedy_;
};

/// The log has two plausible readings.
class AmbiguityError : public ReadError {
 public:
  using ReadError::ReadError;
};

/// Removes a byte order mark and ANSI control sequences, and turns CRLF and CR into LF, in place.
inline void remove_terminal_codes(std::string& text) {
  const std::string_view source = text;
  std::size_t size = 0;
  std::size_t escape = source.find("\x1B[");
  std::size_t carriage_return = source.find('\r');
  for (std::size_t k = source.starts_with("\xEF\xBB\xBF") ? 3 : 0; k < source.size(); ++k) {
    escape = escape < k ? source.find("\x1B[", k) : escape;
    carriage_return = carriage_return < k ? source.find('\r', k) : carriage_return;
    const std::size_t end = std::min({escape, carriage_return, source.size()});
    std::memmove(&text[size], &text[k], end - k);
    size += end - k;
    k = end;
    if (k == escape) {
      for (k += 2; k < source.size() && source[k] >= ' ' && source[k] < '@';) {
        ++k;
      }
    } else if (k == carriage_return && !source.substr(k).starts_with("\r\n")) {
      text[size++] = '\n';
    }
  }
  text.resize(size);
}

/// A set of ASCII characters. `find_first_of` calls `memchr` for each character, which is too slow.
class CharacterSet {
 public:
  consteval CharacterSet(const char* members) {
    for (const char member : std::string_view{members}) {
      (member < 64 ? low_ : high_) |= std::uint64_t{1} << (member % 64);
    }
  }

  [[nodiscard]] bool contains(char letter) const {
    const unsigned byte = static_cast<unsigned char>(letter);
    return byte < 128 && (((byte < 64 ? low_ : high_) >> (byte % 64)) & 1U) != 0;
  }

 private:
  std::uint64_t low_ = 0;
  std::uint64_t high_ = 0;
};

/// Removes the leading members of `set` from `text`, and returns how many there were.
inline std::size_t skip(std::string_view& text, CharacterSet set) {
  std::size_t size = 0;
  while (size < text.size() && set.contains(text[size])) {
    ++size;
  }
  text.remove_prefix(size);
  return size;
}

/// Removes the characters before the first member of `ends` from `text`, and returns them.
inline std::string_view take_until(std::string_view& text, CharacterSet ends) {
  std::size_t size = 0;
  while (size < text.size() && !ends.contains(text[size])) {
    ++size;
  }
  const std::string_view token = text.substr(0, size);
  text.remove_prefix(size);
  return token;
}

inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

inline std::string_view take_last_line(std::string_view& text) {
  const std::size_t end = text.rfind('\n');
  const std::string_view line = text.substr(end + 1);
  text = text.substr(0, end == std::string_view::npos ? 0 : end);
  return line;
}

/// Whether `text` starts with `prefix`, whatever the case of their ASCII letters.
inline bool starts_with_folded(std::string_view text, std::string_view prefix) {
  return std::ranges::equal(text.substr(0, prefix.size()), prefix, [](char first, char second) {
    return to_lower(first) == to_lower(second);
  });
}

/// Whether `token` starts as a number does, or is what programs print in place of one.
inline bool is_value_like(std::string_view token) {
  skip(token, "+-.");
  const auto starts_with_word = [token](std::string_view word) {
    return starts_with_folded(token, word) &&
           (token.size() == word.size() || !is_word_character(token[word.size()]));
  };
  constexpr std::array<std::string_view, 5> words{"nan", "inf", "infinity", "n/a", "null"};
  return !token.empty() && (is_digit(token[0]) || token.starts_with("**") ||
                            (CharacterSet{"nNiI"}.contains(token[0]) &&
                             std::ranges::any_of(words, starts_with_word)));
}

inline bool is_warning(std::string_view line) {
  return to_lower(line.substr(0, 40)).contains("warn");
}

/// Whether the non-empty `line` ends in a colon or an opening bracket, or is a title such as
/// `LIMITS`.
inline bool is_heading(std::string_view line) {
  return CharacterSet{":{["}.contains(line.back()) ||
         (std::ranges::none_of(line, is_digit) && std::ranges::any_of(line, is_letter) &&
          !is_warning(line));
}

/// Whether `line` starts with the word `error` or `fatal`, or contains `error:`, and is neither a
/// quantity such as `error norm = 1e-6` nor a heading such as `Error norms:`.
inline bool is_error_message(std::string_view line) {
  skip(line, " \t*#!%-=<>[");
  std::string_view rest = line;
  const std::string_view word = take_until(rest, " \t:=]!*,");
  bool has_keyword =
      word.size() == 5 && (starts_with_folded(word, "error") || starts_with_folded(word, "fatal"));
  for (std::size_t colon = line.find(':', 5); !has_keyword && colon < line.size();
       colon = line.find(':', colon + 1)) {
    has_keyword = starts_with_folded(line.substr(colon - 5), "error");
  }
  if (!has_keyword || is_warning(line)) {
    return false;
  }
  line = trim(line);
  const std::size_t mark = line.find_first_of(":=");
  std::string_view value =
      trim(line.substr((mark < line.size() ? mark : line.find_last_of(" \t")) + 1));
  if (value.empty()) {
    return trim(rest) == ":";
  }
  const bool is_quantity = is_value_like(value) || starts_with_folded(value, "none");
  // An integer before further words is a code or a count, as in: ERROR: 3 elements are inverted
  const bool is_count =
      skip(value, "0123456789") > 0 && skip(value, " ") > 0 && is_letter(value[0]);
  return !is_quantity || is_count;
}

/// The line of `log` on which its substring `part` starts, in quotes and abridged.
inline std::string quote_line(std::string_view log, std::string_view part) {
  constexpr std::size_t reach = 80;
  const std::size_t position = part.data() - log.data();
  const std::size_t begin =
      std::max(log.substr(0, position).rfind('\n') + 1, position - std::min(position, reach));
  const std::size_t end = std::min(log.find('\n', position), position + reach);
  return fmt::format("\"{}\"", trim(log.substr(begin, end - begin)));
}

}  // namespace nashkit::detail::output

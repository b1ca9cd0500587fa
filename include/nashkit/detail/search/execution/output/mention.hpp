#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/execution/output/log_text.hpp>
#include <string_view>

namespace nashkit::detail::output {

/// An occurrence of an output in a log: its name, its anchor, or a row of a table.
struct Mention {
  enum class Form : std::uint8_t {
    assignment,  ///< A value follows `=`, `:`, a row of dots or an anchor.
    pair,        ///< A number follows blanks or a delimiter.
    row,
    unclear,  ///< Prose, or more than one number.
  };

  /// Whether `earlier` may be the result in place of this mention.
  [[nodiscard]] bool conflicts_with(const Mention& earlier) const {
    const auto differ = [](std::string_view first, std::string_view second) {
      return !first.empty() && !second.empty() && first != second;
    };
    if (label == earlier.label) {
      return differ(name, earlier.name) || differ(unit, earlier.unit);
    }
    return label != 0 ||
           (form != Form::row && earlier.form != Form::row && differ(unit, earlier.unit));
  }

  std::string_view value{};  ///< It points into the mention's line, even if it is empty.
  Form form = Form::unclear;
  std::uint64_t label = 0;    ///< A hash of the words that qualify it, or 0 if there are none.
  std::string_view name{};    ///< As the log spells it.
  std::string_view unit{};    ///< The word after the value, or a table's header.
  std::uint64_t section = 0;  ///< A hash of the nearest heading above it, at any indentation.
  Remedy remedy = Remedy::anchors;  ///< Applies if it is refused.
};

/// Extends the hash `label` by the words and comment marks of `text`. Numbers do not change it.
inline std::uint64_t hash_words(std::string_view text, std::uint64_t label) {
  bool is_in_number = false;
  for (const char letter : text) {
    is_in_number = is_digit(letter) || (is_in_number && (is_letter(letter) || letter == '.'));
    if (!is_in_number && (is_letter(letter) || letter == '#')) {
      label = label * 1099511628211U + static_cast<unsigned char>(letter);
    }
  }
  return label;
}

inline std::string_view take_token(std::string_view& text) {
  skip(text, " \t\"'");
  // Without a limit, each name in a line such as mass/mass/mass would scan the rest of it.
  constexpr std::size_t max_number_size = 400;
  constexpr std::size_t max_word_size = 24;
  std::string_view window = text.substr(0, is_value_like(text) ? max_number_size : max_word_size);
  const std::string_view token = take_until(window, " \t,;:=\"'|)]}<");
  text.remove_prefix(token.size());
  return token;
}

/// Whether `rest`, which follows a number, holds more of it or an operation on it: `1,5`, `1 250`,
/// `1.5 E+03`, `1.5 x 10^3`, `9 -> 1.5`.
inline bool continues_number(std::string_view rest) {
  skip(rest, " \t,'");
  if (rest.empty() ||
      (is_letter(rest[0]) && !CharacterSet{"xEeD"}.contains(rest[0]) && rest[0] != '\xC3') ||
      rest.starts_with("+/-") || rest.starts_with("+-")) {
    return false;
  }
  for (const std::string_view mark :
       {"x ", "x10", "\xC3\x97", "E+", "E-", "e+", "e-", "D+", "D-"}) {
    rest.remove_prefix(rest.starts_with(mark) ? mark.size() - (mark == "x10" ? 2 : 0) : 0);
  }
  skip(rest, " \t+-*/^=>:.");
  return !rest.empty() && is_digit(rest[0]);
}

/// Whether the numbers of `line` may precede their names, as in `1.5 mass 250 stress 7 steps`.
/// `before` is the text before its first name.
inline bool may_have_values_first(std::string_view line, std::string_view before) {
  before = trim(before);
  line = trim(line);
  return !before.empty() && is_digit(before.back()) &&
         (is_value_like(line) || !is_digit(line.back()));
}

/// Whether `rest` starts with one of the `separators`, and then a number that has no name.
inline bool has_unnamed_number(std::string_view rest, CharacterSet separators) {
  const std::size_t separator_count = skip(rest, separators);
  skip(rest, " \t");
  return separator_count > 0 && !rest.starts_with("+-") && is_value_like(rest);
}

inline constexpr std::size_t max_bracket_size = 40;

/// Removes a leading text in brackets from `rest`, and returns it. Empty if there is none.
inline std::string_view take_bracket(std::string_view& rest) {
  skip(rest, " \t\"'");
  const std::size_t end = rest.starts_with('(') || rest.starts_with('[')
                              ? rest.substr(0, max_bracket_size).find_first_of(")]") + 1
                              : 0;
  const std::string_view bracket = rest.substr(0, end);
  rest.remove_prefix(end);
  return bracket;
}

/// Reads what follows an output's name on its line: `[(unit)] [= | : | ...] value [unit]`.
inline Mention read_after_name(std::string_view rest, std::uint64_t label) {
  // Digits count here, because mass(1) and mass(2) are different quantities.
  for (const char letter : take_bracket(rest)) {
    label = label * 31 + static_cast<unsigned char>(letter);
  }
  skip(rest, " \t");
  const bool has_dots = (rest.starts_with("..") || rest.starts_with(". .")) && skip(rest, ". ") > 0;
  const bool has_mark = skip(rest, "=:") > 0 || has_dots;
  skip(rest, has_mark ? CharacterSet{">"} : CharacterSet{",;|"});
  Mention mention{.value = take_token(rest), .label = label};
  if ((!has_mark && !is_value_like(mention.value)) || continues_number(rest)) {
    return mention;
  }
  mention.form = has_mark ? Mention::Form::assignment : Mention::Form::pair;
  if (rest.empty() || rest[0] == ',') {
    return mention;
  }
  const std::string_view bracket = take_bracket(rest);
  mention.label = hash_words(bracket, label);
  const bool has_second_number =
      has_unnamed_number(rest, bracket.empty() ? CharacterSet{";"} : CharacterSet{" \t,;:="});
  const std::string_view first = take_token(rest);
  if (has_second_number || has_unnamed_number(rest, ",;")) {
    mention.form = Mention::Form::unclear;  // as in: stress: 12 (node), 250 MPa
    return mention;
  }
  if (const std::string_view remark = rest.size() <= max_bracket_size ? trim(rest) : "";
      !remark.empty() && CharacterSet{"(["}.contains(remark.front()) &&
      CharacterSet{")]"}.contains(remark.back())) {
    mention.label = hash_words(remark, mention.label);  // as in: stress = 355 MPa (allowable)
  }
  const std::string_view second = take_token(rest);
  const bool starts_next_pair = is_value_like(second) || skip(rest, "=:") > 0;
  mention.unit = is_value_like(second) || (second.empty() && starts_next_pair) ? "" : first;
  if (!has_mark && !second.empty() && !starts_next_pair && !is_value_like(take_token(rest))) {
    mention.form = Mention::Form::unclear;  // more words follow than a unit and the next name
  }
  return mention;
}

/// Reads what follows an anchor in the log. A value on a later line must be among numbers alone.
inline Mention read_after_anchor(std::string_view rest) {
  const std::string_view start = rest;
  skip(rest, " \t\"'");
  skip(rest, rest.starts_with("..") ? CharacterSet{". =:"} : CharacterSet{"=:,;|"});
  skip(rest, " \t[");
  const bool is_on_later_line = rest.starts_with('\n');
  skip(rest, " \t\n");
  rest = take_line(rest);
  const std::string_view value = take_token(rest);
  if (is_on_later_line && (value.empty() || hash_words(rest, 0) != 0)) {
    return {.value = start.substr(0, 0), .form = Mention::Form::assignment};
  }
  if (is_on_later_line && trim(rest) == "*") {
    return {
        .value = value,
        .remedy =
            Remedy::conversion};  // MATLAB prints a common scale factor above the values: 1.0e-03 *
  }
  // A further number is another value, unless it may be this one's decimals or thousands.
  std::string_view next = rest;
  const std::string_view token = take_token(next);
  const bool is_separate = value.contains('.') ? rest.starts_with(',') || is_value_like(token)
                                               : is_value_like(token) && !rest.starts_with(',') &&
                                                     token.substr(0, token.find('.')).size() != 3;
  return {.value = value,
          .form = is_separate || !continues_number(rest) ? Mention::Form::assignment
                                                         : Mention::Form::unclear};
}

}  // namespace nashkit::detail::output

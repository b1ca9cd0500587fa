#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace nashkit::detail {

inline std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

inline bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Bytes outside ASCII count as letters.
inline bool is_letter(char letter) {
  const unsigned byte = static_cast<unsigned char>(letter);
  return byte >= 0x80 || ((byte | 0x20U) >= 'a' && (byte | 0x20U) <= 'z');
}

inline bool is_word_character(char letter) {
  return is_letter(letter) || is_digit(letter) || letter == '_';
}

/// Changes ASCII letters only, whatever the locale.
inline char to_lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

inline std::string to_lower(std::string_view text) {
  std::string lower{text};
  for (char& letter : lower) {
    letter = to_lower(letter);
  }
  return lower;
}

/// The number that fills all of `text`. `format` is as for `std::from_chars`.
template <class Number>
std::optional<Number> parse_exactly(std::string_view text, auto... format) {
  Number value{};
  const char* const begin = std::to_address(text.begin());
  const char* const end = begin + text.size();
  const std::from_chars_result parsed = std::from_chars(begin, end, value, format...);
  return parsed.ec == std::errc{} && parsed.ptr == end ? std::optional{value} : std::nullopt;
}

/// A number as programs print it: also +2.5, and Fortran's 1.25D+03 and 0.125+104.
inline std::optional<double> parse_number(std::string_view text) {
  if (const std::optional<double> value = parse_exactly<double>(text)) {
    return value;
  }
  std::string plain{text.substr(text.starts_with('+') && !text.starts_with("+-") ? 1 : 0)};
  if (const std::size_t mark = plain.find_first_of("dDqQ"); mark != std::string::npos) {
    plain[mark] = 'e';
  } else if (const std::size_t sign = plain.find_last_of("+-");
             plain.contains('.') && sign > 0 && sign != std::string::npos &&
             sign + 4 == plain.size() && is_digit(plain[sign - 1])) {
    plain.insert(sign, 1, 'e');
  }
  return parse_exactly<double>(plain);
}

/// The length of the UTF-8 sequence that starts `text`, or 0 if it is not valid.
inline std::size_t measure_utf8_sequence(std::string_view text) {
  const auto get_byte = [&](std::size_t k) {
    return k < text.size() ? static_cast<unsigned char>(text[k]) : 0U;
  };
  const unsigned lead = get_byte(0);
  const std::size_t length = std::countl_one(static_cast<unsigned char>(lead));
  unsigned code = lead & (0x7FU >> length);
  for (std::size_t k = 1; k < length; ++k) {
    if (get_byte(k) >> 6U != 2) {
      return 0;
    }
    code = (code << 6U) | (get_byte(k) & 0x3FU);
  }
  const bool is_valid = (length == 2 && code >= 0x80) ||
                        (length == 3 && code >= 0x800 && code >> 11U != 0x1B) ||
                        (length == 4 && code >= 0x10000 && code <= 0x10FFFF);
  return is_valid ? length : static_cast<std::size_t>(length == 0);
}

/// Valid UTF-8. Any other byte is taken for Latin-1, so that none is lost.
inline std::string to_valid_utf8(std::string_view text) {
  std::string valid;
  while (!text.empty()) {
    const std::size_t length = measure_utf8_sequence(text);
    valid += text.substr(0, length);
    if (const unsigned byte = static_cast<unsigned char>(text[0]); length == 0) {
      valid += {static_cast<char>(0xC0U | (byte >> 6U)), static_cast<char>(byte & 0xBFU)};
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return valid;
}

}  // namespace nashkit::detail

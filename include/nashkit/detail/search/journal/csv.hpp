#pragma once

#include <algorithm>
#include <cstddef>
#include <nashkit/detail/core/text.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace nashkit::detail::csv {

/// A user's text as it reads back from a cell: valid UTF-8 on one line.
inline std::string clean_text(std::string_view text) {
  std::string cleaned = to_valid_utf8(text);
  std::ranges::replace_if(cleaned, [](unsigned char letter) { return letter < ' '; }, ' ');
  return cleaned;
}

/// In quotes if it needs them, as in RFC 4180.
inline std::string quote_cell(std::string_view text) {
  if (text.find_first_of(",;\"\r\n\t") == std::string_view::npos && trim(text) == text) {
    return std::string{text};
  }
  std::string cell = "\"";
  for (const char letter : text) {
    cell.append(letter == '"' ? 2 : 1, letter);
  }
  return cell + '"';
}

/// A user's text as a cell that every reader takes for text. An apostrophe goes before anything
/// that a spreadsheet would run as a formula, also if it splits the line at semicolons, and before
/// a name that `is_reserved`.
inline std::string format_text_cell(std::string_view text, bool is_reserved = false) {
  const std::string cleaned = clean_text(text);
  std::string guarded = is_reserved || cleaned.starts_with(' ') ? "'" : "";
  for (std::size_t k = 0; k < cleaned.size(); ++k) {
    if (k == 0 ? guarded.empty() : cleaned[k - 1] == ';') {
      const std::size_t first = cleaned.find_first_not_of(" \"", k);
      guarded +=
          first < cleaned.size() && std::string_view{"=+-@'"}.contains(cleaned[first]) ? "'" : "";
    }
    guarded += cleaned[k];
  }
  return quote_cell(guarded);
}

/// Undoes `quote_cell`, for a cell from a `Parser`.
inline std::string unquote_cell(std::string_view cell) {
  std::string text;
  for (std::size_t k = 0; k < cell.size(); k += cell.substr(k).starts_with("\"\"") ? 2 : 1) {
    text += cell[k];
  }
  return to_valid_utf8(text);
}

/// Undoes `format_text_cell`, for a cell from a `Parser`.
inline std::string parse_text_cell(std::string_view cell, bool has_inner_guards = true) {
  const std::string guarded = unquote_cell(cell);
  std::string text;
  for (std::size_t k = 0; k < guarded.size(); ++k) {
    if (guarded[k] != '\'' || (k > 0 && !(has_inner_guards && guarded[k - 1] == ';'))) {
      text += guarded[k];
    }
  }
  return text;
}

/// One row of a CSV text. It spans several lines if a quoted cell does.
struct Record {
  /// A missing cell is blank.
  [[nodiscard]] std::string_view get_cell(std::size_t column) const {
    return column < cells.size() ? cells[column] : std::string_view{};
  }

  std::vector<std::string_view> cells{};  ///< Without their outer quotes, and blanks outside those.
  std::string_view text{};                ///< Without the line end.
  std::size_t line = 0;                   ///< Where it starts, counted from 1.
  bool is_terminated = false;             ///< Whether a line end follows it.
  bool has_open_quote = false;            ///< Whether a quote runs to the end of the text.
};

/// Walks over the records that are not blank. It accepts any line ending.
class Parser {
 public:
  Parser(std::string_view text, char delimiter) : text_{text}, delimiter_{delimiter} {}

  /// Reads the next record, if there is one.
  bool advance(Record& record) {
    while (position_ < text_.size()) {
      const std::size_t begin = position_;
      record.cells.clear();
      record.line = line_;
      record.has_open_quote = false;
      do {
        record.cells.push_back(read_cell(record));
      } while (peek() == delimiter_ && ++position_ > 0);
      record.text = text_.substr(begin, position_ - begin);
      record.is_terminated = position_ < text_.size();
      position_ += text_.substr(position_).starts_with("\r\n") ? 2 : 1;
      ++line_;
      if (!std::ranges::all_of(record.cells, &std::string_view::empty)) {
        return true;
      }
    }
    return false;
  }

 private:
  /// The end of the text reads as a line end.
  [[nodiscard]] char peek() const { return position_ < text_.size() ? text_[position_] : '\n'; }

  std::string_view read_cell(Record& record) {
    while (peek() == ' ') {
      ++position_;
    }
    const std::size_t begin = position_;
    std::size_t closing = begin;
    // A doubled quote closes the cell and opens it again.
    while (peek() == '"') {
      closing = text_.find('"', position_ + 1);
      record.has_open_quote = closing == std::string_view::npos;
      position_ = record.has_open_quote ? text_.size() : closing + 1;
    }
    line_ += std::ranges::count(text_.substr(begin, position_ - begin), '\n');
    while (peek() != delimiter_ && peek() != '\n' && peek() != '\r') {
      ++position_;
    }
    const std::string_view cell = trim(text_.substr(begin, position_ - begin));
    return closing > begin && closing + 1 == begin + cell.size() ? cell.substr(1, cell.size() - 2)
                                                                 : cell;
  }

  std::string_view text_;
  char delimiter_;
  std::size_t position_ = 0;
  std::size_t line_ = 1;
};

}  // namespace nashkit::detail::csv

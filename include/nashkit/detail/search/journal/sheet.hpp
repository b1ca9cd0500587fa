#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/journal/csv.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nashkit::detail::csv {

/// Normalises a name for comparison. A user may change the case and the separators, but a symbol
/// is part of the name: `mass %` is not `mass`.
inline std::string fold_name(std::string_view name) {
  std::string folded;
  for (const char letter : name) {
    folded.append(is_letter(letter) || is_digit(letter) ||
                          std::string_view{"%#$&*+/<=>@^~|!?"}.contains(letter)
                      ? 1
                      : 0,
                  letter);
  }
  return folded.size() > 1 ? to_lower(folded) : folded;
}

/// Whether R's `make.names` turns `name` into `cell`. It puts an X before a name that does not
/// start with a letter, and a dot for each character that is no letter or digit in its locale.
inline bool is_r_name(std::string_view cell, std::string_view name) {
  cell.remove_prefix(cell.starts_with('X') && !name.starts_with('X') && !name.empty() &&
                             (!is_letter(name[0]) || measure_utf8_sequence(name) > 1)
                         ? 1
                         : 0);
  while (!name.empty()) {
    const std::string_view character =
        name.substr(0, std::max<std::size_t>(measure_utf8_sequence(name), 1));
    const bool is_replaced =
        cell.starts_with('.') && (character.size() > 1 || !is_word_character(character[0]));
    if (!is_replaced && !cell.starts_with(character)) {
      return false;
    }
    cell.remove_prefix(is_replaced ? 1 : character.size());
    name.remove_prefix(character.size());
  }
  return cell.empty();
}

/// A sentence to append to an error if a file's `text` is not UTF-8, or empty.
inline std::string_view describe_encoding(std::string_view text) {
  return to_valid_utf8(text) == text
             ? ""
             : ". The file is not in UTF-8, and may be in Windows-1252; save it as CSV in UTF-8";
}

/// Whether `cell` is a missing value, as spreadsheets, R and pandas write it.
inline bool is_missing(std::string_view cell) {
  constexpr std::array markers{"", "na", "nan", "-nan", "n/a", "#n/a", "<na>", "null", "none"};
  return cell.size() <= 4 && std::ranges::contains(markers, to_lower(cell));
}

/// A CSV text with a header, as people and programs save it: with commas, semicolons or tabs,
/// decimal points or commas, and perhaps title rows. Ambiguous content is a
/// `JournalError` that names the line.
class Sheet {
 public:
  /// The header is the first of the leading records with the highest `score_header`. Errors start
  /// with `source`. It refers to `text`.
  Sheet(std::string_view text, std::string source,
        const std::function<Index(const Record&)>& score_header)
      : source_{std::move(source)}, parser_{text, ','} {
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
      throw_error(1, "the file is in UTF-16; save it as CSV in UTF-8");
    }
    text_ = text;
    text.remove_prefix(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    // A crash may leave zeros at the end, and a DOS program its end-of-file mark.
    text = text.substr(0, text.find_last_not_of(std::string_view{"\0\x1A", 2}) + 1);
    constexpr Index max_title_rows = 100;
    Index best_score = -1;
    for (const char delimiter : {',', ';', '\t', '|'}) {
      Parser parser{text, delimiter};
      Record record;
      for (Index row = 0; row <= max_title_rows && parser.advance(record); ++row) {
        if (const Index score = score_header(record); score > best_score) {
          best_score = score;
          header_ = record;
          parser_ = parser;
          delimiter_ = delimiter;
          title_ = text.substr(0, record.text.data() - text.data());
        }
      }
    }
    is_claimed_.resize(header_.cells.size());
    for (const std::string_view cell : header_.cells) {
      names_.push_back({.text = unquote_cell(cell), .folded = fold_name(unquote_cell(cell))});
    }
  }

  [[noreturn]] void throw_error(std::size_t line, std::string_view reason) const {
    throw JournalError{fmt::format("{}, line {}: {}{}", source_, std::max<std::size_t>(line, 1),
                                   reason, describe_encoding(text_))};
  }

  [[noreturn]] void throw_bad_cell(const Record& record, Index column,
                                   std::string_view expected) const {
    throw_error(record.line,
                fmt::format("{} is \"{}\"; it must be {}", unquote_cell(header_.cells[column]),
                            clean_text(record.get_cell(column).substr(0, 60)), expected));
  }

  [[nodiscard]] const Record& get_header() const { return header_; }
  [[nodiscard]] std::string_view get_title() const { return title_; }
  [[nodiscard]] const std::vector<Record>& get_rows() const { return rows_; }

  /// Reads the records below the header, and keeps those that `accept` does. A repeat of the
  /// header, as in two files that were joined, is skipped.
  void read_rows(const std::function<bool(const Record&)>& accept) {
    for (Record record; parser_.advance(record);) {
      record.cells[0].remove_prefix(record.cells[0].starts_with("\xEF\xBB\xBF") ? 3 : 0);
      check_quotes(record);
      if (record.cells == header_.cells || !accept(record)) {
        continue;
      }
      if (record.has_open_quote) {
        throw_error(record.line, "a quote is opened and never closed");
      }
      const auto surplus = record.cells | std::views::drop(header_.cells.size());
      if (!std::ranges::all_of(surplus, &std::string_view::empty)) {
        throw_surplus_cells(record);
      }
      rows_.push_back(record);
    }
  }

  /// For each name the column that has it, or -1. `cells` are the names as a journal writes them,
  /// which take precedence. Each column can be claimed once.
  Rows claim_columns(const std::vector<std::string>& cells) {
    Rows columns(cells.size(), -1);
    for (const bool is_exact : {true, false}) {
      for (std::size_t k = 0; k < cells.size(); ++k) {
        const Rows found = columns[k] < 0 ? find_columns(cells[k], is_exact) : Rows{};
        if (found.empty()) {
          continue;
        }
        const auto has_same_name = [&](const std::string& other) {
          return is_exact ? other == cells[k] : fold_name(other) == fold_name(cells[k]);
        };
        const Index rival_count = std::ranges::count_if(cells, has_same_name);
        if (std::ssize(found) > rival_count) {
          throw_error(header_.line,
                      fmt::format("{} columns are named {}; rename or delete all but one",
                                  found.size(), cells[k]));
        }
        if (is_exact || rival_count == 1) {
          claim_column(columns[k] = found.front());
        }
      }
    }
    return columns;
  }

  void claim_column(Index column) { is_claimed_[column] = 1; }

  [[nodiscard]] Rows list_unclaimed_columns() const {
    Rows columns = make_row_range(std::ssize(is_claimed_));
    erase_rows_if(columns, [this](Index column) { return is_claimed_[column] != 0; });
    return columns;
  }

  /// The unclaimed columns with this name.
  [[nodiscard]] Rows find_columns(std::string_view name, bool is_exact = false) const {
    const std::string folded = fold_name(name);
    Rows columns;
    for (Index column = 0; column < std::ssize(names_); ++column) {
      if (is_claimed_[column] == 0 &&
          (names_[column].text == name || (!is_exact && names_[column].resembles(name, folded)))) {
        columns.push_back(column);
      }
    }
    return columns;
  }

  /// Detects the decimal mark from the numbers of these columns.
  void detect_decimal_mark(const Rows& columns) {
    bool has_comma = false;
    for (const Record& record : rows_) {
      for (const Index column : columns) {
        const std::string_view cell = record.get_cell(column);
        has_comma = has_comma || (cell.contains(',') && !may_have_thousands(cell));
        has_point_ = has_point_ || (cell.contains('.') && !may_have_thousands(cell));
      }
    }
    has_decimal_comma_ = has_comma;
  }

  /// Empty if the cell holds no number.
  [[nodiscard]] std::optional<double> find_number(const Record& record, Index column) const {
    const std::string_view cell = trim(record.get_cell(column));
    const bool is_comma_decimal = has_decimal_comma_ || (delimiter_ == ';' && !has_point_);
    if (may_have_thousands(cell) && cell.contains(',') != is_comma_decimal) {
      throw_bad_cell(record, column,
                     "unambiguous: write no thousands separator and one kind of decimal mark, with "
                     "other than three decimals");
    }
    if (!cell.contains(',')) {
      return parse_number(cell);
    }
    std::string plain{cell};
    plain[plain.find(',')] = '.';
    return parse_number(plain);
  }

  /// NaN if the value is missing.
  [[nodiscard]] double read_number(const Record& record, Index column) const {
    const std::optional<double> number = find_number(record, column);
    if (!number && !is_missing(record.get_cell(column))) {
      throw_bad_cell(record, column, "a number such as -1.5e3");
    }
    return number.value_or(not_a_number);
  }

  /// Empty if all are missing.
  [[nodiscard]] Vector read_numbers(const Record& record, const Rows& columns) const {
    Vector values(columns.size());
    for (Index k = 0; k < values.size(); ++k) {
      values[k] = read_number(record, columns[k]);
    }
    return std::ranges::all_of(values, [](double value) { return std::isnan(value); }) ? Vector{}
                                                                                       : values;
  }

  /// A finite number, or the index of one of the `labels` if there are any.
  [[nodiscard]] double read_variable(const Record& record, Index column,
                                     const std::vector<std::string>& labels) const {
    if (!labels.empty()) {
      return static_cast<double>(find_label(record, column, labels));
    }
    const double value = find_number(record, column).value_or(not_a_number);
    if (!std::isfinite(value)) {
      throw_bad_cell(record, column, "a finite number such as -1.5e3");
    }
    return value;
  }

 private:
  struct ColumnName {
    /// Whether it is `name` as a user or R may have changed it. R saves `mass %` as `mass..`, which
    /// is not `mass`.
    [[nodiscard]] bool resembles(std::string_view name, const std::string& folded_name) const {
      return (folded == folded_name && !folded.empty() &&
              (!text.ends_with('.') || name.ends_with('.'))) ||
             ((text.starts_with('X') || text.contains('.')) && is_r_name(text, name));
    }

    std::string text;
    std::string folded;
  };

  /// Row names add one cell. Each unquoted comma in a number or a text adds one too.
  [[noreturn]] void throw_surplus_cells(const Record& record) const {
    throw_error(
        record.line,
        fmt::format(
            "it has {} cells and the header has {}: \"{}\"; {}{}correct or delete the line",
            record.cells.size(), header_.cells.size(), clean_text(record.text.substr(0, 200)),
            delimiter_ == ',' ? "write decimal points, quote each cell that has a comma, or " : "",
            record.cells.size() == header_.cells.size() + 1 ? "save the file without row names, or "
                                                            : ""));
  }

  /// Two stray quotes make one cell of the rows between them.
  void check_quotes(const Record& record) const {
    const auto has_all_cells = [this](auto line) {
      return std::ranges::count(line, delimiter_) + 1 >= std::ssize(header_.cells);
    };
    if (!record.has_open_quote &&
        std::ranges::count_if(record.text | std::views::split('\n'), has_all_cells) > 1) {
      throw_error(record.line,
                  "a quote is opened that encloses the rows below it; delete it, or double it");
    }
  }

  /// Whether `cell` may have a thousands separator, as in 1,234 or 12.500.
  static bool may_have_thousands(std::string_view cell) {
    cell.remove_prefix(cell.starts_with('-') ? 1 : 0);
    const std::size_t mark = cell.size() - 4;
    return cell.size() >= 5 && cell.size() <= 7 && cell[0] != '0' &&
           (cell[mark] == ',' || cell[mark] == '.') &&
           std::ranges::count_if(cell, is_digit) + 1 == std::ssize(cell);
  }

  /// Programs change labels that look like numbers, truth values or missing values. A changed cell
  /// must match exactly one label.
  [[nodiscard]] Index find_label(const Record& record, Index column,
                                 const std::vector<std::string>& labels) const {
    const std::string text = parse_text_cell(record.get_cell(column));
    std::string plain = text;
    std::ranges::replace(plain, ',', '.');
    Rows similar;
    for (Index k = 0; k < std::ssize(labels); ++k) {
      const std::string label = clean_text(labels[k]);
      if (label == text) {
        return k;
      }
      if (to_lower(trim(label)) == to_lower(trim(text)) ||
          (is_missing(label) && is_missing(text)) ||
          (parse_number(plain) && parse_number(plain) == parse_number(label))) {
        similar.push_back(k);
      }
    }
    if (similar.size() != 1) {
      throw_bad_cell(record, column,
                     fmt::format("one of the labels {}. Add its label, or delete such lines",
                                 fmt::join(labels, ", ")));
    }
    return similar.front();
  }

  std::string source_;
  std::string_view text_;
  Parser parser_;
  char delimiter_ = ',';
  std::string_view title_;
  Record header_;
  std::vector<ColumnName> names_;
  Flags is_claimed_;
  std::vector<Record> rows_;
  bool has_decimal_comma_ = false;
  bool has_point_ = false;
};

}  // namespace nashkit::detail::csv

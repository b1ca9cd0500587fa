#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/execution/output/log_text.hpp>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

namespace nashkit::detail::output {

/// Classifies the lines below a header that has a column for each output.
class Table {
 public:
  enum class LineKind : std::uint8_t {
    text,
    row,
    damaged_row,   ///< It continues the table, but lacks a number or has other cells.
    doubtful_row,  ///< It may belong to the table, or to something else.
  };

  /// Empty unless each name is one cell of `line`, with or without a unit in brackets.
  static std::optional<Table> parse_header(std::string_view line,
                                           const std::vector<std::string>& names) {
    Table table;
    table.header_ = trim(line);
    table.cells_.reserve(16);
    table.columns_.reserve(names.size());
    skip(line, " \t#%");
    for (const char delimiter : {',', ';', '|'}) {
      table.delimiter_ = line.contains(delimiter) ? delimiter : table.delimiter_;
    }
    table.split(line);
    std::vector<std::string_view>& cells = table.cells_;
    std::erase_if(cells, [](auto cell) { return cell.starts_with('(') || cell.starts_with('['); });
    for (const std::string& name : names) {
      const auto is_exact = [&](std::string_view cell) { return cell == name; };
      const bool has_exact = std::ranges::any_of(cells, is_exact);
      const auto is_match = [&](std::string_view cell) {
        const std::string_view unit = trim(cell.substr(std::min(name.size(), cell.size())));
        return has_exact ? is_exact(cell)
                         : starts_with_folded(cell, name) &&
                               (unit.empty() || unit[0] == '(' || unit[0] == '[');
      };
      if (std::ranges::count_if(cells, is_match) != 1) {
        return std::nullopt;
      }
      table.columns_.push_back(std::ranges::find_if(cells, is_match) - cells.begin());
    }
    table.column_count_ = cells.size();
    return table;
  }

  LineKind classify(std::string_view line) {
    split(line);
    const auto value_count = static_cast<std::size_t>(std::ranges::count_if(cells_, is_value_like));
    const bool is_complete =
        cells_.size() >= column_count_ &&
        std::ranges::all_of(columns_, [this](std::size_t k) { return has_value(k); }) &&
        std::ranges::none_of(cells_ | std::views::drop(column_count_), is_value_like);
    const bool starts_like_rows = !has_rows_ || has_value(0) == is_value_like(first_cell_);
    if (is_complete && starts_like_rows && is_open_) {
      has_rows_ = true;
      first_cell_ = cells_[0];
      has_text_ = value_count < column_count_;
      return LineKind::row;
    }
    if (is_complete && (is_open_ || starts_like_rows)) {
      return LineKind::doubtful_row;
    }
    const LineKind kind = classify_incomplete(line, value_count);
    // Rules, warnings and a first line of units do not end the table.
    if (kind == LineKind::text && is_open_ && std::ranges::any_of(line, is_letter) &&
        !is_warning(line)) {
      is_open_ = !has_rows_ && !has_units_ && value_count == 0 && cells_.size() <= column_count_;
      has_units_ = true;
    }
    return kind;
  }

  /// The cell of output `k`, in a line that was just classified as a row.
  [[nodiscard]] std::string_view get_value(std::size_t k) const { return cells_[columns_[k]]; }
  [[nodiscard]] std::string_view get_header() const { return header_; }
  [[nodiscard]] bool has_text_column() const { return has_text_; }
  [[nodiscard]] bool has_ended_without_rows() const { return !is_open_ && !has_rows_; }

 private:
  static constexpr std::size_t max_cells = 4096;

  [[nodiscard]] bool has_value(std::size_t k) const {
    return k < cells_.size() && is_value_like(cells_[k]);
  }

  [[nodiscard]] LineKind classify_incomplete(std::string_view line, std::size_t value_count) const {
    const bool is_numeric = value_count > 1 && 2 * value_count > cells_.size();
    const bool is_short = cells_.size() <= column_count_;
    if (!is_open_) {
      return has_value(0) && (is_numeric || (is_short && parse_number(cells_[0])))
                 ? LineKind::doubtful_row
                 : LineKind::text;
    }
    if (has_value(0) ? is_numeric || (is_short && !cells_[0].contains(' '))
                     : has_rows_ && !cells_.empty() && cells_[0] == first_cell_) {
      return LineKind::damaged_row;
    }
    const bool has_output =
        std::ranges::any_of(columns_, [this](std::size_t k) { return has_value(k); });
    return is_numeric || (is_short && has_output && !line.contains(':') && !line.contains('='))
               ? LineKind::doubtful_row
               : LineKind::text;
  }

  void split(std::string_view line) {
    cells_.clear();
    while (cells_.size() < max_cells) {
      skip(line, " \t");
      if (line.empty()) {
        return;
      }
      std::string_view cell;
      if (delimiter_ == ' ') {
        cell = take_until(line, " \t");
      } else {
        cell = line.substr(0, line.find(delimiter_));
        line.remove_prefix(std::min(cell.size() + 1, line.size()));
      }
      skip(cell, "\"");
      while (!cell.empty() && CharacterSet{" \t\","}.contains(cell.back())) {
        cell.remove_suffix(1);
      }
      if (!cell.empty() || !cells_.empty() || delimiter_ != '|') {
        cells_.push_back(cell);
      }
    }
  }

  std::string_view header_;
  char delimiter_ = ' ';
  std::size_t column_count_ = 0;
  std::vector<std::size_t> columns_;  // of the outputs
  std::vector<std::string_view> cells_;

  std::string_view first_cell_;  // of the last row
  bool has_rows_ = false;
  bool has_text_ = false;
  bool has_units_ = false;
  bool is_open_ = true;
};

}  // namespace nashkit::detail::output

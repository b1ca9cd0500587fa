#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/journal/csv.hpp>
#include <nashkit/detail/search/journal/format.hpp>
#include <nashkit/detail/search/journal/layout.hpp>
#include <nashkit/detail/search/journal/sheet.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace nashkit::detail::journal {

/// The text of the cell that a journal writes for each name.
inline std::vector<std::string> list_header_names(const std::vector<std::string>& names,
                                                  std::string (*format_cell)(const std::string&)) {
  std::vector<std::string> header;
  for (const std::string& name : names) {
    const std::string cell = format_cell(name);
    header.push_back(
        csv::unquote_cell(cell.starts_with('"') ? cell.substr(1, cell.size() - 2) : cell));
  }
  return header;
}

inline bool is_signature(std::string_view cell) { return to_lower(cell).starts_with(signature); }

inline bool has_all_columns(const Rows& columns) { return !std::ranges::contains(columns, -1); }

/// Claims the consecutively numbered columns y1, y2, ...
inline Rows claim_numbered_columns(csv::Sheet& sheet) {
  Rows columns;
  while (!sheet.find_columns(fmt::format("y{}", columns.size() + 1)).empty()) {
    append_rows(columns, sheet.claim_columns({fmt::format("y{}", columns.size() + 1)}));
  }
  return columns;
}

/// Claims a variance column for each output, or none.
inline Rows claim_variance_columns(csv::Sheet& sheet, const std::vector<std::string>& outputs) {
  const Rows columns = sheet.claim_columns(list_header_names(outputs, format_variance_cell));
  if (!has_all_columns(columns) && std::ranges::count(columns, -1) < std::ssize(columns)) {
    sheet.throw_error(sheet.get_header().line,
                      "there must be a variance column for each output, or for none");
  }
  return has_all_columns(columns) ? columns : Rows{};
}

/// Where a journal's fields are in its sheet. Columns are found by name. Those whose names are not
/// known are found by their position and contents.
class Columns {
 public:
  /// Finds the journal's own columns, and those that `layout` names if it is given.
  Columns(csv::Sheet& sheet, const JournalLayout* layout) : sheet_{&sheet} {
    const std::vector<std::string_view>& header = sheet.get_header().cells;
    stamp = std::ranges::find_if(header, is_signature) - header.begin();
    if (stamp == std::ssize(header)) {
      throw_error(
          fmt::format("this is not a journal, whose header has a column {}{}; to use its results, "
                      "pass it in imports",
                      signature, format_version));
    }
    version = parse_exactly<int>(header[stamp].substr(signature.size())).value_or(0);
    if (version < 1 || version > format_version) {
      throw_error(fmt::format("the format is {}; this release reads versions 1 to {}",
                              csv::clean_text(header[stamp].substr(0, 40)), format_version));
    }
    sheet.claim_column(stamp);
    std::vector<std::string> names{"trial", "seed", "status", "note"};
    const Index own_count = std::ssize(names);
    if (layout != nullptr) {
      names.append_range(list_header_names(layout->variables, format_name_cell));
    }
    const Rows found = sheet.claim_columns(names);
    for (Index k = 0; k + 1 < own_count; ++k) {
      if (found[k] < 0) {
        throw_error(fmt::format("the column {} is missing", names[k]));
      }
    }
    trial = found[0];
    seed = found[1];
    status = found[2];
    note = found[3];
    variables.assign(found.begin() + own_count, found.end());
  }

  /// Finds the other columns, once the sheet's rows are read.
  void complete(const JournalLayout* layout) {
    if (layout != nullptr && !has_all_columns(variables)) {
      Rows between = make_row_range(status);
      erase_rows_if(between, [this](Index column) { return column <= seed; });
      throw_error(fmt::format(
          "it belongs to another problem: its variables are {} and this search's are {}",
          fmt::join(list_names(between), ","), fmt::join(layout->variables, ",")));
    }
    if (layout == nullptr) {
      variables = claim_between(seed, status, [this](Index column) {
        return std::ranges::none_of(sheet_->get_rows(), [&](const csv::Record& row) {
          return row.get_cell(column).empty();
        });
      });
    }
    const std::vector<std::string> expected = list_header_names(
        layout != nullptr ? layout->outputs : std::vector<std::string>{}, format_name_cell);
    if (!expected.empty() && std::ranges::none_of(expected, [this](const std::string& name) {
          return sheet_->find_columns(name).empty();
        })) {
      outputs = sheet_->claim_columns(expected);
      output_names = layout->outputs;
    } else {
      find_unnamed_outputs();
    }
    if (!has_all_columns(outputs)) {
      throw_error(
          fmt::format("its columns do not tell the outputs {} apart", fmt::join(expected, ", ")));
    }
    variances = claim_variance_columns(*sheet_, output_names);
  }

  [[nodiscard]] std::vector<std::string> list_names(const Rows& columns) const {
    std::vector<std::string> names;
    for (const Index column : columns) {
      names.push_back(csv::parse_text_cell(sheet_->get_header().cells[column], version > 1));
    }
    return names;
  }

  int version = 0;  ///< The format's version.
  Index trial = 0;
  Index seed = 0;
  Index status = 0;
  Index note = 0;  ///< -1 if there is none.
  Index stamp = 0;
  Rows variables;
  Rows outputs;
  Rows variances;
  std::vector<std::string> output_names;

 private:
  [[noreturn]] void throw_error(std::string_view reason) const {
    sheet_->throw_error(sheet_->get_header().line, reason);
  }

  /// The unclaimed columns that pass `is_suitable`, from between two of the journal's own unless
  /// those have been moved.
  Rows claim_between(Index left, Index right, const std::function<bool(Index)>& is_suitable) {
    const bool is_ordered = trial < seed && seed + 1 < status && status < note && note < stamp;
    Rows columns = sheet_->list_unclaimed_columns();
    erase_rows_if(columns, [&](Index column) {
      const std::string_view name = sheet_->get_header().cells[column];
      const bool is_index = name.empty() || name.starts_with("Unnamed: ");
      return (is_ordered ? column < left || column > right : is_index) ||
             name.starts_with(variance_prefix) || name.starts_with("variance.") ||
             !is_suitable(column);
    });
    for (const Index column : columns) {
      sheet_->claim_column(column);
    }
    return columns;
  }

  void find_unnamed_outputs() {
    // A name that merely has a numbered name as a prefix is not a numbered column.
    const bool is_numbered = !sheet_->find_columns("y1").empty() &&
                             (note == status + 2 || !sheet_->find_columns("y2").empty());
    outputs = is_numbered
                  ? claim_numbered_columns(*sheet_)
                  : claim_between(status, note, [this](Index column) {
                      return std::ranges::all_of(sheet_->get_rows(), [&](const csv::Record& row) {
                        const std::string_view cell = row.get_cell(column);
                        return csv::is_missing(cell) || !is_letter(cell[0]) || parse_number(cell);
                      });
                    });
    output_names = is_numbered ? make_numbered_names(std::ssize(outputs)) : list_names(outputs);
  }

  csv::Sheet* sheet_;
};

}  // namespace nashkit::detail::journal

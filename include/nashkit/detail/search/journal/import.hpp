#pragma once

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/file.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/journal/columns.hpp>
#include <nashkit/detail/search/journal/csv.hpp>
#include <nashkit/detail/search/journal/format.hpp>
#include <nashkit/detail/search/journal/layout.hpp>
#include <nashkit/detail/search/journal/reader.hpp>
#include <nashkit/detail/search/journal/sheet.hpp>
#include <nashkit/detail/search/limits.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <nashkit/detail/search/partial_results.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nashkit::detail::journal {

/// The finished trials of another journal, of which only the names must match.
inline std::vector<Line> read_finished_trials(std::string_view text, const std::string& source,
                                              const JournalLayout& layout) {
  const Contents contents = Reader{text, source, &layout}.read();
  const bool is_numbered = contents.outputs == make_numbered_names(std::ssize(contents.outputs));
  const bool lacks_outputs =
      contents.outputs.size() < layout.outputs.size() &&
      std::ranges::all_of(
          contents.outputs,
          [&](const std::string& name) { return std::ranges::contains(layout.outputs, name); });
  if (contents.has_results() && !layout.outputs.empty() && contents.outputs != layout.outputs &&
      !is_numbered && !lacks_outputs) {
    throw JournalError{fmt::format("{}: its outputs are {}, and this search's are {}{}", source,
                                   fmt::join(contents.outputs, ", "),
                                   fmt::join(layout.outputs, ", "), csv::describe_encoding(text))};
  }
  if (!contents.other_variable.empty()) {
    throw JournalError{fmt::format(
        "{}: its variable {} is not in this space; add it, with equal bounds if it is now fixed",
        source, contents.other_variable)};
  }
  TrialHistory history;
  for (JournalEntry& entry : contents.list_entries()) {
    if (lacks_outputs) {
      insert_missing_outputs(contents.outputs, layout.outputs, entry);
    }
    history.apply(entry);
  }
  std::vector<Line> lines;
  for (const Index id : history.get_finished_ids()) {
    const auto first =
        std::ranges::find(contents.lines, id, [](const Line& line) { return line.entry.id; });
    lines.push_back({.entry = history.get_entry(id), .number = first->number});
  }
  return lines;
}

/// What a table's status cell says of its row. A blank one is `done`.
inline TrialEvent read_status(const csv::Sheet& sheet, const csv::Record& record, Index column) {
  constexpr std::array successes{"done",      "ok",        "success",  "successful",
                                 "succeeded", "converged", "complete", "completed",
                                 "finished",  "pass",      "passed"};
  constexpr std::array failures{"failed",   "fail",    "failure", "error",
                                "diverged", "crashed", "aborted", "timeout"};
  constexpr std::array pending{"asked", "retry", "pending", "planned", "queued", "running"};
  const std::string status = to_lower(trim(record.get_cell(column)));
  if (csv::is_missing(status) || std::ranges::contains(successes, status)) {
    return TrialEvent::done;
  }
  if (!std::ranges::contains(failures, status) && !std::ranges::contains(pending, status)) {
    sheet.throw_bad_cell(record, column,
                         "done, failed, pending or blank; rename the column to have it ignored");
  }
  return std::ranges::contains(failures, status) ? TrialEvent::failed : TrialEvent::asked;
}

/// Whether `label`, or its first or last word, names a statistic.
inline bool is_summary_label(std::string_view label) {
  constexpr std::array words{"average",  "averages", "avg",        "mean",     "median",  "sum",
                             "total",    "totals",   "grandtotal", "subtotal", "min",     "minimum",
                             "max",      "maximum",  "count",      "std",      "stdev",   "stddev",
                             "sd",       "variance", "mittelwert", "summe",    "moyenne", "somme",
                             "promedio", "deviation"};
  constexpr std::string_view separators = " _-.:(";
  label = label.substr(0, label.find_last_not_of(separators) + 1);
  return std::ranges::any_of(
      std::array{label, label.substr(0, label.find_first_of(separators)),
                 label.substr(label.find_last_of(separators) + 1)},
      [&](std::string_view part) { return std::ranges::contains(words, csv::fold_name(part)); });
}

/// Refuses a row that a spreadsheet has computed from the others. Its first text names it.
inline void check_not_summary(const csv::Sheet& sheet, const csv::Record& record,
                              const Rows& other_columns) {
  for (const Index column : other_columns) {
    if (const std::string_view cell = record.get_cell(column);
        !cell.empty() && !parse_number(cell)) {
      if (is_summary_label(cell)) {
        sheet.throw_error(
            record.line,
            fmt::format("\"{}\" marks a summary of other rows; delete the line, or that "
                        "cell if the line is a result",
                        cell));
      }
      return;
    }
  }
}

/// A number that ends the file, in one of the `columns`, may have lost digits.
inline void check_not_truncated(const csv::Sheet& sheet, const csv::Record& record,
                                const Rows& columns) {
  if (!record.is_terminated && !record.text.ends_with('"') && !record.cells.back().empty() &&
      std::ranges::contains(columns, std::ssize(record.cells) - 1)) {
    sheet.throw_error(record.line,
                      fmt::format("\"{}\" has no line end and may be truncated; add a line end if "
                                  "it is complete, or delete the line",
                                  csv::clean_text(record.text.substr(0, 200))));
  }
}

/// A row with fewer cells than the header may have lost any of them. One without numbers is a
/// footnote.
inline void check_row_length(const csv::Sheet& sheet, const csv::Record& record) {
  const auto missing = sheet.get_header().cells | std::views::drop(record.cells.size());
  if (!std::ranges::all_of(missing, &std::string_view::empty) && !record.has_open_quote &&
      std::ranges::any_of(record.cells, [](std::string_view cell) {
        return parse_number(cell.substr(0, cell.find(','))).has_value();
      })) {
    sheet.throw_error(
        record.line,
        fmt::format(
            "it has {} cells and the header has {}; add the blank cells, or delete the line",
            record.cells.size(), sheet.get_header().cells.size()));
  }
}

/// An output column with no value at all has probably been lost in an export.
inline void check_no_blank_column(const csv::Sheet& sheet, const Rows& outputs, Index status) {
  for (const Index column : outputs) {
    const std::vector<csv::Record>& rows = sheet.get_rows();
    const auto is_result = [&](const csv::Record& row) {
      return read_status(sheet, row, status) == TrialEvent::done;
    };
    if (const auto first = std::ranges::find_if(rows, is_result);
        first != rows.end() && std::ranges::all_of(rows, [&](const csv::Record& row) {
          return row.get_cell(column).empty();
        })) {
      sheet.throw_bad_cell(*first, column, "a number on some row");
    }
  }
}

/// Of the columns of the variables and then the outputs, those that hold no labels.
inline Rows list_numeric_columns(const Rows& columns, const JournalLayout& layout) {
  Rows numeric;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    if (layout.get_labels(k).empty()) {
      numeric.push_back(columns[k]);
    }
  }
  return numeric;
}

/// The rows of a table that have outputs or have failed. Other columns are ignored.
inline std::vector<Line> read_table_rows(csv::Sheet& sheet, const JournalLayout& layout) {
  std::vector<std::string> names = layout.variables;
  names.append_range(layout.outputs);
  Rows columns = sheet.claim_columns(list_header_names(names, format_name_cell));
  if (layout.outputs.empty()) {
    const Rows numbered = claim_numbered_columns(sheet);
    append_rows(columns, numbered.empty() ? Rows{-1} : numbered);
    names.append_range(make_numbered_names(std::ssize(columns) - std::ssize(names)));
  }
  if (const auto missing = std::ranges::find(columns, -1); missing != columns.end()) {
    sheet.throw_error(sheet.get_header().line,
                      fmt::format("no column is named {} in the header \"{}\"; rename or add "
                                  "columns so that each variable and output has one: {}",
                                  names[missing - columns.begin()],
                                  csv::clean_text(sheet.get_header().text.substr(0, 400)),
                                  fmt::join(names, ", ")));
  }
  const Index dimension = std::ssize(layout.variables);
  const Rows outputs(columns.begin() + dimension, columns.end());
  const Rows variances = claim_variance_columns(sheet, {names.begin() + dimension, names.end()});
  const Index status = sheet.claim_columns({"status"})[0];
  sheet.read_rows([&](const csv::Record& record) {
    if (std::ssize(sheet.get_rows()) == max_evaluations) {
      sheet.throw_error(record.line,
                        fmt::format("the row count exceeds max_evaluations ({})", max_evaluations));
    }
    check_row_length(sheet, record);
    const auto is_blank = [&](Index column) { return record.get_cell(column).empty(); };
    return record.has_open_quote || !std::ranges::all_of(outputs, is_blank) ||
           (!std::ranges::all_of(columns, is_blank) &&
            read_status(sheet, record, status) == TrialEvent::failed);
  });
  check_no_blank_column(sheet, outputs, status);
  sheet.detect_decimal_mark(list_numeric_columns(columns, layout));
  std::vector<Line> lines;
  const Rows other_columns = sheet.list_unclaimed_columns();
  for (const csv::Record& record : sheet.get_rows()) {
    check_not_summary(sheet, record, other_columns);
    check_not_truncated(sheet, record, columns);
    check_not_truncated(sheet, record, variances);
    JournalEntry entry{.event = read_status(sheet, record, status), .point = Vector(dimension)};
    if (entry.event != TrialEvent::failed) {
      entry.outputs = sheet.read_numbers(record, outputs);
      entry.noise = sheet.read_numbers(record, variances);
    }
    if (entry.event == TrialEvent::asked) {
      if (entry.outputs.size() > 0) {
        sheet.throw_bad_cell(record, status, "done or failed, since the line has outputs");
      }
      continue;
    }
    for (Index j = 0; j < dimension; ++j) {
      entry.point[j] = sheet.read_variable(record, columns[j], layout.get_labels(j));
    }
    if (const bool is_failed = entry.event == TrialEvent::failed;
        is_failed || entry.outputs.size() == 0 ||
        !(all_finite(entry.outputs) || is_partial_result(entry.outputs))) {
      entry = {.event = TrialEvent::failed,
               .point = entry.point,
               .note = is_failed ? "imported as failed" : "outputs not finite"};
    }
    lines.push_back({.entry = std::move(entry), .number = record.line});
  }
  return lines;
}

/// The results and failures in a journal or any CSV file, by the names of `layout`.
inline std::vector<Line> read_import(const std::filesystem::path& path,
                                     const JournalLayout& layout) {
  const std::string text = File<JournalError>{"import", path, O_RDONLY}.read(max_bytes);
  const std::string source = "import " + path.string();
  std::vector<std::string> names = layout.variables;
  names.append_range(layout.outputs);
  std::vector<std::string> folded = names;
  std::ranges::transform(names, folded.begin(), csv::fold_name);
  csv::Sheet sheet{text, source, [&](const csv::Record& record) {
                     return Reader::score_header(record) +
                            std::ranges::count_if(record.cells, [&](std::string_view cell) {
                              return std::ranges::contains(folded, csv::fold_name(cell)) ||
                                     std::ranges::any_of(names, [cell](const std::string& name) {
                                       return csv::is_r_name(cell, name);
                                     });
                            });
                   }};
  return std::ranges::any_of(sheet.get_header().cells, is_signature)
             ? read_finished_trials(text, source, layout)
             : read_table_rows(sheet, layout);
}

}  // namespace nashkit::detail::journal

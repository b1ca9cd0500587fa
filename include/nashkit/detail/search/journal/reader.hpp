#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <nashkit/core/format.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/digest.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/journal/columns.hpp>
#include <nashkit/detail/search/journal/csv.hpp>
#include <nashkit/detail/search/journal/format.hpp>
#include <nashkit/detail/search/journal/layout.hpp>
#include <nashkit/detail/search/journal/sheet.hpp>
#include <nashkit/detail/search/limits.hpp>
#include <nashkit/detail/search/partial_results.hpp>
#include <nashkit/detail/search/space/nearly_equal.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nashkit::detail::journal {

/// Reads the text of a journal. Ambiguous content is an error that names the line.
class Reader {
 public:
  /// `layout` may be null. Errors start with `source`.
  Reader(std::string_view text, std::string source, const JournalLayout* layout)
      : sheet_{text, std::move(source), score_header}, layout_{layout}, columns_{sheet_, layout} {}

  Contents read() && {
    sheet_.read_rows([this](const csv::Record& record) { return accept_row(record); });
    columns_.complete(layout_);
    Rows numeric = columns_.outputs;
    append_rows(numeric, columns_.variances);
    for (Index j = 0; j < std::ssize(columns_.variables); ++j) {
      if (layout_ == nullptr || layout_->get_labels(j).empty()) {
        numeric.push_back(columns_.variables[j]);
      }
    }
    sheet_.detect_decimal_mark(numeric);
    added_ = sheet_.list_unclaimed_columns();
    contents_.variables =
        layout_ != nullptr ? layout_->variables : columns_.list_names(columns_.variables);
    contents_.outputs = columns_.output_names;
    contents_.has_variances = !columns_.variances.empty();
    contents_.title =
        sheet_.get_title().starts_with("sep=") ? "" : to_valid_utf8(sheet_.get_title());
    for (const Index column : added_) {
      contents_.added_names.push_back(csv::unquote_cell(sheet_.get_header().cells[column]));
    }
    for (const csv::Record& record : sheet_.get_rows()) {
      read_line(record);
      for (const Index column : added_) {
        if (columns_.seed < column && column < columns_.status &&
            record.get_cell(column) != sheet_.get_rows()[0].get_cell(column)) {
          contents_.other_variable = columns_.list_names({column})[0];
        }
      }
    }
    check_trials();
    return std::move(contents_);
  }

  static Index score_header(const csv::Record& record) {
    return std::ranges::count_if(record.cells, [](std::string_view cell) {
      return is_signature(cell) || cell == "trial" || cell == "seed" || cell == "status";
    });
  }

 private:
  /// Each line is on disk before the next begins, so a crash can truncate only the last one.
  bool accept_row(const csv::Record& record) {
    if (is_signature(record.get_cell(record.cells.size() - 1)) && score_header(record) > 1) {
      sheet_.throw_error(
          record.line,
          "a second header has other columns; keep the files apart, and pass one in imports");
    }
    const std::string_view stamp = record.get_cell(columns_.stamp);
    const bool is_complete =
        Stamp::parse(stamp) ||
        (stamp.empty() && record.cells.size() == sheet_.get_header().cells.size());
    if (!record.is_terminated && !record.text.contains('\n') &&
        (!is_complete || record.has_open_quote)) {
      contents_.incomplete_line = record.text;
      return false;
    }
    ids_.insert(compute_digest(record.get_cell(columns_.trial)));
    if (layout_ != nullptr && ids_.size() > max_evaluations) {
      sheet_.throw_error(record.line, fmt::format("the trial count exceeds max_evaluations ({})",
                                                  max_evaluations));
    }
    return true;
  }

  [[nodiscard]] std::string format_added_cells(const csv::Record& record) const {
    std::string cells;
    for (const Index column : added_) {
      cells += ',' + csv::quote_cell(csv::unquote_cell(record.get_cell(column)));
    }
    return cells;
  }

  /// Returns no value for an empty cell.
  [[nodiscard]] std::optional<std::uint64_t> read_count(const csv::Record& record, Index column,
                                                        std::uint64_t limit) const {
    const std::optional<std::uint64_t> exact =
        parse_exactly<std::uint64_t>(record.get_cell(column));
    if (exact ? *exact <= limit : csv::is_missing(record.get_cell(column))) {
      return exact;
    }
    const double value = sheet_.find_number(record, column).value_or(-1);
    if (!(value >= 0 && value < static_cast<double>(limit) && value == std::round(value))) {
      sheet_.throw_bad_cell(record, column, "a whole number from 0");
    }
    return static_cast<std::uint64_t>(value);
  }

  /// A line that the user added may have no stamp.
  Index read_stamp(const csv::Record& record) {
    if (csv::is_missing(record.get_cell(columns_.stamp))) {
      return 0;
    }
    const std::optional<Stamp> stamp =
        Stamp::parse(csv::parse_text_cell(record.get_cell(columns_.stamp)));
    if (!stamp) {
      sheet_.throw_bad_cell(record, columns_.stamp, "the space's fingerprint, or blank");
    }
    if (stamp->space != contents_.space.value_or(stamp->space) ||
        (!stamp->version.empty() && !contents_.version.empty() &&
         stamp->version != contents_.version)) {
      sheet_.throw_error(record.line,
                         "it belongs to another space or simulator than the lines before it; keep "
                         "the files apart, and pass one in imports");
    }
    contents_.space = stamp->space;
    contents_.version = stamp->version.empty() ? contents_.version : stamp->version;
    return stamp->start;
  }

  void read_point(const csv::Record& record, JournalEntry& entry) const {
    entry.point.resize(std::ssize(columns_.variables));
    for (Index j = 0; j < entry.point.size(); ++j) {
      const Index column = columns_.variables[j];
      if (layout_ != nullptr) {
        entry.point[j] = sheet_.read_variable(record, column, layout_->get_labels(j));
      } else if (entry.point[j] = sheet_.find_number(record, column).value_or(not_a_number);
                 !std::isfinite(entry.point[j])) {
        entry.point[j] = not_a_number;
        entry.labels.resize(entry.point.size());
        entry.labels[j] = csv::parse_text_cell(record.get_cell(column));
      }
    }
  }

  /// Outputs that were typed into an `asked` line, or into a line with no status, are its result.
  void read_event(const csv::Record& record, JournalEntry& entry) const {
    const std::string status = to_lower(record.get_cell(columns_.status));
    const auto* const found = std::ranges::find(event_names, status);
    const bool has_outputs = entry.outputs.size() > 0;
    if (found == event_names.end() && !(has_outputs && csv::is_missing(status))) {
      sheet_.throw_bad_cell(record, columns_.status, "asked, done, failed or retry");
    }
    entry.event = found == event_names.end() ? TrialEvent::asked
                                             : static_cast<TrialEvent>(found - event_names.begin());
    if (entry.event == TrialEvent::asked && has_outputs) {
      for (const Index column : columns_.outputs) {
        if (record.get_cell(column).empty()) {
          sheet_.throw_bad_cell(record, column, "a number, since the line has other outputs");
        }
      }
      entry.event = TrialEvent::done;
    }
    if (entry.event == TrialEvent::failed && has_outputs &&
        !entry.note.starts_with("outputs not finite")) {
      sheet_.throw_error(
          record.line,
          "the status is failed, yet it has outputs; set it to done to keep them, or delete them");
    }
    if (entry.event == TrialEvent::done && columns_.outputs.empty()) {
      sheet_.throw_error(record.line, "the trial is done, but the header names no output");
    }
    if (entry.event == TrialEvent::done && (!has_outputs || !all_finite(entry.outputs)) &&
        !(status == "done" && is_partial_result(entry.outputs))) {
      entry.event = TrialEvent::failed;
      entry.note = fmt::format("outputs not finite: {}{}{}", to_string(entry.outputs),
                               entry.note.empty() ? "" : "; ", entry.note);
    }
  }

  void read_line(const csv::Record& record) {
    constexpr std::uint64_t max_id = std::uint64_t{1} << 52U;
    const std::string_view note = record.get_cell(columns_.note);
    JournalEntry entry{
        .id = static_cast<Index>(read_count(record, columns_.trial, max_id).value_or(-1)),
        .seed = read_count(record, columns_.seed, ~std::uint64_t{0}).value_or(0),
        .outputs = sheet_.read_numbers(record, columns_.outputs),
        .noise = sheet_.read_numbers(record, columns_.variances),
        .note = csv::is_missing(note) ? "" : csv::parse_text_cell(note, columns_.version > 1),
        .start = read_stamp(record)};
    read_point(record, entry);
    read_event(record, entry);
    contents_.lines.push_back({.entry = std::move(entry),
                               .added_cells = format_added_cells(record),
                               .number = record.line});
  }

  /// Assigns ids to the lines that have none, and checks that the lines of each trial agree.
  void check_trials() {
    Index next_id = 0;
    for (const Line& line : contents_.lines) {
      next_id = std::max(next_id, line.entry.id + 1);
    }
    IndexMap first_lines;
    IndexMap result_lines;
    for (Index index = 0; index < std::ssize(contents_.lines); ++index) {
      Line& line = contents_.lines[index];
      line.entry.id = line.entry.id < 0 ? next_id++ : line.entry.id;
      const auto compare = [&](IndexMap& lines, Vector JournalEntry::* field,
                               std::string_view name) {
        lines.insert(Random{line.entry.id}.bits(), index);
        const Line& first = contents_.lines[lines.find(Random{line.entry.id}.bits())];
        if (!are_nearly_equal(first.entry.*field, line.entry.*field) ||
            first.entry.labels != line.entry.labels) {
          sheet_.throw_error(line.number,
                             fmt::format("trial {} has other {} than on line {}; give it another "
                                         "number, or pass one of two joined journals in imports",
                                         line.entry.id, name, first.number));
        }
      };
      compare(first_lines, &JournalEntry::point, "variables");
      if (line.entry.event == TrialEvent::done) {
        compare(result_lines, &JournalEntry::outputs, "outputs");
      }
    }
    for (const Line& line : contents_.lines) {
      if (line.entry.event == TrialEvent::retry && line.entry.outputs.size() > 0 &&
          !result_lines.contains(Random{line.entry.id}.bits())) {
        sheet_.throw_error(
            line.number,
            "the status is retry, yet it has outputs; set it to done to keep them, or delete them");
      }
    }
  }

  csv::Sheet sheet_;
  const JournalLayout* layout_;
  Columns columns_;
  Contents contents_;
  Rows added_;    // the user's own columns
  IndexMap ids_;  // by the digests of their cells
};

}  // namespace nashkit::detail::journal

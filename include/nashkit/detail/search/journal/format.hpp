#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/journal/csv.hpp>
#include <nashkit/detail/search/journal/layout.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

/// The journal's columns, and how they are written:
///
///     trial,seed,<variables>,status,<outputs>[,<variance:output>],note,nashkit_journal_v2[,<added>]
///
/// The format's version is a column's name because pandas and spreadsheets do not support comment
/// lines. That column holds a `Stamp`, and is last so that a truncated line is detectable. Format 1
/// has no labels, only the fingerprint in a stamp, and no apostrophes after semicolons.
namespace nashkit::detail::journal {

inline constexpr std::int64_t max_bytes = std::int64_t{1} << 30;
inline constexpr std::string_view signature = "nashkit_journal_v";
inline constexpr int format_version = 2;
inline constexpr std::string_view variance_prefix = "variance:";
inline constexpr std::array<std::string_view, 4> event_names{"asked", "done", "failed", "retry"};

/// The cell of the signature's column: `[start N ][version TEXT ]space-FINGERPRINT`.
struct Stamp {
  static std::optional<Stamp> parse(std::string_view text) {
    constexpr std::size_t digit_count = 16;
    const std::size_t mark = text.rfind("space-");
    const std::string_view digits = mark == std::string_view::npos ? "" : text.substr(mark + 6);
    const std::optional<std::uint64_t> space = parse_exactly<std::uint64_t>(digits, 16);
    if (!space || digits.size() != digit_count) {
      return std::nullopt;
    }
    Stamp stamp{.space = *space};
    text = text.substr(0, mark);
    if (const std::size_t end = text.find(' ', 6);
        text.starts_with("start ") && end < text.size()) {
      stamp.start = parse_exactly<std::uint16_t>(text.substr(6, end - 6)).value_or(0);
      text.remove_prefix(end + 1);
    }
    if (text.starts_with("version ")) {
      stamp.version = trim(text.substr(8));
    }
    return text.empty() || !stamp.version.empty() ? std::optional{stamp} : std::nullopt;
  }

  [[nodiscard]] std::string format() const {
    return csv::format_text_cell(
        fmt::format("{}{}space-{:016x}", start > 0 ? fmt::format("start {} ", start) : "",
                    version.empty() ? "" : "version " + version + ' ', space));
  }

  std::uint64_t space = 0;
  std::string version{};  ///< The simulator's version.
  Index start = 0;
};

/// One line of a journal.
struct Line {
  JournalEntry entry{};       ///< It keeps any outputs that the line has, also if it is not `done`.
  std::string added_cells{};  ///< The cells of the user's columns, each after a comma.
  std::size_t number = 0;
};

/// All that a journal's file holds.
struct Contents {
  std::vector<std::string> variables{};
  std::vector<std::string> outputs{};
  bool has_variances = false;
  std::string title{};                     ///< The lines above the header.
  std::vector<std::string> added_names{};  ///< The names of the user's own columns.
  std::optional<std::uint64_t> space{};    ///< Unknown until a line has a stamp.
  std::string version{};                   ///< The simulator's version, or empty.
  /// The name of a non-constant column among the variables that is not a variable of the search.
  std::string other_variable{};
  std::vector<Line> lines{};
  std::string incomplete_line{};  ///< A last line that may be truncated.

  [[nodiscard]] bool has_results() const {
    return std::ranges::any_of(
        lines, [](const Line& line) { return line.entry.event == TrialEvent::done; });
  }

  [[nodiscard]] std::vector<JournalEntry> list_entries() const {
    std::vector<JournalEntry> entries;
    for (const Line& line : lines) {
      if (JournalEntry& entry = entries.emplace_back(line.entry);
          entry.event != TrialEvent::done &&
          (entry.event != TrialEvent::failed || entry.outputs.allFinite())) {
        entry.outputs = entry.noise = Vector{};
      }
    }
    return entries;
  }
};

inline std::string format_name_cell(const std::string& name) {
  return csv::format_text_cell(name, name == "trial" || name == "seed" || name == "status" ||
                                         name == "note" || name.starts_with(signature) ||
                                         name.starts_with(variance_prefix));
}

inline std::string format_variance_cell(const std::string& output) {
  return csv::format_text_cell(std::string{variance_prefix} + output);
}

/// Each name as a cell, with a comma before it.
inline std::string format_name_cells(const std::vector<std::string>& names) {
  std::string cells;
  for (const std::string& name : names) {
    cells += ',' + format_name_cell(name);
  }
  return cells;
}

/// The part of the header that is known before the first result.
inline std::string format_header_start(const std::vector<std::string>& variables) {
  return fmt::format("trial,seed{},status", format_name_cells(variables));
}

inline std::string format_header(const Contents& contents) {
  std::string line = format_header_start(contents.variables) + format_name_cells(contents.outputs);
  for (std::size_t k = 0; k < contents.outputs.size() && contents.has_variances; ++k) {
    line += ',' + format_variance_cell(contents.outputs[k]);
  }
  line += fmt::format(",note,{}{}", signature, format_version);
  std::string added;
  for (const std::string& name : contents.added_names) {
    // The journal may have gained a column of that name.
    const bool is_taken =
        !name.empty() && (',' + line + ',').contains(',' + csv::quote_cell(name) + ',');
    added += ',' + csv::quote_cell(is_taken ? "earlier " + name : name);
  }
  return contents.title + line + added + '\n';
}

/// The shortest form that reads back to the same bits. LibreOffice saves a number that it read with
/// an exponent with three digits, so one with more digits has none if that is practical.
inline std::string format_number(double value) {
  std::string text = fmt::to_string(value);
  constexpr std::size_t max_size = 48;
  std::array<char, max_size> fixed{};
  if (const std::size_t exponent = text.find('e');
      exponent < text.size() && exponent > (value < 0 ? 5U : 4U)) {
    if (const auto [end, error] =
            std::to_chars(fixed.begin(), fixed.end(), value, std::chars_format::fixed);
        error == std::errc{} && std::abs(value) < 1) {
      text.assign(fixed.data(), end);
    }
  }
  return text;
}

inline std::string format_line(const Line& line, const Contents& contents,
                               const JournalLayout& layout) {
  const JournalEntry& entry = line.entry;
  std::string text = fmt::format("{},{}", entry.id, entry.seed);
  for (Index j = 0; j < entry.point.size(); ++j) {
    const std::vector<std::string>& labels = layout.get_labels(j);
    text += ',';
    text += labels.empty() ? format_number(entry.point[j])
                           : csv::format_text_cell(labels[static_cast<Index>(entry.point[j])]);
  }
  text += ',';
  text += event_names.at(static_cast<std::size_t>(entry.event));
  const auto add_numbers = [&](const Vector& numbers, std::size_t count) {
    for (Index k = 0; std::cmp_less(k, count); ++k) {
      text += ',';
      text += k < numbers.size() ? format_number(numbers[k]) : "";
    }
  };
  add_numbers(entry.outputs, contents.outputs.size());
  add_numbers(entry.noise, contents.has_variances ? contents.outputs.size() : 0);
  return fmt::format(
      "{},{},{}{}\n", text, csv::format_text_cell(entry.note),
      Stamp{.space = layout.space, .version = contents.version, .start = entry.start}.format(),
      line.added_cells.empty() ? std::string(contents.added_names.size(), ',') : line.added_cells);
}

}  // namespace nashkit::detail::journal

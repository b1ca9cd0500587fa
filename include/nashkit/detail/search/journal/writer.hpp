#pragma once

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <exception>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/file.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/journal/csv.hpp>
#include <nashkit/detail/search/journal/format.hpp>
#include <nashkit/detail/search/journal/layout.hpp>
#include <nashkit/detail/search/journal/reader.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The record of a search: a CSV file, held under a lock, to which each event is added durably.
class JournalWriter {
 public:
  /// Opens or creates the file, and waits at most `timeout` seconds for another run to release it.
  /// It does not change a non-empty file.
  JournalWriter(const std::string& path, JournalLayout layout, double timeout = 0)
      : layout_{std::move(layout)},
        contents_{.variables = layout_.variables, .outputs = layout_.outputs},
        file_{File<JournalError>::open_locked(
            "journal", path, timeout, "let that run end, or wait for it with journal_patience")} {
    require(!layout_.variables.empty(), "variables is empty; a journal needs at least one");
    const std::string text = file_.read(journal::max_bytes);
    if (is_header_unfinished(text)) {
      file_.truncate(0);
      file_.append(journal::format_header(contents_));
      file_.sync_directory();
    } else {
      resume(text);
    }
    size_ = file_.get_status().st_size;
  }

  [[nodiscard]] const std::string& get_path() const { return file_.path(); }
  [[nodiscard]] const journal::Contents& get_contents() const { return contents_; }

  /// Moves an incomplete last line to a file beside the journal. Returns a message for the user,
  /// which is empty if there is no such line.
  std::string set_aside_incomplete_line() {
    if (contents_.incomplete_line.empty()) {
      return "";
    }
    const File<JournalError> aside{"file", get_path() + ".dropped", O_RDWR | O_CREAT};
    aside.append(contents_.incomplete_line + '\n');
    const std::string line = std::exchange(contents_.incomplete_line, {});
    write("", /*is_whole=*/true);
    return fmt::format(
        " The journal's last line \"{}\" had no line end and may have been cut short, so it was "
        "moved to {}.",
        csv::clean_text(line.substr(0, 200)), aside.path());
  }

  /// Records the simulator's version on every line.
  void set_version(std::string version) {
    std::swap(contents_.version, version);
    try {
      if (!contents_.lines.empty()) {
        write("", /*is_whole=*/true);
      }
    } catch (...) {
      contents_.version = std::move(version);
      throw;
    }
  }

  /// Changes the point on every line of trial `id`.
  void set_point(Index id, const Vector& point) {
    std::vector<journal::Line> old_lines = contents_.lines;
    for (journal::Line& line : contents_.lines) {
      line.entry.point = line.entry.id == id ? point : line.entry.point;
    }
    try {
      write("", /*is_whole=*/true);
    } catch (...) {
      contents_.lines = std::move(old_lines);
      throw;
    }
  }

  void append(const JournalEntry& entry) { append(std::span{&entry, 1}); }

  /// On return the entries are on the disk. Otherwise none is, also if the process dies, and the
  /// `JournalError` quotes them.
  void append(std::span<const JournalEntry> entries) {
    const std::vector<std::string> old_outputs = contents_.outputs;
    const bool had_variances = contents_.has_variances;
    const std::size_t old_count = contents_.lines.size();
    std::string text;
    try {
      for (const JournalEntry& entry : entries) {
        add_line(entry);
      }
      for (const journal::Line& line : std::span{contents_.lines}.subspan(old_count)) {
        text += journal::format_line(line, contents_, layout_);
      }
      write(text, entries.size() > 1 || contents_.outputs != old_outputs ||
                      contents_.has_variances != had_variances);
    } catch (const std::exception& error) {
      contents_.outputs = old_outputs;
      contents_.has_variances = had_variances;
      contents_.lines.resize(old_count);
      if (text.empty()) {
        throw;
      }
      throw JournalError{fmt::format("{}. Not recorded:\n{}", error.what(), text)};
    }
  }

 private:
  /// Whether the text is empty, or a truncated header of this problem.
  [[nodiscard]] bool is_header_unfinished(std::string_view text) const {
    const std::string start = journal::format_header_start(layout_.variables);
    return trim(text).empty() || (text.find_first_of("\r\n") == std::string_view::npos &&
                                  (text.starts_with(start) || start.starts_with(text)));
  }

  [[nodiscard]] bool has_numbered_outputs() const {
    return contents_.outputs == make_numbered_names(std::ssize(contents_.outputs));
  }

  void resume(std::string_view text) {
    contents_ = journal::Reader{text, "journal " + get_path(), &layout_}.read();
    if (contents_.has_results() && !has_numbered_outputs() &&
        contents_.outputs != layout_.outputs) {
      file_.throw_error(fmt::format(
          "it belongs to another problem: its outputs are {} and this search's are {}{}",
          fmt::join(contents_.outputs, ","),
          layout_.outputs.empty() ? "not named" : fmt::to_string(fmt::join(layout_.outputs, ",")),
          csv::describe_encoding(text)));
    }
    if (contents_.space.value_or(layout_.space) != layout_.space) {
      file_.throw_error(
          "it belongs to another problem, with other bounds or points; name a new journal, and "
          "pass this one in imports to use its results");
    }
    is_canonical_ = text == format_all();
  }

  /// If the number of names differs from the number of outputs, the columns stay numbered.
  void add_line(const JournalEntry& entry) {
    const bool is_result = entry.event == TrialEvent::done;
    if (contents_.has_results() ? has_numbered_outputs() : is_result) {
      const Index count =
          contents_.has_results() ? std::ssize(contents_.outputs) : entry.outputs.size();
      contents_.outputs =
          std::ssize(layout_.outputs) == count ? layout_.outputs : make_numbered_names(count);
    }
    contents_.has_variances = contents_.has_variances || entry.noise.size() > 0;
    require(entry.id >= 0, "id is {}; it must not be negative", entry.id);
    require(entry.point.size() == std::ssize(layout_.variables) && all_finite(entry.point),
            "trial {} has {} variables; it needs {}, all finite", entry.id, entry.point.size(),
            layout_.variables.size());
    const bool is_partial_failure = entry.event == TrialEvent::failed && !all_finite(entry.outputs);
    const Index outputs =
        is_result || is_partial_failure ? std::max<Index>(std::ssize(contents_.outputs), 1) : 0;
    require(entry.outputs.size() == outputs &&
                (entry.noise.size() == 0 || entry.noise.size() == outputs),
            "trial {} has {} outputs and {} variances; it needs {} outputs, and as many variances "
            "or none",
            entry.id, entry.outputs.size(), entry.noise.size(), outputs);
    contents_.lines.push_back({.entry = entry});
  }

  [[nodiscard]] std::string format_all() const {
    std::string text = journal::format_header(contents_);
    for (const journal::Line& line : contents_.lines) {
      text += journal::format_line(line, contents_, layout_);
    }
    return text;
  }

  /// Appends `text`. The file is replaced as a whole instead if `is_whole`, if another program or
  /// format wrote it, or if someone has deleted it.
  void write(const std::string& text, bool is_whole) {
    const bool is_deleted = ::access(get_path().c_str(), F_OK) != 0 && errno == ENOENT;
    if (!is_deleted && (!file_.is_at_path() || file_.get_status().st_size != size_)) {
      file_.throw_error(
          "another program has changed it during this run, or its path cannot be read; start the "
          "run again to resume from it");
    }
    if (is_whole || is_deleted || !is_canonical_) {
      file_.replace(format_all());
      is_canonical_ = true;
    } else {
      file_.append(text);
    }
    size_ = file_.get_status().st_size;
  }

  JournalLayout layout_;
  journal::Contents contents_;
  File<JournalError> file_;
  off_t size_ = 0;
  bool is_canonical_ = true;  // whether the file is exactly what `format_all` gives
};

}  // namespace nashkit::detail

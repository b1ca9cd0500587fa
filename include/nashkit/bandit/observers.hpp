#pragma once

#include <cstdio>
#include <fstream>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/progress_line.hpp>
#include <nashkit/game/outcome.hpp>
#include <string>

namespace nashkit {

/// Displays the fraction of the rounds completed and the estimated error, on one line.
class ProgressBar {
 public:
  /// Writes to `stream`, which it does not close.
  explicit ProgressBar(std::FILE* stream = stderr) : line_{stream} {}

  /// Redraws after every 2% of the rounds, and at the end.
  void operator()(const Progress& progress);

 private:
  detail::ProgressLine line_;
  Index next_ = 0;
};

/// Writes the answer so far to a CSV file: round, error, violation, a0, a1, ..., price0, ...
class CsvTrace {
 public:
  /// There is a row whenever the round has grown by the factor `growth`, and one at the end. With
  /// a growth of 1 every round has its row. A new run replaces the file, and a resumed one
  /// continues it.
  explicit CsvTrace(const std::string& path, double growth = 1.02);

  /// Writes and flushes a row if one is due. Throws `std::runtime_error` if the write fails.
  void operator()(const Progress& progress);

 private:
  static std::string format_header(const Outcome& outcome);

  /// Keeps the whole rows before `round`. Later ones were played after the checkpoint, and come
  /// again.
  void open_at_round(const std::string& header, Index round);

  std::string path_;
  double growth_;
  std::ofstream file_;
  double next_ = 0;
};

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/bandit/observers_impl.hpp>
#endif

#pragma once

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <string_view>
#include <utility>

namespace nashkit::detail {

/// Writes progress to a stream: one line that is redrawn on a terminal, and a line for each update
/// in a log. Write errors are ignored, so that they never end a run.
class ProgressLine {
 public:
  explicit ProgressLine(std::FILE* stream) : stream_{stream} {}

  void show(std::string_view text) {
    is_open_ = ::isatty(::fileno(stream_)) == 1;
    // On a terminal, the escape sequence erases the rest of the previous line.
    const std::string line = is_open_ ? fmt::format("\r{}\033[K", text) : fmt::format("{}\n", text);
    std::fputs(line.c_str(), stream_);
    std::fflush(stream_);
  }

  /// Ends the line on a terminal.
  void finish() {
    if (std::exchange(is_open_, false)) {
      std::fputc('\n', stream_);
    }
  }

 private:
  std::FILE* stream_;
  bool is_open_ = false;
};

}  // namespace nashkit::detail

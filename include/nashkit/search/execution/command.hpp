#pragma once

#include <chrono>
#include <concepts>
#include <filesystem>
#include <nashkit/core/types.hpp>
#include <string>
#include <vector>

namespace nashkit {

/// A time limit, from a number of seconds or a `std::chrono::duration`.
struct Timeout {
  /// From seconds.
  Timeout(double value) : seconds{value} {}
  /// From a duration.
  template <std::convertible_to<std::chrono::duration<double>> Duration>
  Timeout(Duration duration) : seconds{std::chrono::duration<double>{duration}.count()} {}

  double seconds;  ///< Positive, and possibly infinite.
};

/// An external program as the simulator of `search`. Each trial runs it once, with no shell, in a
/// directory of its own.
///
/// In the arguments and the template, `{name}` stands for a variable's value, `{name:10.4f}` for it
/// in that fmt format, and `{trial}` and `{seed}` for the trial's. The outputs are read after their
/// `anchors`, by their names in `SearchOptions::objectives`, or else by position. The exit status
/// 75 asks for a retry.
struct Command {
  std::vector<std::string> arguments{};  ///< The program, and then its arguments.
  Timeout timeout = infinity;            ///< After it, the program's process group is ended.
  /// Where the trials' directories go. By default `NAME_trials` beside the journal NAME.csv, or
  /// else `trials`.
  std::filesystem::path output_directory{};
  /// A text file. Each trial gets a copy with the values filled in, also as its standard input. The
  /// copy has the same name, less a final `.template`.
  std::filesystem::path input_template{};
  /// The file in the trial's directory that holds the outputs. By default, standard output.
  std::filesystem::path output_file{};
  /// Further files and directories to copy into each trial's directory.
  std::vector<std::filesystem::path> files{};
  /// For each output, the literal text before its value, for logs in which its name is ambiguous or
  /// absent. The last occurrence counts. An empty anchor leaves that output to its name.
  std::vector<std::string> anchors{};
};

}  // namespace nashkit

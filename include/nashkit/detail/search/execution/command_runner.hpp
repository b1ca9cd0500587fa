#pragma once

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/file.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/subprocess.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/execution/command_files.hpp>
#include <nashkit/detail/search/execution/input_template.hpp>
#include <nashkit/detail/search/execution/output_parser.hpp>
#include <nashkit/detail/search/execution/trial_runner.hpp>
#include <nashkit/detail/search/journal/layout.hpp>
#include <nashkit/search/execution/command.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <nashkit/search/result.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Runs the trials of a `Command`, on any number of threads at once.
class CommandRunner {
 public:
  /// Throws `InvalidArgument` if `command` is invalid. `journal` may be empty.
  CommandRunner(Command command, JournalLayout layout, const std::filesystem::path& journal)
      : command_{std::move(command)},
        layout_{std::move(layout)},
        files_{command_},
        input_{files_.template_text, layout_} {
    require(command_.timeout.seconds > 0, "timeout is {}; it must be positive",
            command_.timeout.seconds);
    require(
        command_.output_file.is_relative(),
        "output_file is {}; it must be relative to the trial's directory, or trials would share it",
        command_.output_file.string());
    if (command_.output_directory.empty()) {
      command_.output_directory =
          journal.empty() ? "trials"
                          : journal.parent_path() / (journal.stem().string() + "_trials");
    }
    command_.output_directory = std::filesystem::absolute(command_.output_directory);
    for (const std::string& argument : files_.arguments) {
      arguments_.emplace_back(argument, layout_);
    }
    check_fields();
    std::filesystem::create_directories(command_.output_directory);
  }

  CommandRunner(const CommandRunner&) = delete;
  CommandRunner& operator=(const CommandRunner&) = delete;

  [[nodiscard]] std::string compute_version() const { return files_.compute_version(); }

  [[nodiscard]] TrialOutcome run(const Trial& trial) const {
    TrialOutcome outcome{.id = trial.id, .event = TrialEvent::failed, .is_setup_error = true};
    std::filesystem::path directory = command_.output_directory;
    try {
      files_.check_unchanged();
      directory = prepare_directory(trial);
      const std::array streams{
          Stream{"input", files_.input_name.empty() ? "/dev/null" : directory / files_.input_name,
                 O_RDONLY},
          Stream{"log", directory / "stdout.txt", O_RDWR | O_CREAT | O_APPEND},
          Stream{"log", directory / "stderr.txt", O_RDWR | O_CREAT | O_APPEND}};
      ProcessOptions options{.arguments = {},
                             .directory = directory,
                             .streams = {streams[0].get_descriptor(), streams[1].get_descriptor(),
                                         streams[2].get_descriptor()},
                             .timeout = command_.timeout.seconds};
      for (const InputTemplate& argument : arguments_) {
        options.arguments.push_back(argument.substitute(trial));
      }
      const ProcessGroup group;
      const ProcessExit exit = group.run(options);
      if (exit.is_success()) {
        return {.id = trial.id,
                .measurement = {.outputs = read_outputs(directory, streams[1], streams[2])}};
      }
      outcome.event = exit.has_status(temporary_failure) ? TrialEvent::retry : TrialEvent::failed;
      outcome.is_setup_error = exit.has_status(not_executable) || exit.has_status(not_found);
      outcome.reason = (exit.is_timed_out ? fmt::format("timeout after {} s", options.timeout)
                                          : exit.describe()) +
                       quote_log_tail(streams[streams[2].get_status().st_size > 0 ? 2 : 1]);
    } catch (const std::exception& error) {
      outcome.reason = error.what();
    }
    outcome.reason += fmt::format(" (in {})", directory.string());
    return outcome;
  }

 private:
  using Stream = File<std::runtime_error>;

  // The exit statuses of sysexits.h and of shells.
  static constexpr int temporary_failure = 75;
  static constexpr int not_executable = 126;
  static constexpr int not_found = 127;

  static constexpr off_t max_output_bytes = off_t{1} << 26;

  /// A program that takes no field may read variables.txt. Any other needs one for each variable.
  void check_fields() const {
    std::vector<InputTemplate> all = arguments_;
    all.push_back(input_);
    const auto is_used = [&](Index j) {
      return std::ranges::any_of(all, [j](const InputTemplate& text) { return text.has_field(j); });
    };
    std::string unknown_name;
    for (const InputTemplate& text : all) {
      unknown_name = text.get_unknown_name().empty() ? unknown_name : text.get_unknown_name();
    }
    const Rows variables = make_row_range(std::ssize(layout_.variables));
    const bool has_fields = !unknown_name.empty() || std::ranges::any_of(variables, is_used);
    for (const Index j : variables) {
      require(is_used(j) || !has_fields,
              "neither the arguments nor the template have the field {{{}}}, so the program would "
              "not get that variable{}",
              layout_.variables[j],
              unknown_name.empty()
                  ? ""
                  : fmt::format("; they have {{{}}}, which is no variable", unknown_name));
    }
  }

  /// The last characters of `log` that precede any backtrace.
  static std::string quote_log_tail(const Stream& log) {
    constexpr off_t searched_bytes = 8192;
    constexpr std::size_t quoted_bytes = 400;
    const std::string tail = log.read_tail(searched_bytes);
    const std::string_view text = trim(std::string_view{tail}.substr(0, tail.find("Backtrace")));
    const std::size_t first = text.size() - std::min(text.size(), quoted_bytes);
    return text.empty() ? "" : fmt::format(": {}{}", first > 0 ? "..." : "", text.substr(first));
  }

  static void write_file(const std::filesystem::path& path, const std::string& text) {
    if (!(std::ofstream{path, std::ios::binary} << text).flush()) {
      throw std::runtime_error{fmt::format("cannot write {}", path.string())};
    }
  }

  /// The directory of an earlier start or search is kept, and the new one gets a suffix.
  [[nodiscard]] std::filesystem::path prepare_directory(const Trial& trial) const {
    std::filesystem::path directory = command_.output_directory / fmt::to_string(trial.id);
    for (Index suffix = 2; !std::filesystem::create_directories(directory); ++suffix) {
      directory.replace_filename(fmt::format("{}-{}", trial.id, suffix));
    }
    std::string listing;
    for (Index j = 0; j < trial.point.size(); ++j) {
      listing += fmt::format("{} = {}\n", layout_.variables[j],
                             InputTemplate::format_variable(layout_, j, trial.point[j]));
    }
    write_file(directory / "variables.txt", listing);
    for (const CommandFiles::Copy& copy : files_.copies) {
      std::filesystem::create_directories((directory / copy.name).parent_path());
      std::filesystem::copy(copy.source, directory / copy.name,
                            std::filesystem::copy_options::recursive);
    }
    if (!files_.input_name.empty()) {
      write_file(directory / files_.input_name, input_.substitute(trial));
      std::filesystem::permissions(directory / files_.input_name, files_.template_permissions);
    }
    return directory;
  }

  [[nodiscard]] Vector read_outputs(const std::filesystem::path& directory, const Stream& output,
                                    const Stream& errors) const {
    try {
      const std::string text =
          command_.output_file.empty()
              ? output.read_tail(max_output_bytes)
              : Stream{"output_file", directory / command_.output_file, O_RDONLY}.read_tail(
                    max_output_bytes);
      const OutputParser parser{text, layout_.outputs};
      if (const std::optional<Vector> outputs = parser.read_by_name()) {
        has_named_outputs_ = true;
        return *outputs;
      }
      // A solver that stops early may have echoed its inputs, and Fortran's STOP exits with 0.
      if (has_named_outputs_ || ('\n' + errors.read_tail(max_output_bytes)).contains("\nSTOP ")) {
        throw std::runtime_error{"it stopped without giving its outputs"};
      }
      return parser.read_by_position();
    } catch (const std::runtime_error& error) {
      throw std::runtime_error{
          fmt::format("exit status 0, but {}{}", error.what(), quote_log_tail(errors))};
    }
  }

  Command command_;
  JournalLayout layout_;
  CommandFiles files_;
  InputTemplate input_;
  std::vector<InputTemplate> arguments_;
  mutable std::atomic<bool> has_named_outputs_ = false;  // whether any trial has been read by name
};

}  // namespace nashkit::detail

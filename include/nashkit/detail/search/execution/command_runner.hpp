#pragma once

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <filesystem>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/digest.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/subprocess.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/execution/command_files.hpp>
#include <nashkit/detail/search/execution/input_template.hpp>
#include <nashkit/detail/search/execution/launcher.hpp>
#include <nashkit/detail/search/execution/output/log_reader.hpp>
#include <nashkit/detail/search/execution/output/log_text.hpp>
#include <nashkit/detail/search/execution/trial_directory.hpp>
#include <nashkit/detail/search/execution/trial_runner.hpp>
#include <nashkit/detail/search/journal/layout.hpp>
#include <nashkit/detail/search/space/nearly_equal.hpp>
#include <nashkit/search/execution/command.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <nashkit/search/result.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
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
    output_name_ =
        command_.output_file.empty() ? "stdout.txt" : command_.output_file.lexically_normal();
    require(output_name_.is_relative() && *output_name_.begin() != "..",
            "output_file is {}; it must be inside the trial's directory and relative to it, or "
            "trials would share it",
            command_.output_file.string());
    if (command_.output_directory.empty()) {
      command_.output_directory =
          journal.empty() ? "trials"
                          : journal.parent_path() / (journal.stem().string() + "_trials");
    }
    command_.output_directory =
        std::filesystem::weakly_canonical(std::filesystem::absolute(command_.output_directory));
    files_.check_not_copied(command_.output_directory);
    for (const std::string& argument : files_.arguments) {
      arguments_.emplace_back(argument, layout_);
    }
    check_fields();
    check_anchors();
    std::filesystem::create_directories(command_.output_directory);
  }

  CommandRunner(const CommandRunner&) = delete;
  CommandRunner& operator=(const CommandRunner&) = delete;

  [[nodiscard]] std::string compute_version() const { return files_.compute_version(); }

  /// For each variable, the formats of its fields that may round it.
  [[nodiscard]] std::vector<std::vector<std::string>> list_formats() const {
    std::vector<std::vector<std::string>> formats(layout_.variables.size());
    input_.collect_formats(formats);
    for (const InputTemplate& argument : arguments_) {
      argument.collect_formats(formats);
    }
    return formats;
  }

  [[nodiscard]] TrialOutcome run(const Trial& trial) const {
    TrialOutcome outcome;
    TrialDirectory directory{command_.output_directory};
    try {
      files_.check_unchanged();
      directory = TrialDirectory::create(command_.output_directory, trial.id);
      outcome = run_in(directory, trial);
    } catch (const CommandFiles::ChangeError& error) {
      outcome = make_failure(FailureCause::environment, error.what());
    } catch (const std::exception& error) {
      outcome = make_failure(FailureCause::setup, error.what());
    }
    if (directory.is_full(output_name_)) {
      outcome =
          make_failure(FailureCause::environment,
                       "the disk is full, or a quota or the limit on a file's size is reached");
    }
    outcome.id = trial.id;
    if (outcome.event != TrialEvent::done) {
      outcome.note += fmt::format(" (in {})", directory.get_path().string());
    }
    return outcome;
  }

  /// The result of a trial that failed only because its output could not be read, if that output
  /// has been kept and can now be read.
  [[nodiscard]] std::optional<TrialOutcome> read_again(const JournalEntry& failure) const {
    const std::string& note = failure.note;
    if (!note.starts_with(read_failure_prefix) || note.contains(stop_reason)) {
      return std::nullopt;
    }
    // The directory's name ends the note. Its parent may have been moved since.
    const std::string name = note.substr(note.rfind('/') + 1);
    return read_kept_output(name.substr(0, name.find(')')), failure.point)
        .and_then([](const TrialOutcome& outcome) {
          return outcome.event == TrialEvent::done ? std::optional{outcome} : std::nullopt;
        });
  }

  /// Whether `result` was read with other anchors, and its kept output now gives other values, or
  /// cannot be read with the present anchors.
  [[nodiscard]] bool reads_differently(const JournalEntry& result) const {
    if (!result.note.starts_with(read_note_prefix) || result.note == describe_anchors() ||
        (result.note == read_by_position_note && command_.anchors.empty())) {
      return false;
    }
    const std::optional<TrialOutcome> outcome = read_kept_output(
        TrialDirectory::find_last_name(command_.output_directory, result.id), result.point);
    return outcome && (outcome->event == TrialEvent::done
                           ? !are_nearly_equal(outcome->measurement.outputs, result.outputs)
                           : !command_.anchors.empty());
  }

  /// Whether a failure's note is that of an ambiguous output.
  static bool is_ambiguity(std::string_view note) { return note.starts_with(ambiguity_prefix); }

 private:
  // The exit statuses of sysexits.h and of shells.
  static constexpr int temporary_failure = 75;
  static constexpr int not_executable = 126;
  static constexpr int not_found = 127;

  static constexpr off_t max_output_bytes = off_t{1} << 30;
  static constexpr off_t max_error_bytes = off_t{1} << 20;

  static constexpr std::string_view read_failure_prefix = "exit status 0, but ";
  static constexpr std::string_view ambiguity_prefix = "exit status 0, but its output is ambiguous";
  static constexpr std::string_view stop_reason = "it stopped without giving its outputs";

  static TrialOutcome make_failure(FailureCause cause, std::string note) {
    const bool is_pending = cause == FailureCause::environment || cause == FailureCause::scheduler;
    return {.event = is_pending ? TrialEvent::retry : TrialEvent::failed,
            .note = std::move(note),
            .cause = cause};
  }

  /// A program that takes no field may read variables.txt. Any other needs one for each variable.
  void check_fields() const {
    std::vector<InputTemplate> all = arguments_;
    all.push_back(input_);
    const auto is_used = [&](Index j) {
      return std::ranges::any_of(all, [j](const InputTemplate& text) { return text.has_field(j); });
    };
    std::string hint;
    for (const InputTemplate& text : all) {
      hint = text.get_hint().empty() ? hint : text.get_hint();
    }
    const Rows variables = make_row_range(std::ssize(layout_.variables));
    const bool has_fields = !hint.empty() || std::ranges::any_of(variables, is_used);
    for (const Index j : variables) {
      require(is_used(j) || !has_fields,
              "neither the arguments nor the template have the field {{{}}}, so the program would "
              "not get that variable{}{}",
              layout_.variables[j], hint.empty() ? "" : "; they have ", hint);
    }
  }

  void check_anchors() const {
    const std::vector<std::string>& anchors = command_.anchors;
    require(anchors.empty() || layout_.outputs.empty() || anchors.size() == layout_.outputs.size(),
            "anchors has {} entries; it needs one for each of the {} outputs in objectives",
            anchors.size(), layout_.outputs.size());
    for (const std::string& anchor : anchors) {
      require(anchor.empty() ? !layout_.outputs.empty()
                             : !trim(anchor).empty() && std::ranges::count(anchors, anchor) == 1,
              "anchors holds \"{}\"; each must be distinct and not blank, or empty for an output "
              "that objectives names",
              anchor);
    }
  }

  [[nodiscard]] std::string list_variables(const Vector& point) const {
    std::string listing;
    for (Index j = 0; j < point.size(); ++j) {
      listing += fmt::format("{} = {}\n", layout_.variables[j],
                             InputTemplate::format_variable(layout_, j, point[j]));
    }
    return listing;
  }

  /// Returns the modification time of `output_file` if that is also an input. Any other old output
  /// is removed.
  [[nodiscard]] std::optional<std::filesystem::file_time_type> write_inputs(
      const TrialDirectory& directory, const Trial& trial) const {
    directory.write("variables.txt", list_variables(trial.point));
    files_.copy_to(directory.get_path());
    if (!files_.input_name.empty()) {
      directory.write(files_.input_name, input_.substitute(trial));
      std::filesystem::permissions(directory.get_path() / files_.input_name,
                                   files_.template_permissions);
    }
    const std::filesystem::path output = directory.get_path() / output_name_;
    if (output_name_ != files_.input_name && output_name_ != "variables.txt" &&
        !std::ranges::contains(files_.copies, output_name_, &CommandFiles::Copy::name)) {
      std::filesystem::remove(output);
      return std::nullopt;
    }
    // File times are coarse, so a write just after the copy might not change it.
    std::filesystem::last_write_time(
        output, std::filesystem::last_write_time(output) - std::chrono::minutes{1});
    return std::filesystem::last_write_time(output);
  }

  [[nodiscard]] ProcessExit run_program(const TrialDirectory& directory, const Trial& trial) const {
    constexpr int log_flags = O_WRONLY | O_CREAT | O_TRUNC | O_APPEND;
    const std::array streams{
        directory.open(files_.input_name.empty() ? "/dev/null" : files_.input_name),
        directory.open("stdout.txt", log_flags), directory.open("stderr.txt", log_flags)};
    ProcessOptions options{.arguments = {},
                           .directory = directory.get_path(),
                           .streams = {streams[0].get_descriptor(), streams[1].get_descriptor(),
                                       streams[2].get_descriptor()},
                           .timeout = command_.timeout.seconds,
                           .environment = launcher::make_solver_environment(directory.get_path())};
    for (const InputTemplate& argument : arguments_) {
      options.arguments.push_back(argument.substitute(trial));
    }
    return ProcessGroup{}.run(options);
  }

  [[nodiscard]] TrialOutcome run_in(const TrialDirectory& directory, const Trial& trial) const {
    const std::optional<std::filesystem::file_time_type> input_time =
        write_inputs(directory, trial);
    const ProcessExit exit = run_program(directory, trial);
    files_.check_programs_unchanged();
    const std::string errors = directory.open("stderr.txt").read_tail(max_error_bytes);
    using launcher::SlurmEvent;
    const auto [event, slurm_line] = launcher::find_slurm_message(
        exit.is_timed_out ? std::string_view{} : errors, exit.is_success());
    if (exit.is_success() && event == SlurmEvent::none) {
      if (input_time &&
          input_time == std::filesystem::last_write_time(directory.get_path() / output_name_)) {
        throw std::runtime_error{
            fmt::format("the program did not write {}", output_name_.string())};
      }
      return read_outputs(directory);
    }
    FailureCause cause = FailureCause::point;
    if (event == SlurmEvent::interruption) {
      cause = FailureCause::scheduler;
    } else if (event == SlurmEvent::exec_failure || exit.has_status(not_executable) ||
               exit.has_status(not_found)) {
      cause = FailureCause::setup;
    }
    TrialOutcome outcome = make_failure(
        cause, (exit.is_timed_out ? fmt::format("timeout after {} s", command_.timeout.seconds)
                                  : exit.describe()) +
                   (event == SlurmEvent::none
                        ? directory.quote_tail(errors.empty() ? "stdout.txt" : "stderr.txt")
                        : fmt::format(": {}", slurm_line)));
    // SIGTERM before the timeout comes from outside.
    if (event == SlurmEvent::none &&
        (exit.has_status(temporary_failure) || exit.has_signal(SIGTERM))) {
      outcome.event = TrialEvent::retry;
    }
    return outcome;
  }

  /// Fortran's STOP exits with 0. gfortran prints its message after "STOP", and flang after
  /// "Fortran STOP".
  static bool has_stop_message(const TrialDirectory& directory) {
    const std::string errors =
        '\n' + to_lower(directory.open("stderr.txt").read_tail(max_error_bytes));
    return errors.contains("\nstop ") || errors.contains("fortran stop");
  }

  static std::string_view describe_remedy(output::Remedy remedy) {
    if (remedy == output::Remedy::none) {
      return "remove that message in a wrapper script if it is harmless";
    }
    return remedy == output::Remedy::anchors
               ? "set Command::anchors to text that precedes only each output's value, or print "
                 "just the outputs from a wrapper script"
               : "have the solver or a wrapper script print just the outputs, as lines such as "
                 "name = -1.5e3";
  }

  [[nodiscard]] TrialOutcome read_outputs(const TrialDirectory& directory) const {
    try {
      const TrialDirectory::Stream file = directory.open(output_name_);
      const output::Reading reading =
          output::LogReader{file.read_tail(max_output_bytes), layout_.outputs, command_.anchors}
              .read();
      if (reading.is_by_position && has_stop_message(directory)) {
        throw std::runtime_error{std::string{stop_reason}};
      }
      if (reading.is_by_position && file.get_status().st_size > max_output_bytes) {
        throw output::ReadError{"a header may precede the last GiB of its output"};
      }
      return {
          .measurement = {.outputs = to_vector(reading.values.data(), std::ssize(reading.values))},
          .note = reading.is_by_position ? std::string{read_by_position_note} : describe_anchors()};
    } catch (const output::AmbiguityError& error) {
      return make_failure(FailureCause::ambiguous_output,
                          fmt::format("{}: {}; {}", ambiguity_prefix, error.what(),
                                      describe_remedy(error.get_remedy())));
    } catch (const output::ReadError& error) {
      return make_failure(
          FailureCause::setup,
          fmt::format("{}{}{}; if the output is complete, {}", read_failure_prefix, error.what(),
                      directory.quote_tail("stderr.txt"), describe_remedy(error.get_remedy())));
    } catch (const std::runtime_error& error) {
      return make_failure(FailureCause::setup,
                          fmt::format("{}{}{}", read_failure_prefix, error.what(),
                                      directory.quote_tail("stderr.txt")));
    }
  }

  /// The note of a result that was not read by position.
  [[nodiscard]] std::string describe_anchors() const {
    std::uint64_t digest = 0;
    for (const std::string& anchor : command_.anchors) {
      digest = compute_digest(anchor, digest);
    }
    return command_.anchors.empty()
               ? fmt::format("{}name", read_note_prefix)
               : fmt::format("{}anchors {:08x}", read_note_prefix, digest >> 32U);
  }

  /// Empty unless the directory `name` is that of `point`, and its output has been kept.
  [[nodiscard]] std::optional<TrialOutcome> read_kept_output(const std::string& name,
                                                             const Vector& point) const {
    const TrialDirectory directory{command_.output_directory / name};
    if (std::error_code error;
        !std::filesystem::exists(directory.get_path() / "variables.txt", error) ||
        !std::filesystem::exists(directory.get_path() / output_name_, error) ||
        directory.open("variables.txt").read() != list_variables(point)) {
      return std::nullopt;
    }
    return read_outputs(directory);
  }

  Command command_;
  JournalLayout layout_;
  CommandFiles files_;
  InputTemplate input_;
  std::vector<InputTemplate> arguments_;
  std::filesystem::path output_name_;  // relative to a trial's directory
};

}  // namespace nashkit::detail

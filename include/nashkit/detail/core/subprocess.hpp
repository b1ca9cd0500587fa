#pragma once

#include <fmt/format.h>
#include <signal.h>  // NOLINT(modernize-deprecated-headers): for POSIX
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <concepts>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/spawn.hpp>
#include <nashkit/detail/core/text.hpp>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

namespace nashkit::detail {

/// This process's environment, as NAME=VALUE.
inline std::vector<std::string> list_environment() {
  std::vector<std::string> entries;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    entries.emplace_back(*entry);
  }
  return entries;
}

/// How to run a program. No shell reads its arguments.
struct ProcessOptions {
  /// The program, which is looked up in PATH, and its arguments.
  std::vector<std::string> arguments;
  std::string directory{};     ///< Its working directory; by default the caller's.
  std::array<int, 3> streams;  ///< The descriptors of its standard input, output and error.
  double timeout = infinity;   ///< In seconds.
  std::vector<std::string> environment = list_environment();
};

struct ProcessExit {
  [[nodiscard]] bool has_status(int code) const {
    return !is_timed_out && WIFEXITED(status) && WEXITSTATUS(status) == code;
  }

  /// Shells and launchers report a signal as the status 128 plus its number.
  [[nodiscard]] bool has_signal(int signal) const {
    return has_status(128 + signal) ||
           (!is_timed_out && WIFSIGNALED(status) && WTERMSIG(status) == signal);
  }

  [[nodiscard]] bool is_success() const { return has_status(0); }

  [[nodiscard]] std::string describe() const {
    return WIFEXITED(status)
               ? fmt::format("exit status {}", WEXITSTATUS(status))
               : fmt::format("signal {} ({})", WTERMSIG(status), ::strsignal(WTERMSIG(status)));
  }

  int status = 0;  ///< As from `waitpid`.
  bool is_timed_out = false;
};

/// While SIGCHLD is ignored, the kernel discards exit statuses. It is not ignored while any of
/// these exists.
class ExitStatusGuard {
 public:
  ExitStatusGuard() {
    const std::scoped_lock lock{mutex};
    if (count++ == 0) {
      ::sigaction(SIGCHLD, nullptr, &original);
      if (discards_statuses()) {
        struct sigaction action = original;
        action.sa_handler = action.sa_handler == SIG_IGN ? SIG_DFL : action.sa_handler;
        action.sa_flags &= ~SA_NOCLDWAIT;
        ::sigaction(SIGCHLD, &action, nullptr);
      }
    }
  }
  ExitStatusGuard(const ExitStatusGuard&) = delete;
  ExitStatusGuard& operator=(const ExitStatusGuard&) = delete;

  ~ExitStatusGuard() {
    const std::scoped_lock lock{mutex};
    if (--count == 0 && discards_statuses()) {
      ::sigaction(SIGCHLD, &original, nullptr);
      // The caller's own children that ended meanwhile must not stay zombies.
      while (::waitpid(-1, nullptr, WNOHANG) > 0) {
      }
    }
  }

 private:
  static bool discards_statuses() {
    return original.sa_handler == SIG_IGN || (original.sa_flags & SA_NOCLDWAIT) != 0;
  }

  static inline std::mutex mutex;
  static inline int count = 0;
  static inline struct sigaction original{};
};

/// Runs one program in a process group that cannot outlive its owner. A watchdog waits for the end
/// of a pipe, which comes however the owner dies, so no signal handler is needed.
class ProcessGroup {
 public:
  /// From SIGTERM to SIGKILL. Open MPI's mpirun takes two seconds to end its ranks, which are in
  /// groups of their own.
  static constexpr int grace_seconds = 3;

  ProcessGroup() {
    const std::string script = fmt::format(
        "trap '' HUP INT TERM; read group || exit; read end; kill -TERM -$group; kill -CONT "
        "-$group; "
        "k=0; while [ $k -lt {} ]; do kill -0 -$group || exit; sleep 0.1; k=$((k + 1)); done; "
        "kill -KILL -$group",
        10 * grace_seconds);
    watchdog_ = Spawner::spawn({.path = "/bin/sh",
                                .arguments = {"sh", "-c", script},
                                .environment = list_environment(),
                                .directory = "/",
                                .streams = {pipe_.get_read_end(), -1, -1}});
  }

  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;

  ~ProcessGroup() {
    ::kill(watchdog_, SIGKILL);
    while (::waitpid(watchdog_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }

  /// Throws `std::system_error` if the program cannot be started. When it exits or at the timeout,
  /// what remains of the group gets SIGTERM, and after the grace period SIGKILL.
  [[nodiscard]] ProcessExit run(const ProcessOptions& options) && {
    const pid_t leader = Spawner::spawn({.path = options.arguments.front(),
                                         .arguments = options.arguments,
                                         .environment = options.environment,
                                         .directory = options.directory,
                                         .streams = options.streams,
                                         .id_descriptor = pipe_.get_write_end()});
    ProcessExit exit;
    bool has_exited = false;
    int wait_error = 0;
    const auto reap_leader = [&](int flags) {
      if (!has_exited) {
        const pid_t ended = ::waitpid(leader, &exit.status, flags);
        wait_error = ended < 0 && errno != EINTR ? errno : 0;
        has_exited = ended == leader || wait_error != 0;
      }
      return has_exited;
    };
    exit.is_timed_out = !wait_until(
        [&] { return reap_leader(options.timeout < infinity ? WNOHANG : 0); }, options.timeout);
    if (::kill(-leader, SIGTERM) == 0) {
      ::kill(-leader, SIGCONT);
      if (!wait_until([&] { return reap_leader(WNOHANG) && !has_live_member(leader); },
                      grace_seconds)) {
        ::kill(-leader, SIGKILL);
      }
    }
    wait_until([&] { return reap_leader(0); }, infinity);
    if (wait_error != 0) {
      throw std::system_error{wait_error, std::generic_category(),
                              "cannot get the exit status; a SIGCHLD handler may have taken it"};
    }
    return exit;
  }

 private:
  /// Zombies do not count, because init may reap them late, or in a container never.
  static bool has_live_member(pid_t group) {
    if (::kill(-group, 0) != 0) {
      return false;
    }
    for (const std::filesystem::path& path : std::filesystem::directory_iterator{"/proc"}) {
      if (const pid_t id = parse_exactly<pid_t>(path.filename().native()).value_or(0);
          id > 0 && ::getpgid(id) == group) {
        std::string status;
        std::getline(std::ifstream{path / "stat"}, status);
        if (!status.empty() && !status.contains(") Z ")) {
          return true;
        }
      }
    }
    return false;
  }

  /// Polls at intervals of 2% of the time so far.
  static bool wait_until(const std::predicate auto& condition, double timeout) {
    const auto start = std::chrono::steady_clock::now();
    while (!condition()) {
      const double elapsed =
          std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
      if (elapsed >= timeout) {
        return false;
      }
      std::this_thread::sleep_for(
          std::chrono::duration<double>{std::clamp(elapsed / 50, 1e-4, 0.1)});
    }
    return true;
  }

  ExitStatusGuard guard_;
  Pipe pipe_;
  pid_t watchdog_ = 0;
};

}  // namespace nashkit::detail

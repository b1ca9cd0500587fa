#pragma once

#include <fcntl.h>
#include <fmt/format.h>
#include <signal.h>  // NOLINT(modernize-deprecated-headers): for POSIX
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <nashkit/core/types.hpp>
#include <string>
#include <system_error>
#include <thread>
#include <vector>

namespace nashkit::detail {

/// How to run a program. It gets no shell, and the caller's environment.
struct ProcessOptions {
  std::vector<std::string>
      arguments;               ///< The program, which is looked up in PATH, and its arguments.
  std::string directory{};     ///< Its working directory; by default the caller's.
  std::array<int, 3> streams;  ///< The descriptors of its standard input, output and error.
  double timeout = infinity;   ///< In seconds.
};

struct ProcessExit {
  [[nodiscard]] bool has_status(int code) const {
    return !is_timed_out && WIFEXITED(status) && WEXITSTATUS(status) == code;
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

/// A process group that cannot outlive its owner. Its leader is a watchdog that waits for the end
/// of a pipe, and then kills the group. The pipe ends when the owner is destroyed, or its process
/// dies in any way, so no signal handler is needed. SIGTERM comes first, so that a client such as
/// srun can cancel its job.
class ProcessGroup {
 public:
  ProcessGroup() {
    std::array<int, 2> ends{};
    check_error(::pipe2(ends.data(), O_CLOEXEC) == 0 ? 0 : errno, "a pipe");
    pipe_ = ends[1];
    const int error = spawn(
        {.arguments = {"/bin/sh", "-c",
                       "trap '' HUP INT TERM; read line; kill -TERM 0; sleep 0.2; kill -KILL 0"},
         .streams = {ends[0], -1, -1}},
        leader_);
    ::close(ends[0]);
    if (error != 0) {
      ::close(pipe_);
    }
    check_error(error, "/bin/sh");
  }

  ProcessGroup(const ProcessGroup&) = delete;
  ProcessGroup& operator=(const ProcessGroup&) = delete;

  ~ProcessGroup() {
    ::kill(-leader_, SIGKILL);
    ::close(pipe_);
    ::waitpid(leader_, nullptr, 0);
  }

  /// Throws `std::system_error` if the program cannot be started. At the timeout the group gets
  /// SIGTERM, and shortly afterwards SIGKILL.
  [[nodiscard]] ProcessExit run(const ProcessOptions& options) const {
    constexpr double grace_seconds = 1;
    pid_t process = 0;
    check_error(spawn(options, process), options.arguments.front());
    ProcessExit exit;
    exit.is_timed_out = !wait_until_exit(process, options.timeout, exit.status);
    if (exit.is_timed_out) {
      ::kill(-leader_, SIGTERM);
      if (!wait_until_exit(process, grace_seconds, exit.status)) {
        ::kill(process, SIGKILL);
        wait_until_exit(process, infinity, exit.status);
      }
    }
    return exit;
  }

 private:
  static void check_error(int error, const std::string& what) {
    if (error != 0) {
      throw std::system_error{error, std::generic_category(), "cannot start " + what};
    }
  }

  /// Returns an error number. A stream of -1 is closed.
  int spawn(const ProcessOptions& options, pid_t& process) const {
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    for (int stream = 0; stream < 3; ++stream) {
      const int source = options.streams.at(stream);
      source < 0 ? ::posix_spawn_file_actions_addclose(&actions, stream)
                 : ::posix_spawn_file_actions_adddup2(&actions, source, stream);
    }
    if (!options.directory.empty()) {
      ::posix_spawn_file_actions_addchdir_np(&actions, options.directory.c_str());
    }
    posix_spawnattr_t attributes;
    ::posix_spawnattr_init(&attributes);
    ::posix_spawnattr_setpgroup(&attributes, leader_);
    // The caller may block or ignore signals that the program needs.
    sigset_t signals;
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes, &signals);
    ::sigaddset(&signals, SIGTERM);
    ::sigaddset(&signals, SIGPIPE);
    ::posix_spawnattr_setsigdefault(&attributes, &signals);
    ::posix_spawnattr_setflags(
        &attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    std::vector<std::string> arguments = options.arguments;
    std::vector<char*> pointers(arguments.size() + 1);
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      pointers[k] = arguments[k].data();
    }
    const int error =
        ::posix_spawnp(&process, pointers[0], &actions, &attributes, pointers.data(), environ);
    ::posix_spawnattr_destroy(&attributes);
    ::posix_spawn_file_actions_destroy(&actions);
    return error;
  }

  /// With a timeout it polls, at intervals of 2% of the time so far.
  static bool wait_until_exit(pid_t process, double timeout, int& status) {
    const auto start = std::chrono::steady_clock::now();
    while (true) {
      const pid_t ended = ::waitpid(process, &status, timeout < infinity ? WNOHANG : 0);
      if (ended == process) {
        return true;
      }
      if (ended < 0 && errno != EINTR) {
        throw std::system_error{errno, std::generic_category(), "cannot wait for a program"};
      }
      const double elapsed =
          std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
      if (elapsed >= timeout) {
        return false;
      }
      std::this_thread::sleep_for(
          std::chrono::duration<double>{std::clamp(elapsed / 50, 1e-4, 0.1)});
    }
  }

  pid_t leader_ = 0;
  int pipe_ = -1;
};

}  // namespace nashkit::detail

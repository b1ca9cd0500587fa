#pragma once

#include <fcntl.h>
#include <signal.h>  // NOLINT(modernize-deprecated-headers): for POSIX
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstddef>
#include <filesystem>
#include <mutex>
#include <nashkit/detail/core/text.hpp>
#include <string>
#include <system_error>
#include <tuple>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// A pipe whose ends no program inherits.
class Pipe {
 public:
  Pipe() {
    if (::pipe2(ends_.data(), O_CLOEXEC) != 0) {
      throw std::system_error{errno, std::generic_category(), "cannot create a pipe"};
    }
  }
  Pipe(const Pipe&) = delete;
  Pipe& operator=(const Pipe&) = delete;
  ~Pipe() {
    ::close(ends_[0]);
    close_write_end();
  }

  [[nodiscard]] int get_read_end() const { return ends_[0]; }
  [[nodiscard]] int get_write_end() const { return ends_[1]; }

  void close_write_end() {
    if (ends_[1] >= 0) {
      ::close(std::exchange(ends_[1], -1));
    }
  }

 private:
  std::array<int, 2> ends_{};
};

/// Starts a program as the leader of a new process group, with default signal dispositions and no
/// descriptors but its three streams. `posix_spawn` can change the directory only from glibc 2.29,
/// and close descriptors only from 2.34.
class Spawner {
 public:
  struct Options {
    std::string path;  ///< Of the executable file.
    std::vector<std::string> arguments;
    std::vector<std::string> environment;
    std::string directory;       ///< Empty for the caller's.
    std::array<int, 3> streams;  ///< A stream of -1 is closed.
    int id_descriptor = -1;      ///< Gets a line with the process id before the program starts.
  };

  /// Throws `std::system_error` if the program cannot be started.
  static pid_t spawn(Options options) {
    // A child holds a copy of every descriptor until its exec, and a file that is open for writing
    // cannot be executed (ETXTBSY). So each spawn waits for the exec of the one before.
    static std::mutex mutex;
    const std::scoped_lock lock{mutex};
    Spawner spawner{options};
    const pid_t process = spawner.start_child();
    int error = process < 0 ? errno : 0;
    spawner.errors_.close_write_end();
    while (::read(spawner.errors_.get_read_end(), &error, sizeof(error)) < 0 && errno == EINTR) {
    }
    if (error != 0) {
      std::ignore = process > 0 && ::waitpid(process, nullptr, 0) > 0;
      throw std::system_error{error, std::generic_category(), "cannot start " + options.path};
    }
    return process;
  }

 private:
  explicit Spawner(Options& options)
      : options_{&options},
        arguments_{list_pointers(options.arguments)},
        environment_{list_pointers(options.environment)} {
    for (const std::filesystem::path& path : std::filesystem::directory_iterator{"/proc/self/fd"}) {
      descriptors_.push_back(parse_exactly<int>(path.filename().native()).value_or(-1));
    }
  }

  static std::vector<char*> list_pointers(std::vector<std::string>& texts) {
    std::vector<char*> pointers(texts.size() + 1);
    for (std::size_t k = 0; k < texts.size(); ++k) {
      pointers[k] = texts[k].data();
    }
    return pointers;
  }

  /// The child shares this process's memory, so no signal handler may run in it. Unlike `fork`,
  /// `vfork` needs no copy of the page tables, and is safe with memory that MPI has pinned.
  [[nodiscard, gnu::noinline]] pid_t start_child() const {
    sigset_t all;
    sigset_t before;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &before);
    const pid_t process = ::vfork();  // NOLINT(bugprone-unsafe-functions)
    if (process == 0) {
      execute_in_child();
    }
    ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return process;
  }

  /// It makes only system calls.
  [[noreturn, gnu::noinline, gnu::no_sanitize_address]] void execute_in_child() const {
    struct sigaction action{};
    action.sa_handler = SIG_DFL;
    for (int signal = 1; signal < NSIG; ++signal) {
      ::sigaction(signal, &action, nullptr);
    }
    ::setpgid(0, 0);
    if (options_->id_descriptor >= 0) {
      std::array<char, 16> line{};
      char* const end = std::to_chars(line.data(), &line.back(), ::getpid()).ptr;
      *end = '\n';
      std::ignore = ::write(options_->id_descriptor, line.data(), end + 1 - line.data());
    }
    for (const int descriptor : descriptors_) {
      ::fcntl(descriptor, F_SETFD, FD_CLOEXEC);
    }
    // If the caller has closed a standard stream, any descriptor may have its number.
    const int error_descriptor = ::fcntl(errors_.get_write_end(), F_DUPFD_CLOEXEC, 3);
    std::array<int, 3> copies = options_->streams;
    for (int& copy : copies) {
      copy = ::fcntl(copy, F_DUPFD_CLOEXEC, 3);
      ::fcntl(copy, F_SETFL, ::fcntl(copy, F_GETFL) & ~O_NONBLOCK);
    }
    bool is_ready = options_->directory.empty() || ::chdir(options_->directory.c_str()) == 0;
    for (int stream = 0; stream < 3 && is_ready; ++stream) {
      is_ready = options_->streams[stream] < 0 || ::dup2(copies[stream], stream) == stream;
    }
    sigset_t none;
    ::sigemptyset(&none);
    ::sigprocmask(SIG_SETMASK, &none, nullptr);
    if (is_ready) {
      ::execvpe(options_->path.c_str(), arguments_.data(), environment_.data());
    }
    const int error = errno;
    std::ignore = ::write(error_descriptor, &error, sizeof(error));
    ::_exit(127);
  }

  const Options* options_;
  std::vector<char*> arguments_;
  std::vector<char*> environment_;
  std::vector<int> descriptors_;  // all that are open
  Pipe errors_;
};

}  // namespace nashkit::detail

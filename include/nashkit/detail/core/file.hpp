#pragma once

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <tuple>
#include <utility>

namespace nashkit::detail {

/// An open POSIX file with durable writes. Failures throw `Error`, with a message that starts with
/// the file's `kind`, such as "journal", and its path.
template <std::derived_from<std::exception> Error>
class File {
 public:
  /// O_CLOEXEC keeps the lock from passing to child processes.
  File(const char* kind, std::string path, int flags)
      : kind_{kind},
        path_{std::move(path)},
        descriptor_{::open(path_.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666)} {
    check(descriptor_ >= 0, "open");
  }

  File(File&& other) noexcept
      : kind_{other.kind_},
        path_{std::move(other.path_)},
        descriptor_{std::exchange(other.descriptor_, -1)} {}

  File& operator=(File&&) = delete;

  ~File() {
    if (descriptor_ >= 0) {
      ::close(descriptor_);
    }
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  [[nodiscard]] int get_descriptor() const { return descriptor_; }

  [[noreturn]] void throw_error(std::string_view reason) const {
    throw Error{fmt::format("{} {}: {}", kind_, path_, reason)};
  }

  [[nodiscard]] struct stat get_status() const {
    struct stat found{};
    check(::fstat(descriptor_, &found) == 0, "inspect");
    return found;
  }

  /// Whether the path still leads to this file.
  [[nodiscard]] bool is_at_path() const {
    const struct stat held = get_status();
    struct stat named{};
    return ::stat(path_.c_str(), &named) == 0 && named.st_ino == held.st_ino &&
           named.st_dev == held.st_dev;
  }

  /// The lock belongs to the open file, so it ends with the process, however that dies.
  [[nodiscard]] bool try_lock() const {
    const bool locked = ::flock(descriptor_, LOCK_EX | LOCK_NB) == 0;
    if (!locked && (errno == ENOLCK || errno == ENOSYS || errno == EOPNOTSUPP)) {
      throw_error(
          "its file system does not support flock, which keeps out a second run; use a local disk, "
          "or mount NFS with locking or Lustre with the option flock");
    }
    check(locked || errno == EWOULDBLOCK, "lock");
    return locked;
  }

  [[nodiscard]] std::string read(off_t max_bytes = std::numeric_limits<off_t>::max()) const {
    const struct stat found = get_status();
    if (!S_ISREG(found.st_mode)) {
      throw_error("it is not a regular file");
    }
    if (found.st_size > max_bytes) {
      throw_error(
          fmt::format("it has {} bytes; a {} has at most {}", found.st_size, kind_, max_bytes));
    }
    return read_range(0, found.st_size);
  }

  /// At most the last `max_bytes`.
  [[nodiscard]] std::string read_tail(off_t max_bytes) const {
    const off_t size = get_status().st_size;
    return read_range(std::max<off_t>(size - max_bytes, 0), std::min(size, max_bytes));
  }

  /// Shorter than `length` if the file ends first.
  [[nodiscard]] std::string read_range(off_t offset, off_t length) const {
    std::string text(length, '\0');
    for (std::size_t done = 0; done < text.size();) {
      const ssize_t count =
          ::pread(descriptor_, &text[done], text.size() - done, offset + static_cast<off_t>(done));
      check(count >= 0 || errno == EINTR, "read");
      text.resize(count == 0 ? done : text.size());
      done += count > 0 ? count : 0;
    }
    return text;
  }

  /// Puts all of the text on the disk at the end of the file, or none of it.
  void append(std::string_view text) const {
    const off_t size = get_status().st_size;
    try {
      for (off_t end = size; !text.empty();) {
        const ssize_t count = ::pwrite(descriptor_, text.data(), text.size(), end);
        check(count >= 0 || errno == EINTR, "write");
        end += count > 0 ? count : 0;
        text.remove_prefix(count > 0 ? count : 0);
      }
      check(::fsync(descriptor_) == 0, "write");
    } catch (const Error&) {
      truncate(size);
      throw;
    }
  }

  void truncate(off_t size) const { check(::ftruncate(descriptor_, size) == 0, "shorten"); }

  /// A file's name is only safe from a power cut once its directory is synchronised too. EINVAL
  /// means that the file system has no such need or means.
  void sync_directory() const {
    const File directory{kind_, path_.substr(0, path_.rfind('/') + 1), O_RDONLY | O_DIRECTORY};
    check(::fsync(directory.descriptor_) == 0 || errno == EINVAL, "synchronise the directory of");
  }

  /// Replaces the contents atomically: a crash leaves the old file or the new one. The new file is
  /// locked before it is renamed. The file must come from `open_locked`.
  void replace(std::string_view text) {
    File temporary{kind_, path_ + ".nashkit-draft", O_RDWR | O_CREAT | O_TRUNC | O_NOFOLLOW};
    try {
      const struct stat old = get_status();
      // Some shared file systems have neither groups nor modes; that is not an error.
      std::ignore = ::fchown(temporary.descriptor_, static_cast<uid_t>(-1), old.st_gid);
      ::fchmod(temporary.descriptor_, old.st_mode & 0777U);
      check(temporary.try_lock(), "lock");
      temporary.append(text);
      check(::rename(temporary.path_.c_str(), path_.c_str()) == 0, "replace");
    } catch (const Error&) {
      ::unlink(temporary.path_.c_str());
      throw;
    }
    std::swap(descriptor_, temporary.descriptor_);
    sync_directory();
  }

  /// A file with no name, which ends with its last descriptor.
  static File open_temporary() {
    std::string path = std::filesystem::temp_directory_path() / "nashkit-XXXXXX";
    ::close(::mkostemp(path.data(), O_CLOEXEC));
    File file{"temporary file", path, O_RDWR};
    ::unlink(path.c_str());
    return file;
  }

  /// Opens or creates the file and locks it, waiting at most `timeout` seconds for another holder.
  static File open_locked(const char* kind, const std::string& path, double timeout,
                          std::string_view advice_if_locked) {
    const auto start = std::chrono::steady_clock::now();
    while (true) {
      File file{kind, path, O_RDWR | O_CREAT};
      // The previous holder may have replaced the file between `open` and `flock`.
      if (file.try_lock() && file.is_at_path()) {
        // The canonical path survives a change of directory, and `replace` must not break a link.
        file.path_ = std::filesystem::canonical(path);
        return file;
      }
      if (!(std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count() <
            timeout)) {
        file.throw_error(fmt::format("another run has it open; {}", advice_if_locked));
      }
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
    }
  }

 private:
  void check(bool succeeded, std::string_view action) const {
    if (!succeeded) {
      const std::error_code error{errno, std::generic_category()};
      throw_error(fmt::format("cannot {} it: {}", action, error.message()));
    }
  }

  const char* kind_;
  std::string path_;
  int descriptor_;
};

}  // namespace nashkit::detail

#pragma once

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/file.hpp>
#include <nashkit/detail/core/text.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace nashkit::detail {

/// The directory in which one start of a trial runs.
class TrialDirectory {
 public:
  using Stream = File<std::runtime_error>;

  explicit TrialDirectory(std::filesystem::path path) : path_{std::move(path)} {}

  /// The directory of an earlier start or search is kept, and the new one gets a suffix.
  static TrialDirectory create(const std::filesystem::path& parent, Index id) {
    std::filesystem::path path = parent / fmt::to_string(id);
    for (Index suffix = 2; !std::filesystem::create_directories(path); ++suffix) {
      path.replace_filename(fmt::format("{}-{}", id, suffix));
    }
    return TrialDirectory{path};
  }

  /// The name of the directory that `create` made last for this trial.
  static std::string find_last_name(const std::filesystem::path& parent, Index id) {
    std::string name = fmt::to_string(id);
    for (Index suffix = 2; std::filesystem::exists(parent / fmt::format("{}-{}", id, suffix));
         ++suffix) {
      name = fmt::format("{}-{}", id, suffix);
    }
    return name;
  }

  [[nodiscard]] const std::filesystem::path& get_path() const { return path_; }

  void write(const std::filesystem::path& name, const std::string& text) const {
    std::ofstream file{path_ / name, std::ios::binary};
    file << text;
    file.close();
    if (!file) {
      throw std::runtime_error{fmt::format("cannot write {}", (path_ / name).string())};
    }
  }

  [[nodiscard]] Stream open(const std::filesystem::path& name, int flags = O_RDONLY) const {
    return {"file", path_ / name, flags};
  }

  /// Whether a write here fails for lack of space or quota, or the file `name` has reached the
  /// limit on a file's size. Most solvers ignore such errors, and exit with truncated output.
  [[nodiscard]] bool is_full(const std::filesystem::path& name) const {
    rlimit limit{};
    ::getrlimit(RLIMIT_FSIZE, &limit);
    std::error_code error;
    if (const auto size = std::filesystem::file_size(path_ / name, error);
        !error && size >= limit.rlim_cur) {
      return true;
    }
    constexpr rlim_t block_size = 4096;
    const std::string block(std::min(block_size, limit.rlim_cur), ' ');
    std::string probe = path_ / ".nashkit-XXXXXX";
    const int descriptor = ::mkostemp(probe.data(), O_CLOEXEC);
    if (descriptor < 0) {
      return errno == ENOSPC || errno == EDQUOT;
    }
    const bool is_written = ::write(descriptor, block.data(), block.size()) == std::ssize(block);
    const bool is_closed = ::close(descriptor) == 0;  // NFS reports errors only here
    ::unlink(probe.c_str());
    return !is_written || !is_closed;
  }

  /// The last characters of the log `name` that precede any backtrace, after a colon.
  [[nodiscard]] std::string quote_tail(const std::filesystem::path& name) const {
    constexpr off_t searched_bytes = 8192;
    constexpr std::size_t quoted_bytes = 400;
    const std::string tail =
        std::filesystem::exists(path_ / name) ? open(name).read_tail(searched_bytes) : "";
    const std::string_view text = trim(std::string_view{tail}.substr(0, tail.find("Backtrace")));
    const std::size_t first = text.size() - std::min(text.size(), quoted_bytes);
    return text.empty() ? "" : fmt::format(": {}{}", first > 0 ? "..." : "", text.substr(first));
  }

 private:
  std::filesystem::path path_;
};

}  // namespace nashkit::detail

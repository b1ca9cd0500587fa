#pragma once

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <nashkit/core/error.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/detail/core/digest.hpp>
#include <nashkit/detail/core/file.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/search/execution/command.hpp>
#include <ranges>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace nashkit::detail {

/// The files that a `Command` depends on. A trial runs in a directory of its own, so a program or
/// script is named by its absolute path, and a data file with a relative path is copied there.
class CommandFiles {
 public:
  struct Copy {
    std::filesystem::path source;
    std::filesystem::path name;  ///< Relative to the trial's directory.
  };

  /// A file has been edited, so results would mix two versions.
  class ChangeError : public std::runtime_error {
   public:
    ChangeError()
        : std::runtime_error{"the program or one of its files has changed during the search"} {}
  };

  /// Throws `InvalidArgument` if one is missing.
  explicit CommandFiles(const Command& command) : arguments{command.arguments} {
    require(!arguments.empty(), "arguments is empty; it must start with the program");
    if (!command.input_template.empty()) {
      template_text =
          File<InvalidArgument>{"input_template", command.input_template, O_RDONLY}.read();
      template_permissions = std::filesystem::status(command.input_template).permissions();
      input_name = command.input_template.extension() == ".template"
                       ? command.input_template.stem()
                       : command.input_template.filename();
    }
    for (const std::filesystem::path& path : command.files) {
      require(std::filesystem::exists(path), "files holds {}, which does not exist", path.string());
      const std::filesystem::path source = std::filesystem::absolute(path).lexically_normal();
      copies.push_back(
          {.source = source,
           .name = (source.has_filename() ? source : source.parent_path()).filename()});
    }
    for (std::string& argument : arguments) {
      const std::filesystem::path name = std::filesystem::path{argument}.lexically_normal();
      const bool is_local =
          !name.empty() && (name == input_name || name == command.output_file.lexically_normal() ||
                            std::ranges::contains(copies, name, &Copy::name));
      if (!is_local) {
        resolve_argument(argument, &argument == arguments.data());
      }
    }
    program_stamp_ = compute_program_stamp();
    program_digest_ = compute_program_digest();
    copy_stamp_ = compute_copy_stamp();
  }

  /// Throws `InvalidArgument` if `directory`, a canonical path, is inside one that is copied.
  void check_not_copied(const std::filesystem::path& directory) const {
    for (const Copy& copy : copies) {
      require(
          *directory.lexically_relative(std::filesystem::canonical(copy.source)).begin() == "..",
          "files holds {}, which contains the output_directory {}; move one of them",
          copy.source.string(), directory.string());
    }
  }

  /// Throws `ChangeError` if the size or modification time of a program or a copied file differs.
  void check_unchanged() const {
    if (compute_program_stamp() != program_stamp_ || compute_copy_stamp() != copy_stamp_) {
      throw ChangeError{};
    }
  }

  /// Programs are not copied, so one that is edited during a trial may affect its result.
  void check_programs_unchanged() const {
    if (compute_program_stamp() != program_stamp_ && compute_program_digest() != program_digest_) {
      throw ChangeError{};
    }
  }

  /// Throws `ChangeError` if a file was edited before or during the copying.
  void copy_to(const std::filesystem::path& directory) const {
    for (const Copy& copy : copies) {
      std::filesystem::create_directories((directory / copy.name).parent_path());
      std::filesystem::copy(copy.source, directory / copy.name,
                            std::filesystem::copy_options::recursive);
    }
    if (compute_copy_stamp() != copy_stamp_) {
      throw ChangeError{};
    }
  }

  /// A digest of the arguments and the files' contents. It does not depend on the files' paths.
  [[nodiscard]] std::string compute_version() const {
    std::uint64_t digest = compute_digest(template_text);
    for (const std::string& argument : arguments) {
      digest = std::ranges::contains(programs_, argument) ? compute_file_digest(argument, digest)
                                                          : compute_digest(argument, digest);
    }
    for (const Copy& copy : copies) {
      digest = compute_file_digest(copy.source, digest);
    }
    return fmt::format("command-{:016x}", digest);
  }

  std::vector<std::string> arguments;
  std::vector<Copy> copies;
  std::string template_text;
  std::filesystem::perms template_permissions{};
  std::filesystem::path input_name;  ///< Empty if there is no template.

 private:
  /// A hash of the names, sizes and modification times of a file or a directory's files.
  static std::uint64_t compute_stamp(const std::filesystem::path& path) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0) {
      return 0;
    }
    if (!S_ISDIR(status.st_mode)) {
      return Random{compute_digest(path.native()), status.st_size, status.st_mtim.tv_sec,
                    status.st_mtim.tv_nsec}
          .bits();
    }
    std::uint64_t stamp = 0;
    for (const std::filesystem::path& entry : std::filesystem::directory_iterator{path}) {
      stamp += compute_stamp(entry);
    }
    return stamp;
  }

  [[nodiscard]] std::uint64_t compute_program_stamp() const {
    std::uint64_t stamp = 0;
    for (const std::string& program : programs_) {
      stamp += compute_stamp(program);
    }
    return stamp;
  }

  [[nodiscard]] std::uint64_t compute_copy_stamp() const {
    std::uint64_t stamp = 0;
    for (const Copy& copy : copies) {
      stamp += compute_stamp(copy.source);
    }
    return stamp;
  }

  [[nodiscard]] std::uint64_t compute_program_digest() const {
    std::uint64_t digest = 0;
    for (const std::string& program : programs_) {
      digest = is_file(program) ? compute_file_digest(program, digest) : digest;
    }
    return digest;
  }

  static bool is_file(const std::filesystem::path& path) {
    std::error_code error;
    return std::filesystem::is_regular_file(path, error);
  }

  static bool is_executable(const std::filesystem::path& path) {
    return is_file(path) && ::access(path.c_str(), X_OK) == 0;
  }

  static bool is_script(const std::filesystem::path& path) {
    constexpr std::array extensions{".awk", ".bash", ".jar", ".jl", ".js", ".lua", ".m",
                                    ".pl",  ".py",   ".r",   ".rb", ".sh", ".tcl"};
    return is_file(path) &&
           (is_executable(path) ||
            std::ranges::contains(extensions, to_lower(path.extension().string())) ||
            File<InvalidArgument>{"argument", path, O_RDONLY}.read_range(0, 2) == "#!");
  }

  /// Searches PATH for `name`, and then the working directory.
  static std::filesystem::path find_program(const std::string& name) {
    const char* const search_path = name.contains('/') ? nullptr : std::getenv("PATH");
    for (const auto directory :
         std::string_view{search_path != nullptr ? search_path : ""} | std::views::split(':')) {
      if (std::filesystem::path path = std::filesystem::path{std::string_view{directory}} / name;
          is_executable(path)) {
        return path;
      }
    }
    require(is_executable(name), "the program {} {}", name,
            is_file(name) ? "is not executable" : "was not found");
    return name;
  }

  void resolve_argument(std::string& argument, bool is_program) {
    const std::filesystem::path path =
        is_program ? find_program(argument) : std::filesystem::path{argument};
    if (is_program || is_script(path)) {
      argument = programs_.emplace_back(std::filesystem::absolute(path));
    } else if (path.is_relative() && is_file(path)) {
      if (*path.lexically_normal().begin() == "..") {
        argument = std::filesystem::absolute(path);
      } else {
        copies.push_back(
            {.source = std::filesystem::absolute(path), .name = path.lexically_normal()});
      }
    }
  }

  /// The digest of a directory does not depend on the order of its entries.
  static std::uint64_t compute_file_digest(const std::filesystem::path& path,
                                           std::uint64_t digest) {
    if (std::filesystem::is_directory(path)) {
      for (const std::filesystem::directory_entry& entry :
           std::filesystem::directory_iterator{path}) {
        digest += compute_file_digest(entry, compute_digest(entry.path().filename().string()));
      }
      return digest;
    }
    constexpr off_t chunk_size = 1 << 20;
    const File<InvalidArgument> file{"input", path, O_RDONLY};
    for (off_t offset = 0, size = file.get_status().st_size; offset < size; offset += chunk_size) {
      digest = compute_digest(file.read_range(offset, std::min(chunk_size, size - offset)), digest);
    }
    return digest;
  }

  std::uint64_t program_stamp_ = 0;
  std::uint64_t program_digest_ = 0;
  std::uint64_t copy_stamp_ = 0;
  std::vector<std::string> programs_;  // the arguments that are programs or scripts
};

}  // namespace nashkit::detail

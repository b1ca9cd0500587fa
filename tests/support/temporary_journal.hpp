#pragma once

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

/// A journal's path in a fresh directory, which is removed at the end of the test.
class TemporaryJournal {
 public:
  TemporaryJournal() {
    std::string directory = std::filesystem::temp_directory_path() / "nashkit-XXXXXX";
    if (::mkdtemp(directory.data()) == nullptr) {
      throw std::runtime_error{"cannot make " + directory};
    }
    path_ = std::filesystem::path{directory} / "run.csv";
  }
  TemporaryJournal(const TemporaryJournal&) = delete;
  TemporaryJournal& operator=(const TemporaryJournal&) = delete;
  ~TemporaryJournal() {
    std::error_code ignored;
    std::filesystem::remove_all(path_.parent_path(), ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

  [[nodiscard]] std::string text() const {
    std::ostringstream all;
    all << std::ifstream{path_, std::ios::binary}.rdbuf();
    return all.str();
  }

  void write(std::string_view contents) const {
    std::filesystem::remove(path_);
    std::ofstream{path_, std::ios::binary} << contents;
  }

 private:
  std::filesystem::path path_;
};

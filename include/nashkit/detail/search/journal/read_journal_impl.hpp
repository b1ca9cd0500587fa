#pragma once

#include <fcntl.h>

#include <filesystem>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/file.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/journal/format.hpp>
#include <nashkit/detail/search/journal/reader.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <nashkit/search/journal/read_journal.hpp>  // IWYU pragma: keep
#include <string>
#include <vector>

namespace nashkit {

NASHKIT_INLINE std::vector<JournalEntry> read_journal(const std::filesystem::path& path) {
  const std::string text =
      detail::File<JournalError>{"journal", path, O_RDONLY}.read(detail::journal::max_bytes);
  if (detail::trim(text).empty()) {
    return {};
  }
  return detail::journal::Reader{text, "journal " + path.string(), nullptr}.read().list_entries();
}

}  // namespace nashkit

#pragma once

#include <filesystem>
#include <nashkit/search/journal/entry.hpp>
#include <vector>

namespace nashkit {

/// The entries of a journal, which may be in use: this takes no lock and changes nothing.
[[nodiscard]] std::vector<JournalEntry> read_journal(const std::filesystem::path& path);

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/search/journal/read_journal_impl.hpp>
#endif

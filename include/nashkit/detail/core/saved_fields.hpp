#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <istream>
#include <map>
#include <nashkit/core/random.hpp>
#include <nashkit/detail/core/require.hpp>
#include <ostream>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

// The file of a saved state: the signature, the version, a count of words, those words, and their
// checksum. From format 4 on, the words are a sequence of fields, each of which is the length of
// its path, the path padded to whole words, a count of words, and those words.

namespace nashkit::detail {

static_assert(std::endian::native == std::endian::little);

using Words = std::vector<std::uint64_t>;

inline constexpr std::uint64_t saved_state_signature = 0x0a74696b6873616eU;  // "nashkit\n"

inline std::uint64_t compute_checksum(std::span<const std::uint64_t> words) {
  std::uint64_t sum = 0;
  for (const std::uint64_t word : words) {
    sum = Random{sum, word}.bits();
  }
  return sum;
}

/// The words of one field. All objects at one path, such as the elements of a container, append to
/// it and read from it in turn.
struct SavedField {
  /// The next `count` words. `path` only labels the error.
  std::span<const std::uint64_t> take(std::size_t count, std::string_view path) {
    require(count <= words.size() - position,
            "the saved state is of another game or run: field \"{}\" has {} words; expected more",
            path, words.size());
    position += count;
    return std::span{words}.subspan(position - count, count);
  }

  Words words;
  std::size_t position = 0;
  bool is_visited = false;
};

/// By path, such as ".population.learners.state.point".
using SavedFields = std::map<std::string, SavedField>;

inline Words encode_fields(const SavedFields& fields) {
  Words words;
  for (const auto& [path, field] : fields) {
    words.push_back(path.size());
    const std::size_t start = words.size();
    words.resize(start + (path.size() + 7) / 8);
    std::ranges::copy(path, reinterpret_cast<char*>(words.data() + start));
    words.push_back(field.words.size());
    words.insert(words.end(), field.words.begin(), field.words.end());
  }
  return words;
}

inline SavedFields decode_fields(Words words) {
  SavedFields fields;
  SavedField source{.words = std::move(words)};
  const auto take = [&](std::size_t count) { return source.take(count, "the list of fields"); };
  while (source.position < source.words.size()) {
    const std::uint64_t length = take(1)[0];
    const auto* const letters =
        reinterpret_cast<const char*>(take(length / 8 + (length % 8 == 0 ? 0 : 1)).data());
    const std::span<const std::uint64_t> values = take(take(1)[0]);
    fields[std::string{letters, length}].words.assign(values.begin(), values.end());
  }
  return fields;
}

inline void write_saved_state(std::ostream& stream, std::uint64_t version, const Words& words) {
  const auto write = [&](const Words& part) {
    stream.write(reinterpret_cast<const char*>(part.data()), 8 * std::ssize(part));
  };
  write({saved_state_signature, version, words.size()});
  write(words);
  write({compute_checksum(words)});
  if (!stream.flush()) {
    throw std::runtime_error{"the state could not be written"};
  }
}

struct SavedState {
  std::uint64_t version;
  Words words;
};

inline SavedState read_saved_state(std::istream& stream, std::uint64_t max_version) {
  // The count in a damaged file may be huge, so memory grows only with what has been read.
  const auto read = [&](std::uint64_t count) {
    constexpr std::uint64_t chunk_size = 1U << 16U;
    Words words;
    while (stream && words.size() < count) {
      const std::size_t start = words.size();
      words.resize(start + std::min(chunk_size, count - start));
      stream.read(reinterpret_cast<char*>(&words[start]),
                  static_cast<std::streamsize>(8 * (words.size() - start)));
    }
    return words;
  };
  const Words head = read(3);
  require(stream && head[0] == saved_state_signature, "this is not a state saved by nashkit");
  require(head[1] >= 1 && head[1] <= max_version,
          "the saved state has format version {}; this nashkit reads 1 to {}", head[1],
          max_version);
  Words words = read(head[2]);
  const Words tail = read(1);
  require(!stream.fail(), "the saved state is truncated; it must have {} words", head[2]);
  const std::uint64_t checksum = compute_checksum(words);
  require(tail[0] == checksum, "the saved state is damaged: its checksum is {:x}; expected {:x}",
          tail[0], checksum);
  return {.version = head[1], .words = std::move(words)};
}

}  // namespace nashkit::detail

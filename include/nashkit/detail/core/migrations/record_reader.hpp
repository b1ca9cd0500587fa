#pragma once

#include <cstdint>
#include <initializer_list>
#include <nashkit/detail/core/saved_fields.hpp>
#include <span>
#include <string>
#include <string_view>

namespace nashkit::detail {

/// Earlier formats are a sequence of words with no names or sizes.
inline constexpr std::uint64_t first_named_format = 4;

/// Of the learner whose policies are being converted.
struct LearnerShape {
  std::size_t dimension = 0;
  std::size_t player_count = 0;
  bool is_coordinated = false;
};

/// Moves the words of one positional record to named fields.
struct RecordReader {
  /// The words of the field `name` in the object that is being loaded, or 0 if it has none.
  [[nodiscard]] std::size_t get_own_size(std::string_view name) const {
    const auto found = own_fields.find(make_path(name));
    return found == own_fields.end() ? 0 : found->second.words.size();
  }

  std::span<const std::uint64_t> take(std::size_t count) { return source.take(count, "state"); }

  void write(std::string_view name, std::span<const std::uint64_t> words) {
    Words& target = fields[make_path(name)].words;
    target.insert(target.end(), words.begin(), words.end());
  }

  void write_word(std::string_view name, std::uint64_t word) { write(name, {&word, 1}); }

  /// Moves `count` words to the field `name`, and returns them.
  std::span<const std::uint64_t> read(std::string_view name, std::size_t count) {
    const std::span<const std::uint64_t> words = take(count);
    write(name, words);
    return words;
  }

  /// Reads `count` words for each name, `repetitions` times over.
  void read_each(std::initializer_list<std::string_view> names, std::size_t count,
                 std::size_t repetitions = 1) {
    for (std::size_t repetition = 0; repetition < repetitions; ++repetition) {
      for (const std::string_view name : names) {
        read(name, count);
      }
    }
  }

  /// Reads for each name as many words as the loading object has.
  void read_own_sizes(std::initializer_list<std::string_view> names) {
    for (const std::string_view name : names) {
      read(name, get_own_size(name));
    }
  }

  [[nodiscard]] std::string make_path(std::string_view name) const {
    return std::string{prefix}.append(".").append(name);
  }

  std::uint64_t version;
  LearnerShape& shape;
  SavedField& source;
  const SavedFields& own_fields;
  SavedFields& fields;
  std::string_view prefix = {};  ///< The path of the enclosing field.
};

}  // namespace nashkit::detail

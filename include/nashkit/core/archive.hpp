#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <istream>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <ostream>
#include <stdexcept>
#include <string_view>
#include <type_traits>
#include <vector>

namespace nashkit {

/// Serializes an object's state to or from 64-bit words. A type lists its state once, in `void
/// serialize(Archive& archive) { archive(first, second); }`, for both directions. Loading never
/// resizes a container, so no size in a file is trusted.
class Archive {
 public:
  /// The format version that `save` writes. `load` reads every earlier one too.
  static constexpr std::uint64_t version = 3;

  /// Writes the signature, the version, the number of words, the words and their checksum.
  template <std::invocable<Archive&> Visit>
  static void save(std::ostream& stream, Visit visit) {
    Archive archive;
    visit(archive);
    std::vector<std::uint64_t> head{signature, version, archive.words_.size()};
    archive.words_.push_back(checksum(archive.words_));
    stream.write(bytes(head), length(head));
    stream.write(bytes(archive.words_), length(archive.words_));
    if (!stream.flush()) {
      throw std::runtime_error{"the state could not be written"};
    }
  }

  /// Reads what `save` wrote from an object of the same shape, or throws `InvalidArgument`. `visit`
  /// should fill a copy, since a mismatch may be detected after some values are overwritten.
  template <std::invocable<Archive&> Visit>
  static void load(std::istream& stream, Visit visit) {
    std::vector<std::uint64_t> head(3);
    stream.read(bytes(head), length(head));
    detail::require(stream && head[0] == signature, "this is not a state saved by nashkit");
    detail::require(head[1] >= 1 && head[1] <= version,
                    "the saved state has format version {}; this nashkit reads 1 to {}", head[1],
                    version);
    Archive archive;
    archive.version_ = head[1];
    archive.loading_ = true;
    constexpr std::uint64_t chunk_size = 1U << 16U;
    for (std::vector<std::uint64_t> chunk; stream && archive.words_.size() < head[2];) {
      chunk.resize(std::min(chunk_size, head[2] - archive.words_.size()));
      stream.read(bytes(chunk), length(chunk));
      archive.words_.insert(archive.words_.end(), chunk.begin(), chunk.end());
    }
    std::vector<std::uint64_t> tail(1);
    stream.read(bytes(tail), length(tail));
    detail::require(!stream.fail(), "the saved state is cut short; it must have {} words", head[2]);
    detail::require(tail[0] == checksum(archive.words_),
                    "the saved state is damaged: its checksum is {:x}, and that of its words {:x}",
                    tail[0], checksum(archive.words_));
    visit(archive);
    require_same(archive.position_ == archive.words_.size(), "size");
  }

  /// Saves or loads each value: a double, an integer, an enumerator, a contiguous container of
  /// fixed size, or a type with `serialize`. Empty types are skipped.
  template <class... Values>
  void operator()(Values&... values) {
    (carry(values), ...);
  }

  /// Records a checksum of settings that the loading object must share with the saved one. On a
  /// mismatch, loading throws `InvalidArgument` with `what` in the message.
  template <class... Values>
  void expect(std::string_view what, Values... values) {
    Archive settings;
    settings(values...);
    const std::uint64_t own = checksum(settings.words_);
    std::uint64_t saved = own;
    carry(saved);
    require_same(saved == own, what);
  }

  /// As `expect`, for computed values that may differ between builds. They may differ by
  /// `tolerance` times the largest finite magnitude in `own`.
  void expect_near(std::string_view what, const Vector& own, double tolerance = 1e-6) {
    Vector saved = own;
    carry(saved);
    double size = 0;
    for (const double value : own) {
      size = std::isfinite(value) ? std::max(size, std::abs(value)) : size;
    }
    for (Index k = 0; k < own.size(); ++k) {
      require_same(saved[k] == own[k] || std::abs(saved[k] - own[k]) <= tolerance * size, what);
    }
  }

  /// For values that format `first_version` added. An older state lacks them, and leaves them
  /// unchanged.
  template <class... Values>
  void since(std::uint64_t first_version, Values&... values) {
    if (version_ >= first_version) {
      (*this)(values...);
    }
  }

  /// For values that format `later_version` dropped. They are read from an older state, and never
  /// written.
  template <class... Values>
  void before(std::uint64_t later_version, Values&... values) {
    if (version_ < later_version) {
      (*this)(values...);
    }
  }

  /// Calls `convert` if a state older than format `later_version` is being loaded, to compute the
  /// present members from those that were just read.
  template <std::invocable Convert>
  void migrate(std::uint64_t later_version, Convert convert) const {
    if (loading_ && version_ < later_version) {
      convert();
    }
  }

  /// The format version of the state being saved or loaded.
  [[nodiscard]] std::uint64_t get_version() const { return version_; }

  /// Whether values are being read.
  [[nodiscard]] bool is_loading() const { return loading_; }

 private:
  static_assert(std::endian::native == std::endian::little);
  static constexpr std::uint64_t signature = 0x0a74696b6873616eU;  // "nashkit\n"

  static void require_same(bool is_same, std::string_view what) {
    detail::require(is_same, "the saved state is of another game or run, with another {}", what);
  }

  static char* bytes(std::vector<std::uint64_t>& words) {
    return reinterpret_cast<char*>(words.data());
  }

  static std::streamsize length(const std::vector<std::uint64_t>& words) {
    return std::ssize(words) * std::streamsize{sizeof(std::uint64_t)};
  }

  static std::uint64_t checksum(const std::vector<std::uint64_t>& words) {
    std::uint64_t sum = 0;
    for (const std::uint64_t word : words) {
      sum = Random{sum, word}.bits();
    }
    return sum;
  }

  void carry(std::uint64_t& word) {
    if (loading_) {
      require_same(position_ < words_.size(), "size");
      word = words_[position_++];
    } else {
      words_.push_back(word);
    }
  }

  template <class Value>
  void carry(Value& value) {
    if constexpr (std::same_as<Value, double>) {
      auto word = std::bit_cast<std::uint64_t>(value);
      carry(word);
      value = std::bit_cast<double>(word);
    } else if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
      auto word = static_cast<std::uint64_t>(value);
      carry(word);
      value = static_cast<Value>(word);
    } else if constexpr (requires { value.serialize(*this); }) {
      value.serialize(*this);
    } else if constexpr (std::convertible_to<Value, std::string_view>) {
      for (unsigned char letter : value) {
        carry(letter);
      }
    } else if constexpr (requires { value.data()[value.size()]; }) {
      for (Index k = 0; k < std::ssize(value); ++k) {
        carry(value.data()[k]);
      }
    } else {
      static_assert(std::is_empty_v<Value>,
                    "nashkit: to be saved, a policy with state needs `void serialize(Archive&)`");
    }
  }

  std::vector<std::uint64_t> words_;
  std::size_t position_ = 0;
  std::uint64_t version_ = version;
  bool loading_ = false;
};

}  // namespace nashkit

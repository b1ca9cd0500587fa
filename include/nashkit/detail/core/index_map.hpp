#pragma once

#include <cstdint>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <unordered_map>

namespace nashkit::detail {

/// A map from 64-bit keys, such as the hash of a point or a row, to non-negative indices. It also
/// serves as a set, so that the search instantiates one hash table.
class IndexMap {
 public:
  /// Returns false, and changes nothing, if `key` is present.
  [[gnu::noinline]] bool insert(std::uint64_t key, Index index = 0) {
    return map_.try_emplace(key, index).second;
  }

  /// The index of `key`, or -1.
  [[nodiscard, gnu::noinline]] Index find(std::uint64_t key) const {
    const auto entry = map_.find(key);
    return entry == map_.end() ? -1 : entry->second;
  }

  [[nodiscard]] bool contains(std::uint64_t key) const { return find(key) >= 0; }
  [[nodiscard]] Index size() const { return std::ssize(map_); }

 private:
  std::unordered_map<std::uint64_t, Index> map_;
};

}  // namespace nashkit::detail

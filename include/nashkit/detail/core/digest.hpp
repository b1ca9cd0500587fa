#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <nashkit/core/random.hpp>
#include <string_view>

namespace nashkit::detail {

/// A 64-bit hash of bytes that is the same in every build. It detects accidents, not attacks. Chain
/// calls through `previous`.
[[nodiscard]] inline std::uint64_t compute_digest(std::string_view bytes,
                                                  std::uint64_t previous = 0) {
  std::uint64_t digest = Random{previous, bytes.size()}.bits();
  for (std::size_t first = 0; first < bytes.size(); first += sizeof(digest)) {
    std::uint64_t word = 0;
    std::memcpy(&word, &bytes[first], std::min(sizeof(word), bytes.size() - first));
    digest = Random{digest ^ word}.bits();
  }
  return digest;
}

}  // namespace nashkit::detail

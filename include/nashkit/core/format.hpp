#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <string>

namespace nashkit {

/// Formats as "(1, 2.5, 3)" with 7 significant digits, truncated after `most` entries.
[[nodiscard]] inline std::string to_string(VectorView vector, Index most = 12) {
  std::string text = "(";
  for (Index k = 0; k < std::min(vector.size(), most); ++k) {
    text += fmt::format("{}{:.7g}", k == 0 ? "" : ", ", vector[k]);
  }
  if (vector.size() > most) {
    text += fmt::format(", ... {} more", vector.size() - most);
  }
  return text + ")";
}

}  // namespace nashkit

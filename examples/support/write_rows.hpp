#pragma once

#include <fmt/format.h>

#include <fstream>
#include <nashkit/core/types.hpp>
#include <stdexcept>
#include <string>

namespace support {

/// Saves a matrix as CSV for `plot`, under the header y1, y2, ...
inline void write_rows(const std::string& name, nashkit::MatrixView rows) {
  std::ofstream file{name};
  for (nashkit::Index row = -1; row < rows.rows(); ++row) {
    for (nashkit::Index column = 0; column < rows.cols(); ++column) {
      file << (row < 0 ? fmt::format("y{}", column + 1) : fmt::format("{:.6g}", rows(row, column)))
           << (column + 1 < rows.cols() ? ',' : '\n');
    }
  }
  if (!file.flush()) {
    throw std::runtime_error{"cannot write " + name};
  }
}

}  // namespace support

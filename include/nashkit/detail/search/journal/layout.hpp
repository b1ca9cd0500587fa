#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <nashkit/detail/search/space/factors.hpp>
#include <nashkit/search/outputs.hpp>
#include <string>
#include <vector>

namespace nashkit::detail {

/// A hash of a matrix's shape and values. Chain calls through `previous`.
[[nodiscard]] inline std::uint64_t compute_fingerprint(const Matrix& numbers,
                                                       std::uint64_t previous = 0) {
  std::uint64_t hash = Random{previous, numbers.rows(), numbers.cols()}.bits();
  for (Index column = 0; column < numbers.cols(); ++column) {
    for (Index row = 0; row < numbers.rows(); ++row) {
      const double number = numbers(row, column);
      hash = Random{hash ^ std::bit_cast<std::uint64_t>(number + 0.0)}.bits();  // -0 + 0 is +0
    }
  }
  return hash;
}

/// A problem's variables and outputs as files name them, and the fingerprint that identifies its
/// journal.
struct JournalLayout {
  /// The space alone identifies a journal, so that it can resume with other options.
  static JournalLayout describe(const Factors& product, const OutputList& named_outputs) {
    JournalLayout layout{.outputs = list_names(named_outputs)};
    for (const Axis& axis : product.axes) {
      layout.variables.push_back(axis.name);
      layout.labels.push_back(axis.labels);
      layout.is_integer.push_back(axis.is_integral());
      const std::array numbers{axis.lower, axis.upper, static_cast<double>(axis.kind)};
      layout.space =
          compute_fingerprint(Matrix::Map(numbers.data(), 1, numbers.size()), layout.space);
      if (!axis.values.empty()) {
        layout.space = compute_fingerprint(
            Matrix::Map(axis.values.data(), 1, std::ssize(axis.values)), layout.space);
      }
    }
    for (const Factor& factor : product.factors) {
      if (factor.is_listed() && !product.is_box) {
        layout.space = compute_fingerprint(factor.rows, layout.space);
      }
    }
    return layout;
  }

  /// Empty unless the variable is categorical.
  [[nodiscard]] const std::vector<std::string>& get_labels(Index variable) const {
    static const std::vector<std::string> none;
    return variable < std::ssize(labels) ? labels[variable] : none;
  }

  std::vector<std::string> variables{};
  std::vector<std::string> outputs{};  ///< Empty if they are to be named y1, y2, ...
  std::uint64_t space = 0;             ///< A fingerprint of the bounds or the points.
  std::vector<std::vector<std::string>> labels{};
  std::vector<bool> is_integer{};  ///< For each variable.
};

}  // namespace nashkit::detail

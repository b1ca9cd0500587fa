#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/sets/linear_constraints.hpp>

namespace nashkit::detail {

/// The validated bounds of linear constraints, with infinities in place of omitted ones.
struct RowBounds {
  explicit RowBounds(const LinearConstraints& constraints)
      : lower{constraints.lower}, upper{constraints.upper} {
    const Index row_count = constraints.matrix.rows();
    require((lower.size() == 0 || lower.size() == row_count) &&
                (upper.size() == 0 || upper.size() == row_count),
            "the constraint matrix is {} x {}, with {} lower and {} upper bounds; it needs one of "
            "each kind for each row, or none of that kind",
            row_count, constraints.matrix.cols(), lower.size(), upper.size());
    require(row_count == 0 || lower.size() + upper.size() > 0,
            "the linear constraints have neither lower nor upper bounds; give at least one kind");
    if (lower.size() == 0) {
      lower.setConstant(row_count, -infinity);
    }
    if (upper.size() == 0) {
      upper.setConstant(row_count, infinity);
    }
    for (Index row = 0; row < row_count; ++row) {
      require(lower[row] <= upper[row] && lower[row] < infinity && upper[row] > -infinity,
              "constraint row {} has bounds [{}, {}]; they must be numbers with lower <= upper",
              row, lower[row], upper[row]);
    }
  }

  Vector lower;
  Vector upper;
};

}  // namespace nashkit::detail

#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/table/largest_excess.hpp>
#include <vector>

namespace nashkit::detail {

/// How well the rows of a set are known, which is the same for all of its tables.
struct RowConfidence {
  Eigen::MatrixXf deviations{};  ///< The posterior deviation of each objective, as a cost.
  Eigen::ArrayXf ranges{};       ///< Of each objective over the efficient readings.
  Eigen::ArrayXf
      doubts{};  ///< Each row's largest deviation as a share of its range; 0 if it was evaluated.
  /// In a sample of a larger space, a row may be efficient only because its rival is missing. Then
  /// this lists, for each objective, the rows that a search for a rival has failed to dominate.
  /// Only they and the objectives' minima set the nadir. It is empty if every row may.
  std::vector<Rows> anchors{};
  /// The exact readings at corners of the box that are efficient among the readings, and the best
  /// in some objective.
  Rows best_corners{};
};

/// One possible truth: every output at every point of a set, in floats of order one. A step of the
/// search solves tens of thousands of these.
struct CostTable {
  static constexpr float large_cost = huge_cost<float>;

  [[gnu::noinline]] CostTable(Index rows, Index outputs, Index objective_count)
      : values(rows, outputs),
        objectives{objective_count},
        violation{make_float_array(rows, 0)},
        infeasibility_penalty{make_float_array(rows, 0)} {}

  [[nodiscard]] Index rows() const { return values.rows(); }
  [[nodiscard]] bool feasible(Index row) const { return infeasibility_penalty[row] == 0; }

  /// The contiguous values of one output.
  [[nodiscard]] const float* get_costs(Index output) const {
    return get_column_data(values, output);
  }
  [[nodiscard]] float* get_costs(Index output) { return get_column_data(values, output); }

  [[nodiscard]] BlockMap<const float> get_objectives() const {
    return get_column_block(values, 0, objectives);
  }

  /// The objectives of one row.
  [[gnu::noinline]] void copy_objectives(Index row, Eigen::ArrayXf& costs) const {
    costs.resize(objectives);
    for (Index k = 0; k < objectives; ++k) {
      costs[k] = get_costs(k)[row];
    }
  }

  void mark_infeasible() {
    if (objectives == values.cols()) {
      return;
    }
    fill_entries(violation.data(), rows(), 0);
    for (Index column = objectives; column < values.cols(); ++column) {
      transform_entries(
          violation.data(), rows(),
          [](auto sum, auto value) { return sum + select_max(value, 0.F); }, violation.data(),
          get_costs(column));
    }
    transform_entries(
        infeasibility_penalty.data(), rows(), [](auto sum) { return sum > 0 ? large_cost : 0.F; },
        violation.data());
  }

  Eigen::MatrixXf values;  ///< The objectives' columns, then the constraints'.
  Index objectives;
  Eigen::ArrayXf violation;              ///< The sum of the positive constraints.
  Eigen::ArrayXf infeasibility_penalty;  ///< 0, or `large_cost` if infeasible: adding it drops a
                                         ///< row from a minimum.
  const RowConfidence* confidence =
      nullptr;        ///< Null if every value is exact and the rows are the whole space.
  float caution = 0;  ///< From 0 to 1, as in `ExtremePointFinder`.
};

}  // namespace nashkit::detail

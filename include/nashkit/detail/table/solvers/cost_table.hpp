#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/table/frame.hpp>
#include <vector>

namespace nashkit::detail {

/// The posterior uncertainty of the rows of a set, which all of its tables share.
struct RowConfidence {
  Eigen::MatrixXf deviations{};  ///< The posterior deviation of each objective, as a cost.
  Eigen::ArrayXf ranges{};       ///< The range of each objective over the efficient observations.
  /// Each row's largest ratio of `deviations` to `ranges`; 0 if it was evaluated.
  Eigen::ArrayXf relative_deviations{};
  /// In a sample of a larger space, a row may be efficient only because the point that dominates it
  /// is missing. Then this lists, for each objective, the rows for which a search found no such
  /// point. Only they and the objectives' minima set the nadir. It is empty if every row may.
  std::vector<Rows> anchors{};
  /// The exact observations at corners of the box that are efficient among the observations, and
  /// the best in some objective.
  Rows best_corners{};
  Flags is_noisy{};  ///< For each objective; empty if none is.
};

/// One posterior sample: every output at every point of a set, in floats of order one. A step of
/// the search solves tens of thousands of these.
struct CostTable {
  static constexpr float large_cost = huge_cost<float>;

  [[gnu::noinline]] CostTable(Index rows, Index outputs, Index objectives)
      : values(rows, outputs),
        objective_count{objectives},
        violation{Eigen::ArrayXf::Zero(rows)},
        infeasibility_penalty{Eigen::ArrayXf::Zero(rows)} {}

  [[nodiscard]] Index rows() const { return values.rows(); }
  [[nodiscard]] bool is_feasible(Index row) const { return infeasibility_penalty[row] == 0; }

  [[nodiscard]] Eigen::Ref<const Eigen::MatrixXf> get_objectives() const {
    return values.leftCols(objective_count);
  }

  /// The expression (excess > 0) ? `large_cost` : 0, without `select`, which Eigen 3.4 does not
  /// vectorise.
  static auto to_penalties(const auto& excess) { return excess.max(0).min(1).ceil() * large_cost; }

  void mark_infeasible() {
    if (objective_count == values.cols()) {
      return;
    }
    violation.setZero();
    for (Index column = objective_count; column < values.cols(); ++column) {
      violation += values.col(column).array().max(0);
    }
    infeasibility_penalty = to_penalties(violation);
  }

  Eigen::MatrixXf values;  ///< The objectives' columns, then the constraints'.
  Index objective_count;
  Eigen::ArrayXf violation;  ///< The sum of the positive constraints.
  /// `large_cost` in the infeasible rows and otherwise 0, so adding it drops them from a minimum.
  Eigen::ArrayXf infeasibility_penalty;
  /// Null if every value is exact and the rows are the whole space.
  const RowConfidence* confidence = nullptr;
  float dominance_tolerance_scale = 0;  ///< From 0 to 1, as in `ExtremePointFinder`.
};

}  // namespace nashkit::detail

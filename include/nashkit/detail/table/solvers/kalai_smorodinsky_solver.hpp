#pragma once

#include <algorithm>
#include <memory>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/lane_minima.hpp>
#include <nashkit/detail/table/frame.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/extreme_point_finder.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <nashkit/table/solutions.hpp>
#include <utility>

namespace nashkit::detail {

/// Kalai-Smorodinsky. A row's score is its largest shortfall (y_i - u_i) / (d_i - u_i), which is 1
/// minus its smallest benefit ratio. The disagreement point d is the nadir, or a Nash equilibrium.
class KalaiSmorodinskySolver final : public TableSolver {
 public:
  /// `given` is in the units of the tables. Without a `disagreement_solver`, d is the nadir.
  KalaiSmorodinskySolver(KalaiSmorodinsky given,
                         std::unique_ptr<const TableSolver> disagreement_solver)
      : given_{std::move(given)}, disagreement_solver_{std::move(disagreement_solver)} {}

  void solve(const CostTable& table, TableResult& result) const override {
    if (!table.is_feasible(0) &&
        !table.is_feasible(LaneMinima{table.infeasibility_penalty}.find_argmin())) {
      result.row = -1;
      result.extremes.clear();
      return;
    }
    find_frame(table, result);
    result.frame.resize(2 * table.objective_count);
    for (Index k = 0; k < table.objective_count; ++k) {
      const RatioScale scale{given_, k, result.origin[k], result.weight[k]};
      result.frame[k] = static_cast<float>(scale.utopia);
      result.frame[table.objective_count + k] = static_cast<float>(scale.disagreement);
      result.origin[k] =
          static_cast<float>(std::min(scale.utopia, scale.disagreement - scale.range));
      result.weight[k] = 1 / std::max(static_cast<float>(scale.range), min_range);
      result.extremes[k] = given_.utopia.empty() ? result.extremes[k] : -1;
      if (scale.disagreement !=
          table.values(std::max<Index>(result.extremes[table.objective_count + k], 0), k)) {
        result.extremes[table.objective_count + k] = -1;
      }
    }
    compute_largest_excess(table.get_objectives(), table.infeasibility_penalty, result.origin,
                           result.weight, result.workspace.scratch);
    result.row = LaneMinima{result.workspace.scratch}.find_argmin();
    result.score = result.workspace.scratch[result.row];
  }

  [[nodiscard]] bool uses_extremes() const override {
    return given_.utopia.empty() || given_.disagreement.empty();
  }

  [[nodiscard]] bool has_frame() const override { return true; }

  /// The sum of the shortfalls breaks ties, so that the answer is efficient.
  [[nodiscard]] float compute_gap(const CostTable& table, TableResult& result,
                                  Index row) const override {
    float largest = 0;
    float sum = 0;
    for (Index k = 0; k < table.objective_count; ++k) {
      const float shortfall = (table.values(row, k) - result.origin[k]) * result.weight[k];
      largest = std::max(largest, shortfall);
      sum += shortfall;
    }
    return largest - result.score + tie_break_weight * sum;
  }

 private:
  static constexpr float min_range = 1e-6F;
  static constexpr float tie_break_weight = 1e-7F;

  /// Writes the utopia to `result.origin` and the disagreement point to `result.weight`.
  void find_frame(const CostTable& table, TableResult& result) const {
    ExtremePointFinder extremes{table, result};

    if (disagreement_solver_) {
      disagreement_solver_->solve(table, result);
      if (result.row >= 0) {
        result.weight = table.get_objectives().row(result.row);
        std::fill_n(result.extremes.data() + table.objective_count, table.objective_count, -1);
        return;
      }
    }
    extremes.find_nadir();
  }

  KalaiSmorodinsky given_;
  std::unique_ptr<const TableSolver> disagreement_solver_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/lane_minima.hpp>
#include <nashkit/detail/table/frame.hpp>
#include <nashkit/detail/table/pareto.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <numbers>

namespace nashkit::detail {

/// Finds the utopia and the nadir of a table that has a feasible row, without its Pareto set.
/// Consecutive tables are similar, so it first tries the rows that decided the previous one.
///
/// The costs are predictions, so three guards depend on s = `CostTable::dominance_tolerance_scale`:
/// - A row is eligible only if s^2 times its relative deviation is at most
///   `max_relative_deviation`, because an uncertain row may appear to dominate the whole front.
/// - A row dominates another even if it is worse by a few posterior deviations in some objectives,
///   because model error breaks exact ties at random and makes dominated rows appear efficient.
/// - If s exceeds `min_corner_scale`, `best_corners` count as efficient, because a monotone
///   objective has its minimum in a corner, often by a margin below the model error.
///
/// The guards vanish as rows are evaluated. s varies between sample paths, so that the spread of
/// the utopia and the nadir includes the uncertainty about it.
class ExtremePointFinder {
 public:
  /// The s of a sample path, or of the mean if `path` is -1.
  static float get_tolerance_scale(Index path) {
    return static_cast<float>(
        path < 0 ? 0.5 : std::fmod(static_cast<double>(path) * std::numbers::phi, 1));
  }

  /// Writes the utopia into `result.origin`, and its rows into the first half of `result.extremes`.
  ExtremePointFinder(const CostTable& table, TableResult& result)
      : table_{&table}, result_{&result}, objective_count_{table.objective_count} {
    result.workspace.dominating_rows.resize(table.rows());
    result.workspace.reference_costs.resize(objective_count_);
    result.workspace.excess_weights.setOnes(objective_count_);
    result.extremes.resize(2 * objective_count_);
    result.origin.resize(objective_count_);
    exclude_uncertain_rows();
    for (Index k = 0; k < objective_count_; ++k) {
      result.extremes[k] =
          LaneMinima{table.values.col(k).array() + result.workspace.exclusions}.find_argmin();
      result.origin[k] = get_cost(result.extremes[k], k);
    }
  }

  /// Writes the nadir into `result.weight`, and its rows into the second half of `result.extremes`.
  void find_nadir() {
    if (!has_anchors()) {
      // The last table's solution is central, so it usually dominates many rows of this one.
      mark_dominated_rows(std::clamp<Index>(result_->row, 0, table_->rows() - 1));
    }
    result_->weight.resize(objective_count_);
    for (Index k = 0; k < objective_count_; ++k) {
      Index& row = result_->extremes[objective_count_ + k];
      row = find_nadir_row(k, row);
      result_->weight[k] = get_cost(row, k);
    }
  }

  /// Whether a row is feasible and its relative deviation is small enough.
  [[nodiscard]] bool is_eligible(Index row) const {
    return result_->workspace.exclusions[row] == 0;
  }

  /// An eligible row that dominates `row` and is better in objective k, or -1.
  Index find_dominating_row(Index row, Index k) { return find_dominating_row(row, k, row); }

  /// The same, where a noisy objective is compared with the row `start` instead.
  [[gnu::noinline]] Index find_dominating_row(Index row, Index k, Index start) {
    Index& cached_row = result_->workspace.dominating_rows[row];
    if (dominates(cached_row, row, k, start)) {
      return cached_row;
    }
    if (!dominates(last_dominating_row_, row, k, start)) {
      for (Index j = 0; j < objective_count_; ++j) {
        const Index base = j != k && is_noisy(j) ? start : row;
        result_->workspace.reference_costs[j] =
            get_cost(base, j) + (j == k ? 0 : get_tolerance(base, -1, j, 1));
      }
      compute_largest_excess(table_->get_objectives(), result_->workspace.exclusions,
                             result_->workspace.reference_costs, result_->workspace.excess_weights,
                             result_->workspace.scratch);
      const LaneMinima excess{result_->workspace.scratch};
      const auto is_dominating = [&](Index candidate) {
        return dominates(candidate, row, k, start);
      };
      const Index best_row = excess.find_argmin();
      const Index dominating_row =
          is_dominating(best_row) ? best_row : excess.find_at_most(0, is_dominating);
      if (dominating_row < 0) {
        return -1;
      }
      last_dominating_row_ = dominating_row;
    }
    return cached_row = last_dominating_row_;
  }

  /// Follows dominating rows from a feasible `row` to one that is not dominated, or that is at most
  /// `level` in objective k. The tolerances of a noisy objective are large, so they do not add up.
  Index follow_dominating_rows(Index row, Index k, float level) {
    const Index start = row;
    for (Index other = row; other >= 0;
         other = get_cost(row, k) > level ? find_dominating_row(row, k, start) : -1) {
      row = other;
    }
    return row;
  }

 private:
  static constexpr float max_relative_deviation = 0.05F;
  /// The dominance tolerance, in posterior deviations, at s = 0 and s = 1.
  static constexpr float min_deviation_count = 0.5F;
  static constexpr float max_deviation_count = 3;
  /// Caps on those deviations, as fractions of the range. In an enumerated space, near-ties are
  /// mostly real trade-offs.
  static constexpr float max_tolerance = 0.015F;
  static constexpr float max_enumerated_tolerance = 0.002F;
  static constexpr float min_corner_scale = 0.25F;
  static constexpr float full_tolerance_gain = 0.15F;

  [[nodiscard]] bool is_noisy(Index objective) const {
    return table_->confidence != nullptr && !table_->confidence->is_noisy.empty() &&
           table_->confidence->is_noisy[objective] != 0;
  }

  [[nodiscard]] bool has_anchors() const {
    return table_->confidence != nullptr && !table_->confidence->anchors.empty();
  }

  /// Sets `exclusions`. If no row would be eligible, it excludes only the infeasible ones.
  void exclude_uncertain_rows() {
    Eigen::ArrayXf& exclusions = result_->workspace.exclusions;
    if (table_->confidence != nullptr) {
      const float scale = table_->dominance_tolerance_scale * table_->dominance_tolerance_scale /
                          max_relative_deviation;
      const Eigen::ArrayXf& relative_deviations = table_->confidence->relative_deviations;
      exclusions = CostTable::to_penalties(scale * relative_deviations - 1)
                       .max(table_->infeasibility_penalty);
    }
    if (table_->confidence == nullptr || !is_eligible(LaneMinima{exclusions}.find_argmin())) {
      exclusions = table_->infeasibility_penalty;
    }
  }

  [[nodiscard]] float get_cost(Index row, Index k) const { return table_->values(row, k); }

  /// Makes `dominance_penalty` huge in the excluded rows and those worse than `reference_row` in
  /// every objective, and otherwise 0.
  void mark_dominated_rows(Index reference_row) {
    TableWorkspace& workspace = result_->workspace;
    workspace.reference_costs = table_->get_objectives().row(reference_row);
    workspace.excess_weights.setConstant(is_eligible(reference_row) ? -CostTable::large_cost : 0);
    compute_largest_excess(table_->get_objectives(), result_->workspace.exclusions,
                           workspace.reference_costs, workspace.excess_weights,
                           workspace.dominance_penalty);
    workspace.dominance_penalty = (-workspace.dominance_penalty).max(workspace.exclusions);
    workspace.excess_weights.setOnes();
  }

  /// It tries the minimisers of the objectives first, because few rows exceed them in objective k.
  Index find_nadir_row(Index k, Index previous_row) {
    Index worst = result_->extremes[k];
    const auto try_row = [&](Index row) {
      if (is_eligible(row)) {
        row = follow_dominating_rows(row, k, get_cost(worst, k));
        worst = get_cost(row, k) > get_cost(worst, k) ? row : worst;
      }
    };
    for (Index j = 0; j < objective_count_; ++j) {
      try_row(result_->extremes[j]);
    }
    if (has_anchors()) {
      std::ranges::for_each(table_->confidence->anchors[k], try_row);
      for (const Index row : table_->confidence->best_corners) {
        worst = table_->dominance_tolerance_scale > min_corner_scale &&
                        get_cost(row, k) > get_cost(worst, k)
                    ? row
                    : worst;
      }
      return worst;
    }
    try_row(std::clamp<Index>(previous_row, 0, table_->rows() - 1));
    return find_worst_efficient_row(table_->values.col(k).array(),
                                    result_->workspace.dominance_penalty, worst,
                                    [&](Index row) { return find_dominating_row(row, k) >= 0; });
  }

  /// By how much `other` may be worse than `row` in objective j, if in another objective it is
  /// better by the fraction `gain` of the distance to the utopia. The tolerance is proportional to
  /// `gain` up to `full_tolerance_gain`, so that a chain of small gains cannot dominate the front.
  /// An `other` of -1 gives the maximum over all rows.
  [[nodiscard]] float get_tolerance(Index row, Index other, Index j, float gain) const {
    const RowConfidence* confidence = table_->confidence;
    if (confidence == nullptr) {
      return 0;
    }
    const float limit = (has_anchors() ? max_tolerance : max_enumerated_tolerance) *
                        table_->dominance_tolerance_scale * confidence->ranges[j];
    // The deviation of a noisy mean may grow with it, which must not excuse a larger mean.
    const float own = confidence->deviations(row, j);
    const float others = other < 0 ? limit : confidence->deviations(other, j);
    const float deviations = std::min(own + (is_noisy(j) ? std::min(own, others) : others), limit);
    return std::lerp(min_deviation_count, max_deviation_count, table_->dominance_tolerance_scale) *
           deviations * std::min(gain * (1 / full_tolerance_gain), 1.F);
  }

  /// Whether `other` is better in objective k, and within the tolerance in every other.
  [[nodiscard, gnu::flatten]] bool dominates(Index other, Index row, Index k, Index start) const {
    if (other >= table_->rows() || !is_eligible(other) || get_cost(other, k) >= get_cost(row, k)) {
      return false;
    }
    const float gain =
        (get_cost(row, k) - get_cost(other, k)) / (get_cost(row, k) - result_->origin[k]);
    for (Index j = 0; j < objective_count_; ++j) {
      if (get_cost(other, j) <= get_cost(row, j)) {
        continue;
      }
      const Index base = is_noisy(j) ? start : row;
      if (get_cost(other, j) > get_cost(base, j) + get_tolerance(base, other, j, gain)) {
        return false;
      }
    }
    return true;
  }

  const CostTable* table_;
  TableResult* result_;
  Index objective_count_;
  Index last_dominating_row_ = 0;  // it often dominates the next row too
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/numerics/lane_minima.hpp>
#include <nashkit/detail/table/largest_excess.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <numbers>

namespace nashkit::detail {

/// The utopia and the nadir of a table with a feasible row, without building its Pareto front. It
/// alone decides which rows are efficient. Tables come in long runs of like ones, so what decided
/// the last is tried first.
///
/// Predictions mislead it in two ways, and the table's `caution` sets how far it guards against
/// both:
/// - A row that is barely known may seem to dominate the whole front. So a row counts only if its
///   doubt is at most `trusted_doubt` / caution^2. An evaluated row always counts.
/// - Many points may tie in an objective, as when it ignores a variable. The models' errors break
///   such ties at random, and poor rows would pass for efficient. So a rival dominates a row even
///   if it is worse by a few of their deviations.
///
/// A monotone objective is least in a corner, often by a lead far below the models' error. So on
/// the more cautious paths, only another reading can dominate the best reading in a corner.
///
/// The guards vanish as the rows are evaluated. Until then nobody knows how much caution is right,
/// so it varies from path to path, and the spread of the utopia and the nadir shows that doubt.
class ExtremePointFinder {
 public:
  /// The caution of a sample path, or of the mean for -1.
  static float get_caution(Index path) {
    return static_cast<float>(
        path < 0 ? 0.5 : std::fmod(static_cast<double>(path) * std::numbers::phi, 1));
  }
  /// Writes the utopia into `result.origin`, and its rows into the first half of `result.extremes`.
  ExtremePointFinder(const CostTable& table, TableResult& result)
      : table_{&table}, result_{&result}, objectives_{table.objectives} {
    result.workspace.rivals.resize(table.rows());
    result.workspace.reach.resize(objectives_);
    assign_constant(result.workspace.signs, objectives_, 1);
    result.extremes.resize(2 * objectives_);
    result.origin.resize(objectives_);
    exclude_doubtful_rows();
    for (Index k = 0; k < objectives_; ++k) {
      result.extremes[k] =
          LaneMinima{table.values.col(k).array() + result.workspace.exclusions}.find_argmin();
      result.origin[k] = get_cost(result.extremes[k], k);
    }
  }

  /// Into `result.weight`, and its rows into the second half of `result.extremes`.
  void find_nadir() {
    if (!has_anchors()) {
      // The last table's solution is central, so it usually dominates many rows of this one.
      mark_dominated_rows(std::clamp<Index>(result_->row, 0, table_->rows() - 1));
    }
    result_->weight.resize(objectives_);
    for (Index k = 0; k < objectives_; ++k) {
      Index& row = result_->extremes[objectives_ + k];
      row = find_worst_efficient_row(k, row);
      result_->weight[k] = get_cost(row, k);
    }
  }

  /// Whether a row is feasible and known well enough to count.
  [[nodiscard]] bool counts(Index row) const { return result_->workspace.exclusions[row] == 0; }

  /// A row that counts, dominates `row` and is better in objective k, or -1.
  Index find_rival(Index row, Index k) {
    Index& rival = result_->workspace.rivals[row];
    if (dominates(rival, row, k)) {
      return rival;
    }
    if (!dominates(latest_, row, k)) {
      for (Index j = 0; j < objectives_; ++j) {
        result_->workspace.reach[j] =
            get_cost(row, j) + (j == k ? 0 : get_tolerance(row, -1, j, 1));
      }
      compute_largest_excess(table_->get_objectives(), result_->workspace.exclusions,
                             result_->workspace.reach, result_->workspace.signs,
                             result_->workspace.scratch);
      const LaneMinima near{result_->workspace.scratch};
      const auto wins = [&](Index other) { return dominates(other, row, k); };
      const Index strongest = near.find_argmin();
      const Index winner = wins(strongest) ? strongest : near.find_at_most(0, wins);
      if (winner < 0) {
        return -1;
      }
      latest_ = winner;
    }
    return rival = latest_;
  }

  /// Follows rivals from a feasible row to one that has none, or that is at most `level` in
  /// objective k.
  Index follow_rivals(Index row, Index k, float level) {
    for (Index rival = row; rival >= 0;
         rival = get_cost(row, k) > level ? find_rival(row, k) : -1) {
      row = rival;
    }
    return row;
  }

 private:
  static constexpr float trusted_doubt = 0.05F;
  static constexpr float least_deviations = 0.5F;
  static constexpr float most_deviations = 3;
  static constexpr float max_deviation = 0.015F;  // as a share of the range
  static constexpr float max_listed_deviation =
      0.002F;  // in a complete space, where near-ties are mostly real choices
  static constexpr float corner_caution = 0.25F;
  static constexpr float clear_gain = 0.15F;

  [[nodiscard]] bool has_anchors() const {
    return table_->confidence != nullptr && !table_->confidence->anchors.empty();
  }

  /// Unless that would leave no row at all.
  void exclude_doubtful_rows() {
    Eigen::ArrayXf& exclusions = result_->workspace.exclusions;
    exclusions.resize(table_->rows());
    if (table_->confidence != nullptr) {
      const auto exclude = [scale = table_->caution * table_->caution / trusted_doubt](auto penalty,
                                                                                       auto doubt) {
        return scale * doubt > 1 ? CostTable::large_cost : penalty;
      };
      transform_entries(exclusions.data(), exclusions.size(), exclude,
                        table_->infeasibility_penalty.data(), table_->confidence->doubts.data());
    }
    if (table_->confidence == nullptr || !counts(LaneMinima{exclusions}.find_argmin())) {
      std::copy_n(table_->infeasibility_penalty.data(), exclusions.size(), exclusions.data());
    }
  }

  [[nodiscard]] float get_cost(Index row, Index k) const { return table_->get_costs(k)[row]; }

  /// Makes `dominance_penalty` huge in the infeasible rows and those worse than `leader`
  /// throughout, else 0.
  void mark_dominated_rows(Index leader) {
    TableWorkspace& workspace = result_->workspace;
    table_->copy_objectives(leader, workspace.reach);
    assign_constant(workspace.signs, objectives_, counts(leader) ? -CostTable::large_cost : 0);
    compute_largest_excess(table_->get_objectives(), result_->workspace.exclusions, workspace.reach,
                           workspace.signs, workspace.dominance_penalty);
    transform_entries(
        workspace.dominance_penalty.data(), table_->rows(),
        [](auto excess, auto penalty) { return select_max(-excess, penalty); },
        workspace.dominance_penalty.data(), workspace.exclusions.data());
    assign_constant(workspace.signs, objectives_, 1);
  }

  /// The minima of the objectives come first: they leave few rows that are higher still.
  Index find_worst_efficient_row(Index k, Index guess) {
    Index worst = result_->extremes[k];
    const auto attempt = [&](Index row) {
      if (counts(row)) {
        row = follow_rivals(row, k, get_cost(worst, k));
        worst = get_cost(row, k) > get_cost(worst, k) ? row : worst;
      }
    };
    for (Index j = 0; j < objectives_; ++j) {
      attempt(result_->extremes[j]);
    }
    if (has_anchors()) {
      std::ranges::for_each(table_->confidence->anchors[k], attempt);
      for (const Index row : table_->confidence->best_corners) {
        worst =
            table_->caution > corner_caution && get_cost(row, k) > get_cost(worst, k) ? row : worst;
      }
      return worst;
    }
    attempt(std::clamp<Index>(guess, 0, table_->rows() - 1));
    LaneMinima{result_->workspace.dominance_penalty - table_->values.col(k).array()}
        .for_each_at_most(-get_cost(worst, k), [&](Index row) {
          worst = get_cost(row, k) > get_cost(worst, k) && find_rival(row, k) < 0 ? row : worst;
        });
    return worst;
  }

  /// By how much a rival may be worse than `row` in objective j, if it gains this share of the way
  /// to the utopia in another. Only a clear gain earns the whole tolerance, so that small steps
  /// cannot dominate the front piece by piece.
  /// A `rival` of -1 gives the most for any rival.
  [[nodiscard]] float get_tolerance(Index row, Index rival, Index j, float gain) const {
    const RowConfidence* confidence = table_->confidence;
    if (confidence == nullptr) {
      return 0;
    }
    const float limit = (has_anchors() ? max_deviation : max_listed_deviation) * table_->caution *
                        confidence->ranges[j];
    const float deviations =
        rival < 0
            ? limit
            : std::min(confidence->deviations(row, j) + confidence->deviations(rival, j), limit);
    return std::lerp(least_deviations, most_deviations, table_->caution) * deviations *
           std::min(gain * (1 / clear_gain), 1.F);
  }

  /// Whether `rival` is better in objective k, and within the tolerance in every other.
  [[nodiscard, gnu::flatten]] bool dominates(Index rival, Index row, Index k) const {
    if (rival >= table_->rows() || !counts(rival) || get_cost(rival, k) >= get_cost(row, k)) {
      return false;
    }
    const float gain =
        (get_cost(row, k) - get_cost(rival, k)) / (get_cost(row, k) - result_->origin[k]);
    for (Index j = 0; j < objectives_; ++j) {
      if (get_cost(rival, j) > get_cost(row, j) &&
          get_cost(rival, j) > get_cost(row, j) + get_tolerance(row, rival, j, gain)) {
        return false;
      }
    }
    return true;
  }

  const CostTable* table_;
  TableResult* result_;
  Index objectives_;
  Index latest_ = 0;  // the last rival that won, which often beats the next row too
};

}  // namespace nashkit::detail

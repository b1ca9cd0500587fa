#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>

namespace nashkit::detail {

/// Buffers and hints that a solver keeps between tables, so that its loops allocate nothing.
struct TableWorkspace {
  Eigen::ArrayXf best_replies;
  Eigen::ArrayXf scratch;
  Eigen::ArrayXf reach;
  Eigen::ArrayXf signs;
  Eigen::ArrayXf exclusions;  ///< Large for a row that may not set the utopia or the nadir, else 0.
  Eigen::ArrayXf dominance_penalty;  ///< Large for a row that is known to be dominated, else 0.
  Rows rivals;                       ///< For each row, the row that last dominated it.
};

/// The solution of one table, with what is needed to compute the gaps of the other rows. Pass the
/// same object for the next table.
struct TableResult {
  Index row = -1;      ///< -1 if no row is feasible.
  float score = 0;     ///< The solution's, in the solver's own measure; less is better.
  float nash_gap = 0;  ///< The least gap of any Nash contender, if the solver has those.
  Rows extremes;       ///< The rows that set the utopia and then the nadir; -1 for a given value.
  Eigen::ArrayXf origin;
  Eigen::ArrayXf weight;
  Eigen::ArrayXf frame;  ///< The utopia and then the disagreement point, if the solver has those.
  TableWorkspace workspace;
};

/// A solution concept, made fast for many tables on one set of points.
class TableSolver {
 public:
  virtual ~TableSolver() = default;

  virtual void solve(const CostTable& table, TableResult& result) const = 0;

  /// Whether the solution depends on the ends of the Pareto front.
  [[nodiscard]] virtual bool uses_extremes() const { return false; }

  /// Whether `solve` writes `TableResult::frame`.
  [[nodiscard]] virtual bool has_frame() const { return false; }

  /// The cost at which an objective would give a row this score in a solved table, for a solution
  /// that minimises the worst of such scores.
  [[nodiscard]] virtual float get_cost_at_score(const TableResult& result, Index objective,
                                                float score) const {
    return result.origin[objective] + score / result.weight[objective];
  }

  /// The share of the space in which an objective is at most `cost`, if the solver uses ranks.
  [[nodiscard]] virtual float get_rank(Index /*objective*/, float /*cost*/) const { return 0; }

  /// How far a feasible row is from solving a solved table: 0 for a solution.
  [[nodiscard]] virtual float gap(const CostTable& table, TableResult& result, Index row) const = 0;

  /// What it costs to answer with this row: b / (1 + b), with b = gap + c sqrt(gap). The root
  /// prizes being exactly right, the bound of 1 keeps one odd table from ruling an average, and
  /// infeasible rows lie above it.
  [[nodiscard]] float loss(const CostTable& table, TableResult& result, Index row) const {
    return table.feasible(row) ? loss_of_gap(gap(table, result, row))
                               : 1 + bounded(table.violation[row]) / 8;
  }

  static float loss_of_gap(float gap) {
    gap = std::clamp(gap, 0.F, max_gap);
    return bounded(gap + root_weight * std::sqrt(gap));
  }

  /// The inverse, but at most 1.
  static float gap_of_loss(float loss) {
    const float root =
        std::sqrt(root_weight * root_weight / 4 + loss / (1 - std::min(loss, 0.9F))) -
        root_weight / 2;
    return std::min(root * root, 1.F);
  }

 private:
  static constexpr float root_weight = 0.3F;
  static constexpr float max_gap = 1e3;

  static float bounded(float value) { return value / (1 + value); }
};

}  // namespace nashkit::detail

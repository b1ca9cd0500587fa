#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>

namespace nashkit::detail {

/// Buffers and hints that a solver keeps between tables, so that its loops allocate nothing.
struct TableWorkspace {
  Eigen::ArrayXf line_minima;
  Eigen::ArrayXf scratch;
  Eigen::ArrayXf reference_costs;
  Eigen::ArrayXf excess_weights;
  Eigen::ArrayXf exclusions;  ///< Large for a row that may not set the utopia or the nadir, else 0.
  Eigen::ArrayXf dominance_penalty;  ///< Large for a row that is known to be dominated, else 0.
  Rows dominating_rows;              ///< For each row, the row that last dominated it.
};

/// The solution of one table, with what is needed to compute the gaps of the other rows. Pass the
/// same object for the next table.
struct TableResult {
  Index row = -1;      ///< -1 if no row is feasible.
  float score = 0;     ///< The value of the solver's criterion at `row`; less is better.
  float nash_gap = 0;  ///< The smallest Nash gap of a candidate, if the solver computes one.
  Rows extremes;       ///< The rows that set the utopia and then the nadir; -1 for a given value.
  Eigen::ArrayXf origin;  ///< KS: the costs whose score is 0. Copula KS: the shifts of the ranks.
  Eigen::ArrayXf weight;  ///< KS: the inverse ranges. Copula KS: the quantiles of `score`.
  Eigen::ArrayXf frame;   ///< The utopia and then the disagreement point, if the solver has those.
  TableWorkspace workspace;
};

/// Solves many single-precision tables on one set of points, with the algorithms of `solve_table`.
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

  /// The fraction of the space in which an objective is at most `cost`, if the solver uses ranks.
  [[nodiscard]] virtual float get_rank(Index /*objective*/, float /*cost*/) const { return 0; }

  /// How far a feasible row is from solving a solved table: 0 for a solution.
  [[nodiscard]] virtual float compute_gap(const CostTable& table, TableResult& result,
                                          Index row) const = 0;

  /// The loss of answering with `row`: b / (1 + b), with b = gap + `root_weight` sqrt(gap). The
  /// root rewards an exact solution, and the bound of 1 limits the effect of an outlier on a mean.
  /// The loss of an infeasible row exceeds 1.
  [[nodiscard]] float compute_loss(const CostTable& table, TableResult& result, Index row) const {
    return table.is_feasible(row) ? convert_gap_to_loss(compute_gap(table, result, row))
                                  : 1 + violation_weight * saturate(table.violation[row]);
  }

  static float convert_gap_to_loss(float gap) {
    gap = std::clamp(gap, 0.F, max_gap);
    return saturate(gap + root_weight * std::sqrt(gap));
  }

  /// The inverse of `convert_gap_to_loss`, capped at 1.
  static float convert_loss_to_gap(float loss) {
    const float root =
        std::sqrt(root_weight * root_weight / 4 + loss / (1 - std::min(loss, max_inverted_loss))) -
        root_weight / 2;
    return std::min(root * root, 1.F);
  }

 private:
  static constexpr float root_weight = 0.3F;
  static constexpr float max_gap = 1e3;
  static constexpr float violation_weight = 0.125F;
  static constexpr float max_inverted_loss = 0.9F;

  static float saturate(float value) { return value / (1 + value); }
};

}  // namespace nashkit::detail

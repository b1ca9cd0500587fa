#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nashkit/core/error.hpp>  // IWYU pragma: export
#include <nashkit/core/status.hpp>
#include <nashkit/core/strategy_index.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/text_formatter.hpp>
#include <nashkit/table/solutions.hpp>
#include <string>
#include <vector>

namespace nashkit {

/// The feasible rows for which no other is as good in every column and better in one, in ascending
/// order. Equal rows are all kept.
[[nodiscard]] std::vector<Index> pareto_set(MatrixView table);

/// Each objective's worst value on the Pareto set.
[[nodiscard]] Vector nadir_point(MatrixView table);

/// For each entry, how many feasible entries of its column are less than or equal to it. Infeasible
/// rows stay infinite.
[[nodiscard]] Matrix ranks(MatrixView table);

/// The Kalai-Smorodinsky criterion of each row: min_i (d_i - y_i) / (d_i - u_i), over the
/// objectives with d_i > u_i. The largest value minus a row's value is that row's optimality gap.
[[nodiscard]] Vector smallest_benefit_ratios(MatrixView table, VectorView utopia,
                                             VectorView disagreement);

/// The exact solution of a table of costs, which has one row for each design and one column for
/// each objective. A row that holds +infinity is infeasible and is ignored.
struct TableSolution {
  /// Every row that solves the table, in ascending order; empty if none does.
  std::vector<Index> rows{};
  /// The answer's smallest benefit ratio; for copula KS, 1 - worst rank / rows; for Nash, 0.
  double value = 0.0;
  /// Each objective's best value, where its benefit ratio is 1. Empty for Nash and copula KS.
  Vector utopia{};
  /// The point where the benefit ratios are 0. Empty for Nash and copula KS.
  Vector disagreement{};
  /// `converged`, `no_pure_equilibrium`, or `infeasible` if no row is feasible or none meets the
  /// preferences. In that last case `rows` holds the ones that come closest.
  Status status = Status::converged;
};

/// The Pareto-optimal rows with the largest smallest benefit ratio. `solution.preferences` must be
/// empty or have one entry for each column.
[[nodiscard]] TableSolution solve_table(MatrixView table, const KalaiSmorodinsky& solution);

/// The rows whose worst rank among the feasible rows is best, and of those the ones whose next
/// worst is, and so on. They are Pareto-optimal.
[[nodiscard]] TableSolution solve_table(MatrixView table, CopulaKalaiSmorodinsky solution);

/// All pure equilibria. Column i is the cost of player i, and `strategies` gives each player's
/// number of strategies: {21, 21}.
[[nodiscard]] TableSolution solve_table(MatrixView table, Nash solution,
                                        const StrategyIndex& strategies);

/// Uses the costs of the first Nash row as the disagreement point. Only rows that raise no player's
/// cost above it are eligible.
[[nodiscard]] TableSolution solve_table(MatrixView table, NashKalaiSmorodinsky solution,
                                        const StrategyIndex& strategies);

/// Fails to compile, with a message that says that `strategies` is missing.
template <StrategicSolution Solution>
TableSolution solve_table(MatrixView /*table*/, Solution /*solution*/) {
  static_assert(
      !StrategicSolution<Solution>,
      "Nash needs each player's number of strategies: solve_table(table, Nash{}, {21, 21})");
  return {};
}

/// One line with the first 12 rows and `value`, or the status if there are no rows.
[[nodiscard]] std::string to_string(const TableSolution& solution);

}  // namespace nashkit

template <>
struct fmt::formatter<nashkit::TableSolution>
    : nashkit::detail::TextFormatter<nashkit::TableSolution> {};

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/table/solve_table_impl.hpp>
#endif

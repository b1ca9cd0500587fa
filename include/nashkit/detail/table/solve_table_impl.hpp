#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iterator>
#include <nashkit/core/format.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/strategy_index.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <nashkit/detail/table/dominance_filters.hpp>
#include <nashkit/detail/table/feasible_rows.hpp>
#include <nashkit/detail/table/frame.hpp>
#include <nashkit/detail/table/nash.hpp>
#include <nashkit/detail/table/pareto.hpp>
#include <nashkit/detail/table/ranks.hpp>
#include <nashkit/table/solutions.hpp>
#include <nashkit/table/solve_table.hpp>  // IWYU pragma: keep
#include <string>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Sets `answer.value` to the largest of `ratios`, and `answer.rows` to the efficient rows that
/// attain it. A row that dominates such a row attains it too, so only those are compared.
inline void set_best_rows(const FeasibleRows& feasible, const Vector& ratios,
                          TableSolution& answer) {
  constexpr double tie_tolerance = 1e-12;  // the ratios are of order one, with a few roundings
  answer.value = ratios.maxCoeff();
  Rows rows;
  for (Index row = 0; row < ratios.size(); ++row) {
    if (ratios[row] >= answer.value - tie_tolerance) {
      rows.push_back(row);
    }
  }
  answer.rows =
      feasible.to_original_rows(find_non_dominated(feasible.get_costs(), std::move(rows)));
}

}  // namespace nashkit::detail

namespace nashkit {

NASHKIT_INLINE std::vector<Index> pareto_set(MatrixView table) {
  const detail::FeasibleRows feasible{table};
  if (feasible.empty()) {
    return {};
  }
  const MatrixView costs = feasible.get_costs();
  return feasible.to_original_rows(
      detail::find_non_dominated(costs, detail::filter_dominated_rows(costs)));
}

NASHKIT_INLINE Vector nadir_point(MatrixView table) {
  const detail::FeasibleRows feasible{table};
  detail::require(!feasible.empty(),
                  "all {} rows of the table are infeasible; a nadir needs a feasible row",
                  table.rows());
  return detail::compute_nadir(feasible.get_costs());
}

NASHKIT_INLINE Matrix ranks(MatrixView table) {
  const detail::FeasibleRows feasible{table};
  const MatrixView costs = feasible.get_costs();
  const detail::Rows rows = detail::make_row_range(costs.rows());
  const detail::Rows original_rows = feasible.to_original_rows(rows);
  Matrix result = Matrix::Constant(table.rows(), table.cols(), infinity);
  for (Index column = 0; column < costs.cols(); ++column) {
    const Vector column_ranks = detail::compute_ranks(costs.col(column), rows);
    for (const Index row : rows) {
      result(original_rows[row], column) = column_ranks[row];
    }
  }
  return result;
}

NASHKIT_INLINE Vector smallest_benefit_ratios(MatrixView table, VectorView utopia,
                                              VectorView disagreement) {
  detail::require(
      utopia.size() == table.cols() && disagreement.size() == table.cols(),
      "utopia has {} entries and disagreement {}; each needs one for each of the table's {} "
      "columns",
      utopia.size(), disagreement.size(), table.cols());
  detail::require(detail::all_finite(utopia) && detail::all_finite(disagreement),
                  "utopia and disagreement must be finite");
  const bool is_finite = detail::check_table(table);
  Vector ratios = detail::compute_smallest_ratios(table, disagreement, disagreement - utopia);
  for (Index row = 0; !is_finite && row < table.rows(); ++row) {
    if (!detail::is_feasible_row(table, row)) {
      ratios[row] = -infinity;
    }
  }
  return ratios;
}

NASHKIT_INLINE TableSolution solve_table(MatrixView table, const KalaiSmorodinsky& solution) {
  detail::check_given_sizes(solution, table.cols());
  detail::check_given_points(solution);
  const detail::FeasibleRows feasible{table};
  if (feasible.empty()) {
    return {.status = Status::infeasible};
  }
  const MatrixView costs = feasible.get_costs();
  TableSolution answer{.utopia = detail::compute_utopia(costs),
                       .disagreement = detail::compute_nadir(costs)};
  Vector range(costs.cols());
  bool is_cap_below_utopia = false;
  for (Index k = 0; k < costs.cols(); ++k) {
    const detail::RatioScale scale{solution, k, answer.utopia[k], answer.disagreement[k]};
    is_cap_below_utopia = is_cap_below_utopia || scale.disagreement < answer.utopia[k];
    answer.utopia[k] = scale.utopia;
    answer.disagreement[k] = scale.disagreement;
    range[k] = scale.range;
  }
  const Vector ratios = detail::compute_smallest_ratios(costs, answer.disagreement, range);
  detail::set_best_rows(feasible, ratios, answer);
  if (answer.value < 0.0 || is_cap_below_utopia) {
    answer.status = Status::infeasible;
  }
  return answer;
}

NASHKIT_INLINE TableSolution solve_table(MatrixView table, CopulaKalaiSmorodinsky /*solution*/) {
  const detail::FeasibleRows feasible{table};
  if (feasible.empty()) {
    return {.status = Status::infeasible};
  }
  const MatrixView costs = feasible.get_costs();
  detail::CopulaSolution best = detail::find_copula_solution(costs);
  return {.rows = feasible.to_original_rows(std::move(best.rows)),
          .value = 1.0 - best.worst_rank / static_cast<double>(costs.rows())};
}

NASHKIT_INLINE TableSolution solve_table(MatrixView table, Nash /*solution*/,
                                         const StrategyIndex& strategies) {
  detail::require(table.cols() == strategies.players(),
                  "the table has {} columns; it needs one for each of the {} players", table.cols(),
                  strategies.players());
  detail::require(table.rows() == strategies.size(),
                  "the table has {} rows; it needs one for each of the {} joint strategies",
                  table.rows(), strategies.size());
  TableSolution answer;
  if (detail::check_table(table)) {
    answer.rows = detail::find_nash_rows(table, strategies);
  } else {
    Matrix costs = table;
    for (Index row = 0; row < table.rows(); ++row) {
      if (!detail::is_feasible_row(table, row)) {
        costs.row(row).setConstant(infinity);
      }
    }
    answer.rows = detail::find_nash_rows(costs, strategies);
  }
  if (answer.rows.empty()) {
    answer.status =
        detail::FeasibleRows{table}.empty() ? Status::infeasible : Status::no_pure_equilibrium;
  }
  return answer;
}

NASHKIT_INLINE TableSolution solve_table(MatrixView table, NashKalaiSmorodinsky /*solution*/,
                                         const StrategyIndex& strategies) {
  TableSolution answer = solve_table(table, Nash{}, strategies);
  if (answer.rows.empty()) {
    return answer;
  }
  const detail::FeasibleRows feasible{table};
  const MatrixView costs = feasible.get_costs();
  answer.utopia = detail::compute_utopia(costs);
  answer.disagreement = table.row(answer.rows.front());
  Vector ratios = detail::compute_smallest_ratios(costs, answer.disagreement,
                                                  answer.disagreement - answer.utopia);
  for (Index k = 0; k < costs.cols(); ++k) {
    const double* column = costs.col(k).data();
    detail::for_each_lane(ratios.size(), [&, limit = answer.disagreement[k]](auto at) {
      using detail::choose;
      at.store(ratios, choose(at(column) > limit, -infinity, at(ratios)));
    });
  }
  detail::set_best_rows(feasible, ratios, answer);
  return answer;
}

NASHKIT_INLINE std::string to_string(const TableSolution& solution) {
  if (solution.rows.empty()) {
    return std::string{to_string(solution.status)};
  }
  constexpr Index max_listed_rows = 12;
  const Index count = std::ssize(solution.rows);
  std::string text = count > 1 ? "rows" : "row";
  for (Index k = 0; k < std::min(count, max_listed_rows); ++k) {
    text += k == 0 ? "" : ",";
    text += fmt::format(" {}", solution.rows[k]);
  }
  if (count > max_listed_rows) {
    text += fmt::format(" and {} more", count - max_listed_rows);
  }
  if (solution.value != 0.0 || solution.utopia.size() > 0) {
    text += fmt::format(", smallest benefit ratio {:.6g}", solution.value);
  }
  return solution.status == Status::infeasible ? text + " (no row meets the preferences)" : text;
}

}  // namespace nashkit

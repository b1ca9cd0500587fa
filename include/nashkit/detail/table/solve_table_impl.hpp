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
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/table/benefit_ratios.hpp>
#include <nashkit/detail/table/feasible_rows.hpp>
#include <nashkit/detail/table/frame.hpp>
#include <nashkit/detail/table/nash.hpp>
#include <nashkit/detail/table/pareto.hpp>
#include <nashkit/detail/table/ranks.hpp>
#include <nashkit/table/solutions.hpp>
#include <nashkit/table/solve_table.hpp>  // IWYU pragma: keep
#include <string>
#include <utility>

namespace nashkit {

NASHKIT_INLINE TableSolution solve_table(MatrixView table, const KalaiSmorodinsky& solution) {
  detail::check_given_sizes(solution, table.cols());
  detail::check_given_points(solution);
  const detail::FeasibleRows feasible{table};
  if (feasible.empty()) {
    return {.status = Status::infeasible};
  }
  const MatrixView costs = feasible.costs();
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
  answer.rows = feasible.original(detail::find_efficient_maximizers(costs, ratios));
  answer.value = detail::find_maximum(ratios);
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
  const MatrixView costs = feasible.costs();
  detail::BestRanked best = detail::find_best_ranked(costs);
  return {.rows = feasible.original(std::move(best.rows)),
          .value = 1.0 - static_cast<double>(best.worst_rank) / static_cast<double>(costs.rows())};
}

NASHKIT_INLINE TableSolution solve_table(MatrixView table, Nash /*solution*/,
                                         const StrategyIndex& strategies) {
  TableSolution answer{.rows = detail::find_nash_rows(table, strategies)};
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
  const MatrixView costs = feasible.costs();
  answer.utopia = detail::compute_utopia(costs);
  answer.disagreement = detail::get_row(table, answer.rows.front());
  Vector ratios = detail::compute_smallest_ratios(
      costs, answer.disagreement, detail::sum_scaled(answer.disagreement, -1, answer.utopia));
  for (Index k = 0; k < costs.cols(); ++k) {
    const auto exclude = [worst = answer.disagreement[k]](auto ratio, auto cost) {
      return cost > worst ? -infinity : ratio;
    };
    detail::transform_entries(ratios.data(), ratios.size(), exclude, ratios.data(),
                              detail::get_column_data(costs, k));
  }
  answer.rows = feasible.original(detail::find_efficient_maximizers(costs, ratios));
  answer.value = detail::find_maximum(ratios);
  return answer;
}

NASHKIT_INLINE std::string to_string(const TableSolution& solution) {
  if (solution.rows.empty()) {
    return std::string{to_string(solution.status)};
  }
  constexpr Index most = 12;
  const Index count = std::ssize(solution.rows);
  std::string text = count > 1 ? "rows" : "row";
  for (Index k = 0; k < std::min(count, most); ++k) {
    text += k == 0 ? "" : ",";
    text += fmt::format(" {}", solution.rows[k]);
  }
  if (count > most) {
    text += fmt::format(" and {} more", count - most);
  }
  if (solution.value != 0.0 || solution.utopia.size() > 0) {
    text += fmt::format(", smallest benefit ratio {:.6g}", solution.value);
  }
  return solution.status == Status::infeasible ? text + " (no row meets the preferences)" : text;
}

}  // namespace nashkit

#pragma once

#include <nashkit/table/solve_table.hpp>

#include "benchmarks/search_speed/report.hpp"
#include "tests/support/search_problems.hpp"

namespace search_speed {

/// The joint strategies of a game in which each player picks a number from 0 to 1.
inline Matrix product_grid(const nashkit::StrategyIndex& game) {
  return Matrix::NullaryExpr(game.size(), game.players(), [&](Index row, Index player) {
    return static_cast<double>(game.strategy(row, player)) /
           static_cast<double>(game.count(player) - 1);
  });
}

/// The floor is one pass over the table.
inline Timing time_table(Matrix table, const peers::Words& task,
                         const std::function<void(const Matrix&)>& solve) {
  return {.ours = support::seconds_for([&] { solve(table); }),
          .floor = support::seconds_for([&] { support::keep(table.sum()); }, 0.05),
          .peer_task = task,
          .peer_inputs = {.values = std::move(table)}};
}

inline void time_compromises(const Report& report, Index rows, Index objectives) {
  const auto line = [&](const std::string& work, const peers::Words& task, const auto& solve) {
    report.line(work, fmt::format("{} x {}", rows, objectives), [&] {
      return time_table(smooth_values(problems::uniform_design(rows, objectives + 1), objectives),
                        task, [&](const Matrix& table) { support::keep(solve(table)); });
    });
  };
  line("table: Pareto set", {"pareto"}, nashkit::pareto_set);
  line("table: KS", {"table", "KSE"}, [](const Matrix& table) {
    return nashkit::solve_table(table, nashkit::KalaiSmorodinsky{});
  });
  line("table: copula KS", {"table", "CKSE"}, [](const Matrix& table) {
    return nashkit::solve_table(table, nashkit::CopulaKalaiSmorodinsky{});
  });
  line("table: ranks", {}, nashkit::ranks);
}

inline void time_game(const Report& report, Index players, Index strategies) {
  const nashkit::StrategyIndex game{std::vector<Index>(players, strategies)};
  const auto line = [&](const std::string& work, peers::Words task, const auto& solution) {
    task.insert(task.end(), players, fmt::to_string(strategies));
    report.line(work, fmt::format("{} players x {} strategies", players, strategies), [&] {
      return time_table(smooth_values(product_grid(game), players), task, [&](const Matrix& table) {
        support::keep(nashkit::solve_table(table, solution, game));
      });
    });
  };
  line("table: Nash", {"table", "NE"}, nashkit::Nash{});
  line("table: Nash-KS", {"table", "NKSE"}, nashkit::NashKalaiSmorodinsky{});
}

inline void time_tables(const Report& report) {
  time_compromises(report, 1'000, 4);
  time_compromises(report, 10'000, 4);
  time_compromises(report, 100'000, 4);
  time_compromises(report, 100'000, 10);
  time_game(report, 2, 31);
  time_game(report, 3, 21);
  time_game(report, 4, 21);
}

}  // namespace search_speed

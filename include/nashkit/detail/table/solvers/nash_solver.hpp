#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <nashkit/table/solutions.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Nash equilibria among some contenders. A player's line through a row is all the rows that
/// differ from it in that player's variables alone, and a row's gap is the most that any player
/// gains along its line. A table's solution is its first equilibrium in the contenders' order; if
/// it has none, the contender with the least gap stands in.
/// It is a template so that only programs that use it instantiate it.
template <StrategicSolution Concept>
class NashSolver final : public TableSolver {
 public:
  /// For each player, `line_keys` has a key for each row, which rows on one line share.
  NashSolver(const std::vector<std::vector<std::uint64_t>>& line_keys, Rows contenders)
      : contenders_{std::move(contenders)},
        players_{std::ssize(line_keys)},
        line_of_(line_keys.front().size() * players_) {
    for (Index player = 0; player < players_; ++player) {
      add_lines(player, line_keys[player]);
    }
  }

  [[nodiscard]] const Rows& contenders() const { return contenders_; }

  [[gnu::flatten]] void solve(const CostTable& table, TableResult& result) const override {
    assign_constant(result.workspace.best_replies, std::ssize(lines_), unknown);
    result.row = -1;
    result.score = result.nash_gap = CostTable::large_cost;
    for (const Index row : contenders_) {
      if (!table.feasible(row)) {
        continue;
      }
      if (const float most = gain(table, result, row, result.score); most < result.score) {
        result.row = row;
        result.score = result.nash_gap = most;
        if (most == 0) {
          return;
        }
      }
    }
  }

  [[nodiscard]] float gap(const CostTable& table, TableResult& result, Index row) const override {
    return gain(table, result, row, CostTable::large_cost);
  }

  [[nodiscard]] const Rows& line(Index row, Index player) const {
    return lines_[line_of_[row * players_ + player]];
  }

  /// The player's best feasible row on its line, or else the least infeasible.
  [[nodiscard]] Index best_reply(const CostTable& table, Index row, Index player) const {
    const Rows& rows = line(row, player);
    Index best = rows.front();
    for (const Index other : rows) {
      const bool is_better = table.violation[other] == table.violation[best]
                                 ? table.values(other, player) < table.values(best, player)
                                 : table.violation[other] < table.violation[best];
      best = is_better ? other : best;
    }
    return best;
  }

 private:
  static constexpr float unknown = std::numeric_limits<float>::infinity();

  /// `others` names each row by the other players' variables.
  void add_lines(Index player, const std::vector<std::uint64_t>& others) {
    IndexMap line_with;
    for (const Index row : contenders_) {
      if (line_with.insert(others[row], std::ssize(lines_))) {
        lines_.emplace_back();
      }
      line_of_[row * players_ + player] = line_with.find(others[row]);
    }
    for (Index row = 0; row < std::ssize(others); ++row) {
      if (const Index line = line_with.find(others[row]); line >= 0) {
        lines_[line].push_back(row);
      }
    }
  }

  /// The gap, or any value from `enough` up once it is known to reach that.
  float gain(const CostTable& table, TableResult& result, Index row, float enough) const {
    float most = 0;
    for (Index player = 0; player < players_ && most < enough; ++player) {
      const Index line = line_of_[row * players_ + player];
      float& reply = result.workspace.best_replies[line];
      if (reply == unknown) {
        reply = least_cost(table, lines_[line], player);
      }
      most = std::max(most, table.values(row, player) - reply);
    }
    return most;
  }

  [[gnu::noinline]] static float least_cost(const CostTable& table, const Rows& line,
                                            Index player) {
    const float* costs = table.get_costs(player);
    const auto cost = [&](std::size_t k) {
      return costs[line[k]] + table.infeasibility_penalty[line[k]];
    };
    float lowest = cost(line.size() - 1);
    for (std::size_t k = 0; k + 1 < line.size(); k += 2) {  // two at a time halves the wait on min
      const float pair = std::min(cost(k), cost(k + 1));
      lowest = std::min(lowest, pair);
    }
    return lowest;
  }

  Rows contenders_;
  Index players_;
  std::vector<Index> line_of_;  // by row, then by player
  std::vector<Rows> lines_;
};

}  // namespace nashkit::detail

#pragma once

#include <cstdint>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/table/nash.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <nashkit/table/solutions.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The lines, as `compute_nash_gap` takes them, through some rows of an arbitrary set of points.
class ListedLines {
 public:
  /// For each player, `line_keys` has a key for each row, which the rows of a line share.
  ListedLines(const std::vector<std::vector<std::uint64_t>>& line_keys, const Rows& rows)
      : player_count_{std::ssize(line_keys)},
        line_indices_(line_keys.front().size() * player_count_) {
    for (Index player = 0; player < player_count_; ++player) {
      const std::vector<std::uint64_t>& keys = line_keys[player];
      IndexMap line_by_key;
      for (const Index row : rows) {
        if (line_by_key.insert(keys[row], get_line_count())) {
          lines_.emplace_back();
        }
        line_indices_[row * player_count_ + player] = line_by_key.find(keys[row]);
      }
      for (Index row = 0; row < std::ssize(keys); ++row) {
        if (const Index line = line_by_key.find(keys[row]); line >= 0) {
          lines_[line].push_back(row);
        }
      }
    }
  }

  [[nodiscard]] Index get_player_count() const { return player_count_; }
  [[nodiscard]] Index get_line_count() const { return std::ssize(lines_); }

  [[nodiscard]] Index get_line_index(Index row, Index player) const {
    return line_indices_[row * player_count_ + player];
  }

  [[nodiscard]] const Rows& get_line(Index row, Index player) const {
    return lines_[get_line_index(row, player)];
  }

 private:
  Index player_count_;
  Rows line_indices_;  // by row, then by player
  std::vector<Rows> lines_;
};

/// A table's solution is the first of `candidate_rows` with the smallest Nash gap.
/// It is a template so that only programs that use it instantiate it.
template <StrategicSolution Concept>
class NashSolver final : public TableSolver {
 public:
  NashSolver(const std::vector<std::vector<std::uint64_t>>& line_keys, Rows candidate_rows)
      : candidate_rows_{std::move(candidate_rows)}, lines_{line_keys, candidate_rows_} {}

  [[gnu::flatten]] void solve(const CostTable& table, TableResult& result) const override {
    result.workspace.line_minima.setConstant(lines_.get_line_count(), unknown_minimum<float>);
    result.row = -1;
    result.score = result.nash_gap = CostTable::large_cost;
    for (const Index row : candidate_rows_) {
      if (!table.is_feasible(row)) {
        continue;
      }
      if (const float row_gap = compute_gap_up_to(table, result, row, result.score);
          row_gap < result.score) {
        result.row = row;
        result.score = result.nash_gap = row_gap;
        if (row_gap == 0) {
          return;
        }
      }
    }
  }

  [[nodiscard]] float compute_gap(const CostTable& table, TableResult& result,
                                  Index row) const override {
    return compute_gap_up_to(table, result, row, CostTable::large_cost);
  }

  [[nodiscard]] const Rows& get_line(Index row, Index player) const {
    return lines_.get_line(row, player);
  }

  /// The player's best feasible row on its line, or else the least infeasible.
  [[nodiscard]] Index find_best_response(const CostTable& table, Index row, Index player) const {
    const Rows& rows = get_line(row, player);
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
  float compute_gap_up_to(const CostTable& table, TableResult& result, Index row,
                          float cutoff) const {
    const auto cost = [&](Index other, Index player) {
      return table.values(other, player) + table.infeasibility_penalty[other];
    };
    return compute_nash_gap(lines_, cost, row, cutoff, result.workspace.line_minima);
  }

  Rows candidate_rows_;
  ListedLines lines_;
};

}  // namespace nashkit::detail

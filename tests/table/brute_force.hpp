#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/strategy_index.hpp>
#include <nashkit/core/types.hpp>
#include <vector>

/// The solutions of a table, computed from their definitions.
namespace brute_force {

using nashkit::Index;
using nashkit::Matrix;
using nashkit::Vector;
using Rows = std::vector<Index>;

/// Entries are integers below `levels`, so few levels give many ties.
inline Matrix draw_table(nashkit::Random& random, Index rows, Index columns, Index levels) {
  Matrix table(rows, columns);
  std::generate_n(table.data(), table.size(),
                  [&] { return static_cast<double>(random.below(levels)); });
  return table;
}

inline bool dominates(const Matrix& table, Index winner, Index row) {
  bool is_better = false;
  for (Index k = 0; k < table.cols(); ++k) {
    if (table(winner, k) > table(row, k)) {
      return false;
    }
    is_better = is_better || table(winner, k) < table(row, k);
  }
  return is_better;
}

inline bool is_feasible(const Matrix& table, Index row) {
  bool is_finite = true;
  for (Index k = 0; k < table.cols(); ++k) {
    is_finite = is_finite && std::isfinite(table(row, k));
  }
  return is_finite;
}

inline Rows find_pareto_set(const Matrix& table) {
  Rows rows;
  for (Index row = 0; row < table.rows(); ++row) {
    bool is_dominated = false;
    for (Index other = 0; other < table.rows() && !is_dominated; ++other) {
      is_dominated = dominates(table, other, row);
    }
    if (!is_dominated) {
      rows.push_back(row);
    }
  }
  return rows;
}

inline Rows find_nash_rows(const Matrix& table, const nashkit::StrategyIndex& index) {
  Rows rows;
  for (Index row = 0; row < table.rows(); ++row) {
    bool is_equilibrium = is_feasible(table, row);
    for (Index player = 0; player < index.players(); ++player) {
      for (Index strategy = 0; strategy < index.count(player); ++strategy) {
        const Index other = index.deviation(row, player, strategy);
        is_equilibrium = is_equilibrium &&
                         (!is_feasible(table, other) || table(other, player) >= table(row, player));
      }
    }
    if (is_equilibrium) {
      rows.push_back(row);
    }
  }
  return rows;
}

inline Matrix compute_ranks(const Matrix& table) {
  Matrix counts(table.rows(), table.cols());
  for (Index column = 0; column < table.cols(); ++column) {
    const double* costs = table.data() + column * table.rows();
    for (Index row = 0; row < table.rows(); ++row) {
      counts(row, column) = static_cast<double>(std::count_if(
          costs, costs + table.rows(), [&](double cost) { return cost <= costs[row]; }));
    }
  }
  return counts;
}

/// The rows whose entries, sorted from the largest down, are lexicographically least.
inline Rows find_leximax_rows(const Matrix& table) {
  std::vector<std::vector<double>> sorted(table.rows());
  for (Index row = 0; row < table.rows(); ++row) {
    for (Index k = 0; k < table.cols(); ++k) {
      sorted[row].push_back(table(row, k));
    }
    std::ranges::sort(sorted[row], std::greater{});
  }
  const std::vector<double> least = std::ranges::min(sorted);
  Rows rows;
  for (Index row = 0; row < table.rows(); ++row) {
    if (sorted[row] == least) {
      rows.push_back(row);
    }
  }
  return rows;
}

inline Vector compute_utopia(const Matrix& table) {
  Vector best(table.cols());
  for (Index k = 0; k < table.cols(); ++k) {
    best[k] =
        *std::min_element(table.data() + k * table.rows(), table.data() + (k + 1) * table.rows());
  }
  return best;
}

inline Vector compute_nadir(const Matrix& table) {
  Vector worst = compute_utopia(table);
  for (const Index row : find_pareto_set(table)) {
    for (Index k = 0; k < table.cols(); ++k) {
      worst[k] = std::max(worst[k], table(row, k));
    }
  }
  return worst;
}

/// The efficient rows, no worse than the disagreement point, with the largest smallest ratio.
inline Rows find_bargaining_rows(const Matrix& table, const Vector& utopia,
                                 const Vector& disagreement) {
  Rows rows = find_pareto_set(table);
  for (Index k = 0; k < table.cols(); ++k) {
    std::erase_if(rows, [&](Index row) { return table(row, k) > disagreement[k]; });
  }
  const auto ratio = [&](Index row) {
    double least = 1.0;
    for (Index k = 0; k < table.cols(); ++k) {
      if (disagreement[k] > utopia[k]) {
        least = std::min(least, (disagreement[k] - table(row, k)) / (disagreement[k] - utopia[k]));
      }
    }
    return least;
  };
  const double best = rows.empty() ? 0.0 : ratio(std::ranges::max(rows, {}, ratio));
  std::erase_if(rows, [&](Index row) { return ratio(row) < best - 1e-12; });
  return rows;
}

}  // namespace brute_force

#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <nashkit/table/solutions.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The distribution of one objective over the whole space, from a sample of it.
class Marginal {
 public:
  explicit Marginal(std::vector<float> sample) : sorted_{std::move(sample)} {
    std::sort(sorted_.data(), sorted_.data() + sorted_.size());
  }

  [[nodiscard]] double size() const { return static_cast<double>(sorted_.size()); }

  /// A constant ranks every row alike, and is best left out.
  [[nodiscard]] bool constant() const { return sorted_.back() - sorted_.front() < 1e-6F; }

  /// The share of the sample that is at most `value`.
  [[nodiscard]] float rank(float value) const {
    if (constant()) {
      return 0;
    }
    // A bisection without branches, which the processor could not predict.
    std::size_t below = 0;
    for (std::size_t span = sorted_.size(); span > 1; span -= span / 2) {
      below += sorted_[below + span / 2] <= value ? span / 2 : 0;
    }
    below += sorted_[below] <= value ? 1 : 0;
    return static_cast<float>(below) / static_cast<float>(sorted_.size());
  }

  /// A value above which the rank exceeds `level`.
  [[nodiscard]] float quantile(float level) const {
    const auto at = static_cast<std::size_t>(
        std::lround(std::max(level, 0.F) * static_cast<float>(sorted_.size())));
    return at >= sorted_.size() || constant() ? CostTable::large_cost / 2 : sorted_[at];
  }

  /// The density, in ranks for each unit of cost, over a window of ranks around `level`.
  [[nodiscard]] float compute_density(float level, float half_width) const {
    const float low = std::clamp(level - half_width, 0.F, 0.999F - 2 * half_width);
    const float width = quantile(low + 2 * half_width) - quantile(low);
    return width > 0 ? 2 * half_width / width : 0;
  }

 private:
  std::vector<float> sorted_;
};

/// Rows spread over the whole space that tell how a table shifts the ranks near the solution's: by
/// weighted sums of its departures from the posterior mean there, in cost and in feasibility. Each
/// matrix has a row for each probe and a column for each objective.
struct QuantileProbes {
  Rows rows{};
  Eigen::ArrayXf volumes{};      ///< The share of the feasible space that each stands for.
  Eigen::ArrayXf feasibility{};  ///< The probability that each is feasible.
  Eigen::MatrixXf means{};
  Eigen::MatrixXf cost_weights{};         ///< The ranks that a unit of cost there removes.
  Eigen::MatrixXf feasibility_weights{};  ///< The ranks that its being feasible adds.
};

/// Copula Kalai-Smorodinsky: a row's score is its worst rank in the whole space.
/// It is a template so that only programs that use it compile its virtual functions.
template <std::same_as<CopulaKalaiSmorodinsky> Concept>
class CopulaSolver final : public TableSolver {
 public:
  CopulaSolver(std::vector<Marginal> marginals, QuantileProbes probes)
      : marginals_{std::move(marginals)}, probes_{std::move(probes)} {}

  [[nodiscard]] const std::vector<Marginal>& marginals() const { return marginals_; }

  /// Ranking is slow, so only rows below the quantiles of the best score so far are ranked.
  void solve(const CostTable& table, TableResult& result) const override {
    find_shifts(table, result);
    result.row = -1;
    result.score = 4;
    assign_constant(result.weight, table.objectives, CostTable::large_cost / 2);
    for (Index row = 0; row < table.rows(); ++row) {
      if (row % block == 0 && row + block <= table.rows() &&
          !is_any_below(table, result, row, packs)) {
        row += block - 1;
      } else if (is_below(table, result, row)) {
        consider(table, result, row);
      }
    }
  }

  [[nodiscard]] float gap(const CostTable& table, TableResult& result, Index row) const override {
    return score(table, result, row) - result.score;
  }

  [[nodiscard]] float get_cost_at_score(const TableResult& result, Index objective,
                                        float score) const override {
    return marginals_[objective].quantile(score + result.origin[objective]);
  }

  [[nodiscard]] float get_rank(Index objective, float cost) const override {
    return marginals_[objective].rank(cost);
  }

 private:
  static constexpr Index block = 16;
  static constexpr std::make_index_sequence<block / NativePack<float>::size> packs{};

  void find_shifts(const CostTable& table, TableResult& result) const {
    assign_constant(result.origin, table.objectives, 0);
    for (Index probe = 0; probe < std::ssize(probes_.rows); ++probe) {
      const Index row = probes_.rows[probe];
      const float volume = probes_.volumes[probe];
      const float gained = (table.feasible(row) ? 1.F : 0.F) - probes_.feasibility[probe];
      for (Index k = 0; k < table.objectives; ++k) {
        const float change =
            probes_.cost_weights(probe, k) * (table.values(row, k) - probes_.means(probe, k));
        result.origin[k] +=
            std::clamp(change, -volume, volume) - gained * probes_.feasibility_weights(probe, k);
      }
    }
  }

  /// The worst rank; traces of the next worst and of the rest break ties, so that the solution is
  /// efficient.
  [[nodiscard]] float score(const CostTable& table, const TableResult& result, Index row) const {
    float worst = -1;
    float second = -1;
    float sum = 0;
    for (Index k = 0; k < table.objectives; ++k) {
      const float rank = marginals_[k].rank(table.values(row, k)) - result.origin[k];
      second = std::max(second, std::min(worst, rank));
      worst = std::max(worst, rank);
      sum += rank;
    }
    return worst + 2e-5F * std::max(second, 0.F) +
           2e-6F * sum / static_cast<float>(table.objectives);
  }

  void consider(const CostTable& table, TableResult& result, Index row) const {
    if (const float value = score(table, result, row); value < result.score) {
      result.row = row;
      result.score = value;
      for (Index k = 0; k < table.objectives; ++k) {
        result.weight[k] = marginals_[k].quantile(value + result.origin[k]);
      }
    }
  }

  static bool is_below(const CostTable& table, const TableResult& result, Index row) {
    float excess = table.infeasibility_penalty[row];
    for (Index k = 0; k < table.objectives; ++k) {
      excess = std::max(excess, table.values(row, k) - result.weight[k]);
    }
    return excess <= 0;
  }

  /// Over the `block` rows from `first`. The parameter pack keeps the excesses in registers.
  template <std::size_t... pack>
  static bool is_any_below(const CostTable& table, const TableResult& result, Index first,
                           std::index_sequence<pack...> /*packs*/) {
    constexpr Index width = NativePack<float>::size;
    std::array<NativePack<float>, sizeof...(pack)> excess;
    (excess[pack].load(table.infeasibility_penalty.data() + first + pack * width), ...);
    for (Index k = 0; k < table.objectives; ++k) {
      const float* costs = table.get_costs(k) + first;
      ((excess[pack].lanes =
            select_max(load_lanes(costs + pack * width) - result.weight[k], excess[pack].lanes)),
       ...);
    }
    auto minima = excess[0].lanes;
    ((minima = select_min(excess[pack].lanes, minima)), ...);
    float minimum = minima[0];
    for (Index lane = 1; lane < width; ++lane) {
      minimum = select_min(float{minima[lane]}, minimum);
    }
    return minimum <= 0;
  }

  std::vector<Marginal> marginals_;
  QuantileProbes probes_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/table/ranks.hpp>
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

  /// A constant objective ranks all rows equally, and gets the rank 0.
  [[nodiscard]] bool is_constant() const { return sorted_.back() - sorted_.front() < min_range; }

  /// The fraction of the sample that is at most `value`.
  [[nodiscard]] float get_rank(float value) const {
    if (is_constant()) {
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
  [[nodiscard]] float get_quantile(float level) const {
    const auto index = static_cast<std::size_t>(
        std::lround(std::max(level, 0.F) * static_cast<float>(sorted_.size())));
    return index >= sorted_.size() || is_constant() ? CostTable::large_cost / 2 : sorted_[index];
  }

  /// The density, in ranks for each unit of cost, over a window of ranks around `level`.
  [[nodiscard]] float compute_density(float level, float half_width) const {
    const float low = std::clamp(level - half_width, 0.F, max_level - 2 * half_width);
    const float width = get_quantile(low + 2 * half_width) - get_quantile(low);
    return width > 0 ? 2 * half_width / width : 0;
  }

 private:
  static constexpr float min_range = 1e-6F;
  static constexpr float max_level = 0.999F;  // the quantile of 1 is infinite

  std::vector<float> sorted_;
};

/// Rows spread over the whole space that estimate how a table shifts the ranks near the solution's,
/// as weighted sums of its deviations from the posterior mean there, in cost and in feasibility.
/// Each matrix has a row for each probe and a column for each objective.
struct QuantileProbes {
  Rows rows{};
  Eigen::ArrayXf volumes{};      ///< The fraction of the feasible space that each represents.
  Eigen::ArrayXf feasibility{};  ///< The probability that each is feasible.
  Eigen::MatrixXf means{};
  Eigen::MatrixXf cost_weights{};         ///< The decrease in rank for each unit of cost there.
  Eigen::MatrixXf feasibility_weights{};  ///< The increase in rank if the probe is feasible.
};

/// Copula Kalai-Smorodinsky: a row's score is its worst rank in the whole space.
/// It is a template so that only programs that use it compile its virtual functions.
template <std::same_as<CopulaKalaiSmorodinsky> Concept>
class CopulaSolver final : public TableSolver {
 public:
  CopulaSolver(std::vector<Marginal> marginals, QuantileProbes probes)
      : marginals_{std::move(marginals)}, probes_{std::move(probes)} {}

  [[nodiscard]] const std::vector<Marginal>& get_marginals() const { return marginals_; }

  void solve(const CostTable& table, TableResult& result) const override {
    compute_rank_shifts(table, result);
    result.row = -1;
    result.score = initial_score;
    Eigen::ArrayXf& bounds = result.weight;
    bounds.setConstant(table.objective_count, CostTable::large_cost / 2);
    for_each_row_within(
        table.get_objectives(), table.infeasibility_penalty, bounds, [&](Index row) {
          if (const float score = compute_score(table, result, row); score < result.score) {
            result.row = row;
            result.score = score;
            for (Index k = 0; k < table.objective_count; ++k) {
              bounds[k] = get_cost_at_score(result, k, score);
            }
          }
        });
  }

  [[nodiscard]] float compute_gap(const CostTable& table, TableResult& result,
                                  Index row) const override {
    return compute_score(table, result, row) - result.score;
  }

  [[nodiscard]] float get_cost_at_score(const TableResult& result, Index objective,
                                        float score) const override {
    return marginals_[objective].get_quantile(score + result.origin[objective]);
  }

  [[nodiscard]] float get_rank(Index objective, float cost) const override {
    return marginals_[objective].get_rank(cost);
  }

 private:
  static constexpr float initial_score = 4;  // exceeds every shifted rank
  /// The weights of the second worst rank and the mean rank, which break ties in the worst.
  static constexpr float second_rank_weight = 2e-5F;
  static constexpr float mean_rank_weight = 2e-6F;

  /// Writes the table's shift of each objective's ranks to `result.origin`.
  void compute_rank_shifts(const CostTable& table, TableResult& result) const {
    result.origin.setZero(table.objective_count);
    for (Index probe = 0; probe < std::ssize(probes_.rows); ++probe) {
      const Index row = probes_.rows[probe];
      const float volume = probes_.volumes[probe];
      const float feasibility_change =
          (table.is_feasible(row) ? 1.F : 0.F) - probes_.feasibility[probe];
      for (Index k = 0; k < table.objective_count; ++k) {
        const float change =
            probes_.cost_weights(probe, k) * (table.values(row, k) - probes_.means(probe, k));
        result.origin[k] += std::clamp(change, -volume, volume) -
                            feasibility_change * probes_.feasibility_weights(probe, k);
      }
    }
  }

  /// The worst rank, with a tie-break that makes the solution efficient.
  [[nodiscard]] float compute_score(const CostTable& table, const TableResult& result,
                                    Index row) const {
    float worst = -1;
    float second = -1;
    float sum = 0;
    for (Index k = 0; k < table.objective_count; ++k) {
      const float rank = marginals_[k].get_rank(table.values(row, k)) - result.origin[k];
      second = std::max(second, std::min(worst, rank));
      worst = std::max(worst, rank);
      sum += rank;
    }
    return worst + second_rank_weight * std::max(second, 0.F) +
           mean_rank_weight * sum / static_cast<float>(table.objective_count);
  }

  std::vector<Marginal> marginals_;
  QuantileProbes probes_;
};

}  // namespace nashkit::detail

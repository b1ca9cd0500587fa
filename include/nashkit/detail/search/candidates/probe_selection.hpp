#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/censoring.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/table/solvers/copula_solver.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <nashkit/table/solutions.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The rows of a uniform sample through which sample paths move the ranks. They are drawn by
/// importance: a row whose feasibility is uncertain is more likely to be one, and stands for less
/// volume.
class ProbeSelection {
 public:
  ProbeSelection(const CandidatePool& pool, const Rows& uniform_rows, Index count, Random& random)
      : pool_{&pool} {
    const double variance_weight =
        pool.get_surrogate().get_parameters().copula.feasibility_deviation_weight;
    Vector feasibility(std::ssize(uniform_rows));
    Vector importance(feasibility.size());
    for (Index k = 0; k < feasibility.size(); ++k) {
      const double probability = feasibility[k] = compute_feasibility(uniform_rows[k]);
      importance[k] =
          probability + variance_weight * std::sqrt(probability * (1 - probability)) + 1e-9;
    }
    const double feasible_count = std::max(feasibility.sum(), 1.0);
    // Systematic sampling: a row is taken each time the running sum passes a multiple of `step`.
    const double step = importance.sum() / static_cast<double>(count);
    double remainder = step * random.uniform();
    for (Index k = 0; k < importance.size() && std::ssize(rows_) < count; ++k) {
      remainder += std::min(importance[k], step);
      if (remainder >= step) {
        remainder -= step;
        rows_.push_back(uniform_rows[k]);
        volumes_.push_back(
            static_cast<float>(std::max(step / importance[k], 1.0) / feasible_count));
      }
    }
  }

  [[nodiscard]] const Rows& get_rows() const { return rows_; }

  /// A quantile moves with the points whose values lie near it, so those probes weigh most.
  /// `indices` are the probes' rows in the candidate set.
  template <std::same_as<CopulaKalaiSmorodinsky> Concept>
  [[nodiscard]] QuantileProbes compute_weights(const CopulaSolver<Concept>& solver,
                                               Rows indices) const {
    const float bandwidth = pool_->get_surrogate().get_parameters().copula.rank_bandwidth;
    const CostTable mean = pool_->make_table(0);
    TableResult result;
    solver.solve(mean, result);
    const float level = std::min(result.score, 1.F);
    const Index count = std::ssize(rows_);
    const Eigen::MatrixXf blank(count, mean.objective_count);
    QuantileProbes probes{.rows = std::move(indices),
                          .volumes = Eigen::ArrayXf(count),
                          .feasibility = Eigen::ArrayXf(count),
                          .means = blank,
                          .cost_weights = blank,
                          .feasibility_weights = blank};
    for (Index probe = 0; probe < count; ++probe) {
      probes.volumes[probe] = volumes_[probe];
      probes.feasibility[probe] = static_cast<float>(compute_feasibility(rows_[probe]));
    }
    for (Index k = 0; k < mean.objective_count; ++k) {
      const Marginal& marginal = solver.get_marginals()[k];
      float sum = 1e-9F;
      for (Index probe = 0; probe < count; ++probe) {
        probes.means(probe, k) = mean.values(rows_[probe], k);
        const float distance = marginal.get_rank(probes.means(probe, k)) - level;
        probes.cost_weights(probe, k) =
            volumes_[probe] * probes.feasibility[probe] *
            std::exp(-distance * distance / (2 * bandwidth * bandwidth));
        probes.feasibility_weights(probe, k) =
            volumes_[probe] * ((distance <= 0 ? 1.F : 0.F) - level);
        sum += probes.cost_weights(probe, k);
      }
      probes.cost_weights.col(k) *= marginal.compute_density(level, bandwidth) / sum;
    }
    return probes;
  }

 private:
  [[nodiscard]] double compute_feasibility(Index row) const {
    double log_probability = 0;
    for (Index k = pool_->get_surrogate().get_objective_count();
         k < pool_->get_surrogate().get_output_count(); ++k) {
      const float mean = pool_->get_mean(row, k);
      const float deviation = pool_->get_deviation(row, k);
      if (deviation > 0) {
        log_probability += compute_log_normal_cdf(-mean / deviation);
      } else if (mean > 0) {
        return 0;
      }
    }
    return std::exp(log_probability);
  }

  const CandidatePool* pool_;
  Rows rows_;
  std::vector<float> volumes_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <iterator>
#include <memory>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/candidates/bargaining_selection.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/candidates/feasible_sample.hpp>
#include <nashkit/detail/search/candidates/probe_selection.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/solutions/solution_strategy.hpp>  // IWYU pragma: keep
#include <nashkit/detail/table/solvers/copula_solver.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/table/solutions.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

template <SolutionConcept Concept>
  requires std::same_as<Concept, CopulaKalaiSmorodinsky>
class StrategyFor<Concept> final : public SolutionStrategy {
 public:
  explicit StrategyFor(CopulaKalaiSmorodinsky /*solution*/) {}

  [[nodiscard]] CandidateSet generate_candidates(const SurrogateModel& surrogate, Index limit,
                                                 Random& random,
                                                 ThreadPool& threads) const override {
    CandidatePool pool{surrogate, random, threads};
    // Ranks need a denser sample than the start of a local search does.
    const auto [uniform_rows, effective_size] = add_uniform_sample(pool, /*is_dense=*/true, random);
    const Index uniform = std::ssize(uniform_rows);
    const CopulaSolver<Concept> pool_solver{estimate_marginals(pool, uniform_rows), {}};
    const ProbeSelection probes{pool, uniform_rows, limit / 3, random};
    RowSelection selected{0};
    const Index available =
        uniform <= limit && pool.get_space().is_enumerated() ? limit : limit - limit / 3;
    const Rows candidates = refine_and_select(pool, pool_solver, selected, available, random);
    selected.raise_limit(limit);
    selected.add(probes.get_rows());
    CandidateSet set{pool, selected, candidates};
    // The standard error of a median's rank.
    set.sampling_error = pool.get_space().is_enumerated() ? 0 : 0.5 / std::sqrt(effective_size);
    if (!candidates.empty()) {
      set.solver = std::make_unique<CopulaSolver<Concept>>(
          pool_solver.get_marginals(),
          probes.compute_weights(pool_solver, selected.find_indices(probes.get_rows())));
    }
    return set;
  }

 private:
  /// Each objective's expected distribution over the feasible space, from the pool's uniform
  /// `rows`. Approximate samples are used because the mean alone would be too narrow.
  static std::vector<Marginal> estimate_marginals(const CandidatePool& pool, const Rows& rows) {
    const Index uniform = std::ssize(rows);
    const Index pairs =
        std::clamp<Index>(pool.get_surrogate().get_parameters().copula.marginal_sample_size /
                              std::max<Index>(uniform, 1),
                          1, 16);
    const Index stride = 16 / pairs;
    std::vector<std::vector<float>> samples(pool.get_surrogate().get_objective_count());
    for (Index sample = 1; sample < CandidatePool::sample_count; ++sample) {
      const CostTable table = pool.make_table(sample);
      for (Index index = (sample - 1) / 2 % stride; index < uniform; index += stride) {
        const Index row = rows[index];
        for (Index k = 0; k < table.objective_count && table.is_feasible(row); ++k) {
          samples[k].push_back(table.values(row, k));
        }
      }
    }
    std::vector<Marginal> marginals;
    marginals.reserve(samples.size());
    for (std::vector<float>& sample : samples) {
      marginals.emplace_back(sample.empty() ? std::vector{0.F} : std::move(sample));
    }
    return marginals;
  }
};

}  // namespace nashkit::detail

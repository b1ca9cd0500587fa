#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <iterator>
#include <memory>
#include <nashkit/core/random.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/candidates/bargaining_selection.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/candidates/feasible_sample.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/solutions/solution_strategy.hpp>  // IWYU pragma: keep
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/table/frame.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/kalai_smorodinsky_solver.hpp>
#include <nashkit/table/solutions.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit::detail {

template <SolutionConcept Concept>
  requires std::same_as<Concept, KalaiSmorodinsky>
class StrategyFor<Concept> final : public SolutionStrategy {
 public:
  explicit StrategyFor(KalaiSmorodinsky solution) : given_{std::move(solution)} {}

  [[nodiscard]] Index get_objective_count(const SearchSpace& /*space*/) const override {
    return check_given_points(given_);
  }

  void check_objective_count(const SearchSpace& /*space*/, Index count) const override {
    check_given_sizes(given_, count);
  }

  [[nodiscard]] std::shared_ptr<const SolutionStrategy> standardize(
      const OutputMap& map) const override {
    KalaiSmorodinsky standard = given_;
    for (std::vector<double>* point :
         {&standard.preferences, &standard.utopia, &standard.disagreement}) {
      for (Index k = 0; k < std::min(std::ssize(*point), map.get_objective_count()); ++k) {
        // Either infinity is no preference about a maximised objective.
        (*point)[k] = map.get_sign(k) < 0 && std::isinf((*point)[k])
                          ? infinity
                          : map.to_standard(k, (*point)[k]);
      }
    }
    for (Index k = 0; k < std::min({std::ssize(given_.utopia), std::ssize(given_.disagreement),
                                    map.get_objective_count()});
         ++k) {
      require_better_utopia(given_, k, map.get_sign(k));
    }
    return std::make_shared<StrategyFor>(std::move(standard));
  }

  [[nodiscard]] CandidateSet generate_candidates(const SurrogateModel& surrogate, Index limit,
                                                 Random& random,
                                                 ThreadPool& threads) const override {
    CandidatePool pool{surrogate, random, threads};
    add_uniform_sample(pool, /*is_dense=*/false, random);
    auto solver = std::make_unique<KalaiSmorodinskySolver>(convert_to_costs(surrogate), nullptr);
    RowSelection selected{0};
    const Rows candidates = refine_and_select(pool, *solver, selected, limit, random);
    CandidateSet set{pool, selected, candidates};
    set.solver = std::move(solver);
    return set;
  }

  [[nodiscard]] std::optional<Status> find_failure_status(const SurrogateModel& /*surrogate*/,
                                                          const SolutionPosterior& /*posterior*/,
                                                          const Vector& objectives) const override {
    for (Index k = 0; k < objectives.size(); ++k) {
      if (objectives[k] > RatioScale{given_, k, 0, infinity}.disagreement) {
        return Status::infeasible;
      }
    }
    return std::nullopt;
  }

  /// The given values are reported as they were given, and not in single precision.
  void apply_given_points(Vector& utopia, Vector& disagreement) const override {
    for (Index k = 0; k < utopia.size(); ++k) {
      const RatioScale scale{given_, k, utopia[k], disagreement[k]};
      utopia[k] = scale.utopia;
      disagreement[k] = scale.disagreement;
    }
  }

 private:
  /// The given points in the units of a `CostTable`.
  [[nodiscard]] KalaiSmorodinsky convert_to_costs(const SurrogateModel& surrogate) const {
    KalaiSmorodinsky costs = given_;
    for (std::vector<double>* point : {&costs.preferences, &costs.utopia, &costs.disagreement}) {
      for (Index k = 0; k < std::ssize(*point); ++k) {
        const double cost = surrogate.objective_to_cost(k, (*point)[k]);
        (*point)[k] = std::clamp<double>(cost, -CostTable::large_cost, CostTable::large_cost);
      }
    }
    return costs;
  }

  KalaiSmorodinsky given_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <concepts>
#include <memory>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/candidates/nash_candidate_generator.hpp>
#include <nashkit/detail/search/candidates/row_selection.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/solutions/game_strategy.hpp>
#include <nashkit/detail/search/solutions/solution_strategy.hpp>  // IWYU pragma: keep
#include <nashkit/detail/search/space/line_keys.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/table/solvers/nash_solver.hpp>
#include <nashkit/table/solutions.hpp>

namespace nashkit::detail {

template <SolutionConcept Concept>
  requires std::same_as<Concept, Nash>
class StrategyFor<Concept> final : public GameStrategy<Concept> {
 public:
  explicit StrategyFor(Nash /*solution*/) {}

  [[nodiscard]] CandidateSet generate_candidates(const SurrogateModel& surrogate, Index limit,
                                                 Random& random,
                                                 ThreadPool& threads) const override {
    CandidatePool pool{surrogate, random, threads};
    RowSelection selected{0};
    const Rows contenders = NashCandidateGenerator<Concept>{pool, random}.select(selected, limit);
    CandidateSet set{pool, selected, contenders};
    set.solver = std::make_unique<NashSolver<Concept>>(
        compute_line_keys(surrogate.space(), set.points), set.contenders);
    set.is_efficient = false;
    // Of the equilibria of a finite game, the most probable is the answer; the loss breaks ties.
    set.probability_weight = surrogate.space().finite() ? 100 : 0;
    return set;
  }

  /// The answer, then the other probable equilibria. On a box, close points are one equilibrium.
  [[nodiscard]] Rows list_equilibria(const SurrogateModel& surrogate,
                                     const SolutionPosterior& posterior) const override {
    if (this->lacks_equilibrium(surrogate, posterior)) {
      return {};
    }
    const SearchSpace& space = surrogate.space();
    Rows listed{posterior.answer};
    for (const Index contender :
         find_highest_indices(posterior.probability, posterior.probability.size())) {
      const Vector point = space.encode_point(posterior.point(contender));
      const auto is_near = [&](Index other) {
        const double distance = compute_distance(space.encode_point(posterior.point(other)), point);
        return distance <= (space.finite() ? 0 : 0.1);
      };
      if (posterior.probability[contender] >= 0.1F && std::ranges::none_of(listed, is_near)) {
        listed.push_back(contender);
      }
    }
    return listed;
  }

 private:
  [[nodiscard]] double estimate_error(const SolutionPosterior& posterior,
                                      Index contender) const override {
    return 1 - posterior.probability[contender];
  }
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <concepts>
#include <memory>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/candidates/nash_candidate_generator.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/solutions/game_strategy.hpp>
#include <nashkit/detail/search/solutions/solution_strategy.hpp>  // IWYU pragma: keep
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
    const Rows candidates = NashCandidateGenerator<Concept>{pool, random}.select(selected, limit);
    CandidateSet set{pool, selected, candidates};
    set.solver = std::make_unique<NashSolver<Concept>>(
        compute_line_keys(surrogate.get_space(), set.points), set.solution_candidate_rows);
    set.is_efficient = false;
    // Of the equilibria of a finite game, the most probable is the answer; the loss breaks ties.
    set.probability_weight =
        surrogate.get_space().is_finite() ? surrogate.get_parameters().nash.probability_weight : 0;
    return set;
  }

  /// The answer, then the other probable equilibria. On a box, close points are one equilibrium.
  [[nodiscard]] Rows list_equilibria(const SurrogateModel& surrogate,
                                     const SolutionPosterior& posterior) const override {
    if (this->lacks_equilibrium(surrogate, posterior)) {
      return {};
    }
    const SearchSpace& space = surrogate.get_space();
    const NashParameters& parameters = surrogate.get_parameters().nash;
    Rows listed{posterior.answer};
    for (const Index candidate :
         find_highest_indices(posterior.probability, posterior.probability.size())) {
      const Vector point = space.encode_point(posterior.get_point(candidate));
      const auto is_near = [&](Index other) {
        const double distance = (space.encode_point(posterior.get_point(other)) - point).norm();
        return distance <= (space.is_finite() ? 0 : parameters.equilibrium_separation);
      };
      if (posterior.probability[candidate] >= parameters.least_listed_probability &&
          std::ranges::none_of(listed, is_near)) {
        listed.push_back(candidate);
      }
    }
    return listed;
  }

 private:
  [[nodiscard]] double estimate_error(const SolutionPosterior& posterior,
                                      Index candidate) const override {
    return 1 - posterior.probability[candidate];
  }
};

}  // namespace nashkit::detail

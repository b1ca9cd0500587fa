#pragma once

#include <concepts>
#include <memory>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/mixed_estimate.hpp>
#include <nashkit/detail/search/solutions/solution_strategy.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/table/solutions.hpp>
#include <stdexcept>

namespace nashkit::detail {

template <SolutionConcept Concept>
  requires std::same_as<Concept, MixedNash>
class StrategyFor<Concept> final : public SolutionStrategy {
 public:
  explicit StrategyFor(MixedNash /*solution*/) {}

  [[nodiscard]] Index get_objective_count(const SearchSpace& space) const override {
    constexpr Index max_strategies = 400;
    require(space.get_player_count() > 0 && space.is_enumerated() && !space.is_restricted(),
            "MixedNash needs Strategies with at most 20000 joint strategies and no constraints; "
            "this space has {} players and {} points",
            space.get_player_count(), space.size());
    Index count = 0;
    for (const Factor& factor : space.get_factors()) {
      count += factor.rows.rows();
    }
    check_range("for MixedNash, the number of all players' strategies", count, 1, max_strategies);
    return space.get_player_count() == 2 ? 0 : space.get_player_count();
  }

  void check_objective_count(const SearchSpace& space, Index count) const override {
    require(
        count == space.get_player_count() || (count == 1 && space.get_player_count() == 2),
        "there are {} objectives and {} players; each player needs one, or two players share one",
        count, space.get_player_count());
  }

  [[nodiscard]] bool accepts_constraints() const override { return false; }

  [[nodiscard]] std::unique_ptr<const DirectEstimate> estimate_directly(
      const SurrogateModel& surrogate, Random random) const override {
    return std::make_unique<MixedEstimate>(surrogate, random);
  }

  [[nodiscard]] CandidateSet generate_candidates(const SurrogateModel& /*surrogate*/,
                                                 Index /*limit*/, Random& /*random*/,
                                                 ThreadPool& /*threads*/) const override {
    throw std::logic_error{"a mixed equilibrium has no candidate points"};
  }
};

}  // namespace nashkit::detail

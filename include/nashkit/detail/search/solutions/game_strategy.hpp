#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/posterior_samples.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/solutions/solution_strategy.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <nashkit/table/solutions.hpp>
#include <optional>

namespace nashkit::detail {

/// What the concepts that rest on a Nash equilibrium share: each player has one objective, and the
/// game may have no pure equilibrium.
template <StrategicSolution Concept>
class GameStrategy : public SolutionStrategy {
 public:
  [[nodiscard]] Index get_objective_count(const SearchSpace& space) const override {
    require(
        space.get_player_count() > 0,
        "the space has no players; for a Nash solution give Strategies, or Split{{box, owners}}");
    return space.get_player_count();
  }

  void check_objective_count(const SearchSpace& space, Index count) const override {
    require(count == space.get_player_count(),
            "there are {} objectives and {} players; each player needs one objective", count,
            space.get_player_count());
  }

  [[nodiscard]] double estimate_uncertainty(const SurrogateModel& surrogate,
                                            const SolutionPosterior& posterior,
                                            Index candidate) const override {
    return lacks_equilibrium(surrogate, posterior) ? get_existence_probability(posterior)
                                                   : estimate_error(posterior, candidate);
  }

  [[nodiscard]] std::optional<Status> find_failure_status(
      const SurrogateModel& surrogate, const SolutionPosterior& posterior,
      const Vector& /*objectives*/) const override {
    return lacks_equilibrium(surrogate, posterior) ? std::optional{Status::no_pure_equilibrium}
                                                   : std::nullopt;
  }

 protected:
  /// The uncertainty in a game that has an equilibrium.
  [[nodiscard]] virtual double estimate_error(const SolutionPosterior& posterior,
                                              Index candidate) const = 0;

  /// Whether few paths have an equilibrium, and the mean game has none. Unless the candidates are
  /// the whole space, the paths' equilibria may lie elsewhere, so the mean game's gap must also
  /// exceed the models' error.
  [[nodiscard]] static bool lacks_equilibrium(const SurrogateModel& surrogate,
                                              const SolutionPosterior& posterior) {
    if (get_existence_probability(posterior) >
        surrogate.get_parameters().nash.max_existence_probability) {
      return false;
    }
    CostTable mean = posterior.samples.make_table();
    posterior.samples.fill_table(-1, mean);
    TableResult result;
    posterior.set.solver->solve(mean, result);
    const SearchSpace& space = surrogate.get_space();
    float margin = 10 * posterior.tolerance;
    if (!space.is_enumerated() ||
        std::ssize(posterior.set.solution_candidate_rows) < space.get_sample().rows()) {
      for (const OutputPaths& paths : posterior.samples.get_outputs()) {
        margin = std::max(margin, 2 * std::sqrt(paths.compute_variances().mean()));
      }
    }
    return result.nash_gap > margin;
  }

 private:
  /// The probability that some solution candidate is an equilibrium.
  [[nodiscard]] static double get_existence_probability(const SolutionPosterior& posterior) {
    const auto count = std::ranges::count_if(posterior.nash_gaps,
                                             [&](float gap) { return gap <= posterior.tolerance; });
    return static_cast<double>(count) / static_cast<double>(posterior.nash_gaps.size());
  }
};

}  // namespace nashkit::detail

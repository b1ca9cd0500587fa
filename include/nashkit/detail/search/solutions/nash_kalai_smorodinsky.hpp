#pragma once

#include <algorithm>
#include <concepts>
#include <memory>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/candidates/bargaining_selection.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/candidates/feasible_sample.hpp>
#include <nashkit/detail/search/candidates/nash_candidate_generator.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/solutions/game_strategy.hpp>
#include <nashkit/detail/search/solutions/solution_strategy.hpp>  // IWYU pragma: keep
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/table/solvers/kalai_smorodinsky_solver.hpp>
#include <nashkit/detail/table/solvers/nash_solver.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <nashkit/table/solutions.hpp>

namespace nashkit::detail {

template <SolutionConcept Concept>
  requires std::same_as<Concept, NashKalaiSmorodinsky>
class StrategyFor<Concept> final : public GameStrategy<Concept> {
 public:
  explicit StrategyFor(NashKalaiSmorodinsky /*solution*/) {}

  [[nodiscard]] CandidateSet generate_candidates(const SurrogateModel& surrogate, Index limit,
                                                 Random& random,
                                                 ThreadPool& threads) const override {
    const SearchSpace& space = surrogate.get_space();
    CandidatePool pool{surrogate, random, threads};
    RowSelection selected{0};
    const bool all_fit = space.is_enumerated() && space.get_sample().rows() <= limit;
    Rows equilibria =
        NashCandidateGenerator<Concept>{pool, random}.select(selected, all_fit ? limit : limit / 2);
    // As in `solve_table`, the first of several equilibria is the disagreement point.
    std::sort(equilibria.data(), equilibria.data() + equilibria.size());
    add_uniform_sample(pool, /*is_dense=*/false, random);
    const Rows candidates = refine_and_select(
        pool, *make_solver(space, pool.get_points(), equilibria), selected, limit, random);
    CandidateSet set{pool, selected, candidates};
    set.solver = make_solver(space, set.points, selected.find_indices(equilibria));
    return set;
  }

 private:
  static std::unique_ptr<TableSolver> make_solver(const SearchSpace& space, const Matrix& points,
                                                  const Rows& equilibria) {
    return std::make_unique<KalaiSmorodinskySolver>(
        KalaiSmorodinsky{}, equilibria.empty() ? nullptr
                                               : std::make_unique<NashSolver<Concept>>(
                                                     compute_line_keys(space, points), equilibria));
  }

  [[nodiscard]] double estimate_error(const SolutionPosterior& posterior,
                                      Index candidate) const override {
    return posterior.get_expected_gap(candidate);
  }
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <memory>
#include <nashkit/core/random.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <nashkit/search/result.hpp>
#include <nashkit/table/solutions.hpp>
#include <optional>

namespace nashkit::detail {

/// What is known of a solution that is no single point, and so takes no candidates or sample paths
/// of solutions.
class DirectEstimate {
 public:
  virtual ~DirectEstimate() = default;

  [[nodiscard]] virtual double get_uncertainty() const = 0;

  /// Whether enough trials have tested the uncertainty for the search to stop on it.
  [[nodiscard]] virtual bool is_tested() const = 0;

  /// The most useful trial, if any is.
  [[nodiscard]] virtual std::optional<Vector> choose_point(const TrialHistory& history) const = 0;

  /// Writes the fields of `result` that describe the answer.
  virtual void write_answer(SearchResult& result) const = 0;
};

/// All that depends on the solution concept: its candidates, its table solver, and how its
/// posterior is summarised. No other code of the search branches on the concept.
class SolutionStrategy {
 public:
  virtual ~SolutionStrategy() = default;

  /// The number of objectives that the concept requires in this space, or 0 for any. Throws
  /// `InvalidArgument` if the concept does not apply to the space.
  [[nodiscard]] virtual Index get_objective_count(const SearchSpace& /*space*/) const { return 0; }

  /// Throws `InvalidArgument` unless the concept applies to this many objectives.
  virtual void check_objective_count(const SearchSpace& /*space*/, Index /*count*/) const {}

  /// A copy whose given points are in the standard form of these outputs, or null if it has none.
  [[nodiscard]] virtual std::shared_ptr<const SolutionStrategy> standardize(
      const OutputMap& /*map*/) const {
    return nullptr;
  }

  /// Whether it applies with constraint outputs or targets.
  [[nodiscard]] virtual bool accepts_constraints() const { return true; }

  /// If it is not null, it replaces the members below.
  [[nodiscard]] virtual std::unique_ptr<const DirectEstimate> estimate_directly(
      const SurrogateModel& /*surrogate*/, Random /*random*/) const {
    return nullptr;
  }

  /// Selects at most about `limit` points that decide the solution, with their table solver.
  [[nodiscard]] virtual CandidateSet generate_candidates(const SurrogateModel& surrogate,
                                                         Index limit, Random& random,
                                                         ThreadPool& threads) const = 0;

  /// `SearchResult::uncertainty`, if this solution candidate is the answer. By default its expected
  /// gap.
  [[nodiscard]] virtual double estimate_uncertainty(const SurrogateModel& /*surrogate*/,
                                                    const SolutionPosterior& posterior,
                                                    Index candidate) const {
    return std::min(posterior.get_expected_gap(candidate) + posterior.set.sampling_error, 1.0);
  }

  /// The status, if the answer with these objectives does not solve the problem.
  [[nodiscard]] virtual std::optional<Status> find_failure_status(
      const SurrogateModel& /*surrogate*/, const SolutionPosterior& /*posterior*/,
      const Vector& /*objectives*/) const {
    return std::nullopt;
  }

  /// Replaces the estimated points by those that the user gave.
  virtual void apply_given_points(Vector& /*utopia*/, Vector& /*disagreement*/) const {}

  /// The solution candidates to list in `SearchResult::equilibria`.
  [[nodiscard]] virtual Rows list_equilibria(const SurrogateModel& /*surrogate*/,
                                             const SolutionPosterior& /*posterior*/) const {
    return {};
  }
};

/// Each concept specialises this in its own header.
template <SolutionConcept Concept>
class StrategyFor;

}  // namespace nashkit::detail

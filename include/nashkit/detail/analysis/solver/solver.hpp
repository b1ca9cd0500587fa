#pragma once

#include <cstddef>
#include <nashkit/analysis/solve_options.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/solver/method_table.hpp>
#include <nashkit/detail/analysis/solver/solver_context.hpp>
#include <nashkit/detail/analysis/solver/solver_state.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/check/entry_points.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/explain_status.hpp>
#include <nashkit/detail/game/failure_status.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/game/outcome.hpp>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Runs the first applicable method of a table and checks its result, until the check accepts one
/// or no method is applicable.
class Solver {
 public:
  Solver(const ErasedGame& game, const SolveOptions& options,
         ErasedObserver<Progress> observer = {}, const SolverParameters& parameters = {},
         std::span<const SolverMethod> methods = solver_methods::table)
      : parameters_{parameters},
        methods_{methods},
        usages_(methods.size()),
        state_{game, options, std::move(observer), parameters_} {
    require(state_.context.oracle().budget() >= 1, "rounds is {}; it must be at least 1",
            state_.context.oracle().budget());
    require(options.tolerance > 0 && options.tolerance < 1,
            "tolerance is {}; it must be between 0 and 1", options.tolerance);
  }

  /// The status is `running` if the game turned out to be random.
  [[nodiscard]] Outcome run() {
    Status status = Status::running;
    try {
      status = run_methods();
    } catch (const RunEnded& interruption) {  // by the budget or the observer
      status = interruption.status;
    }
    Outcome outcome = make_outcome(status);
    if (status != Status::running) {
      state_.context.notify_end(outcome);
    }
    return outcome;
  }

  /// One for each method.
  [[nodiscard]] const std::vector<MethodUsage>& usages() const { return usages_; }

 private:
  Status run_methods() {
    if (is_random_at_start()) {
      return Status::running;
    }
    initialize_units();
    while (const std::optional<std::size_t> index = find_applicable_method()) {
      const Index first_round = state_.context.oracle().rounds();
      MethodResult result = methods_[*index].run(state_, usages_[*index]);
      if (result.status == Status::infeasible) {
        return Status::infeasible;
      }
      verify_candidate(std::move(result.candidate));
      record_usage(*index, state_.context.oracle().rounds() - first_round);
      if (state_.latest.verdict.is_equilibrium) {
        return Status::converged;
      }
      if (state_.latest.verdict.is_random) {
        return Status::running;
      }
      if (!result.message.empty()) {
        state_.best = {.candidate = state_.latest.candidate,
                       .verdict = {.message = std::string{result.message}}};
      }
      if (result.status == Status::stalled || is_at_resolution()) {
        return Status::stalled;
      }
    }
    return state_.anderson && state_.anderson->has_diverged() ? Status::diverged : Status::stalled;
  }

  [[nodiscard]] bool is_random_at_start() {
    GameOracle& oracle = state_.context.oracle();
    const Vector& profile = state_.start.profile;
    const bool is_random = oracle.is_random(profile, oracle.read_values(profile));
    if (is_random) {
      require_finite_values(oracle, profile);
    }
    return is_random;
  }

  /// Whether rounding or noise hides the error of the best candidate from every method. At a kink,
  /// another method may still find a candidate that the check accepts.
  [[nodiscard]] bool is_at_resolution() const {
    const Verdict& verdict = state_.best.verdict;
    return verdict.is_unimprovable && (verdict.is_smooth || state_.context.map().is_noisy());
  }

  void initialize_units() {
    SolverContext& context = state_.context;
    if (!state_.game.gradient || context.dimension() <= parameters_.max_eager_unit_dimension) {
      context.map().restart(estimate_units(context.oracle(), state_.start.profile),
                            context.map().noise());
    }
  }

  [[nodiscard]] std::optional<std::size_t> find_applicable_method() const {
    for (std::size_t index = 0; index < methods_.size(); ++index) {
      const SolverMethod& method = methods_[index];
      const MethodUsage& usage = usages_[index];
      if (usage.run_count < method.max_runs && usage.stalled_run_count < method.max_stalled_runs &&
          method.is_applicable(state_, usage)) {
        return index;
      }
    }
    return std::nullopt;
  }

  /// Throws `CostError` if the user's functions are not finite at the start.
  void verify_candidate(Candidate candidate) {
    GameOracle& oracle = state_.context.oracle();
    Verdict verdict = verify_equilibrium(oracle, candidate, state_.make_check_options());
    if (verdict.residual == infinity && candidate.profile == state_.start.profile) {
      require_finite_values(oracle, candidate.profile);
    }
    if (state_.anderson && state_.anderson->get_best().profile == candidate.profile) {
      state_.anderson_residual = verdict.residual;
    }
    state_.latest = {.candidate = std::move(candidate), .verdict = std::move(verdict)};
    if (state_.latest.verdict.is_equilibrium ||
        state_.latest.verdict.residual < state_.best.verdict.residual) {
      state_.best = state_.latest;
    }
  }

  void record_usage(std::size_t index, Index rounds) {
    const bool has_progress =
        state_.best.verdict.residual < parameters_.progress_ratio * reference_residual_;
    reference_residual_ = has_progress ? state_.best.verdict.residual : reference_residual_;
    for (MethodUsage& usage : usages_) {
      usage.stalled_run_count = has_progress ? 0 : usage.stalled_run_count;
      usage.is_latest = false;
    }
    MethodUsage& usage = usages_[index];
    usage = {.run_count = usage.run_count + 1,
             .stalled_run_count = usage.stalled_run_count + 1,
             .rounds = usage.rounds + rounds,
             .is_latest = true};
  }

  /// The answer is the best checked candidate, unless a method was interrupted far from a solution.
  Outcome make_outcome(Status status) {
    const auto& [candidate, verdict] = state_.best;
    if (verdict.error < infinity || status == Status::stalled || state_.is_near()) {
      state_.context.set_incumbent(candidate);
    }
    Outcome outcome = state_.context.make_outcome(status);
    outcome.error = is_failure_status(status) ? infinity : verdict.error;
    outcome.message = explain_status(status, outcome.rounds,
                                     outcome.profile == candidate.profile ? verdict.message : "");
    return outcome;
  }

  SolverParameters parameters_;
  std::span<const SolverMethod> methods_;
  std::vector<MethodUsage> usages_;
  SolverState state_;
  double reference_residual_ = infinity;  // the best residual at the last progress
};

}  // namespace nashkit::detail

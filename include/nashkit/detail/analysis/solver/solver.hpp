#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/analysis/solve_options.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/solver/anderson_method.hpp>
#include <nashkit/detail/analysis/solver/ellipsoid_method.hpp>
#include <nashkit/detail/analysis/solver/newton/newton_method.hpp>
#include <nashkit/detail/analysis/solver/noisy_refinement.hpp>
#include <nashkit/detail/analysis/solver/primal_dual_method.hpp>
#include <nashkit/detail/analysis/solver/relaxation_method.hpp>
#include <nashkit/detail/analysis/solver/solver_context.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/check/entry_points.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/evaluator.hpp>
#include <nashkit/detail/game/explain_status.hpp>
#include <nashkit/detail/game/failure_status.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/residual/natural_residual.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <nashkit/game/outcome.hpp>
#include <optional>
#include <tuple>
#include <utility>

namespace nashkit::detail {

struct SolverParameters {
  Index min_newton_rows = 9;            ///< With so many general rows, the Newton path goes first.
  double cheap_jacobian_rounds = 4000;  ///< For the first attempt, if only costs are given.
  double cheap_jacobian_entries = 1e5;  ///< The same with the map given, to which the rows add:
  double jacobian_entries_per_row_entry = 50;
  Index max_jacobian_dimension = 2000;
  Index max_eager_unit_dimension =
      16;                       ///< With the map given, units are estimated at once up to it.
  Index first_phase_count = 3;  ///< Of `AndersonMethod`, before other methods are tried.
  Index max_attempts = 8;       ///< Of the Newton method, and of restarts from other points.
  double near_residual = 1e-2;  ///< Of the check, below which a result is worth refining.
  Index max_refinements = 3;    ///< By the Newton steps that the check takes to estimate an error.
  Index max_sweeps = 40;
  double progress_ratio = 0.5;       ///< Of the check's residual.
  Index max_futile_cycles = 2;       ///< On costs that are not smooth.
  double tolerance_allowance = 100;  ///< The check's tolerance, as a multiple of the user's.
};

/// Runs methods in the order of their expected cost, until the equilibrium check accepts a result.
/// What the check finds at a rejected one chooses the next.
class Solver {
 public:
  Solver(const ErasedGame& game, const SolveOptions& options,
         ErasedObserver<Progress> observer = {}, const SolverParameters& parameters = {})
      : game_{game},
        parameters_{parameters},
        context_{game, options.rounds.value_or(compute_default_budget(game)), options.tolerance,
                 make_start(game, options), std::move(observer)},
        best_{context_.incumbent()} {
    require(context_.oracle().budget() >= 1, "rounds is {}; it must be at least 1",
            context_.oracle().budget());
    require(options.tolerance > 0 && options.tolerance < 1,
            "tolerance is {}; it must be between 0 and 1", options.tolerance);
  }

  [[nodiscard]] Outcome run() {
    Status status = Status::running;
    try {
      search();
    } catch (const RunEnded& end) {
      status = end.status;
    }
    if (best_verdict_.error < infinity || status == Status::stalled ||
        status == Status::converged || is_near()) {
      context_.set_incumbent(best_);
    }
    Outcome outcome = context_.make_outcome(status);
    outcome.error = is_failure_status(status) ? infinity : best_verdict_.error;
    outcome.message = explain_status(status, outcome.rounds,
                                     outcome.profile == best_.profile ? best_verdict_.message : "");
    context_.notify_end(outcome);
    return outcome;
  }

 private:
  static Index count_gradient_rounds(const ErasedGame& game) {
    return game.gradient ? 1 : 1 + game.layout().dimension() + game.layout().parts();
  }

  /// Enough for 10,000 gradients, and in a small game for the ellipsoid method too.
  static Index compute_default_budget(const ErasedGame& game) {
    const Index dimension = game.layout().dimension();
    constexpr Index base_gradients = 10'000;
    constexpr Index ellipsoid_gradients = 150;  // times the squared dimension
    constexpr Index jacobian_count = 4;
    const Index extra_gradients = dimension <= EllipsoidMethod::max_dimension
                                      ? ellipsoid_gradients * dimension * dimension
                                      : jacobian_count * dimension;
    return (base_gradients + extra_gradients) * count_gradient_rounds(game);
  }

  static Candidate make_start(const ErasedGame& game, const SolveOptions& options) {
    Candidate start{
        .profile = options.start.size() > 0 ? options.start : game.sets.center(),
        .multipliers = game.constraints.resolve_initial_multipliers(options.initial_multipliers)};
    check_profile("start", game.layout(), start.profile);
    game.sets.project(start.profile);
    return start;
  }

  [[nodiscard]] double get_check_tolerance() const {
    return std::max(std::min(parameters_.tolerance_allowance * context_.tolerance(),
                             std::sqrt(context_.tolerance())),
                    1e-9);
  }

  [[nodiscard]] bool has_only_polyhedra() const {
    return std::ranges::all_of(game_.polyhedra, &Polyhedron::is_exact);
  }

  /// First-order steps find few multipliers quickly, and project quickly onto boxes and budgets.
  [[nodiscard]] bool prefers_newton() const {
    Index row_count = game_.constraints.size();
    for (const Polyhedron& polyhedron : game_.polyhedra) {
      row_count += polyhedron.rows.size() > 1 ? std::ssize(polyhedron.rows) : 0;
    }
    return has_only_polyhedra() && row_count >= parameters_.min_newton_rows;
  }

  [[nodiscard]] Index count_jacobian_rounds() const {
    return context_.dimension() * count_gradient_rounds(game_);
  }

  [[nodiscard]] bool is_jacobian_cheap() const {
    const auto rounds = static_cast<double>(count_jacobian_rounds());
    const auto row_entries = static_cast<double>(game_.constraints.entries().size());
    return game_.gradient
               ? rounds * rounds <= parameters_.cheap_jacobian_entries +
                                        parameters_.jacobian_entries_per_row_entry * row_entries
               : rounds <= parameters_.cheap_jacobian_rounds;
  }

  /// Evaluates a start, or throws `CostError` if the user's functions are not finite at the first.
  std::optional<Iterate> evaluate_start(const Candidate& start) {
    std::optional<Iterate> at =
        context_.evaluate(concatenate(start.profile, start.multipliers), {}, false);
    if (!at && !has_verdict_) {
      require_finite_values(context_.oracle(), start.profile);
    }
    return at;
  }

  void restart_anderson(const Candidate& start) {
    anderson_.reset();
    context_.map().restart(context_.map().units(), context_.map().noise());
    if (const std::optional<Iterate> at = evaluate_start(start)) {
      anderson_.emplace(context_, *at);
    }
  }

  /// Checks a result, and ends the run if it is an equilibrium. Returns the verdict.
  Verdict submit(const Candidate& candidate) {
    Verdict verdict = check(candidate);
    for (Index count = 0; count < parameters_.max_refinements && verdict.refined.size() > 0 &&
                          all_finite(verdict.refined);
         ++count) {
      Verdict next = check(context_.make_candidate(verdict.refined));
      if (next.residual > parameters_.progress_ratio * verdict.residual) {
        break;
      }
      verdict.residual = next.residual;
      verdict.refined = std::move(next.refined);
    }
    return verdict;
  }

  Verdict check(Candidate candidate) {
    has_verdict_ = true;
    Verdict verdict = check_equilibrium(context_.oracle(), candidate, context_.map().units(),
                                        get_check_tolerance());
    if (verdict.is_equilibrium || verdict.residual < best_verdict_.residual) {
      best_ = {.profile = std::move(candidate.profile),
               .multipliers = std::move(candidate.multipliers)};
      best_verdict_ = verdict;
    }
    if (verdict.is_equilibrium) {
      throw RunEnded{Status::converged};
    }
    return verdict;
  }

  [[noreturn]] void search() {
    if (!game_.gradient || context_.dimension() <= parameters_.max_eager_unit_dimension) {
      context_.map().restart(estimate_units(context_.oracle(), best_.profile, false),
                             context_.map().noise());
    }
    if (prefers_newton()) {
      const Candidate result = NewtonMethod{context_, is_jacobian_cheap()}.run(best_);
      if (result.profile == best_.profile) {
        std::ignore = evaluate_start(best_);
      }
      submit(result);
    }
    restart_anderson(best_);
    for (Index cycle = 0, futile_count = 0;; ++cycle) {
      const double previous = best_verdict_.residual;
      const bool is_smooth = run_cycle(cycle);
      const bool is_at_limit =
          best_verdict_.error < infinity && best_verdict_.residual < 10 * get_check_tolerance();
      futile_count = (is_smooth && !is_at_limit) ||
                             best_verdict_.residual < parameters_.progress_ratio * previous
                         ? 0
                         : futile_count + 1;
      if (futile_count >= parameters_.max_futile_cycles &&
          (has_tried_nonsmooth_method_ || is_smooth)) {
        throw RunEnded{Status::stalled};
      }
    }
  }

  /// One attempt with each method that may help. Returns whether the costs seemed smooth.
  bool run_cycle(Index cycle) {
    Candidate latest =
        anderson_ ? anderson_->run(cycle == 0 ? parameters_.first_phase_count : 1) : best_;
    const Verdict verdict = submit(latest);
    if (verdict.noise.maxCoeff() > 0) {
      solve_noisy(latest, verdict);
    }
    if (best_verdict_.is_unimprovable) {
      throw RunEnded{Status::stalled};
    }
    bool is_smooth = verdict.is_smooth;
    latest = {.profile = verdict.responses, .multipliers = latest.multipliers};
    // Best responses leave the multipliers alone, so they cannot meet shared constraints.
    if (!game_.gradient &&
        (is_near() || game_.constraints.size() == 0 || (is_smooth && verdict.has_deviation)) &&
        (verdict.has_deviation || !is_smooth || (cycle < 2 && !is_near()))) {
      is_smooth = try_best_responses(latest).is_smooth && is_smooth;
    }
    const Vector previous_units = context_.map().units();
    if (cycle < 2 && !is_near() && context_.dimension() <= parameters_.max_jacobian_dimension) {
      context_.map().restart(estimate_units(context_.oracle(), best_.profile, true),
                             context_.map().noise());
    }
    try_newton(cycle);
    if (!game_.gradient && game_.constraints.size() > 0 && game_.constraints.binds_all_players() &&
        (!is_smooth || cycle > 0)) {
      try_primal_dual_method();
    }
    if (!has_tried_nonsmooth_method_ && (cycle >= 3 || (cycle >= 1 && !is_smooth))) {
      try_nonsmooth_method();
    }
    if (anderson_ && anderson_->has_diverged() && cycle > 0) {
      throw RunEnded{Status::diverged};
    }
    choose_anderson_start(cycle, latest, verdict, context_.map().units() != previous_units);
    return is_smooth;
  }

  [[nodiscard]] bool is_near() const { return best_verdict_.residual < parameters_.near_residual; }

  /// Replaces the candidate's profile by the result of the sweeps, and submits it.
  Verdict try_best_responses(Candidate& candidate) {
    candidate.profile = iterate_best_responses(context_.oracle(), candidate, context_.map().units(),
                                               get_check_tolerance(), parameters_.max_sweeps);
    return submit(candidate);
  }

  /// Extragradient steps converge from anywhere in a monotone game, so they continue unless there
  /// is a reason to restart. `verdict` is that of their last result.
  void choose_anderson_start(Index cycle, const Candidate& responses, const Verdict& verdict,
                             bool have_units_changed) {
    if (!is_near() && !game_.constraints.binds_all_players() && cycle < parameters_.max_attempts) {
      Candidate start = cycle == 0 ? start_ : make_random_start(cycle);
      start.profile = game_.gradient || cycle > 1 ? start.profile
                                                  : run_relaxation_method(context_, start.profile);
      restart_anderson(start);
    } else if (!anderson_ || anderson_->has_stopped()) {
      restart_anderson(verdict.has_deviation || !verdict.is_smooth ? responses : best_);
    } else if (have_units_changed || (best_verdict_.residual < 0.1 * verdict.residual &&
                                      best_.profile != anderson_start_)) {
      anderson_start_ = best_.profile;
      restart_anderson(best_);
    }
  }

  [[nodiscard]] Candidate make_random_start(Index cycle) const {
    Random random{7, cycle};
    const Vector distances = context_.compute_lengths(
        start_.profile.cwiseAbs().cwiseMax(best_.profile.cwiseAbs().cwiseMin(1.0)));
    return {.profile = game_.perturb(start_.profile, random.uniform(0.2, 1) * distances, random),
            .multipliers = start_.multipliers};
  }

  void try_newton(Index cycle) {
    // A full Jacobian may take as many rounds as all attempts so far.
    const bool may_be_full =
        is_jacobian_cheap() || (count_jacobian_rounds() <= context_.oracle().rounds() &&
                                context_.dimension() <= parameters_.max_jacobian_dimension);
    if (!has_only_polyhedra() || !(may_be_full || (prefers_newton() && cycle == 0)) ||
        ++newton_attempt_count_ > parameters_.max_attempts) {
      return;
    }
    // Away from a solution, the best result may be a trap of a game that is not monotone.
    Candidate start = is_near() && best_.profile != newton_start_ ? best_ : start_;
    if (start.profile == start_.profile && std::exchange(has_tried_newton_from_start_, true)) {
      start = newton_attempt_count_ % 2 == 0 ? best_ : make_random_start(cycle);
    }
    newton_start_ = start.profile;
    submit(NewtonMethod{context_, may_be_full}.run(start));
  }

  void try_primal_dual_method() {
    if (!std::exchange(has_tried_primal_dual_method_, true)) {
      submit(
          run_primal_dual_method(context_, is_near() && !best_verdict_.is_smooth ? best_ : start_));
    }
  }

  void try_nonsmooth_method() {
    has_tried_nonsmooth_method_ = true;
    try_primal_dual_method();
    if (context_.dimension() > EllipsoidMethod::max_dimension) {
      return;
    }
    EllipsoidMethod ellipsoid{context_};
    Candidate result = ellipsoid.run(best_);
    const Verdict verdict = submit(result);
    if (game_.gradient && ellipsoid.has_found_kink()) {
      best_ = result;
      best_verdict_ = Verdict{.message =
                                  "The map jumps at the result, so its residual cannot verify it. "
                                  "Without the gradient, the costs can."};
      throw RunEnded{Status::stalled};
    }
    if (!game_.gradient && !verdict.is_smooth) {
      try_best_responses(result);
      if (best_verdict_.error < infinity) {
        throw RunEnded{Status::stalled};
      }
    }
  }

  /// Solves with differences that are wide enough for the noise, until the check finds no gain
  /// above it.
  [[noreturn]] void solve_noisy(Candidate latest, Verdict verdict) {
    constexpr Index max_attempts = 4;
    best_verdict_ = {.residual =
                         infinity};  // it was ranked by differences that the noise made meaningless
    for (Index attempt = 0; attempt < max_attempts; ++attempt) {
      context_.map().restart(context_.map().units(), verdict.noise);
      latest.profile = verdict.responses;
      restart_anderson(latest);
      latest = anderson_ ? anderson_->run(parameters_.first_phase_count) : latest;
      latest = refine_noisy_solution(context_, latest);
      latest.noise = context_.map().noise();
      verdict = submit(latest);
      if (verdict.is_unimprovable) {
        break;
      }
    }
    throw RunEnded{Status::stalled};
  }

  const ErasedGame& game_;
  SolverParameters parameters_;
  SolverContext context_;
  Candidate start_ = context_.incumbent();
  Candidate best_;  // by the check's residual
  Verdict best_verdict_{.residual = infinity};
  bool has_verdict_ = false;
  std::optional<AndersonMethod> anderson_;
  Vector anderson_start_ = Vector::Constant(best_.profile.size(), infinity);
  Vector newton_start_ = anderson_start_;
  Index newton_attempt_count_ = 0;
  bool has_tried_newton_from_start_ = false;
  bool has_tried_primal_dual_method_ = false;
  bool has_tried_nonsmooth_method_ = false;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <array>
#include <iterator>
#include <limits>
#include <nashkit/core/random.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/solver/averaging_method.hpp>
#include <nashkit/detail/analysis/solver/ellipsoid_method.hpp>
#include <nashkit/detail/analysis/solver/newton_method.hpp>
#include <nashkit/detail/analysis/solver/primal_dual_method.hpp>
#include <nashkit/detail/analysis/solver/solver_context.hpp>
#include <nashkit/detail/analysis/solver/solver_state.hpp>
#include <nashkit/detail/game/check/entry_points.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <optional>
#include <string_view>

namespace nashkit::detail {

/// What one method has done so far.
struct MethodUsage {
  Index run_count = 0;
  /// Its runs since the solver last made progress, including the run that made it.
  Index stalled_run_count = 0;
  /// The rounds of its runs and of their checks.
  Index rounds = 0;
  /// Whether the latest candidate is its own.
  bool is_latest = false;
};

/// One row of the solver's table.
struct SolverMethod {
  static constexpr Index unlimited = std::numeric_limits<Index>::max();

  std::string_view name;
  bool (*is_applicable)(const SolverState&, const MethodUsage&);
  MethodResult (*run)(SolverState&, const MethodUsage&);
  /// The limits on `MethodUsage::run_count` and `stalled_run_count`.
  Index max_runs = unlimited;
  Index max_stalled_runs = unlimited;
};

namespace solver_methods {

inline bool has_only_polyhedra(const SolverState& state) {
  return std::ranges::all_of(state.game.polyhedra, &Polyhedron::is_exact);
}

inline Index count_jacobian_rounds(const SolverState& state) {
  return state.context.dimension() * count_gradient_rounds(state.game);
}

inline bool is_jacobian_cheap(const SolverState& state) {
  const SolverParameters& parameters = state.parameters;
  const auto rounds = static_cast<double>(count_jacobian_rounds(state));
  const auto row_entries = static_cast<double>(state.game.constraints.entries().size());
  return state.game.gradient
             ? rounds * rounds <= parameters.cheap_jacobian_entries +
                                      parameters.jacobian_entries_per_row_entry * row_entries
             : rounds <= parameters.cheap_jacobian_rounds;
}

/// A Jacobian that is not cheap may take as many rounds as have been played.
inline bool is_jacobian_affordable(const SolverState& state) {
  return is_jacobian_cheap(state) ||
         (count_jacobian_rounds(state) <= state.context.oracle().rounds() &&
          state.context.dimension() <= state.parameters.max_jacobian_dimension);
}

/// First-order steps find a few multipliers quickly, and project quickly onto boxes and budgets.
inline bool has_many_rows(const SolverState& state) {
  Index row_count = state.game.constraints.size();
  for (const Polyhedron& polyhedron : state.game.polyhedra) {
    row_count += polyhedron.rows.size() > 1 ? std::ssize(polyhedron.rows) : 0;
  }
  return row_count >= state.parameters.min_newton_rows;
}

inline bool is_smooth(const SolverState& state) {
  return state.best.verdict.is_smooth && state.latest.verdict.is_smooth;
}

/// Whether first-order steps can still be expected to reach the tolerance.
inline bool can_converge_smoothly(const SolverState& state) {
  const Verdict& verdict = state.best.verdict;
  const bool is_at_limit =
      verdict.error < infinity &&
      verdict.residual < state.parameters.attainable_residual * state.compute_check_tolerance();
  return is_smooth(state) && !is_at_limit && state.anderson && !state.anderson->has_stopped();
}

/// The check sees a kink only near it, and never in a given gradient. So a kink is also assumed
/// once the smooth methods have had about as many rounds as a method for kinks takes.
inline bool may_have_kinks(const SolverState& state) {
  const auto dimension = static_cast<double>(state.context.dimension());
  const double gradients = static_cast<double>(state.context.oracle().rounds()) /
                           static_cast<double>(count_gradient_rounds(state.game));
  return !can_converge_smoothly(state) ||
         gradients > std::min(state.parameters.smooth_gradients_factor * dimension * dimension,
                              state.parameters.max_smooth_gradients);
}

inline Candidate make_random_start(const SolverState& state, Index seed) {
  Random random{7, seed};
  const Vector& profile = state.start.profile;
  const Vector lengths = state.context.compute_lengths(
      profile.cwiseAbs().cwiseMax(state.best.candidate.profile.cwiseAbs().cwiseMin(1.0)));
  const double distance = random.uniform(state.parameters.min_restart_distance, 1);
  return {.profile = state.game.perturb(profile, distance * lengths, random),
          .multipliers = state.start.multipliers};
}

inline MethodResult start_anderson(SolverState& state, const Candidate& start) {
  SolverContext& context = state.context;
  state.anderson.reset();
  state.anderson_residual = infinity;
  context.map().restart(context.map().units(), context.map().noise());
  const std::optional<Iterate> at =
      context.evaluate(concatenate(start.profile, start.multipliers), {}, false);
  if (!at) {
    return {.candidate = start};
  }
  const double tolerance =
      (state.best.verdict.is_ill_conditioned ? state.parameters.tolerance_reduction : 1) *
      context.tolerance();
  return state.anderson.emplace(context, *at, tolerance, state.parameters.anderson)
      .run(state.parameters.first_phase_count);
}

inline MethodResult start_newton(SolverState& state, const Candidate& start) {
  return NewtonMethod{state.context, is_jacobian_affordable(state), state.parameters.newton}.run(
      start);
}

/// Solves with differences that are wide enough for the noise, and averages.
struct Averaging {
  static bool is_applicable(const SolverState& state, const MethodUsage& /*usage*/) {
    return state.has_new_noise() || state.context.map().is_noisy();
  }

  static MethodResult run(SolverState& state, const MethodUsage& usage) {
    SolverContext& context = state.context;
    if (state.has_new_noise()) {
      state.best.verdict = {.residual = infinity};  // the noise made that residual meaningless
    }
    context.map().restart(context.map().units(), state.latest.verdict.noise);
    // If the check rejected the last average, a player has a better action.
    const Candidate start =
        usage.is_latest ? improve_by_best_responses(context.oracle(), state.latest.candidate,
                                                    state.make_check_options(), 1)
                        : state.latest.candidate;
    MethodResult result = start_anderson(state, start);
    if (result.status == Status::infeasible) {
      return result;
    }
    if (state.anderson) {
      result.candidate =
          run_averaging_method(context, result.candidate, state.anderson->compute_curvature());
    }
    if (usage.run_count + 1 == state.parameters.max_averaging_runs) {
      result.status = Status::stalled;
    }
    return result;
  }
};

/// Takes the Newton step by which the check rejected a candidate of an ill-conditioned game.
struct NewtonCorrection {
  static bool is_applicable(const SolverState& state, const MethodUsage& usage) {
    return state.latest.verdict.is_ill_conditioned && !usage.is_latest;
  }

  static MethodResult run(SolverState& state, const MethodUsage& /*usage*/) {
    return {.candidate = improve_by_newton_steps(state.context.oracle(), state.latest.candidate,
                                                 state.make_check_options(),
                                                 state.parameters.max_newton_corrections)};
  }
};

struct NewtonForManyRows {
  static bool is_applicable(const SolverState& state, const MethodUsage& /*usage*/) {
    return has_only_polyhedra(state) && has_many_rows(state);
  }

  static MethodResult run(SolverState& state, const MethodUsage& /*usage*/) {
    return start_newton(state, state.start);
  }
};

struct Anderson {
  static bool is_applicable(const SolverState& /*state*/, const MethodUsage& /*usage*/) {
    return true;
  }

  static MethodResult run(SolverState& state, const MethodUsage& /*usage*/) {
    return start_anderson(state, state.best.candidate);
  }
};

/// For kinks, plateaus and costs that are not convex.
struct BestResponses {
  static bool is_applicable(const SolverState& state, const MethodUsage& usage) {
    const Verdict& verdict = state.latest.verdict;
    const bool are_gradients_unreliable = verdict.has_deviation || !verdict.is_smooth;
    // Best responses leave the multipliers alone, so they cannot meet shared constraints.
    const bool has_valid_multipliers = state.game.constraints.size() == 0 || state.is_near() ||
                                       (verdict.is_smooth && verdict.has_deviation);
    return !usage.is_latest && !state.game.gradient && has_valid_multipliers &&
           are_gradients_unreliable;
  }

  static MethodResult run(SolverState& state, const MethodUsage& /*usage*/) {
    return {.candidate =
                improve_by_best_responses(state.context.oracle(), state.latest.candidate,
                                          state.make_check_options(), state.parameters.max_sweeps)};
  }
};

/// Far from a solution, they cross a region in which the gradients mislead.
struct DistantBestResponses : BestResponses {
  static bool is_applicable(const SolverState& state, const MethodUsage& /*usage*/) {
    return !state.game.gradient && state.game.constraints.size() == 0 && !state.is_near();
  }
};

/// With the gradient given, leaves a local minimum for the better action that its integral shows.
struct GradientDeviation {
  static bool is_applicable(const SolverState& state, const MethodUsage& /*usage*/) {
    return state.game.gradient && state.latest.verdict.has_deviation;
  }

  static MethodResult run(SolverState& state, const MethodUsage& /*usage*/) {
    return start_anderson(state,
                          improve_by_gradient_polls(state.context.oracle(), state.latest.candidate,
                                                    state.make_check_options()));
  }
};

struct Newton {
  static bool is_applicable(const SolverState& state, const MethodUsage& /*usage*/) {
    return has_only_polyhedra(state) && is_jacobian_affordable(state);
  }

  /// Away from a solution, the best candidate may be a local minimum of the residual.
  static MethodResult run(SolverState& state, const MethodUsage& usage) {
    return start_newton(
        state, state.is_near() || usage.run_count > 0 ? state.best.candidate : state.start);
  }
};

/// Continues the iteration, unless it has stopped or another method has found a far better start.
struct AndersonContinuation {
  static bool is_applicable(const SolverState& /*state*/, const MethodUsage& /*usage*/) {
    return true;
  }

  static MethodResult run(SolverState& state, const MethodUsage& /*usage*/) {
    const bool continues =
        state.anderson && !state.anderson->has_stopped() &&
        state.best.verdict.residual >= state.parameters.restart_ratio * state.anderson_residual;
    return continues ? state.anderson->run(1) : start_anderson(state, state.best.candidate);
  }
};

/// For kinks along the axes, in any dimension.
struct PrimalDual {
  static bool is_applicable(const SolverState& state, const MethodUsage& /*usage*/) {
    return may_have_kinks(state);
  }

  static MethodResult run(SolverState& state, const MethodUsage& /*usage*/) {
    const bool is_near_kink = state.is_near() && !state.best.verdict.is_smooth;
    return {.candidate = run_primal_dual_method(state.context,
                                                is_near_kink ? state.best.candidate : state.start)};
  }
};

/// For kinks in any direction.
struct EllipsoidCuts {
  static bool is_applicable(const SolverState& state, const MethodUsage& /*usage*/) {
    return may_have_kinks(state) && state.context.dimension() <= EllipsoidMethod::max_dimension;
  }

  static MethodResult run(SolverState& state, const MethodUsage& /*usage*/) {
    EllipsoidMethod method{state.context};
    MethodResult result{.candidate = method.run(state.best.candidate)};
    if (state.game.gradient && method.has_found_kink()) {
      result.status = Status::stalled;
      result.message =
          "The map jumps at the result, so its residual cannot verify it. Without the gradient, "
          "the costs can.";
    }
    return result;
  }
};

struct NewtonRestart {
  static bool is_applicable(const SolverState& state, const MethodUsage& usage) {
    const double share = static_cast<double>(usage.rounds) /
                         static_cast<double>(state.context.oracle().rounds() + 1);
    return Newton::is_applicable(state, usage) && !state.is_near() &&
           (share < state.parameters.max_restart_share || !can_converge_smoothly(state));
  }

  static MethodResult run(SolverState& state, const MethodUsage& usage) {
    return start_newton(state, make_random_start(state, usage.run_count));
  }
};

/// Rows that bind only some players make a game not monotone, so the start matters.
struct AndersonRestart {
  static bool is_applicable(const SolverState& state, const MethodUsage& /*usage*/) {
    return !state.is_near() && !state.game.constraints.binds_all_players();
  }

  static MethodResult run(SolverState& state, const MethodUsage& usage) {
    return start_anderson(state, make_random_start(state, -1 - usage.run_count));
  }
};

/// Ever longer phases, which converge on every smooth monotone game.
struct ExtragradientPhases {
  static bool is_applicable(const SolverState& state, const MethodUsage& /*usage*/) {
    return can_converge_smoothly(state);
  }

  static MethodResult run(SolverState& state, const MethodUsage& /*usage*/) {
    return state.anderson ? state.anderson->run(1) : start_anderson(state, state.best.candidate);
  }
};

struct RunLimits {
  Index max_runs = SolverMethod::unlimited;
  Index max_stalled_runs = SolverMethod::unlimited;
};

template <class Method>
constexpr SolverMethod make_row(std::string_view name, RunLimits limits = {}) {
  return {.name = name,
          .is_applicable = &Method::is_applicable,
          .run = &Method::run,
          .max_runs = limits.max_runs,
          .max_stalled_runs = limits.max_stalled_runs};
}

/// The methods in the order of their priority: first the responses to what the last check found,
/// then the others by their expected cost.
inline constexpr std::array table{
    make_row<Averaging>("averaging"),
    make_row<NewtonCorrection>("Newton correction"),
    make_row<BestResponses>("best responses"),
    make_row<GradientDeviation>("gradient deviation", {.max_stalled_runs = 8}),
    make_row<NewtonForManyRows>("Newton, for many rows", {.max_runs = 1}),
    make_row<Anderson>("Anderson", {.max_runs = 1}),
    make_row<DistantBestResponses>("distant best responses", {.max_runs = 1}),
    make_row<Newton>("Newton", {.max_runs = 8, .max_stalled_runs = 1}),
    make_row<AndersonContinuation>("Anderson, continued", {.max_stalled_runs = 1}),
    make_row<PrimalDual>("primal-dual", {.max_runs = 1}),
    make_row<EllipsoidCuts>("ellipsoid", {.max_runs = 1}),
    make_row<NewtonRestart>("Newton, restarted", {.max_runs = 6}),
    make_row<AndersonRestart>("Anderson, restarted", {.max_runs = 6}),
    make_row<ExtragradientPhases>("extragradient"),
};

}  // namespace solver_methods
}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/analysis/solve_options.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/solver/anderson_method.hpp>
#include <nashkit/detail/analysis/solver/ellipsoid_method.hpp>
#include <nashkit/detail/analysis/solver/newton_method.hpp>
#include <nashkit/detail/analysis/solver/solver_context.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/game/check/options.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/evaluator.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/game/outcome.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

struct SolverParameters {
  /// The check's tolerance is this multiple of the user's, and at least `min_check_tolerance`.
  double tolerance_allowance = 100;
  double min_check_tolerance = 1e-9;
  /// The solver makes progress when the check's residual falls to this fraction.
  double progress_ratio = 0.5;
  /// A candidate with a smaller residual is near an equilibrium, and worth refining.
  double near_residual = 1e-2;
  /// Within this many tolerances of the check, more first-order steps do not help.
  double attainable_residual = 10;
  /// The Newton method goes first from this number of general rows.
  Index min_newton_rows = 9;
  /// A full Jacobian is cheap if it takes at most this many plays of the costs.
  double cheap_jacobian_rounds = 4000;
  /// With the gradient given, it is cheap up to this many entries, plus a multiple of the rows'.
  double cheap_jacobian_entries = 1e5;
  double jacobian_entries_per_row_entry = 50;
  Index max_jacobian_dimension = 2000;
  /// With the gradient given, units are estimated at the start only up to this dimension.
  Index max_eager_unit_dimension = 16;
  /// `AndersonMethod` runs so many phases after a start, before its first check.
  Index first_phase_count = 3;
  /// It restarts from the best candidate if that has this fraction of its own residual.
  double restart_ratio = 0.1;
  /// If a Newton step rejects the best candidate, it aims for this fraction of the tolerance.
  double tolerance_reduction = 1e-2;
  /// Restarts of the Newton method may take this share of the rounds played.
  double max_restart_share = 0.3;
  /// A random start is at least this many lengths from the user's.
  double min_restart_distance = 0.2;
  /// Without a sign of a kink, the methods for kinks wait for this many gradients times the
  /// squared dimension, and at most `max_smooth_gradients`.
  double smooth_gradients_factor = 20;
  double max_smooth_gradients = 1000;
  Index max_newton_corrections = 3;
  Index max_sweeps = 40;
  Index max_averaging_runs = 4;
  /// The default budget has `base_gradients`, and more for a few Jacobians or, in a small game, for
  /// the ellipsoid method's multiple of the squared dimension.
  Index base_gradients = 10'000;
  Index budgeted_jacobians = 4;
  Index budgeted_ellipsoid_factor = 150;
  AndersonParameters anderson = {};
  NewtonParameters newton = {};
  CheckParameters check = {};
};

struct CheckedCandidate {
  Candidate candidate;
  Verdict verdict = {.residual = infinity};
};

inline Index count_gradient_rounds(const ErasedGame& game) {
  return game.gradient ? 1 : 1 + game.layout().dimension() + game.layout().parts();
}

inline Index compute_default_budget(const ErasedGame& game, const SolverParameters& parameters) {
  const Index dimension = game.layout().dimension();
  const Index extra_gradients = dimension <= EllipsoidMethod::max_dimension
                                    ? parameters.budgeted_ellipsoid_factor * dimension * dimension
                                    : parameters.budgeted_jacobians * dimension;
  return (parameters.base_gradients + extra_gradients) * count_gradient_rounds(game);
}

inline Candidate make_start(const ErasedGame& game, const SolveOptions& options) {
  Candidate start{
      .profile = options.start.size() > 0 ? options.start : game.sets.center(),
      .multipliers = game.constraints.resolve_initial_multipliers(options.initial_multipliers)};
  check_profile("start", game.layout(), start.profile);
  game.sets.project(start.profile);
  return start;
}

/// What `solve` knows between two methods.
struct SolverState {
  SolverState(const ErasedGame& problem, const SolveOptions& options,
              ErasedObserver<Progress> observer, const SolverParameters& solver_parameters)
      : game{problem},
        parameters{solver_parameters},
        start{make_start(game, options)},
        context{game,
                options.rounds.value_or(compute_default_budget(game, parameters)),
                options.threads,
                options.tolerance,
                start,
                std::move(observer)} {}

  [[nodiscard]] double compute_check_tolerance() const {
    return std::max(std::min(parameters.tolerance_allowance * context.tolerance(),
                             std::sqrt(context.tolerance())),
                    parameters.min_check_tolerance);
  }

  [[nodiscard]] CheckOptions make_check_options() const {
    return {.units = context.map().units(),
            .tolerance = compute_check_tolerance(),
            .noise = context.map().noise(),
            .parameters = parameters.check};
  }

  [[nodiscard]] bool is_near() const { return best.verdict.residual < parameters.near_residual; }

  /// Whether the last check found noise that the differences do not yet allow for.
  [[nodiscard]] bool has_new_noise() const {
    return !context.map().is_noisy() && (latest.verdict.noise.array() > 0).any();
  }

  const ErasedGame& game;
  const SolverParameters& parameters;
  const Candidate start;
  SolverContext context;
  CheckedCandidate latest = {.candidate = start};
  /// The candidate with the least residual in the check.
  CheckedCandidate best = latest;
  /// It persists, because extragradient steps converge only if they are not restarted.
  std::optional<AndersonMethod> anderson;
  /// The check's residual at its last result.
  double anderson_residual = infinity;
};

}  // namespace nashkit::detail

#pragma once

#include <cmath>
#include <nashkit/analysis/solve_options.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/entry_points.hpp>
#include <nashkit/detail/analysis/stochastic/local_model.hpp>
#include <nashkit/detail/analysis/stochastic/parameters.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/natural_residual.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/outcome.hpp>

namespace nashkit::detail {

/// The equilibrium of a `LocalModel`, and bounds on its error in each coordinate.
struct ModelStep {
  Outcome solution;
  /// Whether a proximal term shortened the step, or a solve failed. The bounds then do not hold.
  bool is_damped;
  Vector sampling_bounds;
  Vector bias_bounds;
};

/// A Josephy-Newton step on the model, by the solver for exact games.
class ModelSolver {
 public:
  ModelSolver(const ErasedGame& game, const LocalModel& model, const Candidate& center,
              const StochasticParameters& parameters)
      : problem_{game.sets, game.constraints, {}, {}},
        model_{model},
        center_{center},
        parameters_{parameters},
        jacobian_{model.compute_jacobian()} {
    problem_.has_players = false;
  }

  /// Adds the least proximal term that keeps the step within `limits`. That makes it an
  /// implicit step of gradient play, which approaches the equilibrium of any monotone game.
  /// The step has no bounds until `estimate_errors`.
  [[nodiscard]] ModelStep find_step(const Vector& limits) {
    const Vector variations = jacobian_.cwiseAbs().lazyProduct(limits) + model_.map.cwiseAbs();
    const Vector weights = variations.cwiseProduct(invert_positive(limits));
    // Reflecting a negative curvature leads away from a maximum of a player's own cost.
    const Vector reflection =
        -2 * model_.jacobians[0].diagonal().cwiseMax(model_.jacobians[1].diagonal()).cwiseMin(0.0);
    ModelStep step{};
    for (Index attempt = 0; attempt < parameters_.damping_count; ++attempt) {
      step.is_damped = attempt > 0;
      const double damping = attempt > 0 ? parameters_.first_damping * std::pow(4, attempt - 1) : 0;
      shifts_ = reflection + damping * weights;
      step.solution = solve(model_.map, jacobian_, center_);
      if (step.solution.status == Status::infeasible) {
        return step;
      }
      if (is_solved(step.solution) &&
          compute_relative_norm(step.solution.profile - center_.profile, limits) <= 1) {
        break;
      }
    }
    return step;
  }

  /// Solves the model again under each replicate of its error. Those are scaled to the quantile
  /// beforehand, so that they can move the solution off a bound.
  void estimate_errors(ModelStep& step) {
    const Candidate solution{.profile = step.solution.profile,
                             .multipliers = step.solution.multipliers};
    const auto compute_change = [&](const Vector& error, const Matrix& jacobian) -> Vector {
      const Outcome outcome = solve(model_.map + error, jacobian, solution);
      step.is_damped = step.is_damped || !is_solved(outcome);
      return (outcome.profile - solution.profile).cwiseAbs();
    };
    Matrix changes(solution.profile.size(), model_.sampling_errors.cols());
    for (Index index = 0; index < changes.cols(); ++index) {
      changes.col(index) = compute_change(parameters_.quantile * model_.sampling_errors.col(index),
                                          model_.jacobians[index % 2]);
    }
    step.sampling_bounds =
        changes.rowwise().stableNorm() / std::sqrt(static_cast<double>(changes.cols()));
    step.bias_bounds = compute_change(-model_.bias_bound, jacobian_);
  }

 private:
  static bool is_solved(const Outcome& outcome) { return outcome.error < infinity; }

  [[nodiscard]] Outcome solve(const Vector& map, const Matrix& jacobian, const Candidate& start) {
    Vector move(map.size());
    problem_.gradient = [&](VectorView profile, VectorRef values) {
      move = profile - center_.profile;
      values = map + shifts_.cwiseProduct(move);
      values.noalias() += jacobian * move;
    };
    return solve_erased(
        problem_,
        {.rounds = parameters_.model_rounds + parameters_.model_rounds_per_coordinate * map.size(),
         .start = start.profile,
         .tolerance = parameters_.model_tolerance,
         .initial_multipliers = start.multipliers},
        {});
  }

  ErasedGame problem_;
  const LocalModel& model_;
  const Candidate& center_;
  const StochasticParameters& parameters_;
  Matrix jacobian_;
  Vector shifts_;  // added to the Jacobian's diagonal
};

}  // namespace nashkit::detail

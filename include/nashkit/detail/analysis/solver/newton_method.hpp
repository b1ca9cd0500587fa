#pragma once

#include <algorithm>
#include <functional>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/solver/solver_context.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/jacobian.hpp>
#include <nashkit/detail/game/problem/linearized_kkt_system.hpp>
#include <nashkit/detail/numerics/affine_vi/solve_affine_vi.hpp>
#include <nashkit/detail/numerics/secant_history.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// The limits on the iteration, which depend on the quality of the Jacobian.
struct NewtonLimits {
  Index max_linearizations;
  /// A step makes progress if it is shorter than this fraction of the shortest so far.
  double contraction;
  /// The Jacobian is estimated again after so many consecutive steps without progress.
  Index max_stalled_steps;
};

struct NewtonParameters {
  NewtonLimits complete = {.max_linearizations = 60, .contraction = 0.5, .max_stalled_steps = 2};
  NewtonLimits diagonal = {.max_linearizations = 3, .contraction = 0.9, .max_stalled_steps = 12};
  /// The first step of a linearisation needs only this contraction.
  double first_contraction = 0.99;
  /// The method ends after so many consecutive linearised problems without progress.
  Index max_failures = 8;
  /// The number of secants in the Anderson acceleration.
  Index memory = 20;
  /// The proximal term starts at `first_shift`, and grows and shrinks by `shift_factor`. Below
  /// `min_shift` it becomes 0.
  double first_shift = 1e-2;
  double shift_factor = 8;
  double min_shift = 1e-5;
  /// The fractions of the tolerance that the method and each linearised problem aim for.
  double safety = 0.1;
  double solve_tolerance = 1e-3;
  /// Above this dimension, factorising inactive rows may cause too much fill.
  Index max_cold_dimension = 2000;
  JacobianParameters jacobian = {};
  LinearizationParameters linearization = {};
};

/// The Josephy-Newton method [Josephy1979]: it solves the linearised problem with all linear rows
/// at once. A linearisation is reused, with Anderson acceleration, while the steps contract. If
/// they do not, a proximal term shortens them.
class NewtonMethod {
 public:
  /// Without `may_be_full`, the Jacobian is approximated by a diagonal.
  NewtonMethod(SolverContext& context, bool may_be_full, const NewtonParameters& parameters = {})
      : context_{context},
        parameters_{parameters},
        sets_{context.game().sets.to_polyhedron()},
        may_be_full_{may_be_full} {}

  [[nodiscard]] MethodResult run(const Candidate& start) {
    best_ = concatenate(start.profile, start.multipliers);
    const bool is_warm = (start.multipliers.array() != 0).any();
    const StartQuality unguided = context_.dimension() > parameters_.max_cold_dimension
                                      ? StartQuality::rough
                                      : StartQuality::cold;
    quality_ = is_warm ? StartQuality::warm : unguided;
    Vector curvature;
    for (Index count = 0, failures = 0;
         count < limits_.max_linearizations && failures < parameters_.max_failures && !result_;
         ++count) {
      const std::optional<Iterate> at = context_.evaluate(best_, curvature, true);
      std::optional<Jacobian> jacobian =
          at ? estimate_jacobian(context_.map(), context_.make_candidate(best_), may_be_full_,
                                 parameters_.jacobian)
             : std::nullopt;
      if (!at || !jacobian) {
        break;
      }
      limits_ = jacobian->is_complete ? parameters_.complete : parameters_.diagonal;
      LinearizedKktSystem system{context_.map(), sets_, *at, std::move(*jacobian),
                                 parameters_.linearization};
      curvature = system.compute_curvature();
      uncertainty_ = system.measure_uncertainty(context_.map().compute_uncertainty());
      while (!iterate(system, *at) && !result_ && ++failures < parameters_.max_failures) {
        shift_ = std::max(parameters_.shift_factor * shift_, parameters_.first_shift);
      }
      failures = best_ == at->z ? failures : 0;
      shift_ /= parameters_.shift_factor;
      shift_ = shift_ > parameters_.min_shift ? shift_ : 0;
    }
    return result_ ? *result_ : MethodResult{.candidate = context_.make_candidate(best_)};
  }

 private:
  /// Solves the linearised problem. Sets `result_` if the solution is within the tolerance of `at`,
  /// or if its multipliers prove infeasibility.
  std::optional<LinearizedSolution> solve_linearized(LinearizedKktSystem& system,
                                                     const Iterate& at) {
    const double tolerance =
        std::max(parameters_.solve_tolerance * context_.tolerance(), uncertainty_);
    LinearizedSolution solution = system.solve(
        at, multipliers_, shift_, std::exchange(quality_, StartQuality::close), tolerance);
    const Vector profile = at.z.head(context_.dimension());
    if (!solution.is_solved) {
      if (Candidate certificate{.profile = profile,
                                .multipliers = context_.make_candidate(solution.z).multipliers};
          context_.is_infeasibility_certificate(certificate)) {
        result_ = {.candidate = std::move(certificate), .status = Status::infeasible};
      }
      multipliers_.resize(0);
      quality_ = StartQuality::cold;
      return std::nullopt;
    }
    project(solution.z);
    const double move = compute_relative_norm(
        solution.z - at.z, context_.game().compute_sizes(profile, context_.map().units()));
    if (solution.is_start ||
        (shift_ <= parameters_.first_shift && move <= parameters_.safety * context_.tolerance())) {
      result_ = {.candidate = context_.make_candidate(solution.z)};
    }
    return solution;
  }

  void project(Vector& z) const {
    const Index row_count = z.size() - context_.dimension();
    context_.game().sets.project(z.head(context_.dimension()));
    z.tail(row_count) = context_.game().constraints.resolve_initial_multipliers(z.tail(row_count));
  }

  void set_best(const Vector& z) {
    best_ = z;
    context_.set_incumbent(context_.make_candidate(z));
  }

  /// Steps with one linearisation. Returns whether they made progress.
  bool iterate(LinearizedKktSystem& system, Iterate at) {
    const Vector origin = at.z;
    const Vector curvature = system.compute_curvature();
    SecantHistory history{parameters_.memory};  // of the solutions, and the scaled steps to them
    std::optional<LinearizedSolution> solution = solve_linearized(system, at);
    double shortest = solution ? solution->step_norm : 0;
    for (Index stalled_count = 0;
         solution && !result_ && stalled_count < limits_.max_stalled_steps;) {
      const Vector step = system.scale(solution->z - at.z);
      Vector target = solution->z;
      if (Vector residual = step; !history.secants().empty()) {
        target += history.compute_step(residual, std::mem_fn(&Secant::value)).argument;
      }
      if (!all_finite(target) || context_.has_diverged(target)) {
        break;
      }
      project(target);
      std::optional<Iterate> next = context_.evaluate_toward(at.z, target, curvature, true);
      if (!next) {
        break;
      }
      const bool is_first = at.z == origin;
      // With so small a model error, the step is an inexact proximal step [Solodov2000].
      const bool is_proximal = is_first && system.measure_model_error(at, *next) <=
                                               shift_ * system.scale(next->z - at.z).norm();
      at = std::move(*next);
      const Vector previous = std::move(solution->z);
      solution = solve_linearized(system, at);
      const double length = solution ? solution->step_norm : infinity;
      if (solution) {
        history.add(
            {.argument = solution->z - previous, .value = system.scale(solution->z - at.z) - step});
      }
      const bool has_progress = length < limits_.contraction * shortest;
      if (has_progress || is_proximal ||
          (is_first && length < parameters_.first_contraction * shortest)) {
        set_best(at.z);
      }
      shortest = has_progress ? length : shortest;
      stalled_count = has_progress ? 0 : stalled_count + 1;
    }
    return best_ != origin;
  }

  SolverContext& context_;
  NewtonParameters parameters_;
  NewtonLimits limits_ = parameters_.complete;
  Polyhedron sets_;
  bool may_be_full_;
  Vector best_;
  Vector multipliers_;  // of all rows and bounds
  StartQuality quality_ = StartQuality::cold;
  double shift_ = 0;
  double uncertainty_ = 0;
  std::optional<MethodResult> result_;
};

}  // namespace nashkit::detail

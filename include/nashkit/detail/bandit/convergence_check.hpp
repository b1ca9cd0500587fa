#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/check/entry_points.hpp>
#include <nashkit/detail/game/check/options.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

struct ConvergenceCheckParameters {
  /// Whether `improve_answer` may jump to best responses.
  bool uses_best_responses = true;
  /// Whether `improve_answer` may take Newton steps.
  bool uses_newton_steps = true;
  /// Settled learners are checked to this multiple of their own tolerance.
  double tolerance_allowance = 30;
  Index max_newton_steps = 3;
  Index max_sweeps = 30;
  /// Best responses are iterated to this fraction of the check's tolerance.
  double response_tolerance = 0.1;
  /// On smooth costs, a new answer must divide the residual by this factor.
  double min_improvement = 4;
  /// Below this residual, learning cannot improve on best responses at a kink.
  double stall_residual = 1e-4;
};

/// The accuracy that an answer must have.
struct ConvergenceCriterion {
  Vector units;      ///< The unit of each coordinate.
  double tolerance;  ///< The learners' relative tolerance.
  bool is_settled;   ///< Whether the learners' iterates have stopped moving.
};

/// The verdict on an answer, and the status that it implies: `converged`, `stalled` or `running`.
struct ConvergenceCheck {
  Verdict verdict;
  Status status = Status::running;
};

struct ImprovedAnswer {
  Candidate answer;
  ConvergenceCheck check;
};

inline CheckOptions make_check_options(const ConvergenceCriterion& criterion,
                                       const ConvergenceCheckParameters& parameters) {
  const double allowance = criterion.is_settled ? parameters.tolerance_allowance : 1;
  return {.units = criterion.units,
          .tolerance = std::min(allowance * criterion.tolerance, std::sqrt(criterion.tolerance))};
}

inline Status classify_verdict(const Verdict& verdict,
                               const ConvergenceCheckParameters& parameters) {
  if (verdict.is_equilibrium) {
    return Status::converged;
  }
  const bool is_stalled = verdict.noise.maxCoeff() == 0 && !verdict.is_smooth &&
                          (verdict.is_unimprovable || verdict.residual < parameters.stall_residual);
  return is_stalled ? Status::stalled : Status::running;
}

/// Verifies the learners' answer. It proposes no other.
inline ConvergenceCheck check_convergence(GameOracle& oracle, const Candidate& answer,
                                          const ConvergenceCriterion& criterion,
                                          const ConvergenceCheckParameters& parameters = {}) {
  Verdict verdict = verify_equilibrium(oracle, answer, make_check_options(criterion, parameters));
  const Status status = classify_verdict(verdict, parameters);
  return {.verdict = std::move(verdict), .status = status};
}

/// Looks for a better answer than the one that `check` rejected, and verifies it. Returns none if
/// it finds none; `check` then stands, and a `stalled` status is final only after this call.
///
/// Where gradients cannot improve the answer, as at a kink or on a plateau, the players take turns
/// to play best responses. On smooth costs they take Newton steps.
inline std::optional<ImprovedAnswer> improve_answer(
    GameOracle& oracle, const Candidate& answer, const ConvergenceCheck& check,
    const ConvergenceCriterion& criterion, const ConvergenceCheckParameters& parameters = {}) {
  ImprovedAnswer best{.answer = answer, .check = check};
  const Verdict& verdict = best.check.verdict;
  bool is_improved = false;
  const auto try_candidate = [&](Candidate candidate, double min_improvement) {
    Verdict next = check_convergence(oracle, candidate, criterion, parameters).verdict;
    if (!next.is_equilibrium && !(next.residual < verdict.residual / min_improvement)) {
      return;
    }
    next.noise = next.noise.cwiseMax(verdict.noise);
    const Status status = classify_verdict(next, parameters);
    best = {.answer = std::move(candidate),
            .check = {.verdict = std::move(next), .status = status}};
    is_improved = true;
  };
  const bool are_gradients_unreliable = verdict.has_deviation || !verdict.is_smooth;
  if (parameters.uses_best_responses && !verdict.is_unimprovable && !verdict.is_ill_conditioned &&
      (criterion.is_settled || are_gradients_unreliable)) {
    CheckOptions options = make_check_options(criterion, parameters);
    options.tolerance *= parameters.response_tolerance;
    try_candidate(improve_by_best_responses(oracle, answer, options, parameters.max_sweeps),
                  are_gradients_unreliable ? 1 : parameters.min_improvement);
  }
  // Far from a solution, the steps seldom find the active shared constraints.
  const bool has_newton_step = answer.multipliers.size() == 0
                                   ? verdict.is_smooth && !verdict.is_equilibrium
                                   : verdict.is_ill_conditioned;
  if (parameters.uses_newton_steps && has_newton_step) {
    try_candidate(
        improve_by_newton_steps(oracle, best.answer, make_check_options(criterion, parameters),
                                parameters.max_newton_steps),
        parameters.min_improvement);
  }
  return is_improved ? std::optional{std::move(best)} : std::nullopt;
}

}  // namespace nashkit::detail

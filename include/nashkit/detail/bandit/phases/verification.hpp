#pragma once

#include <algorithm>
#include <limits>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/convergence_check.hpp>
#include <nashkit/detail/bandit/phases/resumable_procedure.hpp>
#include <nashkit/detail/bandit/phases/run_state.hpp>
#include <nashkit/detail/bandit/round_loop.hpp>
#include <nashkit/detail/game/check/entry_points.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/play_key.hpp>
#include <optional>

namespace nashkit::detail {

inline ConvergenceCriterion make_criterion(const RunState& state, bool is_settled) {
  return {.units = state.population.collect_units(),
          .tolerance = state.traits.tolerance > 0 ? state.traits.tolerance
                                                  : state.parameters.default_tolerance,
          .is_settled = is_settled};
}

/// Ends the run, or records why it goes on. `answer` is that of the learners before the check.
inline void apply_check(RunState& state, const Candidate& answer, const ConvergenceCheck& check) {
  Findings& findings = state.findings;
  findings.is_random = findings.is_random || check.verdict.is_random;
  const Status status = findings.is_random ? Status::running : check.status;
  state.progress.final_status = state.is_infeasible(answer) ? Status::infeasible : status;
  findings.last_check_round = state.progress.round_count;
  findings.verified_error = check.verdict.error;
  findings.message = check.verdict.message;
  findings.noise = check.verdict.noise.size() > 0 ? check.verdict.noise.maxCoeff() : 0;
  findings.has_jumps = findings.noise > 0;
  findings.next_noise_round = findings.is_random ? 0 : findings.next_noise_round;
  if (findings.has_jumps || findings.is_random) {
    state.clock.set_noise(
        std::max(state.clock.get_round().noise, state.parameters.rounding_noise_level));
  } else if (state.measures_noise()) {
    state.clock.set_noise(0);
  }
}

/// The equilibrium check of a large game with few interactions. Each play reads one player's cost,
/// and the plays of players who share a slot count as one round.
struct SparseCheck {
  /// Otherwise each play is a round of all players.
  [[nodiscard]] static bool is_needed(const RunState& state) {
    return state.population.has_shared_slots() &&
           state.game->layout.dimension() > state.parameters.max_joint_check_dimension;
  }

  explicit SparseCheck(const RunState& state) {
    const LearningGame& game = *state.game;
    if (!state.is_settled()) {
      return;
    }
    if (!game.has_separate_costs) {
      check = {
          .verdict = {.message = "The players have settled, but a game of this size is checked "
                                 "only if its cost has the form (player, profile)."},
          .status = Status::stalled};
      return;
    }
    const auto read_costs = [&](PlayKey /*key*/, const VectorView& profile, VectorRef costs,
                                Index first, Index last) {
      return game.read_costs(state.progress.round_count + 1, profile, costs, first, last);
    };
    const ErasedGame erased{game.copy_sets(), game.constraints, read_costs, {}};
    GameOracle oracle{erased};
    check = check_convergence(oracle, state.get_answer(), make_criterion(state, true));
    round_count =
        1 + oracle.rounds() * state.population.get_slot_range(0).count / game.layout.dimension();
  }

  ConvergenceCheck check;
  Index round_count = 0;
};

/// Checks the learners' answer, and never changes it.
struct VerificationPhase {
  /// `noisiest_player` is set if the last measurement found noise.
  Phase run(RunState& state, RoundLoop& loop, std::optional<Index> noisiest_player) {
    if (!state.game->is_probeable) {
      state.progress.final_status = Status::stalled;
      state.findings.message =
          "The players have settled, but a set with only a projection allows no check.";
      return Phase::play;
    }
    if (!loop.request_round()) {
      return Phase::verify;
    }
    return SparseCheck::is_needed(state) ? run_sparsely(state, loop)
                                         : run_jointly(state, loop, noisiest_player);
  }

  /// Plays the check again, outside the budget, and returns the status that the answer has now.
  static Status repeat_check(RunState& state) {
    const Candidate answer = state.get_answer();
    if (state.is_infeasible(answer)) {
      return Status::infeasible;
    }
    if (SparseCheck::is_needed(state)) {
      const ConvergenceCheck check = SparseCheck{state}.check;
      state.findings.verified_error = check.verdict.error;
      return check.status;
    }
    RunProgress progress{std::numeric_limits<Index>::max()};
    progress.round_count = state.progress.round_count;
    RoundLoop loop{
        progress,
        progress.budget,
        {.callback = {}, .action = state.action, .costs = state.costs, .get_result = {}}};
    ConvergenceCheck check;
    ResumableProcedure{}.run(state, loop, answer.profile, [&](GameOracle& oracle) {
      check = check_convergence(oracle, answer, make_criterion(state, true));
    });
    state.findings.verified_error = check.verdict.error;
    return state.findings.is_random ? Status::running : check.status;
  }

  ResumableProcedure procedure;
  ConvergenceCheck check;  ///< The result, for the improvement phase.

 private:
  static Phase run_sparsely(RunState& state, RoundLoop& loop) {
    const auto [check, round_count] = SparseCheck{state};
    const Index remaining_count = state.progress.budget - state.progress.round_count;
    if (round_count > 0) {
      loop.finish_round(std::min(round_count, remaining_count));
    }
    if (round_count <= remaining_count) {
      apply_check(state, state.get_answer(), check);
    }
    return Phase::play;
  }

  Phase run_jointly(RunState& state, RoundLoop& loop, std::optional<Index> noisiest_player) {
    const Candidate answer = state.get_answer();
    const ConvergenceCriterion criterion = make_criterion(state, state.is_settled());
    bool is_noisy = false;
    const auto verify = [&](GameOracle& oracle) {
      // A kink or a plateau is also measured as noise. Only jumps rule out the check.
      is_noisy = noisiest_player && has_jumps(oracle, answer, criterion.units, *noisiest_player);
      if (!is_noisy) {
        check = check_convergence(oracle, answer, criterion);
      }
    };
    if (!procedure.run(state, loop, answer.profile, verify)) {
      return Phase::verify;
    }
    if (is_noisy) {
      state.findings.has_jumps = true;
    } else if (check.status != Status::converged && !check.verdict.is_random &&
               state.traits.may_jump) {
      return Phase::improve;
    } else {
      apply_check(state, answer, check);
    }
    return Phase::play;
  }
};

/// Moves the learners to a better answer than the one that failed `check`, if it finds one.
struct ImprovementPhase {
  Phase run(RunState& state, RoundLoop& loop, const ConvergenceCheck& check) {
    const Candidate answer = state.get_answer();
    std::optional<ImprovedAnswer> improved;
    const auto improve = [&](GameOracle& oracle) {
      improved = improve_answer(oracle, answer, check, make_criterion(state, state.is_settled()),
                                {.uses_best_responses = state.parameters.uses_best_responses,
                                 .uses_newton_steps = state.parameters.uses_newton_steps});
    };
    if (!procedure.run(state, loop, answer.profile, improve)) {
      return Phase::improve;
    }
    if (improved) {
      state.restart_at(improved->answer);
    }
    apply_check(state, answer, improved ? improved->check : check);
    return Phase::play;
  }

  ResumableProcedure procedure;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <limits>
#include <map>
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
#include <nashkit/game/shared_constraints.hpp>
#include <nashkit/sets/product_set.hpp>
#include <optional>
#include <vector>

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
  state.progress.final_status = state.is_infeasible(answer) ? Status::infeasible : check.status;
  findings.last_check_round = state.progress.round_count;
  findings.verified_error = check.verdict.error;
  findings.message = check.verdict.message;
  findings.noise = check.verdict.noise.maxCoeff();
  findings.has_jumps = findings.noise > 0;
  if (findings.has_jumps) {
    state.clock.set_noise(
        std::max(state.clock.get_round().noise, state.parameters.rounding_noise_level));
  } else if (state.measures_noise()) {
    state.clock.set_noise(0);
  }
}

/// The check of a large game with few interactions and no shared constraints: each player is
/// checked alone, against the others' answers. It gives no bound on the error.
struct SeparateCheck {
  /// The joint check takes several rounds for each coordinate.
  [[nodiscard]] static bool is_needed(const RunState& state) {
    return state.population.has_shared_slots() &&
           state.game->layout.dimension() > state.parameters.max_joint_check_dimension;
  }

  /// Players with one first slot do not interact, so their plays count as simultaneous.
  explicit SeparateCheck(RunState& state) {
    const LearningGame& game = *state.game;
    if (!state.is_settled()) {
      return;
    }
    if (!game.has_separate_costs || game.constraints.size() > 0) {
      status = Status::stalled;
      state.findings.message =
          "The players have settled, but a game of this size is checked only if it has a cost of "
          "the form (player, profile) and no shared constraints.";
      return;
    }
    const Vector profile = state.action = state.get_answer().profile;
    const ConvergenceCriterion criterion = make_criterion(state, true);
    std::map<Index, Index> slot_round_counts;
    status = Status::converged;
    for (Index player = 0; player < game.layout.parts() && status == Status::converged; ++player) {
      const auto read_cost = [&](Index /*round*/, const VectorView& deviation, VectorRef costs,
                                 Index /*first*/, Index /*last*/) {
        game.layout.slice(state.action, player) = deviation;
        game.read_costs(state.progress.round_count + 1, state.action, state.costs, player,
                        player + 1);
        game.layout.slice(state.action, player) = game.layout.view(profile, player);
        costs[0] = state.costs[player];
      };
      const ErasedGame own_game{
          ProductSet{std::vector{game.get_set(player)}}, game.constraints, read_cost, {}};
      GameOracle oracle{own_game};
      const ConvergenceCheck check = check_convergence(
          oracle, {.profile = game.layout.view(profile, player), .multipliers = {}},
          {.units = game.layout.view(criterion.units, player),
           .tolerance = criterion.tolerance,
           .is_settled = true});
      status = check.status == Status::converged ? status : Status::running;
      Index& longest = slot_round_counts[state.population.get_slot_range(player).first];
      round_count += std::max<Index>(oracle.rounds() - longest, 0);
      longest = std::max(longest, oracle.rounds());
    }
    state.findings.message =
        status == Status::converged
            ? ""
            : "A player can gain by deviating; check that neighbors lists every interaction.";
  }

  Status status = Status::running;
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
    return SeparateCheck::is_needed(state) ? run_separately(state, loop)
                                           : run_jointly(state, loop, noisiest_player);
  }

  /// Plays the check again, outside the budget, and returns the status that the answer has now.
  static Status repeat_check(RunState& state) {
    const Candidate answer = state.get_answer();
    if (state.is_infeasible(answer)) {
      return Status::infeasible;
    }
    if (SeparateCheck::is_needed(state)) {
      return SeparateCheck{state}.status;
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
    return check.status;
  }

  ResumableProcedure procedure;
  ConvergenceCheck check;  ///< The result, for the improvement phase.

 private:
  static Phase run_separately(RunState& state, RoundLoop& loop) {
    const SeparateCheck check{state};
    const Index remaining_count = state.progress.budget - state.progress.round_count;
    if (check.status != Status::running || check.round_count > 0) {
      loop.finish_round(std::min(check.round_count, remaining_count));
    }
    state.progress.final_status =
        check.round_count <= remaining_count ? check.status : Status::running;
    state.findings.verified_error = infinity;
    state.findings.last_check_round = state.progress.round_count;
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
    } else if (check.status != Status::converged && state.traits.may_jump) {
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

#pragma once

#include <algorithm>
#include <concepts>
#include <iterator>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/phases/run_state.hpp>
#include <nashkit/detail/bandit/population.hpp>
#include <nashkit/detail/bandit/round_loop.hpp>
#include <nashkit/detail/game/failure_status.hpp>
#include <vector>

namespace nashkit::detail {

/// The learners act, the game returns their costs, and the learners observe them.
struct PlayPhase {
  Phase run(RunState& state, RoundLoop& loop) {
    Phase next = Phase::play;
    while (next == Phase::play && loop.request_round()) {
      const bool is_finite = play_round(state, loop.get_next_round());
      loop.finish_round();
      if (!is_finite) [[unlikely]] {
        state.backtrack_to_finite_profile();
        next = state.choose_play_or_verify();
      } else if (is_monitoring_due(state)) {
        next = monitor(state);
      }
    }
    return next;
  }

  /// Whether the learners have chosen an action that has no costs yet, because a cost threw.
  bool has_acted = false;

 private:
  template <std::invocable<Batch&> Work>
  static void for_each_batch(RunState& state, Work work) {
    std::vector<Batch>& batches = state.population.get_batches();
    state.for_each_range(std::ssize(batches), [&](Index first, Index last) {
      std::for_each(batches.begin() + first, batches.begin() + last, work);
    });
  }

  /// Returns false if a cost was +infinity, in which case no learner has observed the round.
  bool play_round(RunState& state, Index round_number) {
    const Round& round = state.clock.get_round();
    if (!has_acted) {
      state.clock.start_round();
      for_each_batch(state, [&](Batch& batch) {
        VectorRef action = batch.slice(state.action);
        batch.learner->act(round, action);
      });
      has_acted = true;
    }
    state.read_costs(round_number);
    const bool is_finite = !state.has_infinite_cost(
        round_number, state.backtracking.has_finite_play ||
                          state.backtracking.level < state.parameters.max_initial_backtracks);
    if (is_finite) [[likely]] {
      state.pricing.observe(round, round_number, state.action);
      for_each_batch(state, [&](Batch& batch) {
        batch.learner->observe(
            round, state.pricing.compute_lagrangian_costs(batch, state.action, state.costs));
      });
    }
    has_acted = false;
    return is_finite;
  }

  static bool is_monitoring_due(const RunState& state) {
    constexpr Index interval = 16;  // in rounds, if a block is one round
    const Round& round = state.clock.get_round();
    const Index round_count = state.progress.round_count;
    return round.closes_block() && (round.length > 1 || round_count % interval == 0 ||
                                    state.error_estimator.is_due(round_count));
  }

  static Phase monitor(RunState& state) {
    const Index round_count = state.progress.round_count;
    state.backtracking.finite_profile = state.action;
    state.backtracking.level = std::max<Index>(state.backtracking.level - 1, 0);
    state.backtracking.has_finite_play = true;
    if (state.error_estimator.is_due(round_count)) {
      state.population.write_profile(state.error_estimator.record_answer(
          round_count, state.clock.get_round().has_exact_gradients()));
    }
    if (has_diverged(state.population.compute_norm(), state.pricing.compute_norm())) {
      state.progress.final_status = Status::diverged;
      return Phase::play;
    }
    // Noise that is negligible beside the costs at a distant start can matter near the solution, so
    // it is measured again as the run ages, and before each check.
    const Phase next = state.choose_play_or_verify();
    const bool is_noise_due =
        next == Phase::verify || round_count >= state.findings.next_noise_round;
    return state.measures_noise() && is_noise_due ? Phase::estimate_noise : next;
  }
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/phases/resumable_procedure.hpp>
#include <nashkit/detail/bandit/phases/run_state.hpp>
#include <nashkit/detail/bandit/population.hpp>
#include <nashkit/detail/bandit/round_loop.hpp>
#include <nashkit/detail/game/check/entry_points.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/noise_estimator.hpp>
#include <numbers>

namespace nashkit::detail {

/// Estimates the length scale of each coordinate, before the learners start.
struct UnitEstimationPhase {
  [[nodiscard]] static bool is_needed(const RunState& state) {
    return state.traits.uses_units && state.game->is_probeable &&
           state.progress.budget / state.game->layout.dimension() >=
               state.parameters.unit_estimation_rounds;
  }

  Phase run(RunState& state, RoundLoop& loop) {
    const Vector start = state.get_answer().profile;
    Vector units;
    if (!procedure.run(state, loop, start,
                       [&](GameOracle& oracle) { units = estimate_units(oracle, start); })) {
      return Phase::estimate_units;
    }
    state.restart_players(start, units);
    return state.measures_noise() ? Phase::estimate_noise : Phase::play;
  }

  ResumableProcedure procedure;
};

/// Measures the noise in the costs along a short line through the learners' points.
struct NoiseEstimationPhase {
  void start(RunState& state) {
    const Index round_count = state.progress.round_count;
    for (Index index = 0; const Batch& batch : state.population.get_batches()) {
      const LearnerState& learner = batch.learner->get_state();
      if (state.game->is_probeable) {
        const Vector computed_widths = learner.widths.size() > 0 ? Vector{} : batch.set.widths();
        estimator.set_probe_line(
            batch.set, learner.widths.size() > 0 ? learner.widths : computed_widths, learner.units,
            batch.offset, learner.point, Random{state.seed, -2, index++, round_count},
            state.traits.max_probe);
      }
    }
    estimator.start_measurement();
    state.findings.next_noise_round =
        state.parameters.noise_growth * round_count + state.parameters.noise_delay;
  }

  Phase run(RunState& state, RoundLoop& loop) {
    while (estimator.active()) {
      if (!loop.request_round()) {
        return Phase::estimate_noise;
      }
      estimator.play(state.action);
      state.read_costs(loop.get_next_round());
      const bool is_infinite =
          state.has_infinite_cost(loop.get_next_round(), state.backtracking.has_finite_play);
      loop.finish_round();
      if (!is_infinite) {
        state.backtracking.has_finite_play = true;
        estimator.record(state.costs);
      } else if (!estimator.shorten()) {
        state.backtrack_to_finite_profile();
        return state.choose_play_or_verify();
      }
    }
    apply_measurement(state);
    return state.choose_play_or_verify();
  }

  NoiseEstimator estimator;

 private:
  void apply_measurement(RunState& state) const {
    // A random cost whose few readings show no noise has rare events, of any size.
    const double level = state.findings.is_random && estimator.level() == 0 ? 1 : estimator.level();
    const Round& round = state.clock.get_round();
    const bool is_first = round.number == 0;
    // A level from far away can be much too high, but noise that was found once does not vanish.
    const bool is_outdated =
        is_first || (level > 0 && state.parameters.outdated_noise_ratio * level < round.noise);
    state.clock.set_noise(is_outdated ? level : std::max(level, round.noise));
    if (level > 0) {
      // One measurement has three degrees of freedom, so it is pooled with the earlier ones.
      const double deviation = estimator.deviations().maxCoeff();
      double& noise = state.findings.noise;
      noise = noise > 0 ? std::hypot(noise, deviation) / std::numbers::sqrt2 : deviation;
    }
    if (is_first) {
      state.pricing.estimate_units(estimator.mean_change(), estimator.first(), estimator.last(),
                                   state.parameters.max_price_unit);
    }
  }
};

}  // namespace nashkit::detail

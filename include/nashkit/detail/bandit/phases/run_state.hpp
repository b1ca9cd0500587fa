#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <nashkit/bandit/learn_options.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/clock.hpp>
#include <nashkit/detail/bandit/erased_method.hpp>
#include <nashkit/detail/bandit/error_estimator.hpp>
#include <nashkit/detail/bandit/learner_parameters.hpp>
#include <nashkit/detail/bandit/learning_game.hpp>
#include <nashkit/detail/bandit/method_traits.hpp>
#include <nashkit/detail/bandit/population.hpp>
#include <nashkit/detail/bandit/pricing.hpp>
#include <nashkit/detail/bandit/round_loop.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/game/call_user.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/failure_status.hpp>
#include <string>
#include <utility>

namespace nashkit::detail {

/// The phases of `learn`. Each runs until it ends and names the next, or until the `RoundLoop`
/// allows no more rounds and it names itself. The values are saved.
enum class Phase : std::uint8_t {
  play = 0,
  estimate_units = 1,
  verify = 2,
  estimate_noise = 3,
  improve = 4,
};

/// The way back from a cost of +infinity.
struct Backtracking {
  void serialize(Archive& archive) {
    archive.field("finite_profile", finite_profile);
    archive.field("level", level);
    archive.field("has_finite_play", has_finite_play);
  }

  Vector finite_profile;  ///< A recent play whose costs were finite, or the start.
  /// Steps after a restart are shortened by 2^(level / 2). An infinite cost adds 2, and a block of
  /// finite costs subtracts 1.
  Index level = 0;
  bool has_finite_play = false;
};

/// What the measurements and checks of a run have found.
struct Findings {
  Index last_check_round = 0;
  Index next_noise_round = 0;
  bool is_random = false;  ///< Whether a cost has drawn from its stream, or a repeat has differed.
  bool has_jumps = false;  ///< Whether a cost is known to be noisy or rounded.
  double noise = 0;        ///< The deviation of the noisiest cost.
  double verified_error = infinity;  ///< The last check's bound on the error.
  std::string message = {};
};

/// What the phases of a run share.
struct RunState {
  RunState(SharedGame erased_game, const SharedMethod& method, const LearnOptions& options,
           const LearnerParameters& learner_parameters)
      : game{std::move(erased_game)},
        traits{method->get_traits()},
        parameters{learner_parameters.run},
        seed{options.seed},
        progress{options.rounds},
        pool{options.threads},
        population{game, method, options},
        pricing{game, method, population.get_slot_range(0), options.initial_multipliers},
        clock{method->make_schedule(population.get_slot_range(0)), &learner_parameters},
        error_estimator{game->layout.dimension()},
        action{Vector::Zero(game->layout.dimension())},
        costs{Vector::Zero(game->layout.parts())} {
    population.write_profile(backtracking.finite_profile);
  }

  /// Whether the schedule needs a noise level and was not given one.
  [[nodiscard]] bool measures_noise() const { return !clock.get_schedule().noise; }

  [[nodiscard]] bool is_settled() const { return population.is_settled() && pricing.is_settled(); }

  [[nodiscard]] Candidate get_answer() const {
    Candidate answer{.profile = {}, .multipliers = pricing.compute_multipliers()};
    population.write_profile(answer.profile);
    return answer;
  }

  [[nodiscard]] bool is_infeasible(const Candidate& answer) const {
    return game->constraints.size() > 0 &&
           proves_infeasible(answer.profile, answer.multipliers, game->constraints, game->layout,
                             [this](Index player, VectorRef part) { game->project(player, part); });
  }

  /// Checks become rarer with time, so that they take a bounded fraction of the rounds.
  [[nodiscard]] bool is_check_due() const {
    const Index last_round = findings.last_check_round;
    if (findings.is_random) {
      return false;
    }
    if (is_settled()) {
      return progress.round_count >= last_round + last_round / 2;
    }
    const Round& round = clock.get_round();
    const bool may_be_exact =
        round.hadamard > 0 && (round.noise == 0 || (measures_noise() && !findings.has_jumps));
    // A check of the whole game takes rounds for each coordinate, however few the slots.
    const Index block_length =
        population.has_shared_slots() ? game->layout.dimension() : round.length;
    return may_be_exact && traits.tolerance > 0 && traits.may_jump &&
           progress.round_count >= std::max(parameters.first_check_blocks * block_length,
                                            parameters.unsettled_growth * last_round);
  }

  [[nodiscard]] Phase choose_play_or_verify() const {
    return is_check_due() ? Phase::verify : Phase::play;
  }

  /// Calls `work(first, last)` on a range of the indices below `count` for each thread.
  template <std::invocable<Index, Index> Work>
  void for_each_range(Index count, Work work) {
    const Index part_count = std::min(pool.size(), count);
    if (part_count == 1) {
      work(0, count);
      return;
    }
    pool.for_each(part_count, [&](Index part, Index /*worker*/) {
      work(count * part / part_count, count * (part + 1) / part_count);
    });
  }

  /// Plays `action` in the round with this number.
  void read_costs(Index round) {
    const auto read = [&](Index first, Index last) {
      if (game->read_costs(round, action, costs, first, last)) {
        std::atomic_ref{findings.is_random}.store(true, std::memory_order_relaxed);
      }
    };
    game->has_separate_costs ? for_each_range(costs.size(), read) : read(0, costs.size());
  }

  /// Whether a cost is +infinity. Other costs that are not finite throw, as that does too unless
  /// `may_backtrack`.
  [[nodiscard]] bool has_infinite_cost(Index round, bool may_backtrack) const {
    if (std::isfinite(costs.sum())) [[likely]] {
      return false;
    }
    for (Index player = 0; player < costs.size(); ++player) {
      if (!std::isfinite(costs[player]) && !(may_backtrack && costs[player] == infinity)) {
        throw_non_finite_cost(round, player, action, costs[player]);
      }
    }
    return !all_finite(costs);
  }

  /// The prices stay.
  void restart_players(const Vector& profile, const Vector& units, double scale_factor = 1) {
    population.restart(profile, units, scale_factor);
    clock.abort_block();
  }

  void restart_at(const Candidate& answer) {
    restart_players(answer.profile, population.collect_units());
    pricing.restart(answer.multipliers);
  }

  void backtrack_to_finite_profile() {
    backtracking.level = std::min(backtracking.level + 2, 2 * parameters.max_halvings);
    restart_players(backtracking.finite_profile, population.collect_units(),
                    std::exp2(-static_cast<double>(backtracking.level) / 2));
  }

  SharedGame game;
  MethodTraits traits;
  RunParameters parameters;
  std::uint64_t seed;
  RunProgress progress;
  ThreadPool pool;
  Population population;
  Pricing pricing;
  Clock<AnySchedule> clock;
  ErrorEstimator error_estimator;
  Backtracking backtracking;
  Findings findings;
  Vector action;  ///< The last play.
  Vector costs;   ///< Its costs, without prices.
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <nashkit/analysis/gap.hpp>
#include <nashkit/analysis/solve.hpp>  // IWYU pragma: keep
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/constrained_responses.hpp>
#include <nashkit/detail/analysis/entry_points.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/game/check/entry_points.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/evaluator.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/game/outcome.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The projection of a - M(a) onto the sets and the shared constraints, linearised at a.
inline Outcome project_gradient_step(GameOracle& oracle, const Vector& profile,
                                     const Vector& units) {
  const ErasedGame& game = oracle.game();
  GameMap map{oracle, units};
  if (!map.evaluate_precisely(profile)) {
    return {.profile = profile,
            .multipliers = Vector::Zero(game.constraints.size()),
            .status = Status::stalled};
  }
  const Vector target = profile - map.map();
  if (game.constraints.size() == 0) {
    Outcome outcome{.profile = target, .status = Status::converged};
    game.sets.project(outcome.profile);
    return outcome;
  }
  std::vector<SharedConstraints::Entry> entries;
  Vector offsets = -map.values();
  map.for_each_entry([&](const SharedConstraints::Entry& entry) {
    // For a player whom a row does not bind, its action is a constant of that row.
    if (entry.is_binding) {
      entries.push_back(entry);
      offsets[entry.row] += entry.value * profile[entry.column];
    }
  });
  const auto linearized = SharedConstraints::from_entries(
      std::move(entries), game.constraints.lower() + offsets, game.constraints.upper() + offsets);
  ErasedGame projection{
      game.sets, linearized, {}, [&](VectorView x, VectorRef slope) { slope = x - target; }};
  projection.has_players = false;
  return solve_erased(projection, {.start = profile, .tolerance = 1e-9}, {});
}

NASHKIT_INLINE Gap measure_gap(ErasedGame game, const VectorView& given,
                               const GapOptions& options) {
  check_profile("profile", game.layout(), given);
  check_range("threads", options.threads, 1, max_threads);
  game.gradient = {};  // a check must not rest on what it may be checking
  Vector profile = given;
  game.sets.project(profile);
  GameOracle oracle{game};
  require_finite_values(oracle, profile);
  Gap gap{.gains = Vector(game.layout().parts()),
          .violation = std::max((given - profile).cwiseAbs().maxCoeff(),
                                game.constraints.compute_violation(profile)),
          .standard_errors = Vector::Zero(game.layout().parts())};
  Vector units = game.default_units;
  const bool is_random = oracle.is_random(profile, oracle.read_values(profile));
  if (!is_random) {
    units = estimate_units(oracle, profile);
    ConstrainedResponses responses{oracle, profile, units};
    for (Index player = 0; player < gap.gains.size(); ++player) {
      const ResponseGain response = responses.measure_gain(player);
      gap.gains[player] = response.gain;
      gap.is_complete = gap.is_complete && response.is_complete;
    }
  }
  if (is_random || oracle.was_any_play_random()) {
    game.gradient = [map = measure_random_gains(game, profile, options, gap)](
                        VectorView /*profile*/, VectorRef values) { values = map; };
  }
  const Outcome projected = project_gradient_step(oracle, profile, units);
  gap.kkt_residual =
      projected.status == Status::converged ? (projected.profile - profile).norm() : infinity;
  gap.multipliers = projected.multipliers;
  return gap;
}

}  // namespace nashkit::detail

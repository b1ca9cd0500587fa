#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <nashkit/analysis/gap.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/entry_points.hpp>
#include <nashkit/detail/analysis/stochastic/deviation_gains.hpp>
#include <nashkit/detail/analysis/stochastic/local_model.hpp>
#include <nashkit/detail/analysis/stochastic/parameters.hpp>
#include <nashkit/detail/analysis/stochastic/sampler.hpp>
#include <nashkit/detail/analysis/stochastic/stochastic_solver.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/play_key.hpp>
#include <nashkit/game/outcome.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <nashkit/sets/product_set.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The rows that bind a player, on its own action, with the others held at `profile`. A row that
/// is already violated need only get no worse. The result refers to the arguments.
inline SharedConstraints restrict_constraints(const ErasedGame& game, const Vector& profile,
                                              Index player, const Layout& own_layout) {
  const SharedConstraints& shared = game.constraints;
  const Layout& layout = game.layout();
  Vector values(shared.size());
  shared.evaluate(0, profile, values);
  std::vector<SharedConstraints::Entry> entries;
  Vector shares = Vector::Zero(shared.size());
  for (SharedConstraints::Entry entry : shared.entries()) {
    if (entry.is_binding && layout.owner(entry.column) == player) {
      shares[entry.row] += entry.value * profile[entry.column];
      entry.column -= layout.offset(player);
      entries.push_back(entry);
    }
  }
  SharedConstraints own = SharedConstraints::from_entries(
      std::move(entries), shares + (shared.lower() - values).cwiseMin(0.0),
      shares + (shared.upper() - values).cwiseMax(0.0));
  for (const SharedConstraints::ConvexBlock& block : shared.convex_blocks()) {
    const Vector violations = values.segment(block.first_row, block.count).cwiseMax(0.0);
    const auto compute_excess = [&, player, violations](VectorView action, VectorRef excess) {
      Vector deviated = profile;
      layout.slice(deviated, player) = action;
      block.function(deviated, excess);
      excess -= violations;
    };
    if (block.binds(player)) {
      own.add(ConvexConstraints{.count = block.count, .function = compute_excess}, own_layout);
    }
  }
  return own;
}

/// The largest stage of batches of a power of 2 that has at most `sample_count` samples.
inline StageSize make_stage_size(Index sample_count, const StochasticParameters& parameters) {
  const Index batch_size = std::max<Index>(sample_count / parameters.replicate_count, 1);
  return {.replicate_count = parameters.replicate_count,
          .batch_size = static_cast<Index>(std::bit_floor(static_cast<std::size_t>(batch_size)))};
}

/// Finds the player's best response on half of the rounds, and measures its gain on new samples.
inline void measure_random_gain(const ErasedGame& game, const Vector& profile, Index player,
                                const GapOptions& options, Gap& gap) {
  const StochasticParameters parameters;
  const Layout& layout = game.layout();
  const auto read_cost = [&](PlayKey key, const VectorView& action, VectorRef cost, Index /*first*/,
                             Index /*last*/) {
    Vector deviated = profile;
    Vector costs(layout.parts());
    layout.slice(deviated, player) = action;
    const bool has_drawn = game.costs(key, deviated, costs, player, player + 1);
    cost[0] = costs[player];
    return has_drawn;
  };
  ProductSet set{std::vector{game.sets.factor(player)}};
  const SharedConstraints constraints = restrict_constraints(game, profile, player, set.layout());
  const ErasedGame own_game{std::move(set), constraints, read_cost, {}};
  const Vector action = layout.view(profile, player);
  Sampler sampler{own_game, 0, options.threads};
  const Index budget = options.rounds.value_or(compute_random_budget(sampler, parameters));
  const Outcome response =
      StochasticSolver{
          sampler,    {.profile = action, .multipliers = Vector::Zero(constraints.size())},
          budget / 2, SolveOptions{}.tolerance,
          {},         parameters}
          .run();
  const UnilateralMove move{.player = 0, .profile = response.profile};
  const auto [gains, errors] =
      measure_gains(sampler, action, {&move, 1},
                    make_stage_size((budget - sampler.get_round_count()) / 2, parameters));
  // Keeping the action is a deviation too, so no gain is negative.
  gap.gains[player] = response.status == Status::diverged ? infinity : std::max(0.0, gains[0]);
  gap.standard_errors[player] = std::isfinite(errors[0]) ? errors[0] : infinity;
  gap.is_complete = gap.is_complete && response.error < infinity;
}

NASHKIT_INLINE Vector measure_random_gains(const ErasedGame& game, const Vector& profile,
                                           const GapOptions& options, Gap& gap) {
  constexpr Index min_rounds = 100;
  const StochasticParameters parameters;
  check_random_dimension(game, parameters);
  require(options.rounds.value_or(min_rounds) >= min_rounds, "rounds is {}; it must be at least {}",
          options.rounds.value_or(0), min_rounds);
  gap.is_complete = true;
  for (Index player = 0; player < game.layout().parts(); ++player) {
    measure_random_gain(game, profile, player, options, gap);
  }
  Sampler sampler{game, 0, options.threads};
  const Vector costs = sampler.read_center(profile);
  const Index budget = options.rounds.value_or(compute_random_budget(sampler, parameters));
  const double radius =
      sampler.is_paired() ? parameters.paired_map_radius : parameters.unpaired_map_radius;
  const std::optional<LocalModel> model =
      LocalModelFitter{sampler,
                       profile,
                       costs,
                       radius * compute_opening_lengths(game, profile),
                       make_stage_size(budget / (3 * sampler.count_gradient_rounds()), parameters),
                       parameters}
          .run();
  return model ? model->map : Vector::Constant(profile.size(), not_a_number);
}

}  // namespace nashkit::detail

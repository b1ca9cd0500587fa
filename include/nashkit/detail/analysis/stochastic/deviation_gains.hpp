#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/stochastic/local_model.hpp>
#include <nashkit/detail/analysis/stochastic/parameters.hpp>
#include <nashkit/detail/analysis/stochastic/sampler.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/play_key.hpp>
#include <nashkit/sets/layout.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// A profile that differs from the reference only in one player's action.
struct UnilateralMove {
  Index player;
  Vector profile;
};

struct GainEstimates {
  Vector means;
  Vector standard_errors;
};

/// What each move saves its player, from new samples with common random numbers.
inline GainEstimates measure_gains(Sampler& sampler, const Vector& profile,
                                   std::span<const UnilateralMove> moves, const StageSize& size) {
  const ErasedGame& game = sampler.game();
  const Index stream = sampler.take_stream(size.replicate_count);
  std::vector<SampleMoments> batches(size.replicate_count, SampleMoments{std::ssize(moves)});
  sampler.run_tasks(size.replicate_count, [&](Index replicate) {
    Vector reference_costs(game.layout().parts());
    Vector costs(reference_costs.size());
    Vector gains(std::ssize(moves));
    for (PlayKey key{stream + replicate}; key.sample < size.batch_size; ++key.sample) {
      game.costs(key, profile, reference_costs, 0, costs.size());
      for (Index index = 0; const auto& [player, moved] : moves) {
        game.costs(key, moved, costs, player, player + 1);
        gains[index++] = reference_costs[player] - costs[player];
      }
      batches[replicate].add(gains);
    }
  });
  sampler.count_rounds(size.count_samples() * (1 + std::ssize(moves)));
  Matrix means(std::ssize(moves), size.replicate_count);
  SampleMoments all{std::ssize(moves)};
  for (Index replicate = 0; replicate < size.replicate_count; ++replicate) {
    means.col(replicate) = batches[replicate].compute_mean();
    all.merge(batches[replicate]);
  }
  return {.means = all.compute_mean(),
          .standard_errors = compute_standard_errors(means).cwiseMax(all.compute_resolution())};
}

/// For each coordinate and direction, `count` moves of stratified fractions of its width or length.
/// Only those remain that violate the shared constraints no more than `profile` does.
inline std::vector<UnilateralMove> draw_distant_moves(const ErasedGame& game, const Vector& profile,
                                                      const Vector& lengths, Index count,
                                                      Random random) {
  constexpr double min_fraction = 0.01;
  constexpr double max_lengths = 4;
  const double violation = game.constraints.compute_violation(profile);
  std::vector<UnilateralMove> moves;
  for (Index index = 0; index < 2 * count * profile.size(); ++index) {
    const Index k = index / (2 * count);
    const Index stratum = index / 2 % count;
    const double position =
        (static_cast<double>(stratum) + random.uniform()) / static_cast<double>(count);
    UnilateralMove move{.player = game.layout().owner(k), .profile = profile};
    move.profile[k] += (index % 2 == 0 ? 1 : -1) *
                       std::lerp(min_fraction, 1.0, position * position) *
                       std::min(game.widths[k], max_lengths * lengths[k]);
    game.sets.factor(move.player).project(game.layout().slice(move.profile, move.player));
    if (move.profile != profile && game.constraints.compute_violation(move.profile) <= violation) {
      moves.push_back(std::move(move));
    }
  }
  return moves;
}

/// The move that gains most significantly, if any does.
inline std::optional<UnilateralMove> screen_moves(Sampler& sampler, const Vector& profile,
                                                  std::span<const UnilateralMove> moves,
                                                  const StageSize& size, double significance,
                                                  const StochasticParameters& parameters) {
  const auto [gains, errors] = measure_gains(sampler, profile, moves, size);
  Vector variations = Vector::Zero(sampler.game().layout().parts());
  for (Index index = 0; const UnilateralMove& move : moves) {
    const double change = std::abs(gains[index++]);
    variations[move.player] = std::max(variations[move.player], change < infinity ? change : 0);
  }
  std::optional<UnilateralMove> best;
  double best_ratio = 1;
  for (Index index = 0; const UnilateralMove& move : moves) {
    const double ratio =
        gains[index] / std::max(significance * errors[index],
                                parameters.min_relative_gain * variations[move.player]);
    if (ratio > best_ratio) {
      best_ratio = ratio;
      best = move;
    }
    ++index;
  }
  return best;
}

/// The samples with which a stage looks for a distant deviation.
struct PollSizes {
  PollSizes(const StageSize& stage, const StochasticParameters& parameters)
      : move_count{std::min(stage.batch_size, parameters.max_polls)},
        confirmation{
            .replicate_count = parameters.replicate_count,
            .batch_size = std::max<Index>(stage.batch_size / parameters.confirmation_divisor, 1)},
        screening{.replicate_count = parameters.replicate_count,
                  .batch_size = std::min(confirmation.batch_size, parameters.max_screening_batch)} {
  }

  [[nodiscard]] Index count_rounds(Index dimension) const {
    return screening.count_samples() * (1 + 2 * move_count * dimension) +
           2 * confirmation.count_samples();
  }

  Index move_count;  ///< On each side of each coordinate.
  StageSize confirmation;
  StageSize screening;
};

/// A distant move whose gain a small sample suggests and a new, larger one confirms.
inline std::optional<UnilateralMove> find_distant_deviation(
    Sampler& sampler, const Vector& profile, const Vector& lengths, const PollSizes& sizes,
    const StochasticParameters& parameters) {
  const std::optional<UnilateralMove> suspect =
      screen_moves(sampler, profile,
                   draw_distant_moves(sampler.game(), profile, lengths, sizes.move_count,
                                      Random{sampler.take_stream()}),
                   sizes.screening, parameters.screening_significance, parameters);
  return suspect ? screen_moves(sampler, profile, {&*suspect, 1}, sizes.confirmation,
                                parameters.confirmation_significance, parameters)
                 : std::nullopt;
}

}  // namespace nashkit::detail

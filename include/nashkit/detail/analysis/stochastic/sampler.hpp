#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstddef>
#include <functional>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/play_key.hpp>
#include <nashkit/detail/game/problem/natural_residual.hpp>
#include <nashkit/sets/layout.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Row `row` of Sylvester's Hadamard matrix, in the `size` columns from `first_column` on.
inline Vector make_hadamard_row(Index row, Index first_column, Index size) {
  Vector signs(size);
  for (Index k = 0; k < size; ++k) {
    signs[k] = std::popcount(static_cast<std::size_t>(row & (first_column + k))) % 2 == 0 ? 1 : -1;
  }
  return signs;
}

inline Index round_up_to_power_of_two(Index count) {
  return static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(count)));
}

/// The sum, the sum of squares and the extremes of the samples of a vector.
struct SampleMoments {
  explicit SampleMoments(Index size)
      : sums{Vector::Zero(size)},
        squares{sums},
        lowest{Vector::Constant(size, infinity)},
        highest{-lowest} {}

  void add(const Vector& sample) {
    ++count;
    sums += sample;
    squares += sample.cwiseAbs2();
    lowest = lowest.cwiseMin(sample);
    highest = highest.cwiseMax(sample);
  }

  void merge(const SampleMoments& other) {
    count += other.count;
    sums += other.sums;
    squares += other.squares;
    lowest = lowest.cwiseMin(other.lowest);
    highest = highest.cwiseMax(other.highest);
  }

  [[nodiscard]] Vector compute_mean() const { return sums / count; }

  /// How far one sample can move the mean. Stratified batches of a discrete outcome can all agree
  /// and still be off by this much, so it is a floor on their standard error.
  [[nodiscard]] Vector compute_resolution() const { return (highest - lowest) / count; }

  double count = 0;
  Vector sums;
  Vector squares;
  Vector lowest;
  Vector highest;
};

/// The standard error of the mean of independent columns.
inline Vector compute_standard_errors(const Matrix& replicates) {
  const auto count = static_cast<double>(replicates.cols());
  return (replicates.colwise() - replicates.rowwise().mean()).rowwise().stableNorm() /
         std::sqrt(count * (count - 1));
}

/// Central differences whose plays lie within `radii` of their centre, in the sets' affine hulls.
/// With common random numbers each pair of plays moves one coordinate. Without them it moves all
/// by a row of a Hadamard matrix, so that every play informs every coordinate.
struct DifferenceDesign {
  struct Pair {
    Index first_player;
    Index last_player;
    Vector step;     ///< For the coordinates of those players.
    Vector weights;  ///< The gradient gains weights (cost(+step) - cost(-step)).
  };

  DifferenceDesign(const ErasedGame& game, const Vector& radii, bool is_paired) {
    const Layout& layout = game.layout();
    const Vector inverses = invert_positive(2 * radii);
    const Index count = game.gradient ? 0 : count_pairs(game, is_paired);
    for (Index index = 0; index < count; ++index) {
      if (is_paired) {
        const Index player = layout.owner(index);
        const Vector axis = Vector::Unit(layout.size(player), index - layout.offset(player));
        Vector step = radii[index] * axis;
        game.sets.factor(player).flatten(step, layout.view(radii, player));
        pairs.emplace_back(player, player + 1, step, inverses[index] * axis);
      } else {
        const Vector signs = make_hadamard_row(index, 0, radii.size());
        Vector step = radii.cwiseProduct(signs);
        game.sets.flatten(step, radii);
        pairs.emplace_back(0, layout.parts(), step,
                           inverses.cwiseProduct(signs) / static_cast<double>(count));
      }
    }
  }

  [[nodiscard]] static Index count_pairs(const ErasedGame& game, bool is_paired) {
    return is_paired ? game.layout().dimension()
                     : round_up_to_power_of_two(game.layout().dimension());
  }

  std::vector<Pair> pairs;  ///< Empty if the gradient is given.
};

/// The samples of the map in one batch, and of the costs less a reference.
struct GradientBatch {
  SampleMoments map;
  SampleMoments costs;
};

/// Plays a random game in batches of stratified samples, on several threads, and counts the rounds.
class Sampler {
 public:
  static constexpr Index center_rounds = 2;  ///< The plays of `read_center`.

  Sampler(const ErasedGame& game, Index round_count, Index thread_count)
      : game_{game}, pool_{thread_count}, round_count_{round_count} {}

  [[nodiscard]] const ErasedGame& game() const { return game_; }
  [[nodiscard]] Index get_round_count() const { return round_count_; }
  /// Whether plays with one key have common random numbers.
  [[nodiscard]] bool is_paired() const { return has_drawn_ && !has_differed_; }

  [[nodiscard]] Index count_gradient_rounds() const {
    return game_.gradient ? 1 : 2 * DifferenceDesign::count_pairs(game_, is_paired());
  }

  /// Reserves `count` consecutive values of `PlayKey::round`, and returns the first.
  Index take_stream(Index count = 1) {
    next_stream_ = std::max(next_stream_, round_count_ + 1) + count;
    return next_stream_ - count;
  }

  void count_rounds(Index count) { round_count_ += count; }

  /// Calls `task` with each index below `count`, in parallel.
  void run_tasks(Index count, const std::function<void(Index)>& task) {
    pool_.for_each(count, [&](Index index, Index /*worker*/) { task(index); });
  }

  /// One sample of the costs, or of the map if it is given. It is played twice with one key, to
  /// find whether the streams hold all the randomness.
  [[nodiscard]] Vector read_center(const Vector& profile) {
    const PlayKey key{take_stream()};
    std::array<Vector, center_rounds> samples;
    for (Vector& values : samples) {
      values.resize(game_.layout().parts());
      const bool has_drawn = game_.gradient ? game_.evaluate_gradient(key, profile, values)
                                            : game_.costs(key, profile, values, 0, values.size());
      has_drawn_ = has_drawn_ || has_drawn;
    }
    has_differed_ = has_differed_ || differ_beyond_rounding(samples[0], samples[1]);
    count_rounds(center_rounds);
    return samples[0];
  }

  /// `size` samples of the map at `center`. It is thread-safe, and the caller counts the rounds.
  [[nodiscard]] GradientBatch sample_map(const Vector& center, const DifferenceDesign& design,
                                         const Vector& reference_costs, Index stream,
                                         Index size) const {
    const Layout& layout = game_.layout();
    GradientBatch batch{.map = SampleMoments{center.size()},
                        .costs = SampleMoments{layout.parts()}};
    Vector profile = center;
    Vector map = center;
    Vector upper_costs = reference_costs;
    Vector lower_costs = reference_costs;
    for (PlayKey key{stream}; key.sample < size; ++key.sample) {
      map.setZero();
      if (game_.gradient) {
        game_.evaluate_gradient(key, center, map);
      }
      for (const auto& [first, last, step, weights] : design.pairs) {
        const Index offset = layout.offset(first);
        auto moved = profile.segment(offset, step.size());
        moved = center.segment(offset, step.size()) + step;
        game_.costs(key, profile, upper_costs, first, last);
        moved = center.segment(offset, step.size()) - step;
        game_.costs(key, profile, lower_costs, first, last);
        moved = center.segment(offset, step.size());
        for (Index player = first; player < last; ++player) {
          map.segment(layout.offset(player), layout.size(player)) +=
              (upper_costs[player] - lower_costs[player]) *
              weights.segment(layout.offset(player) - offset, layout.size(player));
        }
      }
      batch.map.add(map);
      upper_costs -= game_.gradient ? upper_costs : reference_costs;
      batch.costs.add(upper_costs);
    }
    return batch;
  }

 private:
  const ErasedGame& game_;
  ThreadPool pool_;
  Index round_count_;
  Index next_stream_ = 0;
  bool has_drawn_ = false;
  bool has_differed_ = false;  // between two plays with one key
};

}  // namespace nashkit::detail

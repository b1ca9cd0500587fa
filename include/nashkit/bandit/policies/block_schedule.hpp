#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <optional>
#include <string_view>

namespace nashkit {

/// The schedule of the self-tuning methods: the block length, and the probe size as a fraction of
/// each coordinate's scale. It must be the same for all players.
struct BlockSchedule {
  Index slots = 0;                   ///< The number of coordinates with coordinated probes, or 0.
  std::optional<double> noise = {};  ///< Unset if it is to be measured or assumed.
  std::optional<Index> memory = {};  ///< The upper limit of `Round::age`, in rounds.
  std::optional<Index> budget = {};  ///< If these rounds are too few, probes are uncoordinated.

  /// Throws `InvalidArgument` unless `noise` is from 0 to 1 and `memory` is at least 100.
  void check() const {
    detail::require(noise.value_or(0) >= 0 && noise.value_or(0) <= 1,
                    "noise is {}; it is a fraction of the cost's variation, from 0 to 1",
                    noise.value_or(0));
    detail::require(memory.value_or(100) >= 100, "memory is {}; it must be at least 100 rounds",
                    memory.value_or(0));
  }

  /// Sets `round.age` and, at the start of a block, its other fields.
  void plan(Round& round) const {
    round.age = std::min(round.number, memory.value_or(round.number));
    if (!round.opens_block()) {
      return;
    }
    round.hadamard = hadamard_order(round);
    // A sequential block must save a tenth of the rounds.
    round.is_sequential = round.clean() && round.number < sequential_blocks * (slots + 1) &&
                          9 * round.hadamard > 10 * (slots + 1);
    round.hadamard = round.is_sequential ? slots + 1 : round.hadamard;
    round.length = round.hadamard > 0 ? round.hadamard : independent_length(round.age);
    // For the step rules that do not tune themselves.
    round.step =
        0.5 / std::pow(round.clean() ? 1 + std::log(round.blocks()) : round.blocks(), 0.75);
    if (round.clean()) {
      round.probe = round.is_sequential ? sequential_probe : hadamard_probe;
      return;
    }
    // A wider probe reduces the error from noise, and increases that from curvature and bounds.
    const double width = std::clamp(30 * std::sqrt(round.noise), 1e-3, 1.0);
    const auto age = static_cast<double>(round.age + 256);
    round.probe = 0.5 * width / std::sqrt(std::sqrt(age));
  }

  /// The name of the method in use at `round`; before the first round, of the initial method.
  [[nodiscard]] std::string_view name(const Round& round) const {
    return hadamard_order(round) > 0 ? "Coordinated" : "Independent";
  }

  /// Checks that the saved settings match, and saves or loads `budget`.
  void serialize(Archive& archive) {
    archive.expect("schedule", slots, noise.value_or(-1), memory.value_or(-1));
    if (budget) {
      archive(*budget);
    }
  }

 private:
  /// A sequential block is the shortest. A Hadamard block is up to twice as long, and has no bias
  /// from a coordinate's own curvature, so it serves the runs that these blocks have not ended.
  static constexpr Index sequential_blocks = 64;
  // With exact costs, as shares of the scale. A Hadamard block averages the rounding errors of its
  // rounds.
  static constexpr double sequential_probe = 1.5e-7;
  static constexpr double hadamard_probe = 4e-8;
  static constexpr Index longest_block = 16;  // of independent play

  /// The constant row is not used as a probe. With noise each block is repeated with opposite
  /// signs, which cancels the bias from products of two coordinates.
  [[nodiscard]] Index hadamard_order(const Round& round) const {
    const auto rows = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(slots + 1)));
    const Index order = round.noise > 0 ? 2 * rows : rows;
    return slots > 0 && (!budget || prefers_coordination(round, order, *budget / order)) ? order
                                                                                         : 0;
  }

  /// Coordinated probing takes one step per block. With few blocks it is better on well-conditioned
  /// games and worse on others, so independent probing runs first as a warm start.
  [[nodiscard]] static bool prefers_coordination(const Round& round, Index order, Index blocks) {
    if (blocks >= 200) {
      return true;
    }
    return round.noise > 0 ? order <= longest_block : blocks >= 16 && round.number > 5 * order;
  }

  /// Estimating the baseline costs one round per block. Short blocks give more steps early on.
  static Index independent_length(Index age) {
    return std::clamp<Index>(static_cast<Index>(std::sqrt(age) / 6), 4, longest_block);
  }
};

}  // namespace nashkit

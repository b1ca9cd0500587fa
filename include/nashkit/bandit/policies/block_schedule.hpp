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
    const detail::ScheduleParameters& parameters = round.parameters->schedule;
    round.hadamard = compute_hadamard_order(round);
    const bool is_exact = round.has_exact_gradients();
    // A sequential block must save a tenth of the rounds.
    round.is_sequential = is_exact &&
                          round.number < parameters.sequential_block_count * (slots + 1) &&
                          9 * round.hadamard > 10 * (slots + 1);
    round.hadamard = round.is_sequential ? slots + 1 : round.hadamard;
    // Estimating the baseline costs one round per block. Short blocks give more steps early on.
    round.length =
        round.hadamard > 0
            ? round.hadamard
            : std::clamp(static_cast<Index>(std::sqrt(round.age) / parameters.block_growth),
                         parameters.min_block_length, parameters.max_block_length);
    round.step =
        parameters.step / std::pow(is_exact ? 1 + std::log(round.blocks()) : round.blocks(),
                                   parameters.step_exponent);
    if (is_exact) {
      round.probe = round.is_sequential ? parameters.sequential_probe : parameters.hadamard_probe;
      return;
    }
    // A wider probe reduces the error from noise, and increases that from curvature and bounds.
    const double width = std::clamp(parameters.noise_gain * std::sqrt(round.noise),
                                    parameters.min_noise_factor, 1.0);
    round.probe =
        parameters.noisy_probe * width / std::sqrt(std::sqrt(round.age + parameters.probe_delay));
  }

  /// The name of the method in use at `round`; before the first round, of the initial method.
  [[nodiscard]] std::string_view name(const Round& round) const {
    return compute_hadamard_order(round) > 0 ? "Coordinated" : "Independent";
  }

  /// Checks that the saved settings match, and saves or loads `budget`.
  void serialize(Archive& archive) {
    archive.record("BlockSchedule", [this](Archive& record) {
      record.expect("schedule", slots, noise.value_or(-1), memory.value_or(-1));
      record.expect("choice of method", budget.has_value());
      if (budget) {
        record.field("budget", *budget);
      }
    });
  }

 private:
  /// The constant row is not used as a probe. With noise each block is repeated with opposite
  /// signs, which cancels the bias from products of two coordinates.
  [[nodiscard]] Index compute_hadamard_order(const Round& round) const {
    const auto rows = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(slots + 1)));
    const Index order = round.noise > 0 ? 2 * rows : rows;
    return slots > 0 && (!budget || prefers_coordination(round, order, *budget / order)) ? order
                                                                                         : 0;
  }

  /// Coordinated probing takes one step per block, so it needs a budget of many blocks.
  [[nodiscard]] static bool prefers_coordination(const Round& round, Index order, Index blocks) {
    const detail::ScheduleParameters& parameters = round.parameters->schedule;
    return round.noise > 0
               ? blocks >= parameters.min_noisy_block_count || order <= parameters.max_block_length
               : blocks >= parameters.min_exact_block_count;
  }
};

}  // namespace nashkit

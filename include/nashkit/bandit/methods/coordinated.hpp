#pragma once

#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/policies/block_schedule.hpp>
#include <nashkit/bandit/policies/estimators.hpp>
#include <nashkit/bandit/policies/one_point.hpp>
#include <nashkit/bandit/policies/secant_step.hpp>
#include <nashkit/bandit/policies/sign_probe.hpp>
#include <nashkit/bandit/policies/tail_average.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/method_traits.hpp>
#include <nashkit/detail/core/require.hpp>
#include <optional>

namespace nashkit {

/// Players agree once on slot numbers, one for each coordinate, and exchange nothing afterwards.
/// Each recovers its own gradient exactly from a block of rounds, so with exact costs the error
/// falls geometrically. The group must be fixed, and must count rounds together.
struct Coordinated {
  /// The policies that `assemble` returns.
  using Parts =
      Assembly<BlockSchedule, SignProbe, BlockEstimator, NoRegularizer, SecantStep, TailAverage>;

  static constexpr Index max_slots = Index{1} << 30;  ///< The upper limit of `slots`.

  /// The slot of this player's first coordinate; its others follow. `learn` sets it.
  Index slot = 0;
  /// The number of slots in use: by default, of the coordinates of all players. `learn` sets it.
  Index slots = 0;
  /// The relative error at which a player reports `settled`. 0 disables the test.
  double tolerance = 1e-6;

  /// As `Independent::noise`. All players must agree on whether it is 0.
  std::optional<double> noise = {};
  /// As `Independent::memory`; the same for all players. Setting it disables `tolerance`.
  std::optional<Index> memory = {};
  /// As `Independent::max_probe`.
  double max_probe = infinity;
  /// As `Independent::max_move`.
  double max_move = infinity;

  /// The planned number of rounds. If it holds too few blocks, the method falls back to
  /// `Independent`.
  std::optional<Index> budget = {};

  /// Validates the options and builds the policies.
  [[nodiscard]] Parts assemble() const {
    detail::require(slots >= 1 && slots <= max_slots,
                    "slots is {}; it is the number of coordinates of all players, from 1 to {}",
                    slots, max_slots);
    const BlockSchedule schedule{
        .slots = slots, .noise = noise, .memory = memory, .budget = budget};
    schedule.check();
    return {"Coordinated",
            schedule,
            SignProbe{slot, max_probe},
            {},
            {},
            SecantStep{get_traits().tolerance, max_move},
            {}};
  }

  /// The method for the player whose coordinates start at `first`, of `total`.
  [[nodiscard]] Coordinated assign_slot_range(Index first, Index total) const {
    Coordinated method = *this;
    method.slot = first;
    method.slots = total;
    return method;
  }

  /// Throws `InvalidArgument` unless `dimension` slots from `slot` on fit within `slots`.
  void check_slot_range(Index dimension) const {
    detail::require(slot >= 0 && slot <= slots - dimension,
                    "slot is {}; this player's {} coordinates must fit within the {} slots", slot,
                    dimension, slots);
  }

  /// \cond
  [[nodiscard]] detail::MethodTraits get_traits() const {
    return {.tolerance = memory ? 0 : tolerance,
            .max_probe = max_probe,
            .may_jump = max_move == infinity && max_probe == infinity,
            .uses_units = true};
  }
  /// \endcond
};

}  // namespace nashkit

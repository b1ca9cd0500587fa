#pragma once

#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/policies/adaptive_step.hpp>
#include <nashkit/bandit/policies/block_schedule.hpp>
#include <nashkit/bandit/policies/estimators.hpp>
#include <nashkit/bandit/policies/one_point.hpp>
#include <nashkit/bandit/policies/sign_probe.hpp>
#include <nashkit/bandit/policies/tail_average.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/method_traits.hpp>
#include <optional>

namespace nashkit {

/// Needs no tuning and no agreement between players, and keeps every play inside the player's set.
/// The others' probes are noise to each player, so the error falls like 1 / sqrt(rounds).
struct Independent {
  /// The policies that `assemble` returns.
  using Parts =
      Assembly<BlockSchedule, SignProbe, BlockEstimator, NoRegularizer, AdaptiveStep, TailAverage>;

  /// The noise in a reading as a fraction of the cost's variation: 0 for exact costs, up to 1.
  /// If unset, `learn` measures it and a lone `Player` assumes 1.
  std::optional<double> noise = {};
  /// The length of the sliding window in rounds, at least 100, for tracking a time-varying game.
  std::optional<Index> memory = {};
  /// How far a play may lie from the point around which it probes, in any coordinate.
  double max_probe = infinity;
  /// How far that point may move at once, in any coordinate.
  double max_move = infinity;

  /// Validates the options and builds the policies.
  [[nodiscard]] Parts assemble() const {
    const BlockSchedule schedule{.noise = noise, .memory = memory};
    schedule.check();
    return {"Independent", schedule, SignProbe{0, max_probe}, {}, {}, AdaptiveStep{max_move}, {}};
  }

  /// \cond
  [[nodiscard]] detail::MethodTraits get_traits() const { return {.max_probe = max_probe}; }
  /// \endcond
};

}  // namespace nashkit

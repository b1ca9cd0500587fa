#pragma once

#include <nashkit/bandit/policies/concepts.hpp>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <utility>

namespace nashkit::detail {

/// Counts rounds, and has the schedule plan each.
template <SchedulePolicy Schedule>
class Clock {
 public:
  explicit Clock(Schedule schedule) : schedule_{std::move(schedule)} {
    // Noise is assumed until it is measured, because a probe that is too small does more harm.
    if constexpr (requires { schedule_.noise; }) {
      round_.noise = schedule_.noise.value_or(1);
    }
  }

  [[nodiscard]] const Round& round() const { return round_; }
  [[nodiscard]] const Schedule& schedule() const { return schedule_; }

  /// Whether the schedule would use a noise level, and has not been given one.
  [[nodiscard]] bool asks_for_noise() const {
    if constexpr (requires { schedule_.noise; }) {
      return !schedule_.noise;
    } else {
      return false;
    }
  }

  void set_noise(double level) { round_.noise = level; }

  /// Makes the next round open a new block.
  void abort_block() { round_.position = round_.length - 1; }

  void tick() {
    round_.position = round_.closes_block() ? 0 : round_.position + 1;
    round_.age = ++round_.number;
    schedule_.plan(round_);
  }

  void serialize(Archive& archive) {
    archive(round_, schedule_);
    require(round_.number >= 0 && round_.number < Index{1} << 62 && round_.position >= 0 &&
                round_.position < round_.length,
            "the saved state is damaged");
  }

 private:
  Schedule schedule_;
  Round round_;
};

}  // namespace nashkit::detail

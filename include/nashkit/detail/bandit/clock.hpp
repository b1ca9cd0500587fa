#pragma once

#include <nashkit/bandit/policies/concepts.hpp>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/learner_parameters.hpp>
#include <nashkit/detail/core/require.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// The noise level that a schedule was given. It is unset if the schedule needs one and has none.
template <SchedulePolicy Schedule>
std::optional<double> get_declared_noise([[maybe_unused]] const Schedule& schedule) {
  if constexpr (requires { schedule.noise; }) {
    return schedule.noise;
  } else {
    return 0;
  }
}

/// Counts rounds, and has the schedule plan each.
template <SchedulePolicy Schedule>
class Clock {
 public:
  /// Noise is assumed until it is measured, because a probe that is too small does more harm.
  explicit Clock(Schedule schedule,
                 const LearnerParameters* parameters = &default_learner_parameters)
      : schedule_{std::move(schedule)},
        round_{.noise = get_declared_noise(schedule_).value_or(1), .parameters = parameters} {}

  [[nodiscard]] const Round& get_round() const { return round_; }
  [[nodiscard]] const Schedule& get_schedule() const { return schedule_; }

  void set_noise(double level) { round_.noise = level; }

  /// Makes the next round open a new block.
  void abort_block() { round_.position = round_.length - 1; }

  void start_round() {
    round_.position = round_.closes_block() ? 0 : round_.position + 1;
    round_.age = ++round_.number;
    schedule_.plan(round_);
  }

  void serialize(Archive& archive) {
    archive.field("round", round_);
    archive.field("schedule", schedule_);
    check_range("the saved round", round_.number, 0, Index{1} << 62);
    check_range("the saved position in the block", round_.position, 0, round_.length - 1);
  }

 private:
  Schedule schedule_;
  Round round_;
};

}  // namespace nashkit::detail

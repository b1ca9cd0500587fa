#pragma once

#include <concepts>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/sets/box.hpp>
#include <utility>

namespace nashkit {

// A learner is six policies. Each is a small value, copied once for each player. Any of them may
// have `start(set, state)`, called before the first round, and `serialize(Archive&)` for its state.

/// Fills in a round, whose `number` is already set.
template <class Policy>
concept SchedulePolicy = requires(const Policy& schedule, Round& round) { schedule.plan(round); };

/// Writes the action, and the state's `direction` and `gain`.
template <class Policy, class Set = Box>
concept ProbePolicy =
    requires(Policy& probe, const Set& set, const Round& round, LearnerState& state,
             VectorRef& action) { probe.play(set, round, state, action); };

/// Takes a cost, or NaN if it is missing, and returns whether the state has a new `gradient`.
template <class Policy>
concept EstimatorPolicy =
    requires(Policy& estimator, const Round& round, LearnerState& state, double cost) {
      { estimator.observe(round, state, cost) } -> std::same_as<bool>;
    };

/// Adds to the state's `gradient`.
template <class Policy>
concept RegularizerPolicy = requires(Policy& regularizer, const Round& round, LearnerState& state) {
  regularizer.apply(round, state);
};

/// Moves the state's `point` within the set.
template <class Policy, class Set = Box>
concept StepPolicy = requires(Policy& step, const Set& set, const Round& round,
                              LearnerState& state) { step.move(set, round, state); };

/// Turns the points so far into an answer.
template <class Policy>
concept AnswerPolicy =
    requires(Policy& answer, const Round& round, const LearnerState& state, VectorRef& strategy) {
      answer.add(round, state);
      std::as_const(answer).write(state, strategy);
    };

}  // namespace nashkit

#pragma once

#include <concepts>
#include <nashkit/bandit/policies/block_schedule.hpp>
#include <nashkit/bandit/policies/concepts.hpp>
#include <nashkit/bandit/policies/estimators.hpp>
#include <nashkit/bandit/policies/sign_probe.hpp>
#include <nashkit/detail/bandit/batch_policy.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace nashkit {

/// A method made of policies.
template <SchedulePolicy Schedule, ProbePolicy Probe, EstimatorPolicy Estimator,
          RegularizerPolicy Regularizer, StepPolicy Step, AnswerPolicy Answer>
struct Assembly {
  /// Stores the policies. Only `SignProbe` with `BlockEstimator` can coordinate, and of the stock
  /// estimators only that can use narrow probes, so for others a `BlockSchedule` is changed to
  /// suit.
  Assembly(std::string_view method_name, Schedule schedule_policy, Probe probe_policy,
           Estimator estimator_policy, Regularizer regularizer_policy, Step step_policy,
           Answer answer_policy)
      : name{method_name},
        schedule{std::move(schedule_policy)},
        probe{std::move(probe_policy)},
        estimator{std::move(estimator_policy)},
        regularizer{std::move(regularizer_policy)},
        step{std::move(step_policy)},
        answer{std::move(answer_policy)} {
    if constexpr (std::same_as<Schedule, BlockSchedule> && detail::BatchPolicy<Probe> &&
                  detail::BatchPolicy<Estimator>) {
      constexpr bool has_blocks = std::same_as<Estimator, BlockEstimator>;
      schedule.slots = has_blocks && std::same_as<Probe, SignProbe> ? schedule.slots : 0;
      schedule.noise = has_blocks ? schedule.noise : 1;
    }
  }

  /// Returns a copy, so that an assembly is itself a `Method`.
  [[nodiscard]] Assembly assemble() const { return *this; }

  std::string name;     ///< The display name.
  Schedule schedule;    ///< Sets each round's block length, step size and probe size.
  Probe probe;          ///< Chooses the action around the current point.
  Estimator estimator;  ///< Estimates the gradient from the costs.
  [[no_unique_address]] Regularizer regularizer;  ///< Adds a term to the gradient.
  Step step;                                      ///< Updates the point.
  [[no_unique_address]] Answer answer;  ///< Computes the reported strategy from the points.
};

/// An `Assembly`, or a struct of options whose `assemble()` checks them and makes one.
template <class Options>
concept Method = requires(const Options& method) {
  { method.assemble().schedule } -> SchedulePolicy;
};

}  // namespace nashkit

#pragma once

#include <concepts>
#include <exception>
#include <functional>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/search/execution/simulator_forms.hpp>
#include <nashkit/search/execution/measurement.hpp>
#include <nashkit/search/execution/simulator.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <nashkit/search/result.hpp>
#include <ranges>
#include <string>

namespace nashkit::detail {

/// The outcome of one call of the simulator.
struct TrialOutcome {
  Index id = 0;
  TrialEvent event = TrialEvent::done;
  Measurement measurement{};
  std::string reason{};
  bool is_setup_error = false;  ///< The failure is unlikely to depend on the point.
};

/// A simulator whose failures are outcomes, not exceptions.
using TrialRunner = std::function<TrialOutcome(const Trial&)>;

template <Outputs T>
Measurement to_measurement(const T& outputs) {
  if constexpr (std::same_as<T, Measurement>) {
    return outputs;
  } else if constexpr (std::convertible_to<T, Vector>) {
    return {.outputs = outputs};
  } else {
    return {.outputs =
                Eigen::Map<const Vector>(std::ranges::data(outputs), std::ranges::ssize(outputs))};
  }
}

/// The simulator must outlive the result.
template <Simulator F>
TrialRunner make_trial_runner(F& simulator) {
  return [&simulator](const Trial& trial) -> TrialOutcome {
    const VectorView point{trial.point};
    try {
      TrialOutcome outcome{.id = trial.id};
      if constexpr (TakesSeed<F>) {
        outcome.measurement = to_measurement(simulator(point, trial.seed));
      } else {
        outcome.measurement = to_measurement(simulator(point));
      }
      if (outcome.measurement.outputs.size() == 0) {
        return {.id = trial.id,
                .event = TrialEvent::failed,
                .reason = "the simulator returned no outputs"};
      }
      return outcome;
    } catch (const TransientFailure& error) {
      return {.id = trial.id, .event = TrialEvent::retry, .reason = error.what()};
    } catch (const std::exception& error) {
      return {.id = trial.id, .event = TrialEvent::failed, .reason = error.what()};
    } catch (...) {
      return {.id = trial.id, .event = TrialEvent::failed, .reason = "an unknown exception"};
    }
  };
}

}  // namespace nashkit::detail

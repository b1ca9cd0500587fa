#pragma once

#include <concepts>
#include <cstdint>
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
#include <string_view>

namespace nashkit::detail {

/// What a failure is attributed to.
enum class FailureCause : std::uint8_t {
  point,
  setup,             ///< Probably the simulator, whatever the point.
  ambiguous_output,  ///< It stops the search, and the output is read again later.
  scheduler,         ///< The trial is retried, and never fails for it.
  environment,       ///< It stops the search, and the trial stays pending.
};

/// How the note of a `Command`'s result starts. It goes on with "name", "position" or "anchors".
inline constexpr std::string_view read_note_prefix = "read by ";
inline constexpr std::string_view read_by_position_note = "read by position";

inline bool has_named_outputs(std::string_view note) {
  return note.starts_with(read_note_prefix) && note != read_by_position_note;
}

/// The outcome of one call of the simulator.
struct TrialOutcome {
  Index id = 0;
  TrialEvent event = TrialEvent::done;
  Measurement measurement{};
  std::string note{};  ///< A failure's reason, or a result's source.
  FailureCause cause = FailureCause::point;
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
                .note = "the simulator returned no outputs"};
      }
      return outcome;
    } catch (const TransientFailure& error) {
      return {.id = trial.id, .event = TrialEvent::retry, .note = error.what()};
    } catch (const std::exception& error) {
      return {.id = trial.id, .event = TrialEvent::failed, .note = error.what()};
    } catch (...) {
      return {.id = trial.id, .event = TrialEvent::failed, .note = "an unknown exception"};
    }
  };
}

}  // namespace nashkit::detail

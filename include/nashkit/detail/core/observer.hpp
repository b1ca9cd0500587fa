#pragma once

#include <concepts>
#include <functional>
#include <type_traits>

namespace nashkit::detail {

/// A callback that takes a `const State&` and returns nothing, or false to stop a run.
template <class Callback, class State>
concept ObserverOf = std::same_as<std::invoke_result_t<Callback&, const State&>, void> ||
                     std::same_as<std::invoke_result_t<Callback&, const State&>, bool>;

struct NoObserver {
  void operator()(const auto& /*state*/) const {}
};

/// Calls the observer, and returns whether the run continues.
template <class State, ObserverOf<State> Callback>
bool notify_observer(Callback& observer, const State& state) {
  if constexpr (std::is_void_v<std::invoke_result_t<Callback&, const State&>>) {
    observer(state);
    return true;
  } else {
    return observer(state);
  }
}

template <class State>
using ErasedObserver = std::function<bool(const State&)>;

/// The result refers to `observer`.
template <class State, ObserverOf<State> Callback>
ErasedObserver<State> erase_observer(Callback& observer) {
  return [&observer](const State& state) { return notify_observer(observer, state); };
}

}  // namespace nashkit::detail

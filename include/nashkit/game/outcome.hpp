#pragma once

#include <fmt/format.h>

#include <functional>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/core/text_formatter.hpp>
#include <string>

namespace nashkit {

/// What `learn` and `solve` found.
struct Outcome {
  Vector profile = {};      ///< The answer.
  Vector multipliers = {};  ///< The signed price of each shared constraint.
  double violation = 0;     ///< The largest distance of a shared constraint from its bounds.
  Index rounds = 0;         ///< The joint plays, those of the equilibrium check included.
  Status status = Status::running;  ///< Why the run ended.
  /// An estimate of the distance from `profile` to an equilibrium, or infinity if there is none.
  double error = infinity;
  double noise = 0;          ///< The deviation found in the noisiest cost, or 0 if all seem exact.
  std::string method = {};   ///< The method's name.
  std::string message = {};  ///< Why the run ended, with the figures, and what to try.
  /// How many extreme readings the learners clipped. One that keeps recurring is not clipped.
  Index clipped_readings = 0;
};

/// The text that fmt prints for an outcome.
[[nodiscard]] std::string to_string(const Outcome& outcome);

/// What an observer sees after each round. It is valid only during the call.
struct Progress {
  Index round;                             ///< Counted from 1.
  Index rounds;                            ///< The budget.
  Status status;                           ///< `running`, except in the last call.
  const Vector& action;                    ///< The profile that was played.
  const Vector& costs;                     ///< Without prices.
  const std::function<Outcome()>& result;  ///< The answer so far, worked out when called.
};

/// `void(const Progress&)`, or `bool(const Progress&)` that returns false to stop the run.
template <class Function>
concept Observer = detail::ObserverOf<Function, Progress>;

}  // namespace nashkit

template <>
struct fmt::formatter<nashkit::Outcome> : nashkit::detail::TextFormatter<nashkit::Outcome> {};

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/game/outcome_impl.hpp>
#endif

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
};

/// The text that fmt prints for an outcome.
[[nodiscard]] inline std::string to_string(const Outcome& outcome) {
  std::string text =
      fmt::format("{}: {} after {} rounds\n  profile      {}\n  {}", outcome.method, outcome.status,
                  outcome.rounds, to_string(outcome.profile),
                  outcome.error < infinity ? fmt::format("off by about {:.1g}", outcome.error)
                                           : "error        unknown");
  if (outcome.multipliers.size() > 0) {
    text += fmt::format("\n  multipliers  {}\n  violation    {:.2g}",
                        to_string(outcome.multipliers), outcome.violation);
  }
  if (outcome.noise > 0) {
    text += fmt::format("\n  cost noise   {:.1g}", outcome.noise);
  }
  if (!outcome.message.empty() && outcome.status != Status::converged) {
    text += fmt::format("\n  {}", outcome.message);
  }
  return text;
}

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

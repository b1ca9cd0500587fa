#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <nashkit/detail/core/text_formatter.hpp>
#include <string_view>

namespace nashkit {

/// Why a run ended.
enum class Status : std::uint8_t {
  running,              ///< It has not ended.
  converged,            ///< The tolerance was met.
  out_of_budget,        ///< The limit on rounds or evaluations was reached.
  stopped,              ///< An observer ended it.
  infeasible,           ///< Nothing was found that meets the constraints.
  diverged,             ///< The actions grew without bound.
  stalled,              ///< The costs are too imprecise to reach the tolerance.
  exhausted,            ///< Every point of a finite space has been evaluated.
  no_pure_equilibrium,  ///< The game has no equilibrium in pure strategies.
};

/// A lower-case phrase for messages, such as "out of budget".
[[nodiscard]] constexpr std::string_view to_string(Status status) {
  switch (status) {
    case Status::running: return "running";
    case Status::converged: return "converged";
    case Status::out_of_budget: return "out of budget";
    case Status::stopped: return "stopped";
    case Status::infeasible: return "infeasible";
    case Status::diverged: return "diverged";
    case Status::stalled: return "stalled";
    case Status::exhausted: return "every point evaluated";
    case Status::no_pure_equilibrium: return "no pure equilibrium";
  }
  return "unknown";
}

}  // namespace nashkit

template <>
struct fmt::formatter<nashkit::Status> : nashkit::detail::TextFormatter<nashkit::Status> {};

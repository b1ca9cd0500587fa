#pragma once

#include <fmt/format.h>

#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <string>
#include <string_view>

namespace nashkit::detail {

/// `Outcome::message`. `finding` is that of the last equilibrium check, or empty.
inline std::string explain_status(Status status, Index rounds, std::string_view finding) {
  const std::string_view separator = finding.empty() ? "" : " ";
  switch (status) {
    case Status::converged:
      return finding.empty() ? "The equilibrium check passed." : std::string{finding};
    case Status::out_of_budget:
      return fmt::format(
          "No equilibrium was verified within {} rounds.{}{} Raise .rounds, or give a better "
          ".start; "
          "monotonicity() shows whether convergence can be expected.",
          rounds, separator, finding);
    case Status::stalled:
      return fmt::format(
          "Further rounds would not reach the tolerance.{}{} Use .error as the accuracy; if it is "
          "infinite, try another .start.",
          separator, finding);
    case Status::infeasible:
      return "No profile within the action sets meets the shared constraints. The rows with the "
             "largest multipliers conflict; relax one.";
    case Status::diverged:
      return "The actions or the multipliers grew without bound. Check that each cost is bounded "
             "below, and that the constraints can be met.";
    case Status::stopped: return "The observer stopped the run.";
    default: return "";
  }
}

}  // namespace nashkit::detail

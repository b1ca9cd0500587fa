#pragma once

#include <fmt/format.h>

#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/game/outcome.hpp>
#include <string>

namespace nashkit {

NASHKIT_INLINE std::string to_string(const Outcome& outcome) {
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
  if (outcome.clipped_readings > 0) {
    text += fmt::format("\n  clipped      {} readings", outcome.clipped_readings);
  }
  if (!outcome.message.empty() && outcome.status != Status::converged) {
    text += fmt::format("\n  {}", outcome.message);
  }
  return text;
}

}  // namespace nashkit

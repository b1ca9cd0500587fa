#pragma once

#include <fmt/format.h>

#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <optional>
#include <stdexcept>
#include <string_view>

namespace nashkit {

/// A cost threw, or was not finite where no step back was possible. What it threw is nested inside.
class CostError : public std::runtime_error {
 public:
  /// `fault` describes what was wrong with the call at `action`.
  CostError(Index round, std::optional<Index> player, VectorView action, std::string_view fault)
      : runtime_error{fmt::format("round {}{}, at {}: {}", round,
                                  player ? fmt::format(", player {}", *player) : "",
                                  to_string(action), fault)},
        round_{round},
        player_{player},
        action_{action} {}

  /// Counted from 1.
  [[nodiscard]] Index round() const { return round_; }
  /// Empty if the fault was in a function that serves all players.
  [[nodiscard]] std::optional<Index> player() const { return player_; }
  /// The whole profile, or from a lone `Player` its own action.
  [[nodiscard]] const Vector& action() const { return action_; }

 private:
  Index round_;
  std::optional<Index> player_;
  Vector action_;
};

}  // namespace nashkit

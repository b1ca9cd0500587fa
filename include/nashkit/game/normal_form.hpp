#pragma once

#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/game/finite_game.hpp>
#include <string>
#include <vector>

namespace nashkit {

/// A finite game as Gambit's .nfg files hold it. Its players maximise.
struct NormalForm {
  /// The same game with costs, which are minus the payoffs.
  [[nodiscard]] MixedGame to_game() const { return mixed_extension(count_strategies(), -payoffs); }

  /// For each player, the number of its strategies.
  [[nodiscard]] std::vector<Index> count_strategies() const {
    std::vector<Index> counts;
    counts.reserve(strategies.size());
    for (const std::vector<std::string>& names : strategies) {
      counts.push_back(std::ssize(names));
    }
    return counts;
  }

  std::string title{};                 ///< It may be empty.
  std::vector<std::string> players{};  ///< Their names.
  std::vector<std::vector<std::string>>
      strategies{};  ///< For each player, the names of its strategies.
  /// A column for each player and a row for each outcome, with the first player's strategy varying
  /// fastest.
  Matrix payoffs{};
  std::string comment{};  ///< It may be empty.
};

}  // namespace nashkit

#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/expected_costs.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/sets/simplex.hpp>
#include <utility>
#include <vector>

namespace nashkit {

/// The type of the mixed extension of a finite game.
using MixedGame = Game<Simplex, detail::ExpectedCosts>;

/// The mixed extension of a finite game. Player i has `actions[i]` actions and pays column i of
/// `table`, which has a row for each outcome, with the first player's action varying fastest.
[[nodiscard]] inline MixedGame mixed_extension(const std::vector<Index>& actions, Matrix table) {
  detail::ExpectedCosts costs{actions, std::move(table)};
  return MixedGame{std::vector<Simplex>(actions.begin(), actions.end()), std::move(costs)};
}

/// For two players: the first picks a row and pays `first`, the second a column and pays `second`.
[[nodiscard]] inline MixedGame bimatrix_game(const Matrix& first, const Matrix& second) {
  detail::require(first.rows() == second.rows() && first.cols() == second.cols(),
                  "the cost matrices are {} x {} and {} x {}; they must have one shape",
                  first.rows(), first.cols(), second.rows(), second.cols());
  Matrix table(first.size(), 2);
  table.col(0) = Vector::Map(first.data(), first.size());
  table.col(1) = Vector::Map(second.data(), second.size());
  return mixed_extension({first.rows(), first.cols()}, std::move(table));
}

}  // namespace nashkit

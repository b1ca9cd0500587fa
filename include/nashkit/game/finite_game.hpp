#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/expected_costs.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/sets/simplex.hpp>
#include <vector>

namespace nashkit {

/// The type of the mixed extension of a finite game.
using MixedGame = Game<Simplex, detail::ExpectedCosts>;

/// The mixed extension of a finite game. Player i has `actions[i]` actions and pays column i of
/// `table`, which has a row for each outcome, with the first player's action varying fastest.
[[nodiscard]] MixedGame mixed_extension(const std::vector<Index>& actions, Matrix table);

/// For two players: the first picks a row and pays `first`, the second a column and pays `second`.
[[nodiscard]] MixedGame bimatrix_game(const Matrix& first, const Matrix& second);

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/game/finite_game_impl.hpp>
#endif

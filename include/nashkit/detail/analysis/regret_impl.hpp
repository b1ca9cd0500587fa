#pragma once

#include <fmt/format.h>

#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/constrained_responses.hpp>
#include <nashkit/detail/analysis/entry_points.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/check/entry_points.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/play_key.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <nashkit/sets/layout.hpp>
#include <nashkit/sets/product_set.hpp>
#include <stdexcept>
#include <vector>

namespace nashkit::detail {

NASHKIT_INLINE Vector measure_regret(ErasedGame game, const MatrixView& plays) {
  const Layout& layout = game.layout();
  require(
      plays.rows() == layout.dimension() && plays.cols() > 0,
      "plays is {} x {}; it needs a column for each round, with the {} coordinates of a profile",
      plays.rows(), plays.cols(), layout.dimension());
  game.gradient = {};
  Vector costs(layout.parts());
  Vector regret = Vector::Zero(layout.parts());
  for (Index round = 0; round < plays.cols(); ++round) {
    game.costs({round + 1}, plays.col(round), costs, 0, layout.parts());
    regret += costs;
  }
  const SharedConstraints no_constraints;
  Matrix deviated = plays;
  for (Index player = 0; player < layout.parts(); ++player) {
    auto own = deviated.middleRows(layout.offset(player), layout.size(player));
    const auto sum_costs = [&](PlayKey /*key*/, const VectorView& action, VectorRef total,
                               Index /*first*/, Index /*last*/) {
      total[0] = 0;
      for (Index round = 0; round < plays.cols(); ++round) {
        own.col(round) = action;
        game.costs({round + 1}, deviated.col(round), costs, player, player + 1);
        total[0] += costs[player];
      }
      return false;  // each round's stream is fixed
    };
    const ErasedGame hindsight{
        ProductSet{std::vector{game.sets.factor(player)}}, no_constraints, sum_costs, {}};
    Vector start = own.rowwise().mean();
    hindsight.sets.project(start);
    GameOracle oracle{hindsight};
    require_finite_values(oracle, start);
    const ResponseGain response =
        ConstrainedResponses{oracle, start, estimate_units(oracle, start)}.measure_gain(0);
    if (!response.is_complete) {
      throw std::runtime_error{fmt::format(
          "the search for the best fixed action of player {} did not converge", player)};
    }
    regret[player] += response.gain - oracle.play(0, start);
    own = plays.middleRows(layout.offset(player), layout.size(player));
  }
  return regret;
}

}  // namespace nashkit::detail

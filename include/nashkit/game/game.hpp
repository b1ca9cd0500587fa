#pragma once

#include <concepts>
#include <nashkit/detail/game/game_diagnostics.hpp>
#include <nashkit/game/constrained_problem.hpp>
#include <nashkit/game/map_function.hpp>
#include <nashkit/game/oracle.hpp>
#include <nashkit/sets/concepts.hpp>
#include <type_traits>
#include <utility>
#include <vector>

namespace nashkit {

/// The type of the action sets in `game.sets()`.
template <class Model>
using SetOf = std::remove_cvref_t<decltype(std::declval<const Model&>().sets())>::value_type;

/// A game: `sets()` is a vector with one action set for each player, and `costs()` is an oracle.
/// It may also have `constraints()` and `gradient()`, as `Game` does.
template <class Model>
concept ConvexGame = requires(const Model& game) {
  { game.sets() } -> std::convertible_to<const std::vector<SetOf<Model>>&>;
  requires ConvexSet<SetOf<Model>>;
  requires CostOracle<std::remove_reference_t<decltype(game.costs())>>;
};

/// Player i chooses its part of the profile from `sets[i]`, to minimise its own cost.
template <ConvexSet Set, CostOracle Costs>
class Game : public ConstrainedProblem<Set> {
 public:
  /// One action set for each player, and a cost oracle.
  Game(std::vector<Set> sets, Costs costs)
      : ConstrainedProblem<Set>{std::move(sets)}, costs_{std::move(costs)} {}

  /// The cost oracle.
  [[nodiscard]] Costs& costs() const { return costs_; }
  /// The function given to `with_gradient`, or an empty one.
  [[nodiscard]] const MapFunction& gradient() const { return gradient_; }

  /// The game with its map given: each player's gradient in its own action, stacked. `solve` then
  /// calls no cost. Learners and `gap` never read it.
  [[nodiscard]] Game with_gradient(MapFunction function) const {
    Game game = *this;
    game.gradient_ = std::move(function);
    return game;
  }

 private:
  mutable Costs costs_;  // an oracle may count its calls or keep a generator
  MapFunction gradient_;
};

/// \cond
template <ConvexSet Set, CostOracle Costs>
Game(std::vector<Set>, Costs) -> Game<Set, Costs>;

/// Puts the cause of a mistake ahead of the compiler's list of candidates.
template <class Set, class Costs>
  requires(!ConvexSet<Set> || !CostOracle<Costs>)
Game(std::vector<Set>, Costs) -> Game<Set, typename detail::GameDiagnostics<Set, Costs>::type>;
/// \endcond

}  // namespace nashkit

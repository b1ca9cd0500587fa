#pragma once

#include <cstdint>
#include <functional>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/evaluator.hpp>
#include <nashkit/detail/game/play_key.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/game/map_function.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <nashkit/sets/any_set.hpp>
#include <nashkit/sets/concepts.hpp>
#include <nashkit/sets/layout.hpp>
#include <nashkit/sets/product_set.hpp>
#include <vector>

namespace nashkit::detail {

/// One player's set, with what is known about its shape.
struct ActionSet {
  /// A point of the set within about `distances` of `point`, in a random direction.
  [[nodiscard]] Vector perturb(const VectorView& point, Vector distances, Random& random) const;

  const AnySet& set;
  const Polyhedron& polyhedron;
  Eigen::Map<const Vector> widths;
};

/// A game or variational inequality with its types erased, so that the analyses are compiled once.
struct ErasedGame {
  /// Writes the costs of the players from `first` to before `last`. Returns whether a cost drew
  /// from its stream.
  using Costs = std::function<bool(PlayKey key, const VectorView& profile, VectorRef costs,
                                   Index first, Index last)>;

  /// A coordinate of a fixed total takes its width as its unit if that exceeds this value.
  static constexpr double min_budget_width = 30;

  /// It refers to `shared`. Either `cost_function` or `map` may be empty.
  ErasedGame(ProductSet action_sets, const SharedConstraints& shared, Costs cost_function,
             MapFunction map, std::uint64_t map_seed = 0);

  [[nodiscard]] const Layout& layout() const { return sets.layout(); }

  /// Calls `gradient`, and returns whether it drew from its stream. An unwritten value is NaN.
  bool evaluate_gradient(PlayKey key, const VectorView& profile, Vector& map) const;

  [[nodiscard]] ActionSet get_action_set(Index player) const;

  /// Removes the rounding errors of a point between two feasible ones, more cheaply than a
  /// projection.
  void clamp_to_bounds(Vector& profile) const;

  /// The sizes to which tolerances refer. An estimated unit does not loosen them.
  [[nodiscard]] Vector compute_sizes(const VectorView& profile, const Vector& units) const;

  /// `ActionSet::perturb` for every player.
  [[nodiscard]] Vector perturb(const Vector& profile, const Vector& distances,
                               Random& random) const;

  ProductSet sets;
  const SharedConstraints& constraints;
  Costs costs;
  MapFunction gradient;
  std::uint64_t gradient_seed;
  Vector widths;
  /// 1, except that a coordinate which shares a large fixed total has its width, which cannot be
  /// loose.
  Vector default_units;
  std::vector<Polyhedron> polyhedra;  ///< One for each player.
  bool has_players = true;  ///< False for a variational inequality, in which nobody minimises.
};

template <ConvexSet Set>
ProductSet erase_sets(const std::vector<Set>& sets) {
  static_assert(ProbeableSet<Set>,
                "nashkit: differences are taken inside the set, so it needs center() and "
                "inner_radius()");
  return ProductSet{std::vector<AnySet>(sets.begin(), sets.end())};
}

/// The result refers to the game.
template <ConvexGame Model>
ErasedGame erase_game(const Model& game, std::uint64_t seed = 0) {
  const Evaluator<Model> evaluate{game, seed};
  return {erase_sets(game.sets()), evaluate.constraints(), evaluate, evaluate.gradient(), seed};
}

}  // namespace nashkit::detail

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/game/erased_game_impl.hpp>
#endif

#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/evaluator.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/convex_constraints.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <nashkit/sets/any_set.hpp>
#include <nashkit/sets/concepts.hpp>
#include <nashkit/sets/layout.hpp>
#include <nashkit/sets/product_set.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// One player's set, with what is known about its shape.
struct ActionSet {
  /// A point of the set within about `distances` of `point`, in a random direction.
  [[nodiscard]] Vector perturb(const VectorView& point, Vector distances, Random& random) const {
    set.equalize(distances);
    Vector result = point;
    for (Index k = 0; k < result.size(); ++k) {
      const double step = distances[k] * std::copysign(random.uniform(0.5, 1), random.normal());
      result[k] += point[k] + step > polyhedron.upper[k] || point[k] + step < polyhedron.lower[k]
                       ? -step
                       : step;
    }
    set.project(result, distances.cwiseAbs2().eval());
    return result;
  }

  const AnySet& set;
  const Polyhedron& polyhedron;
  Eigen::Map<const Vector> widths;
};

/// A game or variational inequality with its types erased, so that the analyses are compiled once.
struct ErasedGame {
  /// Writes the costs of the players from `first` to before `last`.
  using Costs = std::function<void(Index round, const VectorView& profile, VectorRef costs,
                                   Index first, Index last)>;

  static constexpr double min_budget_width = 30;

  /// It refers to `shared`. Either `cost_function` or `map` may be empty.
  ErasedGame(ProductSet action_sets, const SharedConstraints& shared, Costs cost_function,
             ProfileFunction map)
      : sets{std::move(action_sets)},
        constraints{shared},
        costs{std::move(cost_function)},
        gradient{std::move(map)},
        widths{sets.widths()} {
    polyhedra.reserve(layout().parts());
    for (Index player = 0; player < layout().parts(); ++player) {
      polyhedra.push_back(sets.factor(player).to_polyhedron());
      for (const Polyhedron::Row& row : polyhedra.back().rows) {
        for (const Polyhedron::Term& term : row.terms) {
          const Index k = layout().offset(player) + term.column;
          default_units[k] =
              row.lower == row.upper && widths[k] > min_budget_width && widths[k] < infinity
                  ? widths[k]
                  : default_units[k];
        }
      }
    }
  }

  [[nodiscard]] const Layout& layout() const { return sets.layout(); }

  [[nodiscard]] ActionSet get_action_set(Index player) const {
    return {.set = sets.factor(player),
            .polyhedron = polyhedra[player],
            .widths = layout().view(widths, player)};
  }

  /// Removes the rounding errors of a point between two feasible ones, more cheaply than a
  /// projection.
  void clamp_to_bounds(Vector& profile) const {
    for (Index player = 0; player < layout().parts(); ++player) {
      VectorRef action = layout().slice(profile, player);
      action = action.cwiseMax(polyhedra[player].lower).cwiseMin(polyhedra[player].upper);
    }
  }

  /// The sizes to which tolerances refer. An estimated unit does not loosen them.
  [[nodiscard]] Vector compute_sizes(const VectorView& profile, const Vector& units) const {
    return compute_lengths(profile, widths, units.cwiseMin(default_units).eval());
  }

  /// `ActionSet::perturb` for every player.
  [[nodiscard]] Vector perturb(const Vector& profile, const Vector& distances,
                               Random& random) const {
    Vector result(profile.size());
    for (Index player = 0; player < layout().parts(); ++player) {
      layout().slice(result, player) = get_action_set(player).perturb(
          layout().view(profile, player), layout().view(distances, player), random);
    }
    return result;
  }

  ProductSet sets;
  const SharedConstraints& constraints;
  Costs costs;
  ProfileFunction gradient;
  Vector widths;
  /// 1, except that a coordinate which shares a large fixed total has its width, which cannot be
  /// loose.
  Vector default_units = Vector::Ones(widths.size());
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
  return {erase_sets(game.sets()), evaluate.constraints(), evaluate, evaluate.gradient()};
}

}  // namespace nashkit::detail

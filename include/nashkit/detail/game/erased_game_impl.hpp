#pragma once

#include <cmath>
#include <cstdint>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/call_user.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/play_key.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/map_function.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <nashkit/sets/product_set.hpp>
#include <utility>

namespace nashkit::detail {

NASHKIT_INLINE Vector ActionSet::perturb(const VectorView& point, Vector distances,
                                         Random& random) const {
  set.equalize(distances);
  Vector result(point.size());
  for (Index k = 0; k < result.size(); ++k) {
    const double step = distances[k] * std::copysign(random.uniform(0.5, 1), random.normal());
    const bool is_outside =
        point[k] + step > polyhedron.upper[k] || point[k] + step < polyhedron.lower[k];
    result[k] = point[k] + (is_outside ? -step : step);
  }
  const Vector metric = distances.cwiseProduct(distances);
  set.project(result, metric);
  return result;
}

NASHKIT_INLINE ErasedGame::ErasedGame(ProductSet action_sets, const SharedConstraints& shared,
                                      Costs cost_function, MapFunction map, std::uint64_t map_seed)
    : sets{std::move(action_sets)},
      constraints{shared},
      costs{std::move(cost_function)},
      gradient{std::move(map)},
      gradient_seed{map_seed},
      widths{sets.widths()},
      default_units{Vector::Ones(widths.size())} {
  polyhedra.reserve(layout().parts());
  for (Index player = 0; player < layout().parts(); ++player) {
    polyhedra.push_back(sets.factor(player).to_polyhedron());
    for (const Polyhedron::Row& row : polyhedra.back().rows) {
      for (const Polyhedron::Term& term : row.terms) {
        const Index k = layout().offset(player) + term.column;
        if (row.lower == row.upper && widths[k] > min_budget_width && widths[k] < infinity) {
          default_units[k] = widths[k];
        }
      }
    }
  }
}

NASHKIT_INLINE bool ErasedGame::evaluate_gradient(PlayKey key, const VectorView& profile,
                                                  Vector& map) const {
  const Random initial = key.make_stream(gradient_seed, 0);
  Random random = initial;
  map.setConstant(profile.size(), not_a_number);
  call_user(key.round, {}, profile, [&] { gradient(profile, map, random); });
  return random != initial;
}

NASHKIT_INLINE ActionSet ErasedGame::get_action_set(Index player) const {
  return {.set = sets.factor(player),
          .polyhedron = polyhedra[player],
          .widths = layout().view(widths, player)};
}

NASHKIT_INLINE void ErasedGame::clamp_to_bounds(Vector& profile) const {
  for (Index player = 0; player < layout().parts(); ++player) {
    const Vector action = layout().view(profile, player);
    layout().slice(profile, player) =
        Vector{action.cwiseMax(polyhedra[player].lower).cwiseMin(polyhedra[player].upper)};
  }
}

NASHKIT_INLINE Vector ErasedGame::compute_sizes(const VectorView& profile,
                                                const Vector& units) const {
  return compute_lengths(profile, widths, Vector{units.cwiseMin(default_units)});
}

NASHKIT_INLINE Vector ErasedGame::perturb(const Vector& profile, const Vector& distances,
                                          Random& random) const {
  Vector result(profile.size());
  for (Index player = 0; player < layout().parts(); ++player) {
    layout().slice(result, player) = get_action_set(player).perturb(
        layout().view(profile, player), layout().view(distances, player), random);
  }
  return result;
}

}  // namespace nashkit::detail

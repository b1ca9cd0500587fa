#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

struct UnitParameters {
  /// A set does not show the unit if its width exceeds this multiple of both 1 and |x|.
  double loose_width = 100;
  /// An estimate within this factor of 1 is replaced by 1, and one within this factor of the
  /// sampled distance is final.
  double min_ratio = 30;
  /// While the cost shows no curvature, the sampled distance grows by this factor.
  double growth = 100;
  Index max_attempts = 12;
  /// The negative side is sampled only if it has this multiple of the room on the positive side.
  double side_ratio = 1.001;
  /// A term below this fraction of the others is a rounding error.
  double rounding = 1e3 * epsilon;
  /// A linear cost is resolved once it changes by this fraction of its value.
  double linear_resolution = 1e-4;
  /// At a minimum, the unit is at least this fraction of the distance at which the cost doubles.
  double min_doubling_fraction = 0.1;
};

/// Estimates the unit of a coordinate, for use near 0: the distance at which the linear and the
/// quadratic term of its owner's cost are equal.
class UnitEstimator {
 public:
  UnitEstimator(GameOracle& oracle, Vector profile, const UnitParameters& parameters = {})
      : oracle_{oracle}, parameters_{parameters}, profile_{std::move(profile)} {}

  /// A coordinate whose set shows its unit keeps its default without a play.
  [[nodiscard]] Vector run() {
    const ErasedGame& game = oracle_.game();
    Vector units = game.default_units;
    for (Index player = 0; player < game.layout().parts(); ++player) {
      std::optional<double> cost;
      for (Index k = game.layout().offset(player); k < game.layout().offset(player + 1); ++k) {
        if (units[k] == 1 &&
            game.widths[k] > parameters_.loose_width * std::max(1.0, std::abs(profile_[k]))) {
          cost = cost ? cost : read_reference(player);
          const double unit = estimate_unit(player, k, *cost);
          units[k] = unit > parameters_.min_ratio || unit < 1 / parameters_.min_ratio ? unit : 1;
        }
      }
    }
    game.sets.equalize(units);
    return units;
  }

 private:
  /// The player's cost, or 0 if the map is given.
  double read_reference(Index player) {
    if (!oracle_.game().gradient) {
      return oracle_.play(player, profile_);
    }
    return map_.size() > 0 || oracle_.evaluate_gradient(profile_, map_) ? 0 : infinity;
  }

  /// The cost along coordinate k, toward the side with more room. It shortens `distance` to that
  /// room.
  Expansion expand(Index player, Index k, double cost, double& distance) {
    const ErasedGame& game = oracle_.game();
    VectorRef action = game.layout().slice(profile_, player);
    const Index own = k - game.layout().offset(player);
    const Vector origin = game.layout().view(profile_, player);
    Vector step = Vector::Zero(origin.size());
    for (const double sign : {1.0, -1.0}) {
      Vector end = origin;
      end[own] += sign * distance;
      game.sets.factor(player).project(end);
      if (std::abs(end[own] - origin[own]) > parameters_.side_ratio * std::abs(step[own])) {
        step = end - origin;
      }
    }
    distance = std::abs(step[own]);
    const auto move_to = [&](double fraction) -> const Vector& {
      action = Vector{origin + fraction * step};
      game.sets.factor(player).project(action);
      return profile_;
    };
    Expansion expansion{.linear = infinity, .quadratic = infinity};
    if (!game.gradient) {
      const double rise = oracle_.play(player, move_to(1)) - cost;
      const double half_rise =
          std::isfinite(rise) ? oracle_.play(player, move_to(0.5)) - cost : rise;
      // Equal rises show a constant penalty, which stands for infinity.
      expansion = rise > 0 && half_rise == rise ? expansion : Expansion::fit(rise, 0.5, half_rise);
    } else if (Vector moved; oracle_.evaluate_gradient(move_to(1), moved)) {
      expansion.linear = step.dot(Vector{game.layout().view(map_, player)});
      expansion.quadratic =
          (step.dot(Vector{game.layout().view(moved, player)}) - expansion.linear) / 2;
    }
    action = origin;
    return expansion;
  }

  /// The unit nearest to 1 at which a linear cost is resolved. It says nothing about the scale on
  /// which constraints curve.
  [[nodiscard]] double choose_linear_unit(double rise, double unresolved, double forbidden) const {
    const bool is_informative =
        rise != 0 && forbidden > 0 && oracle_.game().constraints.convex_blocks().empty();
    return is_informative ? std::clamp(1.0, unresolved, std::max(unresolved, forbidden)) : 1;
  }

  double estimate_unit(Index player, Index k, double cost) {
    const double magnitude = std::abs(profile_[k]);
    double distance = working_length(magnitude, oracle_.game().widths[k]);
    double unresolved = 0;        // a distance over which the cost hardly changes
    double forbidden = infinity;  // a distance that the set or the cost's domain forbids
    for (Index attempt = 0; attempt < parameters_.max_attempts && std::isfinite(cost); ++attempt) {
      const double requested = distance;
      const auto [linear, quadratic] = expand(player, k, cost, distance);
      if (!std::isfinite(quadratic)) {
        forbidden = distance /= parameters_.min_ratio;
        continue;
      }
      forbidden = distance < requested / 2 ? distance : forbidden;
      if (std::abs(quadratic) <= parameters_.rounding * (std::abs(cost) + std::abs(linear))) {
        if (distance >= forbidden ||
            std::abs(linear) >= parameters_.linear_resolution * std::abs(cost)) {
          return choose_linear_unit(linear, unresolved, forbidden);
        }
        unresolved = distance;
        distance *= parameters_.growth;
        continue;
      }
      // At a minimum the linear term vanishes, and the size of the cost sets a lower limit.
      const double lower_limit = std::min(1.0, parameters_.min_doubling_fraction * distance *
                                                   std::sqrt(std::abs(cost / quadratic)));
      const double ratio = std::abs(linear / quadratic) / 2;
      const double estimate =
          std::min(forbidden, std::max({ratio > parameters_.rounding ? distance * ratio : 0,
                                        magnitude, lower_limit, unresolved}));
      if (estimate == 0 || (estimate > distance / parameters_.min_ratio &&
                            estimate < distance * parameters_.min_ratio)) {
        return estimate > 0 ? estimate : 1;
      }
      distance = estimate;
    }
    return 1;
  }

  GameOracle& oracle_;
  UnitParameters parameters_;
  Vector profile_;
  Vector map_;
};

}  // namespace nashkit::detail

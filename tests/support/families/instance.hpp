#pragma once

#include <functional>
#include <nashkit/core/status.hpp>
#include <string_view>

#include "tests/support/random_games.hpp"

namespace games {

using nashkit::Random;

/// A generated game whose equilibria are known without solving it.
struct Instance {
  Game game;
  Vector solution;  ///< One equilibrium.
  Vector start = {};
  Vector units = {};  ///< Of the coordinates; empty for ones.
  /// The equilibrium nearest to a profile, if there are several.
  std::function<Vector(const Vector&)> find_nearest = {};
  /// A profile that differs from `solution` only for player 0, and that differences mistake for
  /// optimal.
  Vector trap = {};

  [[nodiscard]] Vector compute_offset(const Vector& profile) const {
    return profile - (find_nearest ? find_nearest(profile) : solution);
  }

  /// The distance from an equilibrium, in the units, relative to the size of `solution`.
  [[nodiscard]] double compute_error(const Vector& profile) const {
    const Vector scales = units.size() > 0 ? units : Vector{Vector::Ones(solution.size())};
    return compute_offset(profile).cwiseQuotient(scales).norm() /
           std::max(solution.cwiseQuotient(scales).norm(), 1e-2);
  }
};

struct Family {
  std::string_view name;
  Instance (*generate)(Random& random);
  bool is_monotone = true;
  double accuracy = 1e-3;  ///< The relative error up to which an answer counts as right.
  nashkit::Status expected_status = nashkit::Status::converged;  ///< The status of `solve`.
};

inline double draw_log_uniform(Random& random, double lower, double upper) {
  return lower * std::pow(upper / lower, random.uniform());
}

inline Vector draw_uniform(Random& random, Index size, double lower, double upper) {
  Vector values(size);
  for (double& value : values) {
    value = random.uniform(lower, upper);
  }
  return values;
}

inline Game make_single_player_game(AnySet set, std::function<double(VectorView)> cost) {
  return from_player_costs(Sets{std::move(set)},
                           [cost = std::move(cost)](Index, VectorView x) { return cost(x); });
}

/// The root of an increasing function, by bisection.
inline double find_root(const std::function<double(double)>& function, double lower, double upper) {
  for (int halving = 0; halving < 100; ++halving) {
    const double middle = (lower + upper) / 2;
    (function(middle) > 0 ? upper : lower) = middle;
  }
  return lower;
}

/// The costs of a strongly monotone game whose map is `jacobian (x - center) + slope`.
struct QuadraticCosts {
  QuadraticCosts(const Sets& sets, Vector center_point, Random& random)
      : layout{sets},
        jacobian{detail::random_jacobian(Kind::strongly_monotone, layout, random)},
        center{std::move(center_point)},
        slope{Vector::Zero(center.size())} {}

  double operator()(Index player, VectorView x) const {
    double cost = 0;
    for (Index k = layout.offset(player); k < layout.offset(player + 1); ++k) {
      double rate = slope[k];
      for (Index j = 0; j < x.size(); ++j) {
        const bool is_own = j >= layout.offset(player) && j < layout.offset(player + 1);
        rate += jacobian(k, j) * (is_own ? x[j] / 2 - center[j] : x[j] - center[j]);
      }
      cost += rate * x[k];
    }
    return cost;
  }

  nashkit::Layout layout;
  Matrix jacobian;
  Vector center;
  Vector slope;
};

/// From 2 to `max_players` cubes, each of up to `max_dimension` coordinates.
inline Sets draw_cubes(Random& random, Index max_players, Index max_dimension, double lower,
                       double upper) {
  Sets sets;
  for (Index count = 2 + random.below(max_players - 1); count > 0; --count) {
    const Index size = 1 + random.below(max_dimension);
    sets.emplace_back(Box{Vector::Constant(size, lower), Vector::Constant(size, upper)});
  }
  return sets;
}

}  // namespace games

#pragma once

#include <nashkit/sets/ball.hpp>
#include <nashkit/sets/polytope.hpp>
#include <nashkit/sets/product_set.hpp>

#include "tests/support/games.hpp"

namespace games {

/// Easy games in awkward dress: odd units, loose bounds and degenerate sets.
inline std::vector<Known> awkward() {
  const Known g = plain();
  const auto scaled = [](const Known& known, double first, double rest) {
    return distorted(known.game,
                     [=](Index i, double cost) { return cost * (i == 0 ? first : rest); });
  };
  const auto duopoly = [](double most) {
    return from_player_costs(Sets(2, Box{0, most}),
                             [](Index i, VectorView x) { return x[i] * (x.sum() - 3); });
  };
  const auto alone = [](AnySet set, std::function<double(VectorView)> cost) {
    return from_player_costs(Sets{std::move(set)}, [=](Index, VectorView x) { return cost(x); });
  };
  const auto nearest = [&](AnySet set, const Vector& target) {
    return alone(std::move(set), [=](VectorView x) { return (x - target).squaredNorm(); });
  };
  const Game steep = from_player_costs(Sets(2, Box{0, 100}), [](Index i, VectorView x) {
    return std::exp(x[i] - 1) + x[i] * (x.sum() - 4);
  });
  const Game idle =
      from_player_costs(Sets{Box{0, 1e6}, Box{0, 10}, Box{-1e6, 1e6}},
                        [](Index i, VectorView x) { return x[i] * (x.sum() + (i == 0 ? 1 : -3)); });
  const Game fixed =
      from_player_costs(Sets{Box{{0.4, 0}, {0.4, 1}}, nashkit::Simplex{1}},
                        [](Index, VectorView x) { return std::pow(x[1] - x[0] / 2 * x[2], 2); });
  const Game round =
      from_player_costs(Sets(2, Box{-2, 2}), [](Index i, VectorView x) {
        return std::pow(x[i] - 3 - static_cast<double>(i), 2);
      }).subject_to(1, [](VectorView x, VectorRef value) { value[0] = x.squaredNorm() - 1; });
  const nashkit::Polytope triangle{Matrix{{-1, 0}, {0, -1}, {1, 2}}, vector({0, 0, 2})};
  const nashkit::Polytope plane{Matrix{{1, 1, 1}, {-1, -1, -1}, {-1, 0, 0}, {0, -1, 0}, {0, 0, -1}},
                                vector({1, -1, 0, 0, 0})};
  return {
      g,
      {"costs in other units", scaled(g, 1e6, 1e-6), g.solution},
      {"costs + 1000", distorted(g.game, [](Index, double cost) { return cost + 1000; }),
       g.solution},
      {"duopoly on [0, 1e6]", duopoly(1e6), vector({1, 1})},
      {"duopoly on [0, inf)", duopoly(infinity), vector({1, 1})},
      {"cournot5 on [1, 1e6]", cournot5(1e6).game, cournot5().solution},
      {"exponential on [0, 100]", steep, vector({1, 1})},
      {"loose and tight bounds", idle, vector({0, 1, 1})},
      {"river, costs * 1e-6", scaled(river(), 1e-6, 1e-6), river().solution,
       1e-6 * river().multipliers},
      {"river, costs * 1e6", scaled(river(), 1e6, 1e6), river().solution,
       1e6 * river().multipliers},
      river(vector({1e3, 1e-3})),
      {"uneven budget", nearest(nashkit::Budget{{0, 0, 0}, {1, 100, 100}, 60}, vector({9, 40, 30})),
       vector({1, 34.5, 24.5})},
      {"unbounded and bilinear",
       from_player_costs(
           Sets(2, Box{-infinity, infinity}),
           [](Index i, VectorView x) { return (i == 0 ? 1 : -1) * (x[0] - 2) * (x[1] + 30); }),
       vector({2, -30})},
      {"curvatures from 1e4 to 1e-3",
       alone(Box{{-10, -10, -10}, {10, 10, 10}},
             [](VectorView x) {
               return (x - vector({1, 2, 3})).cwiseAbs2().dot(vector({1e4, 1, 1e-3}));
             }),
       vector({1, 2, 3})},
      {"fixed coordinates", fixed, vector({0.4, 0.2, 1})},
      {"ball", nearest(nashkit::Ball{{1, 1}, 1}, vector({4, 5})), vector({1.6, 1.8})},
      {"triangle", nearest(triangle, vector({2, 1})), vector({1.6, 0.2})},
      {"plane", nearest(plane, vector({0.9, 0.5, -0.2})), vector({0.7, 0.3, 0})},
      {"product",
       nearest(nashkit::ProductSet{Box{0, 1}, nashkit::Simplex{3}}, vector({2, 0.9, 0.5, -0.2})),
       vector({1, 0.7, 0.3, 0})},
      {"convex constraint", round, vector({0.6, 0.8}), vector({4})},
  };
}

/// The plain game with actions in units of 1e-3 and 1e6, owned by one player or by two.
inline Game in_other_units(bool one_player) {
  const Costs costs = [one_player, inner = plain().game.costs()](VectorView x, VectorRef cost) {
    Eigen::Vector2d both;
    inner(Eigen::Vector2d{x[0] * 1e3, x[1] * 1e-6}, both);
    cost = one_player ? Vector::Constant(1, both.sum()) : Vector{both};
  };
  return {one_player ? Sets{Box{{0, 0}, {1e-3, 1e6}}} : Sets{Box{0, 1e-3}, Box{0, 1e6}}, costs};
}

/// Costs that are exact, but rounded or not smooth.
inline std::vector<Known> rough() {
  const Known cournot = cournot5();
  const Game kinked = from_player_costs(Sets(2, Box{0, 1}), [](Index i, VectorView x) {
    return std::pow(x[i] - x[1 - i] / 4 - 0.3, 2) + (i == 0 ? 5 * std::abs(x[0] - 0.8) : 0);
  });
  const Game cornered{
      Sets(2, Box{{0, 0}, {1, 1}}), [](VectorView x, VectorRef cost) {
        const auto own = [&](Index k) { return std::pow(x[k] - x[(k + 2) % 4] / 4 - 0.3, 2); };
        cost << own(0) + own(1) + std::abs(x[0] - 0.6), own(2) + own(3) + 5 * std::abs(x[3] - 0.2);
      }};
  return {
      {"kinks beside smooth coordinates", cornered, vector({0.6, 0.35, 0.45, 0.2})},
      {"float costs",
       distorted(cournot.game, [](Index, double cost) { return static_cast<float>(cost); }),
       cournot.solution},
      {"float costs, loose bounds",
       distorted(cournot5(1e6).game, [](Index, double cost) { return static_cast<float>(cost); }),
       cournot.solution},
      {"metered costs, loose bounds",
       distorted(cournot5(1e9).game,
                 [](Index, double cost) { return std::round(1e4 * cost) / 1e4; }),
       cournot.solution},
      {"costs + 1e12", distorted(cournot.game, [](Index, double cost) { return cost + 1e12; }),
       cournot.solution},
      {"kink", kinked, vector({0.8, 0.5})},
  };
}

}  // namespace games

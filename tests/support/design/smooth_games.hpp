#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <nashkit/core/random.hpp>

#include "tests/support/design/problem.hpp"

namespace design {

/// A game of two players on the unit square: each follows the other along a line, under oblique
/// ripples.
inline std::function<Vector(VectorView)> make_rippled_game(std::uint64_t seed) {
  return [seed](VectorView x) {
    nashkit::Random random{seed, 'g'};
    Vector costs(2);
    for (Index player = 0; player < 2; ++player) {
      const double slope = random.uniform(-0.6, 0.6);
      const double reply = random.uniform(0.3, 0.7) + slope * (x[1 - player] - 0.5);
      costs[player] = std::pow(x[player] - reply, 2) + random.uniform(-0.3, 0.3) * x[1 - player];
      for (Index ripple = 0; ripple < 3; ++ripple) {
        double phase = random.uniform(0, 6.3);
        phase += random.uniform(-7, 7) * x[0];
        phase += random.uniform(-7, 7) * x[1];
        costs[player] += 0.02 * std::sin(phase);
      }
    }
    return costs;
  };
}

}  // namespace design

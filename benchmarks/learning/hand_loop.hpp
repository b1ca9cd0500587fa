#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <random>
#include <vector>

namespace speed {

using nashkit::Index;
using nashkit::Vector;
using nashkit::VectorView;

/// A cheap cost: each player is drawn to 0.3, and pushed a little by the next on a ring.
struct Ring {
  Index size;

  double operator()(Index player, const VectorView& a) const {
    const Index first = player * size;
    const Index next = first + size < a.size() ? first + size : 0;
    double cost = 0.1 * a[first] * a[next];
    for (Index k = first; k < first + size; ++k) {
      cost += a[k] * (a[k] - 0.6);
    }
    return cost;
  }
};

/// One-point play on unit boxes, as one would write it without a library.
inline Vector hand_loop(Index players, Index size, Index rounds) {
  const Ring cost{size};
  // NOLINTNEXTLINE(bugprone-random-generator-seed): benchmarks must repeat
  std::mt19937_64 generator{1};
  std::normal_distribution<double> normal;
  Vector mean = Vector::Constant(players * size, 0.5);
  Vector action = mean;
  const VectorView view = action;
  for (Index t = 1; t <= rounds; ++t) {
    const double beta = std::pow(t, -0.76);
    const double sigma = std::pow(t, -0.25);
    for (Index k = 0; k < mean.size(); ++k) {
      action[k] = mean[k] + sigma * normal(generator);
    }
    for (Index i = 0; i < players; ++i) {
      const double weight = beta * cost(i, view) / (sigma * sigma);
      for (Index k = i * size; k < (i + 1) * size; ++k) {
        mean[k] = std::clamp(mean[k] - weight * (action[k] - mean[k]), 0.0, 1.0);
      }
    }
  }
  return mean;
}

/// The textbook projection onto the simplex.
inline void project_by_sorting(Vector& x, std::vector<double>& sorted) {
  sorted.assign(x.begin(), x.end());
  std::ranges::sort(sorted, std::greater{});
  double sum = -1;
  double shift = 0;
  for (std::size_t k = 0; k < sorted.size(); ++k) {
    sum += sorted[k];
    shift = sorted[k] > sum / static_cast<double>(k + 1) ? sum / static_cast<double>(k + 1) : shift;
  }
  x = (x.array() - shift).max(0.0);
}

}  // namespace speed

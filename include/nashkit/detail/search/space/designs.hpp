#pragma once

#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <utility>

/// Points that fill the unit cube, one to a row.
namespace nashkit::detail {

inline Index find_next_prime(Index number) {
  for (Index candidate = number + 1;; ++candidate) {
    Index divisor = 2;
    while (candidate % divisor != 0) {
      ++divisor;
    }
    if (divisor == candidate) {
      return candidate;
    }
  }
}

/// Kronecker's sequence frac(shift + k sqrt(prime_j)), of which any first part is even too.
inline Matrix generate_kronecker_sample(Index count, Index dimension, Random& random) {
  Matrix points(count, dimension);
  for (Index j = 0, prime = 2; j < dimension; ++j, prime = find_next_prime(prime)) {
    const double step = std::sqrt(static_cast<double>(prime));
    double position = random.uniform();
    for (Index k = 0; k < count; ++k) {
      position += step;
      points(k, j) = position -= std::floor(position);
    }
  }
  return points;
}

/// A Latin hypercube whose points are pushed apart, by keeping the swaps that lower the sum of
/// distance^-8 over its pairs.
inline Matrix generate_latin_hypercube(Index count, Index dimension, Random& random) {
  Matrix points(count, dimension);
  for (Index j = 0; j < dimension; ++j) {
    for (Index k = 0; k < count; ++k) {
      points(k, j) = (static_cast<double>(k) + random.uniform()) / static_cast<double>(count);
      std::swap(points(k, j), points(random.below(k + 1), j));
    }
  }
  Eigen::ArrayXd squares(count);
  const auto compute_energy = [&](Index row) {
    squares.setZero();
    for (Index j = 0; j < dimension; ++j) {
      squares += (points.col(j).array() - points(row, j)).square();
    }
    squares[row] = infinity;
    return squares.square().square().inverse().sum();
  };
  for (Index attempt = 0; attempt < 2000; ++attempt) {
    const Index a = random.below(count);
    const Index b = random.below(count);
    const Index j = random.below(dimension);
    const double before = compute_energy(a) + compute_energy(b);
    std::swap(points(a, j), points(b, j));
    if (compute_energy(a) + compute_energy(b) > before) {
      std::swap(points(a, j), points(b, j));
    }
  }
  return points;
}

}  // namespace nashkit::detail

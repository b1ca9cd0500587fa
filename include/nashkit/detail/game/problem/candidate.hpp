#pragma once

#include <nashkit/core/types.hpp>

namespace nashkit::detail {

/// A proposed equilibrium: the actions a, and the multipliers y of the shared constraints.
struct Candidate {
  Vector profile;
  Vector multipliers;
};

/// A point z = (a, y), with the field F(z) = (M(a) + Dg(a)' y, -g(a)) of the KKT conditions.
struct Iterate {
  Vector z;
  Vector field;
};

inline Vector concatenate(const VectorView& first, const VectorView& second) {
  Vector whole(first.size() + second.size());
  whole.head(first.size()) = first;
  whole.tail(second.size()) = second;
  return whole;
}

/// Splits z = (a, y) after the `dimension` coordinates of a.
inline Candidate make_candidate(const Vector& z, Index dimension) {
  return {.profile = z.head(dimension), .multipliers = z.tail(z.size() - dimension)};
}

}  // namespace nashkit::detail

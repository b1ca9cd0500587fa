#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/sets/centered_adapter.hpp>
#include <nashkit/detail/sets/describe_set.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <nashkit/sets/concepts.hpp>
#include <vector>

namespace nashkit::detail {

/// Makes loading fail unless the saved state is of the same set. A polyhedron is identified by its
/// data, and any other set by its projections of points at many distances.
template <ConvexSet Set>
void expect_set(Archive& archive, const Set& set) {
  const Polyhedron polyhedron = describe_set(set);
  std::vector<double> rows;
  for (const Polyhedron::Row& row : polyhedron.rows) {
    rows.insert(rows.end(), {row.lower, row.upper});
    for (const auto [column, value] : row.terms) {
      rows.insert(rows.end(), {static_cast<double>(column), value});
    }
  }
  archive.expect("action set", polyhedron.lower, polyhedron.upper, rows, polyhedron.is_exact);
  if (polyhedron.is_exact) {
    return;
  }
  constexpr Index direction_count = 4;
  constexpr double tolerance = 1e-12;
  const Vector center = get_center(set);
  Random random{set.dimension()};
  Vector point(set.dimension());
  Vector sums(direction_count);
  for (const double distance : {1e-9, 1e-6, 1e-3, 1.0, 1e3, 1e6, 1e9}) {
    for (double& sum : sums) {
      for (Index k = 0; k < point.size(); ++k) {
        point[k] = center[k] + distance * random.normal();
      }
      set.project(point);
      sum = 0;
      for (const double coordinate : point) {
        sum += random.normal() * coordinate;
      }
    }
    archive.expect_near("action set", sums, tolerance * std::max(distance, 1.0));
  }
}

}  // namespace nashkit::detail

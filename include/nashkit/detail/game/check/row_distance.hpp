#pragma once

#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/problem/kkt_system.hpp>
#include <nashkit/detail/game/problem/stencil.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <vector>

namespace nashkit::detail {

/// The root mean square, in sizes of the coordinates, of the shortest move that meets every
/// violated or priced linear row exactly. If rows are nearly dependent, a small violation does not
/// bound it. It is 0 if there are too many rows to orthogonalise.
inline double measure_row_distance(const KktSystem& system) {
  constexpr double min_independence = 1e-10;
  constexpr double max_operations = 1e8;
  const SharedConstraints& constraints = system.map().game().constraints;
  const Vector& values = system.map().values();
  const Vector& multipliers = system.candidate().multipliers;
  const Vector& sizes = system.sizes();
  Vector targets = values.cwiseMax(constraints.lower()).cwiseMin(constraints.upper());
  std::vector<Index> columns(values.size(), -1);
  Index count = 0;
  for (Index row = 0; row < values.size(); ++row) {
    if (multipliers[row] != 0) {
      targets[row] = (multipliers[row] > 0 ? constraints.upper() : constraints.lower())[row];
    }
    columns[row] =
        targets[row] == constraints.lower()[row] || targets[row] == constraints.upper()[row]
            ? count++
            : -1;
  }
  if (count < 2 || static_cast<double>(count * count * sizes.size()) > max_operations) {
    return 0;
  }
  Matrix normals = Matrix::Zero(sizes.size(), count);
  Vector moves = Vector::Zero(count);
  Vector roundings = moves;
  for (const SharedConstraints::Entry& entry : constraints.entries()) {
    if (const Index column = columns[entry.row]; column >= 0) {
      normals(entry.column, column) += entry.value * sizes[entry.column];
      moves[column] = targets[entry.row] - values[entry.row];
      roundings[column] +=
          relative_rounding * std::abs(entry.value * system.candidate().profile[entry.column]);
    }
  }
  // Gram-Schmidt. A row's move is what the earlier rows' moves leave of its violation.
  for (Index column = 0; column < count; ++column) {
    auto normal = normals.col(column);
    const double original_norm = normal.norm();
    for (Index earlier = 0; earlier < column; ++earlier) {
      const double overlap = normal.dot(normals.col(earlier));
      normal -= overlap * normals.col(earlier);
      moves[column] -= overlap * moves[earlier];
    }
    const double scale = normal.norm() > min_independence * original_norm ? 1 / normal.norm() : 0;
    normal *= scale;
    moves[column] *= std::abs(moves[column]) > roundings[column] ? scale : 0;
  }
  return moves.norm() / std::sqrt(static_cast<double>(sizes.size()));
}

}  // namespace nashkit::detail

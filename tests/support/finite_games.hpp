#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <numbers>

namespace tables {

using nashkit::Index;
using nashkit::Matrix;
using nashkit::Vector;

inline Matrix draw_uniform_table(Index size, nashkit::Random& random) {
  return Matrix::NullaryExpr(size, size, [&] { return random.uniform(); });
}

/// Close to a sample of a Gaussian process with variance 1 and a squared exponential kernel, whose
/// length scale is in actions.
inline Matrix draw_smooth_table(Index size, double length_scale, nashkit::Random& random) {
  constexpr Index wave_count = 100;
  Matrix table = Matrix::Zero(size, size);
  for (Index wave = 0; wave < wave_count; ++wave) {
    const double row_frequency = random.normal() / length_scale;
    const double column_frequency = random.normal() / length_scale;
    const double phase = random.uniform(0, 2 * std::numbers::pi);
    for (Index entry = 0; entry < table.size(); ++entry) {
      const auto [column, row] = std::div(entry, size);
      table(row, column) += std::sqrt(2.0 / wave_count) *
                            std::cos(row_frequency * static_cast<double>(row) +
                                     column_frequency * static_cast<double>(column) + phase);
    }
  }
  return table;
}

/// The first player picks a row and pays `first`, and the second a column and pays `second`.
struct Bimatrix {
  [[nodiscard]] bool has_pure_equilibrium() const {
    for (Index column = 0; column < first.cols(); ++column) {
      Index row = 0;
      first.col(column).minCoeff(&row);
      if (second(row, column) == second.row(row).minCoeff()) {
        return true;
      }
    }
    return false;
  }

  /// The most that a player gains by deviating, as a share of the range of its costs.
  [[nodiscard]] double compute_exploitability(const Vector& rows, const Vector& columns) const {
    const Vector row_costs = first.lazyProduct(columns);
    const Vector column_costs = second.transpose().lazyProduct(rows);
    return std::max(
        (rows.dot(row_costs) - row_costs.minCoeff()) / (first.maxCoeff() - first.minCoeff()),
        (columns.dot(column_costs) - column_costs.minCoeff()) /
            (second.maxCoeff() - second.minCoeff()));
  }

  Matrix first;
  Matrix second;
};

/// A smooth 30 x 30 game with no pure equilibrium.
inline Bimatrix draw_cyclic_game(Index seed, bool is_zero_sum) {
  nashkit::Random random{seed, 'm'};
  while (true) {
    const Matrix first = draw_smooth_table(30, 6, random);
    if (Bimatrix game{.first = first,
                      .second = is_zero_sum ? Matrix{-first} : draw_smooth_table(30, 6, random)};
        !game.has_pure_equilibrium()) {
      return game;
    }
  }
}

}  // namespace tables

// Times each factorisation that `solve` has of its own beside Eigen's. Each time includes one
// solve.

#include <fmt/format.h>

#include <Eigen/QR>
#include <Eigen/SparseLU>
#include <functional>
#include <nashkit/core/random.hpp>
#include <nashkit/detail/numerics/least_squares.hpp>
#include <nashkit/detail/numerics/sparse_ldu.hpp>
#include <string_view>
#include <vector>

#include "benchmarks/support/measure.hpp"
#include "examples/support/command_line.hpp"

namespace {

using nashkit::Index;
using nashkit::Matrix;
using nashkit::Vector;
namespace detail = nashkit::detail;

Matrix make_normal_matrix(Index row_count, Index column_count) {
  Matrix matrix(row_count, column_count);
  nashkit::Random{row_count, column_count}.fill_normal(Vector::Map(matrix.data(), matrix.size()));
  return matrix;
}

void compare_solvers(std::string_view name, const std::function<Vector()>& own,
                     const std::function<Vector()>& eigen) {
  support::check_option(own().isApprox(eigen(), 1e-6), "the solutions of {} differ", name);
  const double own_seconds = support::seconds_for([&] { support::keep(own()); }, 0.15);
  const double eigen_seconds = support::seconds_for([&] { support::keep(eigen()); }, 0.15);
  fmt::print("| {} | {:.3g} | {:.3g} | {:.1f} |\n", name, 1e3 * own_seconds, 1e3 * eigen_seconds,
             eigen_seconds / own_seconds);
}

/// Eigen's must pivot, because secants can be dependent.
void compare_least_squares(Index row_count, Index column_count) {
  const Matrix matrix = make_normal_matrix(row_count, column_count);
  const Vector right_side = make_normal_matrix(row_count, 1);
  Eigen::ColPivHouseholderQR<Matrix> eigen;
  compare_solvers(
      fmt::format("`solve_least_squares`, `ColPivHouseholderQR`: {} x {}", row_count, column_count),
      [&] {
        Vector residual = -right_side;
        return detail::solve_least_squares(matrix, residual);
      },
      [&]() -> Vector { return eigen.compute(matrix).solve(right_side); });
}

/// The augmented system of players on a ring, with half as many active rows of three entries. Both
/// analyse the pattern beforehand.
void compare_sparse_lu(int player_count) {
  const int size = player_count + player_count / 2;
  nashkit::Random random{player_count};
  std::vector<Eigen::Triplet<double>> entries;
  for (int player = 0; player < player_count; ++player) {
    entries.emplace_back(player, (player + 1) % player_count, 0.3);
    entries.emplace_back((player + 1) % player_count, player, -0.1);
  }
  for (int row = player_count; row < size; ++row) {
    for (int count = 0; count < 3; ++count) {
      const auto column = static_cast<int>(random.below(player_count));
      entries.emplace_back(column, row, random.uniform(0.5, 1.5));
      entries.emplace_back(row, column, -entries.back().value());
    }
  }
  Eigen::SparseMatrix<double> matrix(size, size);
  matrix.setFromTriplets(entries.begin(), entries.end());
  const Vector diagonal = Vector::Ones(size);
  matrix += diagonal.asDiagonal();
  matrix.makeCompressed();
  const Vector right_side = make_normal_matrix(size, 1);
  detail::SparseLdu<> own;
  own.analyze(size, entries);
  Eigen::SparseLU<Eigen::SparseMatrix<double>> eigen;
  eigen.analyzePattern(matrix);
  compare_solvers(
      fmt::format("`SparseLdu`, `SparseLU`: {}", size),
      [&] {
        support::keep(own.factor(diagonal, entries));
        Vector solution = right_side;
        own.solve_in_place(solution);
        return solution;
      },
      [&]() -> Vector {
        eigen.factorize(matrix);
        return eigen.solve(right_side);
      });
}

}  // namespace

int main(int argc, char** argv) {
  return support::run(argc, argv, "Times the factorisations of solve beside Eigen's.", {}, [] {
    fmt::print("| Routines and size | Own, ms | Eigen's, ms | Speed-up |\n|---|--:|--:|--:|\n");
    compare_least_squares(10, 5);
    compare_least_squares(100, 20);
    compare_least_squares(2000, 40);
    for (const int player_count : {100, 1000}) {
      compare_sparse_lu(player_count);
    }
  });
}

// Times each of the library's own dense routines beside the Eigen expression that could replace it.

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <array>
#include <nashkit/core/random.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/numerics/vector_exp.hpp>
#include <string_view>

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

/// Operands of order `size`, and the results that the routines overwrite.
struct Operands {
  static constexpr Index dimension = 11;

  explicit Operands(Index size)
      : square{make_normal_matrix(size, size)},
        covariance{square * square.transpose() + Matrix::Identity(size, size)},
        lower{detail::factor_with_jitter(covariance, 1e-12)},
        points{make_normal_matrix(size, dimension)},
        point{make_normal_matrix(dimension, 1)},
        vector{make_normal_matrix(size, 1).cwiseAbs()},
        result{square},
        vector_result{vector} {}

  Matrix square;
  Matrix covariance;
  Matrix lower;
  Matrix points;
  Vector point;
  Vector vector;
  Matrix result;
  Vector vector_result;
};

using Routine = void (*)(Operands&);

struct Comparison {
  std::string_view name;
  Routine own;
  Routine eigen;
};

constexpr std::array comparisons{
    Comparison{"add_product",
               [](Operands& x) { detail::add_product(x.result, x.square, x.lower, 1); },
               [](Operands& x) { x.result.noalias() += x.square * x.lower.transpose(); }},
    Comparison{"add_gram", [](Operands& x) { detail::add_gram(x.result, x.square, 1); },
               [](Operands& x) { x.result.selfadjointView<Eigen::Lower>().rankUpdate(x.square); }},
    Comparison{"multiply_lower",
               [](Operands& x) { x.result = detail::multiply_lower(x.lower, x.square); },
               [](Operands& x) {
                 x.result.noalias() = x.lower.triangularView<Eigen::Lower>() * x.square.transpose();
               }},
    Comparison{"whiten_rows",
               [](Operands& x) {
                 x.result = x.square;
                 detail::whiten_rows(x.lower, x.result);
               },
               [](Operands& x) {
                 x.result = x.square;
                 x.lower.transpose().triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(
                     x.result);
               }},
    Comparison{"factor_in_place",
               [](Operands& x) {
                 x.result = x.covariance;
                 support::keep(detail::factor_in_place<double>(x.result));
               },
               [](Operands& x) {
                 x.result = x.covariance;
                 support::keep(Eigen::LLT<Eigen::Ref<Matrix>>{x.result});
               }},
    Comparison{"multiply_into",
               [](Operands& x) {
                 detail::multiply_into(x.points, x.point.data(), x.vector_result.data());
               },
               [](Operands& x) { x.vector_result.noalias() = x.points * x.point; }},
    Comparison{"compute_distances",
               [](Operands& x) { support::keep(detail::compute_distances(x.points, x.point)); },
               [](Operands& x) {
                 support::keep(Vector{(x.points.rowwise() - x.point.transpose()).rowwise().norm()});
               }},
    Comparison{
        "multiply_by_exp_of_minus",
        [](Operands& x) {
          x.vector_result = x.vector;
          detail::multiply_by_exp_of_minus(x.vector_result, x.vector);
        },
        [](Operands& x) { x.vector_result = x.vector.array() * (-x.vector.array()).exp(); }}};

double time_routine(Routine routine, Operands& operands) {
  constexpr double time_budget = 0.1;
  return support::seconds_for(
      [&] {
        routine(operands);
        support::keep(operands);
      },
      time_budget);
}

}  // namespace

int main(int argc, char** argv) {
  return support::run(argc, argv, "Time the dense routines beside Eigen's.", {}, [] {
    std::array operands{Operands{20}, Operands{200}, Operands{1000}};
    fmt::print("| Routine | n = 20 | Speed-up | n = 200 | Speed-up | n = 1000 | Speed-up |\n");
    fmt::print("|---|--:|--:|--:|--:|--:|--:|\n");
    for (const Comparison& comparison : comparisons) {
      fmt::print("| `{}` |", comparison.name);
      for (Operands& x : operands) {
        const double own = time_routine(comparison.own, x);
        const double eigen = time_routine(comparison.eigen, x);
        fmt::print(" {:.3g} {} | {:.1f} |", own * (own < 1e-3 ? 1e6 : 1e3),
                   own < 1e-3 ? "µs" : "ms", eigen / own);
      }
      fmt::print("\n");
    }
  });
}

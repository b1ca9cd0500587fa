#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/affine_vi/operators.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Solves (D + B' B) x = r for a positive diagonal D, by preconditioned conjugate gradients on the
/// Schur complement I + B D^-1 B' [Hestenes1952]. Its conditioning is that of the rows of B,
/// however long they are.
class SchurIteration {
 public:
  void reset(const Vector& diagonal, Index row_count, std::vector<RowEntry> entries) {
    inverse_diagonal_ = diagonal.cwiseInverse();
    entries_ = std::move(entries);
    preconditioner_.setOnes(row_count);
    for (const RowEntry& entry : entries_) {
      preconditioner_[entry.row] += entry.value * entry.value * inverse_diagonal_[entry.column];
    }
    preconditioner_ = preconditioner_.cwiseInverse();
  }

  /// Returns none if it does not converge.
  [[nodiscard]] std::optional<Vector> solve(const Vector& right_side) const {
    constexpr Index max_iterations = 2000;
    constexpr double tolerance = 1e-13;
    // The iteration updates x = D^-1 (r - B' y) along with y, and the residual is B x - y.
    Vector x = inverse_diagonal_.cwiseProduct(right_side);
    Vector residual = Vector::Zero(preconditioner_.size());
    add_product_with_rows(x, residual);
    Vector direction = preconditioner_.cwiseProduct(residual);
    double energy = residual.dot(direction);
    const double target = tolerance * tolerance * energy;
    Vector step(x.size());
    Vector product;
    for (Index iteration = 0; energy > target; ++iteration) {
      if (iteration == max_iterations) {
        return std::nullopt;
      }
      step.setZero();
      for (const RowEntry& entry : entries_) {
        step[entry.column] += entry.value * direction[entry.row];
      }
      step.array() *= inverse_diagonal_.array();
      add_product_with_rows(step, product = direction);
      const double length = energy / direction.dot(product);
      x -= length * step;
      residual -= length * product;
      product = preconditioner_.cwiseProduct(residual);
      const double previous = std::exchange(energy, residual.dot(product));
      direction = product + energy / previous * direction;
    }
    return x;
  }

 private:
  void add_product_with_rows(const Vector& x, Vector& sum) const {
    for (const RowEntry& entry : entries_) {
      sum[entry.row] += entry.value * x[entry.column];
    }
  }

  Vector inverse_diagonal_;
  Vector preconditioner_;
  std::vector<RowEntry> entries_;
};

}  // namespace nashkit::detail

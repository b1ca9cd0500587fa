#pragma once

#include <nashkit/core/types.hpp>

namespace nashkit::detail {

/// One coefficient of A, and the coefficient of C at the same position.
struct RowEntry {
  Index row;
  Index column;
  double value;
  double priced_value = 0;
};

/// The matrices of an affine variational inequality J x + q + C' y = 0, lower <= A x <= upper. C
/// differs from A only if a row does not bind every player. The last n rows of both are the
/// identity, for the bounds on x, and are not stored.
class AffineOperators {
 public:
  virtual ~AffineOperators() = default;

  [[nodiscard]] virtual Vector multiply_jacobian(const Vector& x) const = 0;
  /// A x, or C x if `is_priced`.
  [[nodiscard]] virtual Vector multiply_rows(const Vector& x, bool is_priced) const = 0;
  /// C' y.
  [[nodiscard]] virtual Vector multiply_prices(const Vector& y) const = 0;

  /// Factors J + shift I + C' diag(weights) A, unless that is the current factorisation.
  [[nodiscard]] bool update_factorization(double shift, const Vector& weights) {
    if (shift != shift_ || weights.size() != weights_.size() || weights != weights_) {
      shift_ = shift;
      weights_ = weights;
      is_factored_ = factor(shift, weights);
    }
    return is_factored_;
  }

  /// Whether `solve` iterates, which the extreme weights of an interior-point method slow down.
  [[nodiscard]] virtual bool is_iterative() const { return false; }

  /// Solves with the factored matrix.
  [[nodiscard]] virtual Vector solve(Vector right_side) const = 0;

 private:
  [[nodiscard]] virtual bool factor(double shift, const Vector& weights) = 0;

  double shift_ = 0;
  Vector weights_;
  bool is_factored_ = false;
};

}  // namespace nashkit::detail

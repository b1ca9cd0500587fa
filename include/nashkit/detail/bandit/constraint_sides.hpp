#pragma once

#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/sets/box.hpp>
#include <vector>

namespace nashkit::detail {

/// Rows `lower <= value <= upper` as constraints sign (value - limit) <= 0, each with one price. An
/// equality has one side, whose price is free. The lower side of a range follows all first sides.
class ConstraintSides {
 public:
  ConstraintSides(const VectorView& lower, const VectorView& upper) : row_count_{lower.size()} {
    for (Index row = 0; row < row_count_; ++row) {
      const bool has_upper = upper[row] < infinity;
      sides_.push_back({.row = row,
                        .sign = has_upper ? 1.0 : -1.0,
                        .limit = has_upper ? upper[row] : lower[row],
                        .is_equality = lower[row] == upper[row]});
    }
    for (Index row = 0; row < row_count_; ++row) {
      if (lower[row] < upper[row] && std::isfinite(upper[row] - lower[row])) {
        sides_.push_back({.row = row, .sign = -1, .limit = lower[row], .is_equality = false});
      }
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(sides_); }
  [[nodiscard]] Index get_row_index(Index side) const { return sides_[side].row; }

  /// The set of the sides' prices.
  [[nodiscard]] Box make_price_set() const {
    Vector lower(size());
    for (Index j = 0; j < size(); ++j) {
      lower[j] = sides_[j].is_equality ? -infinity : 0;
    }
    return {lower, Vector::Constant(size(), infinity)};
  }

  /// g(a): how far the rows' values exceed each side. A row without bounds always has slack. The
  /// expression refers to `values`.
  [[nodiscard]] auto compute_excess(const VectorView& values) const {
    return Vector::NullaryExpr(size(), [this, &values](Index index) {
      const Side& side = sides_[index];
      return std::isfinite(side.limit) ? side.sign * (values[side.row] - side.limit) : -1;
    });
  }

  /// Writes the rows' signed multipliers.
  void merge_prices(const Vector& prices, Vector& multipliers) const {
    multipliers.setZero(row_count_);
    for (Index j = 0; j < size(); ++j) {
      multipliers[sides_[j].row] += sides_[j].sign * prices[j];
    }
  }

  /// The inverse of `merge_prices`, once projected onto `make_price_set()`.
  [[nodiscard]] Vector split_multipliers(const Vector& multipliers) const {
    Vector prices(size());
    for (Index j = 0; j < size(); ++j) {
      prices[j] = sides_[j].sign * multipliers[sides_[j].row];
    }
    return prices;
  }

 private:
  struct Side {
    Index row;
    double sign;
    double limit;
    bool is_equality;
  };

  Index row_count_;
  std::vector<Side> sides_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/numerics/affine_vi/operators.hpp>  // IWYU pragma: keep
#include <nashkit/detail/numerics/affine_vi/schur_iteration.hpp>
#include <nashkit/detail/numerics/sparse_ldu.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

struct SparseOperatorParameters {
  /// A factorisation with more operations for each entry costs more than an iterative solve.
  double max_operations_per_entry = 500;
  /// The analysed pattern is kept while it has at most this multiple of the rows that are needed.
  double max_pattern_excess = 1.25;
};

/// Sparse matrices, factored as the augmented system [J + D, C'; A, -1 / weights] of the rows with
/// positive weights. A dense row then causes no fill. Rows with no structure do, and if J is
/// diagonal they are solved iteratively.
template <class Factorization = SparseLdu<>>
class SparseOperators final : public AffineOperators {
 public:
  SparseOperators(Index size, std::vector<RowEntry> jacobian, Index row_count,
                  std::vector<RowEntry> entries, const SparseOperatorParameters& parameters = {})
      : parameters_{parameters},
        size_{size},
        row_count_{row_count},
        jacobian_{std::move(jacobian)},
        entries_{std::move(entries)} {}

  [[nodiscard]] Vector multiply_jacobian(const Vector& x) const override {
    Vector product = Vector::Zero(size_);
    for (const RowEntry& entry : jacobian_) {
      product[entry.row] += entry.value * x[entry.column];
    }
    return product;
  }

  [[nodiscard]] Vector multiply_rows(const Vector& x, bool is_priced) const override {
    Vector values = Vector::Zero(row_count_ + size_);
    for (const RowEntry& entry : entries_) {
      values[entry.row] += (is_priced ? entry.priced_value : entry.value) * x[entry.column];
    }
    values.tail(size_) = x;
    return values;
  }

  [[nodiscard]] Vector multiply_prices(const Vector& y) const override {
    Vector prices = y.tail(size_);
    for (const RowEntry& entry : entries_) {
      prices[entry.column] += entry.priced_value * y[entry.row];
    }
    return prices;
  }

  [[nodiscard]] bool is_iterative() const override { return is_iterative_; }

  [[nodiscard]] Vector solve(Vector right_side) const override {
    if (is_iterative_) {
      return iteration_.solve(right_side).value_or(Vector::Constant(size_, not_a_number));
    }
    Vector augmented = Vector::Zero(augmented_size_);
    augmented.head(size_) = right_side;
    factorization_.solve_in_place(augmented);
    return augmented.head(size_);
  }

 private:
  [[nodiscard]] bool factor(double shift, const Vector& weights) override {
    const bool is_new_pattern = select_rows(weights);
    Vector diagonal = Vector::Ones(augmented_size_);
    diagonal.head(size_) = weights.tail(size_).array() + shift;
    off_diagonal_.clear();
    for (const RowEntry& entry : jacobian_) {
      if (entry.row == entry.column) {
        diagonal[entry.row] += entry.value;
      } else {
        off_diagonal_.emplace_back(entry.row, entry.column, entry.value);
      }
    }
    const bool may_iterate = off_diagonal_.empty() && diagonal.minCoeff() > 0;
    std::vector<RowEntry> weighted;
    for (const RowEntry& entry : entries_) {
      if (const Index position = positions_[entry.row]; position >= 0) {
        const double root = std::sqrt(weights[entry.row]);
        weighted.push_back({.row = position - size_,
                            .column = entry.column,
                            .value = root * entry.value,
                            .priced_value = root * entry.priced_value});
      }
    }
    if (!is_iterative_) {
      for (const RowEntry& entry : weighted) {
        off_diagonal_.emplace_back(size_ + entry.row, entry.column, -entry.value);
        off_diagonal_.emplace_back(entry.column, size_ + entry.row, entry.priced_value);
      }
    }
    if (is_new_pattern && !is_iterative_) {
      factorization_.analyze(augmented_size_, off_diagonal_);
      is_iterative_ =
          may_iterate &&
          factorization_.count_operations() >
              parameters_.max_operations_per_entry * static_cast<double>(weighted.size() + size_) &&
          std::ranges::all_of(
              entries_, [](const RowEntry& entry) { return entry.value == entry.priced_value; });
    }
    if (is_iterative_) {
      iteration_.reset(diagonal.head(size_), augmented_size_ - size_, std::move(weighted));
      return true;
    }
    return factorization_.factor(diagonal, off_diagonal_);
  }

  /// Keeps the analysed rows if they include those with positive weights and not many more. Returns
  /// whether they changed.
  bool select_rows(const Vector& weights) {
    Index count = 0;
    bool is_covered = augmented_size_ > 0;
    for (Index row = 0; row < row_count_; ++row) {
      count += weights[row] > 0 ? 1 : 0;
      is_covered = is_covered && (weights[row] == 0 || positions_[row] >= 0);
    }
    if (is_covered && static_cast<double>(augmented_size_ - size_) <=
                          parameters_.max_pattern_excess * static_cast<double>(count)) {
      return false;
    }
    augmented_size_ = size_;
    positions_.resize(row_count_);
    for (Index row = 0; row < row_count_; ++row) {
      positions_[row] = weights[row] > 0 ? augmented_size_++ : -1;
    }
    return true;
  }

  SparseOperatorParameters parameters_;
  Index size_;
  Index row_count_;
  std::vector<RowEntry> jacobian_;
  std::vector<RowEntry> entries_;
  std::vector<Index> positions_;  // of each row in the augmented system, or -1
  Index augmented_size_ = 0;
  std::vector<typename Factorization::Entry> off_diagonal_;
  Factorization factorization_;
  SchurIteration iteration_;
  bool is_iterative_ = false;
};

}  // namespace nashkit::detail

#pragma once

#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <nashkit/core/types.hpp>
#include <numeric>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The factorisation L D U of a sparse matrix on its symmetrised pattern, in Eigen's minimum-degree
/// order and without pivoting, which is stable for quasi-definite matrices. It extends the
/// up-looking Cholesky factorisation to unsymmetric values, which Eigen's simplicial solvers do not
/// accept.
template <class Ordering = Eigen::AMDOrdering<int>>
class SparseLdu {
 public:
  using Entry = Eigen::Triplet<double>;

  /// Prepares for matrices whose off-diagonal entries have these positions, in this order.
  void analyze(Index size, const std::vector<Entry>& entries) {
    order_columns(size, entries);
    starts_.assign(size + 1, 0);
    for (const Entry& entry : entries) {
      ++starts_[std::max(position_[entry.row()], position_[entry.col()]) + 1];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    std::vector<int> next = starts_;
    slots_.resize(entries.size());
    for (int index = 0; const Entry& entry : entries) {
      const int row = position_[entry.row()];
      const int column = position_[entry.col()];
      slots_[next[std::max(row, column)]++] = {
          .other = std::min(row, column), .entry = index++, .is_upper = row < column};
    }
    count_fill(size);
  }

  /// About the number of multiplications in `factor`.
  [[nodiscard]] double count_operations() const {
    double count = 0;
    for (std::size_t j = 0; j + 1 < column_starts_.size(); ++j) {
      const auto length = static_cast<double>(column_starts_[j + 1] - column_starts_[j]);
      count += length * length;
    }
    return count;
  }

  /// False if a pivot is zero. `entries` have the positions given to `analyze`.
  [[nodiscard]] bool factor(const Vector& diagonal, const std::vector<Entry>& entries) {
    const auto size = static_cast<int>(diagonal.size());
    for (int k = 0; k < size; ++k) {
      pivots_[position_[k]] = diagonal[k];
    }
    rows_.resize(column_starts_.back());
    values_.resize(column_starts_.back());
    std::vector<Pair> work(size);
    std::vector<int> visited(size, -1);
    std::vector<int> pattern(size);
    ends_.assign(column_starts_.begin(), column_starts_.end() - 1);
    for (int k = 0; k < size; ++k) {
      visited[k] = k;
      int top = size;
      for (int slot = starts_[k]; slot < starts_[k + 1]; ++slot) {
        const auto [other, entry, is_upper] = slots_[slot];
        (is_upper ? work[other].upper : work[other].lower) += entries[entry].value();
        // The nonzeros of row k are the paths to the root of the elimination tree.
        int length = 0;
        for (int node = other; visited[node] != k; node = parents_[node]) {
          pattern[length++] = node;
          visited[node] = k;
        }
        while (length > 0) {
          pattern[--top] = pattern[--length];
        }
      }
      for (; top < size; ++top) {
        const int j = pattern[top];
        const Pair value = std::exchange(work[j], {});
        for (Index p = column_starts_[j]; p < ends_[j]; ++p) {
          work[rows_[p]].lower -= values_[p].upper * value.lower;
          work[rows_[p]].upper -= values_[p].lower * value.upper;
        }
        pivots_[k] -= value.lower * value.upper / pivots_[j];
        rows_[ends_[j]] = k;
        values_[ends_[j]++] = {.lower = value.lower / pivots_[j],
                               .upper = value.upper / pivots_[j]};
      }
      if (!std::isnormal(pivots_[k])) {
        return false;
      }
    }
    return true;
  }

  /// Replaces x by matrix^-1 x.
  void solve_in_place(Vector& x) const {
    Vector permuted(x.size());
    for (Index k = 0; k < x.size(); ++k) {
      permuted[position_[k]] = x[k];
    }
    for (Index j = 0; j < x.size(); ++j) {
      for (Index p = column_starts_[j]; p < ends_[j]; ++p) {
        permuted[rows_[p]] -= values_[p].lower * permuted[j];
      }
    }
    for (Index j = x.size() - 1; j >= 0; --j) {
      double sum = permuted[j] / pivots_[j];
      for (Index p = column_starts_[j]; p < ends_[j]; ++p) {
        sum -= values_[p].upper * permuted[rows_[p]];
      }
      permuted[j] = sum;
    }
    for (Index k = 0; k < x.size(); ++k) {
      x[k] = permuted[position_[k]];
    }
  }

 private:
  /// L(i, j) and U(j, i).
  struct Pair {
    double lower = 0;
    double upper = 0;
  };

  /// An entry of the matrix, filed under the later of its row and column.
  struct Slot {
    int other;
    int entry;
    bool is_upper;
  };

  void order_columns(Index size, std::vector<Entry> entries) {
    for (int k = 0; k < size; ++k) {
      entries.emplace_back(k, k, 1);
    }
    Eigen::SparseMatrix<double> pattern(size, size);
    pattern.setFromTriplets(entries.begin(), entries.end());
    typename Ordering::PermutationType order;
    Ordering{}(pattern, order);
    position_.resize(size);
    for (int k = 0; k < size; ++k) {
      position_[order.indices()[k]] = k;
    }
  }

  /// Builds the elimination tree, and counts the entries of each column.
  void count_fill(Index size) {
    parents_.assign(size, -1);
    column_starts_.assign(size + 1, 0);
    std::vector<int> visited(size, -1);
    for (int k = 0; k < size; ++k) {
      visited[k] = k;
      for (int slot = starts_[k]; slot < starts_[k + 1]; ++slot) {
        for (int node = slots_[slot].other; visited[node] != k; node = parents_[node]) {
          parents_[node] = parents_[node] < 0 ? k : parents_[node];
          ++column_starts_[node + 1];
          visited[node] = k;
        }
      }
    }
    std::partial_sum(column_starts_.begin(), column_starts_.end(), column_starts_.begin());
    pivots_.resize(size);
  }

  std::vector<int> position_;
  std::vector<int> starts_;
  std::vector<Slot> slots_;
  std::vector<int> parents_;
  std::vector<Index> column_starts_;
  std::vector<Index> ends_;
  std::vector<int> rows_;
  std::vector<Pair> values_;
  Vector pivots_;
};

}  // namespace nashkit::detail

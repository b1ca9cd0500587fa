#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <numeric>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Row numbers.
using Rows = std::vector<Index>;

/// 0 or 1 for each row. `std::vector<bool>` is several times slower to compile.
using Flags = std::vector<char>;

[[gnu::noinline]] inline Rows make_row_range(Index count) {
  Rows rows(count);
  std::ranges::iota(rows, Index{0});
  return rows;
}

inline void append_rows(Rows& rows, const Rows& others) {
  for (const Index row : others) {
    rows.push_back(row);
  }
}

/// Removes the rows for which `predicate` is true. It compiles faster than `std::erase_if`.
template <class Predicate>
void erase_rows_if(Rows& rows, Predicate predicate) {
  std::size_t kept = 0;
  for (const Index row : rows) {
    if (!predicate(row)) {
      rows[kept++] = row;
    }
  }
  rows.resize(kept);
}

/// The indices of the `count` lowest scores, lowest first; ties keep their order.
[[gnu::noinline]] inline Rows find_lowest_indices(const Eigen::ArrayXf& scores, Index count) {
  Rows order = make_row_range(scores.size());
  count = std::min(count, scores.size());
  std::partial_sort(order.data(), order.data() + count, order.data() + order.size(),
                    [score = scores.data()](Index a, Index b) {
                      return score[a] < score[b] || (score[a] == score[b] && a < b);
                    });
  order.resize(count);
  return order;
}

/// The indices of the `count` highest scores, highest first; ties keep their order.
inline Rows find_highest_indices(Eigen::ArrayXf scores, Index count) {
  for (float& score : scores) {
    score = -score;
  }
  return find_lowest_indices(scores, count);
}

/// Sorts in ascending order. All callers share this one instantiation of `std::sort`.
[[gnu::noinline]] inline void sort_values(double* values, Index count) {
  std::sort(values, values + count);
}

/// Copies a row of a column-major matrix to `matrix.cols()` entries of `out`.
template <class Dense>
void copy_row(const Dense& matrix, Index row, typename Dense::Scalar* out) {
  for (Index column = 0; column < matrix.cols(); ++column) {
    out[column] = matrix.data()[row + column * matrix.outerStride()];
  }
}

template <class Dense>
[[gnu::noinline]] Vector get_row(const Dense& matrix, Index row) {
  Vector values(matrix.cols());
  copy_row(matrix, row, values.data());
  return values;
}

[[gnu::noinline]] inline Vector to_vector(const double* values, Index count) {
  Vector vector(count);
  std::copy_n(values, count, vector.data());
  return vector;
}

inline Vector to_vector(const std::vector<double>& list) {
  return to_vector(list.data(), std::ssize(list));
}

inline Vector get_column(const Matrix& matrix, Index column) {
  return to_vector(matrix.data() + column * matrix.rows(), matrix.rows());
}

inline Matrix to_row_matrix(const Vector& vector) {
  Matrix row(1, vector.size());
  std::copy_n(vector.data(), vector.size(), row.data());
  return row;
}

/// The vector as a matrix with one row.
inline MatrixView view_as_row(const VectorView& vector) {
  return Eigen::Map<const Matrix, Eigen::Unaligned, Eigen::OuterStride<>>{
      vector.data(), 1, vector.size(), Eigen::OuterStride<>{1}};
}

/// The given rows of a column-major matrix, or entries of a vector.
template <class Dense>
[[gnu::noinline]] Dense::PlainObject take_rows(const Dense& matrix, const Rows& rows) {
  typename Dense::PlainObject taken(std::ssize(rows), matrix.cols());
  auto* out = taken.data();
  for (Index column = 0; column < matrix.cols(); ++column) {
    for (const Index row : rows) {
      *out++ = matrix.data()[row + column * matrix.outerStride()];
    }
  }
  return taken;
}

/// Appends the rows of `bottom` to `top`.
template <class Dense>
[[gnu::noinline]] void extend_rows(Dense& top, const Dense& bottom) {
  Dense result(top.rows() + bottom.rows(), top.cols());
  result.topRows(top.rows()) = top;
  result.bottomRows(bottom.rows()) = bottom;
  top = std::move(result);
}

[[gnu::noinline]] inline Matrix stack_rows(const std::vector<Vector>& rows, Index columns) {
  Matrix stacked(std::ssize(rows), columns);
  for (Index k = 0; k < stacked.rows(); ++k) {
    for (Index column = 0; column < columns; ++column) {
      stacked(k, column) = rows[k][column];
    }
  }
  return stacked;
}

}  // namespace nashkit::detail

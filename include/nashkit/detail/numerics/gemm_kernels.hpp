#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <type_traits>
#include <vector>

/// The two loops that are most of a fit and a prediction. They cut a matrix into strips two vector
/// registers high, and keep the sums for four columns in registers.
namespace nashkit::detail {

template <class Scalar>
using BlockRef = std::type_identity_t<Eigen::Ref<Eigen::MatrixX<Scalar>>>;
template <class Scalar>
using BlockView = std::type_identity_t<Eigen::Ref<const Eigen::MatrixX<Scalar>>>;

/// Some consecutive entries of one column. Past the matrix's last row it has zeros.
template <class Scalar, Index height>
struct alignas(height * sizeof(Scalar)) Slice {
  [[gnu::always_inline]] void load(const Scalar* from, Index count) {
    if (count >= height) {
      std::memcpy(values.data(), from, sizeof(values));
    } else {
      values.fill(0);
      std::copy_n(from, count, values.data());
    }
  }

  [[gnu::always_inline]] void store(Scalar* to, Index count) const {
    if (count >= height) {
      std::memcpy(to, values.data(), sizeof(values));
    } else {
      std::copy_n(values.data(), count, to);
    }
  }

  [[gnu::always_inline]] void scale(Scalar factor) {
    Pack<Scalar, height * sizeof(Scalar) / 2> upper;
    Pack<Scalar, height * sizeof(Scalar) / 2> lower;
    upper.load(values.data());
    lower.load(values.data() + height / 2);
    upper.lanes *= factor;
    lower.lanes *= factor;
    upper.store(values.data());
    lower.store(values.data() + height / 2);
  }

  std::array<Scalar, height> values;
};

/// sums[i] -= the sum over k < depth of factors[i + k stride] strip[k], for each i < columns.
template <int columns, class Scalar, Index height>
[[gnu::always_inline]] inline void subtract_products(const Scalar* factors, Index stride,
                                                     const Slice<Scalar, height>* strip,
                                                     Index depth, Slice<Scalar, height>* sums) {
  using Half = Pack<Scalar, height * sizeof(Scalar) / 2>;
  std::array<Half, columns> upper;
  std::array<Half, columns> lower;
#pragma GCC unroll 4
  for (int i = 0; i < columns; ++i) {
    upper[i].load(sums[i].values.data());
    lower[i].load(sums[i].values.data() + Half::size);
  }
  for (Index k = 0; k < depth; ++k) {
    Half above;
    Half below;
    above.load(strip[k].values.data());
    below.load(strip[k].values.data() + Half::size);
#pragma GCC unroll 4
    for (int i = 0; i < columns; ++i) {
      upper[i].lanes -= factors[i + k * stride] * above.lanes;
      lower[i].lanes -= factors[i + k * stride] * below.lanes;
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < columns; ++i) {
    upper[i].store(sums[i].values.data());
    lower[i].store(sums[i].values.data() + Half::size);
  }
}

/// Replaces each row v' by (L^-1 v)'.
template <class Scalar>
struct ForwardSubstitution {
  template <int bytes>
  [[gnu::always_inline]] static void run(const BlockView<Scalar>& lower, BlockRef<Scalar>& rows) {
    constexpr Index height = 2 * Pack<Scalar, bytes>::size;
    const Index size = lower.rows();
    const Index stride = lower.outerStride();
    std::vector<Slice<Scalar, height>> strip(size);
    for (Index top = 0; top < rows.rows(); top += height) {
      for (Index j = 0; j < size; ++j) {
        strip[j].load(get_column_data(rows, j) + top, rows.rows() - top);
      }
      for (Index j = 0, done = 0; j < size; ++j) {
        if (j % 4 == 0) {
          done = j + 4 <= size ? j : 0;
          if (done > 0) {
            subtract_products<4>(lower.data() + j, stride, strip.data(), done, &strip[j]);
          }
        }
        subtract_products<1>(get_column_data(lower, done) + j, stride, &strip[done], j - done,
                             &strip[j]);
        strip[j].scale(1 / get_column_data(lower, j)[j]);
        strip[j].store(get_column_data(rows, j) + top, rows.rows() - top);
      }
    }
  }
};

/// Column g holds rows 4g to 4g + 3 of `matrix`, column by column, padded with zeros.
template <class Scalar>
[[gnu::noinline]] Eigen::MatrixX<Scalar> interleave_rows(const BlockView<Scalar>& matrix) {
  Eigen::MatrixX<Scalar> groups(4 * matrix.cols(), (matrix.rows() + 3) / 4);
  const Index rows = matrix.rows();
  const Index columns = matrix.cols();
  const Index stride = matrix.outerStride();
  Scalar* out = groups.data();
  for (Index first = 0; first < rows; first += 4) {
    const Scalar* from = matrix.data() + first;
    for (Index k = 0; k < columns; ++k, out += 4) {
      if (first + 4 <= rows) {
        std::memcpy(out, from + k * stride, 4 * sizeof(Scalar));
      } else {
        for (Index i = 0; i < 4; ++i) {
          out[i] = first + i < rows ? from[k * stride + i] : 0;
        }
      }
    }
  }
  return groups;
}

/// sum += weight left right'. With `lower_only`, tiles wholly above the diagonal are left out.
template <class Scalar>
struct ProductSum {
  template <int bytes>
  [[gnu::always_inline]] static void run(BlockRef<Scalar>& sum, const BlockView<Scalar>& left,
                                         const BlockView<Scalar>& right, Scalar weight,
                                         bool lower_only) {
    constexpr Index height = 2 * Pack<Scalar, bytes>::size;
    const Index depth = left.cols();
    const Eigen::MatrixX<Scalar> factors = interleave_rows<Scalar>(right);
    std::vector<Slice<Scalar, height>> strip(depth);
    std::array<Slice<Scalar, height>, 4> tile{};
    for (Index top = 0; top < sum.rows(); top += height) {
      const Index count = sum.rows() - top;
      for (Index k = 0; k < depth; ++k) {
        strip[k].load(get_column_data(left, k) + top, count);
        strip[k].scale(-weight);
      }
      const Index end = lower_only ? std::min(top + height, sum.cols()) : sum.cols();
      for (Index first = 0; first < end; first += 4) {
        const Index width = std::min<Index>(4, end - first);
        for (Index i = 0; i < width; ++i) {
          tile[i].load(get_column_data(sum, first + i) + top, count);
        }
        subtract_products<4>(factors.data() + first * depth, 4, strip.data(), depth, tile.data());
        for (Index i = 0; i < width; ++i) {
          tile[i].store(get_column_data(sum, first + i) + top, count);
        }
      }
    }
  }
};

}  // namespace nashkit::detail

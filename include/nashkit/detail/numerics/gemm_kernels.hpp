#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <type_traits>
#include <vector>

/// The matrix product and the triangular solve that dominate a fit and a prediction. They cut a
/// matrix into strips that are two vector registers high, and keep the sums of a tile of
/// `tile_width` columns in registers.
namespace nashkit::detail {

template <class Scalar>
using BlockRef = std::type_identity_t<Eigen::Ref<Eigen::MatrixX<Scalar>>>;
template <class Scalar>
using BlockView = std::type_identity_t<Eigen::Ref<const Eigen::MatrixX<Scalar>>>;

inline constexpr int tile_width = 4;

/// One column of a strip. Entries below the matrix's last row are zero.
template <class Scalar, int bytes>
struct alignas(2 * bytes) StripColumn {
  static constexpr int width = bytes / sizeof(Scalar);
  static constexpr Index height = Index{2} * width;
  using Value = Lanes<Scalar, width>;

  /// `count` entries remain at `source`.
  [[gnu::always_inline]] void load(const Scalar* source, Index count) {
    if (count >= height) {
      std::memcpy(values.data(), source, sizeof(values));
    } else {
      values.fill(0);
      std::copy_n(source, count, values.data());
    }
  }

  [[gnu::always_inline]] void store(Scalar* destination, Index count) const {
    if (count >= height) {
      std::memcpy(destination, values.data(), sizeof(values));
    } else {
      std::copy_n(values.data(), count, destination);
    }
  }

  [[nodiscard, gnu::always_inline]] Value get_upper() const { return Value::load(values.data()); }
  [[nodiscard, gnu::always_inline]] Value get_lower() const {
    return Value::load(values.data() + width);
  }

  [[gnu::always_inline]] void set(const Value& upper, const Value& lower) {
    upper.store(values.data());
    lower.store(values.data() + width);
  }

  [[gnu::always_inline]] void scale(Scalar factor) {
    set(Value{get_upper().values * factor}, Value{get_lower().values * factor});
  }

  std::array<Scalar, height> values;
};

/// sums[i] -= the sum over k < depth of factors[i + k stride] strip[k], for each i < column_count.
template <int column_count, class Scalar, class Column>
[[gnu::always_inline]] inline void subtract_products(const Scalar* factors, Index stride,
                                                     const Column* strip, Index depth,
                                                     Column* sums) {
  std::array<typename Column::Value, column_count> upper;
  std::array<typename Column::Value, column_count> lower;
#pragma GCC unroll 4
  for (int i = 0; i < column_count; ++i) {
    upper[i] = sums[i].get_upper();
    lower[i] = sums[i].get_lower();
  }
  for (Index k = 0; k < depth; ++k) {
    const typename Column::Value above = strip[k].get_upper();
    const typename Column::Value below = strip[k].get_lower();
#pragma GCC unroll 4
    for (int i = 0; i < column_count; ++i) {
      upper[i].values -= factors[i + k * stride] * above.values;
      lower[i].values -= factors[i + k * stride] * below.values;
    }
  }
#pragma GCC unroll 4
  for (int i = 0; i < column_count; ++i) {
    sums[i].set(upper[i], lower[i]);
  }
}

/// Replaces each row v' of `rows` by (L^-1 v)', where L is the lower triangle of `lower`.
template <class Scalar>
struct ForwardSubstitution {
  template <int bytes>
  [[gnu::always_inline]] static void run(const BlockView<Scalar>& lower, BlockRef<Scalar>& rows) {
    using Column = StripColumn<Scalar, bytes>;
    const Index size = lower.rows();
    const Index stride = lower.outerStride();
    std::vector<Column> strip(size);
    for (Index top = 0; top < rows.rows(); top += Column::height) {
      for (Index j = 0; j < size; ++j) {
        strip[j].load(&rows(top, j), rows.rows() - top);
      }
      // The columns before `applied` have been subtracted from the whole current tile.
      for (Index j = 0, applied = 0; j < size; ++j) {
        const Scalar* factors = lower.data() + j;
        if (j % tile_width == 0) {
          applied = j + tile_width <= size ? j : 0;
          if (applied > 0) {
            subtract_products<tile_width>(factors, stride, strip.data(), applied, &strip[j]);
          }
        }
        subtract_products<1>(factors + applied * stride, stride, &strip[applied], j - applied,
                             &strip[j]);
        strip[j].scale(1 / factors[j * stride]);
        strip[j].store(&rows(top, j), rows.rows() - top);
      }
    }
  }
};

/// Column g of the result holds tile g of the rows of `matrix`, in column-major order and padded
/// with zeros.
template <class Scalar>
[[gnu::noinline]] Eigen::MatrixX<Scalar> pack_tiles(const BlockView<Scalar>& matrix) {
  const Index row_count = matrix.rows();
  const Index column_count = matrix.cols();
  const Index stride = matrix.outerStride();
  Eigen::MatrixX<Scalar> tiles(tile_width * column_count,
                               (row_count + tile_width - 1) / tile_width);
  Scalar* destination = tiles.data();
  for (Index first = 0; first < row_count; first += tile_width) {
    const Scalar* source = matrix.data() + first;
    for (Index k = 0; k < column_count; ++k, destination += tile_width) {
      if (first + tile_width <= row_count) {
        std::memcpy(destination, source + k * stride, tile_width * sizeof(Scalar));
      } else {
        for (Index i = 0; i < tile_width; ++i) {
          destination[i] = first + i < row_count ? source[k * stride + i] : 0;
        }
      }
    }
  }
  return tiles;
}

/// sum += weight left right'. With `is_lower_only`, it skips the tiles above the diagonal.
template <class Scalar>
struct ProductSum {
  template <int bytes>
  [[gnu::always_inline]] static void run(BlockRef<Scalar>& sum, const BlockView<Scalar>& left,
                                         const BlockView<Scalar>& right, Scalar weight,
                                         bool is_lower_only) {
    using Column = StripColumn<Scalar, bytes>;
    const Index depth = left.cols();
    const Eigen::MatrixX<Scalar> factors = pack_tiles<Scalar>(right);
    std::vector<Column> strip(depth);
    std::array<Column, tile_width> tile{};
    for (Index top = 0; top < sum.rows(); top += Column::height) {
      const Index count = sum.rows() - top;
      for (Index k = 0; k < depth; ++k) {
        strip[k].load(left.data() + k * left.outerStride() + top, count);
        strip[k].scale(-weight);
      }
      const Index end = is_lower_only ? std::min(top + Column::height, sum.cols()) : sum.cols();
      for (Index first = 0; first < end; first += tile_width) {
        const Index width = std::min<Index>(tile_width, end - first);
        for (Index i = 0; i < width; ++i) {
          tile[i].load(&sum(top, first + i), count);
        }
        subtract_products<tile_width>(factors.data() + first * depth, tile_width, strip.data(),
                                      depth, tile.data());
        for (Index i = 0; i < width; ++i) {
          tile[i].store(&sum(top, first + i), count);
        }
      }
    }
  }
};

}  // namespace nashkit::detail

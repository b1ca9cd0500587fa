#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <nashkit/core/types.hpp>
#include <type_traits>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

/// The SIMD layer. The compiler's flags fix Eigen's vector width, and most users compile for the
/// baseline instruction set. The loops that bound the library's speed are therefore written on
/// `Lanes`, compiled for each width, and selected at run time by `run_vectorized`.
namespace nashkit::detail {

/// `width` scalars in one vector register, with the arithmetic of a scalar. Pass it by reference.
/// GCC converts a scalar to `Lanes` entry by entry, so combine a scalar that changes within a loop
/// with `values` instead.
template <class Scalar, int width>
struct Lanes {
  using Integer = std::conditional_t<sizeof(Scalar) == 8, std::int64_t, std::int32_t>;
  using Values [[gnu::vector_size(sizeof(Scalar) * width)]] = Scalar;
  using Words [[gnu::vector_size(sizeof(Scalar) * width)]] = Integer;
  using Unaligned [[gnu::vector_size(sizeof(Scalar) * width), gnu::aligned(sizeof(Scalar))]] =
      Scalar;

  struct Mask {
    friend Lanes choose(const Mask& mask, const Lanes& a, const Lanes& b) {
      return Lanes{mask.bits ? a.values : b.values};
    }

    Words bits;
  };

  Lanes() = default;
  Lanes(Scalar value) : values{value - Values{}} {}
  explicit Lanes(const Values& vector) : values{vector} {}

  static Lanes load(const Scalar* source) {
    const Values loaded = *reinterpret_cast<const Unaligned*>(source);
    return Lanes{loaded};
  }
  void store(Scalar* destination) const { *reinterpret_cast<Unaligned*>(destination) = values; }

  friend Lanes operator+(const Lanes& a, const Lanes& b) { return Lanes{a.values + b.values}; }
  friend Lanes operator-(const Lanes& a, const Lanes& b) { return Lanes{a.values - b.values}; }
  friend Lanes operator*(const Lanes& a, const Lanes& b) { return Lanes{a.values * b.values}; }
  friend Lanes operator/(const Lanes& a, const Lanes& b) { return Lanes{a.values / b.values}; }
  friend Mask operator<(const Lanes& a, const Lanes& b) { return {a.values < b.values}; }
  friend Mask operator>(const Lanes& a, const Lanes& b) { return b < a; }

  friend Lanes take_min(const Lanes& a, const Lanes& b) {
    return Lanes{b.values < a.values ? b.values : a.values};
  }
  friend Lanes take_max(const Lanes& a, const Lanes& b) {
    return Lanes{a.values < b.values ? b.values : a.values};
  }

  friend Lanes take_abs(const Lanes& a) {
    constexpr Integer magnitude_bits = std::numeric_limits<Integer>::max();
    return Lanes{__builtin_bit_cast(Values, __builtin_bit_cast(Words, a.values) & magnitude_bits)};
  }

  /// Requires doubles and an even `width`.
  friend Lanes take_sqrt(const Lanes& a) {
    Lanes root = a;
    for (int lane = 0; lane < width; lane += 2) {
#ifdef __SSE2__
      const auto pair = _mm_sqrt_pd(__m128d{a.values[lane], a.values[lane + 1]});
#else
      const std::array pair{std::sqrt(a.values[lane]), std::sqrt(a.values[lane + 1])};
#endif
      root.values[lane] = pair[0];
      root.values[lane + 1] = pair[1];
    }
    return root;
  }

  Values values;
};

inline double choose(bool mask, double a, double b) { return mask ? a : b; }
inline double take_min(double a, double b) { return b < a ? b : a; }
inline double take_max(double a, double b) { return a < b ? b : a; }
inline double take_abs(double a) { return std::abs(a); }
inline double take_sqrt(double a) { return std::sqrt(a); }

/// Whether a kernel may use fused multiply-add instructions. AVX-512 implies them, so an unfused
/// kernel uses at most AVX2, and its results do not depend on the processor. A kernel that compares
/// `Lanes` must be unfused: GCC splits a 64-byte comparison into scalar ones.
enum class Arithmetic : std::uint8_t { fused, unfused };

// The entry points inline the whole kernel, because a function of the baseline instruction set
// passes `Lanes` differently. Unoptimised builds inline nothing, and use 16 bytes.
#if defined(__x86_64__) && !defined(__NO_INLINE__)
#define NASHKIT_SIMD_DISPATCH

template <class Kernel, class... Arguments>
[[gnu::target("avx512f,fma"), gnu::flatten]] auto run_avx512(Arguments&... arguments) {
  return Kernel::template run<64>(arguments...);
}

template <class Kernel, class... Arguments>
[[gnu::target("avx2,fma"), gnu::flatten]] auto run_avx2_fused(Arguments&... arguments) {
  return Kernel::template run<32>(arguments...);
}

template <class Kernel, class... Arguments>
[[gnu::target("avx2"), gnu::flatten]] auto run_avx2_unfused(Arguments&... arguments) {
  return Kernel::template run<32>(arguments...);
}
#endif

/// Calls `Kernel::run<bytes>(arguments...)` with this processor's largest register size. `run` must
/// be `always_inline`.
template <class Kernel, Arithmetic arithmetic = Arithmetic::fused, class... Arguments>
auto run_vectorized(Arguments&&... arguments) {
#ifdef NASHKIT_SIMD_DISPATCH
  if constexpr (arithmetic == Arithmetic::unfused) {
    if (__builtin_cpu_supports("avx2")) {
      return run_avx2_unfused<Kernel>(arguments...);
    }
  } else {
    if (__builtin_cpu_supports("avx512f")) {
      return run_avx512<Kernel>(arguments...);
    }
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
      return run_avx2_fused<Kernel>(arguments...);
    }
  }
#endif
  return Kernel::template run<16>(arguments...);
}

auto* get_data(auto& array) {
  if constexpr (requires { array.data(); }) {
    return array.data();
  } else {
    return array;
  }
}

/// Reads and writes `width` entries, starting at `index`, of any array or container of doubles.
template <int width>
struct LaneCursor {
  using Value = Lanes<double, width>;
  using UnalignedWords [[gnu::vector_size(8 * width), gnu::aligned(8)]] = std::uint64_t;

  Value operator()(const auto& array) const { return Value::load(get_data(array) + index); }
  void store(auto& array, const Value& value) const { value.store(get_data(array) + index); }

  /// -1 where `bit` is set in the entry of `words`, and otherwise 1.
  [[nodiscard]] Value get_sign(const std::uint64_t* words, unsigned bit) const {
    const auto signs = (*reinterpret_cast<const UnalignedWords*>(words + index) >> bit) << 63U;
    return Value{
        __builtin_bit_cast(typename Value::Values, signs | std::bit_cast<std::uint64_t>(1.0))};
  }

  Index index;
};

template <>
struct LaneCursor<1> {
  double operator()(const auto& array) const { return get_data(array)[index]; }
  void store(auto& array, double value) const { get_data(array)[index] = value; }

  [[nodiscard]] double get_sign(const std::uint64_t* words, unsigned bit) const {
    return std::bit_cast<double>(((words[index] >> bit) << 63U) |
                                 std::bit_cast<std::uint64_t>(1.0));
  }

  Index index;
};

/// The kernel of `for_each_lane`. It covers whole registers, and returns their entry count.
struct LaneLoop {
  template <int bytes, class Body>
  [[gnu::always_inline]] static Index run(Index count, const Body& body) {
    constexpr int width = bytes / sizeof(double);
    Index index = 0;
    for (; index + width <= count; index += width) {
      body(LaneCursor<width>{index});
    }
    return index;
  }
};

/// Calls `body(cursor)` over `count` entries. No operation is fused, so an entry's result depends
/// neither on the width nor on its index.
template <class Body>
void for_each_lane(Index count, const Body& body) {
  constexpr Index min_vector_count = 4;
  Index index =
      count < min_vector_count ? 0 : run_vectorized<LaneLoop, Arithmetic::unfused>(count, body);
  for (; index < count; ++index) {
    body(LaneCursor<1>{index});
  }
}

/// The kernel of `fold_rows`. It keeps `register_count` independent totals to hide latency.
struct FoldRows {
  template <int bytes, int register_count = 4, class Dense, class Start, class Step>
  [[gnu::always_inline]] static void run(const Dense& matrix, const Start& start, const Step& step,
                                         Dense::Scalar* results) {
    constexpr Index width = bytes / sizeof(*results);
    constexpr Index height = register_count * width;
    using Value = Lanes<typename Dense::Scalar, width>;
    const Index row_count = matrix.rows();
    if constexpr (height > 1) {
      if (row_count < height) {
        run<(register_count > 1 ? bytes : sizeof(*results)), 1>(matrix, start, step, results);
        return;
      }
    }
    for (Index first = 0; first < row_count; first += height) {
      const Index top = std::min(first, row_count - height);  // the last block may overlap
      std::array<Value, register_count> totals;
#pragma GCC unroll 4
      for (int k = 0; k < register_count; ++k) {
        start(totals[k], top + k * width);
      }
      for (Index column = 0; column < matrix.cols(); ++column) {
        const auto* entries = matrix.data() + column * matrix.outerStride() + top;
#pragma GCC unroll 4
        for (int k = 0; k < register_count; ++k) {
          step(totals[k], Value::load(entries + k * width), column);
        }
      }
#pragma GCC unroll 4
      for (int k = 0; k < register_count; ++k) {
        totals[k].store(results + top + k * width);
      }
    }
  }
};

/// Reduces each row of a column-major matrix to one entry of `results`. For the rows from `top` on,
/// `start(total, top)` initialises a `Lanes`, and `step(total, entries, column)` updates it.
template <Arithmetic arithmetic, class Dense, class Start, class Step>
void fold_rows(const Dense& matrix, const Start& start, const Step& step,
               typename Dense::Scalar* results) {
  run_vectorized<FoldRows, arithmetic>(matrix, start, step, results);
}

/// The `start` of a `fold_rows` that computes sums.
inline constexpr auto start_sum = [](auto& total, Index /*top*/) { total = 0; };

}  // namespace nashkit::detail

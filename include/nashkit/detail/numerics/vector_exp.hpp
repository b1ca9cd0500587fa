#pragma once

#include <bit>
#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <numbers>

namespace nashkit::detail {

/// values *= exp(-exponents) for one vector register, to a few units in the last place, for
/// exponents from 0 to 700.
template <int bytes>
[[gnu::always_inline]] inline void apply_exponential_decay(double* values,
                                                           const double* exponents) {
  using Lanes = Pack<double, bytes>::Lanes;
  using Bits = Pack<std::uint64_t, bytes>::Lanes;
  Pack<double, bytes> pack;
  pack.load(exponents);
  const Lanes x = pack.lanes;
  // -x = n log 2 + r, with |r| <= log(2) / 2. Adding 1.5 2^52 rounds n into the low bits.
  constexpr double shifter = 0x1.8p52;
  constexpr double log2_high = 0x1.62e42fee00000p-1;  // NOLINT(*-std-numbers): n times it is exact
  constexpr double log2_low = 0x1.a39ef35793c76p-33;
  const auto bits = __builtin_bit_cast(Bits, shifter - x * std::numbers::log2e);
  // The bits that are set here already were; it stops -ffast-math from cancelling the shifter.
  const Lanes n = __builtin_bit_cast(Lanes, bits | std::bit_cast<std::uint64_t>(0x1p52)) - shifter;
  const Lanes r = -x - n * log2_high - n * log2_low;
  // Taylor's series to degree 12, grouped so that few terms wait for each other.
  const Lanes r2 = r * r;
  const Lanes r4 = r2 * r2;
  const Lanes low = r + r2 * (1. / 2 + r * (1. / 6));
  const Lanes middle = 1. / 24 + r * (1. / 120) + r2 * (1. / 720 + r * (1. / 5040));
  const Lanes high = 1. / 40320 + r * (1. / 362880) + r2 * (1. / 3628800 + r * (1. / 39916800));
  const Lanes series = 1 + (low + r4 * (middle + r4 * (high + r4 * (1. / 479001600))));
  pack.load(values);
  pack.lanes *= series * __builtin_bit_cast(Lanes, (bits + 1023) << 52U);
  pack.store(values);
}

/// values *= exp(-exponents), for exponents up to 700.
struct ExponentialDecay {
  template <int bytes>
  [[gnu::always_inline]] static void run(VectorRef& values, const Eigen::ArrayXd& exponents) {
    constexpr Index width = Pack<double, bytes>::size;
    const Index count = values.size();
    Index first = 0;
    for (; first + width <= count; first += width) {
      apply_exponential_decay<bytes>(values.data() + first, exponents.data() + first);
    }
    for (; first < count; ++first) {
      apply_exponential_decay<sizeof(double)>(values.data() + first, exponents.data() + first);
    }
  }
};

/// Multiplies by exp(-exponent). What is negligible becomes zero, since subnormal numbers are slow.
[[gnu::noinline]] inline void multiply_by_exp_of_minus(VectorRef values, Eigen::ArrayXd exponent) {
  static constexpr double largest = 150;
  if (find_maximum(exponent) > largest) {
    transform_entries(
        values.data(), values.size(), [](auto value, auto x) { return x > largest ? 0.0 : value; },
        values.data(), exponent.data());
    transform_entries(
        exponent.data(), exponent.size(), [](auto x) { return select_min(x, largest); },
        exponent.data());
  }
  run_vectorized<ExponentialDecay>(values, exponent);
}

}  // namespace nashkit::detail

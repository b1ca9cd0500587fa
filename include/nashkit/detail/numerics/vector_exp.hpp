#pragma once

#include <bit>
#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <numbers>

namespace nashkit::detail {

/// exp(-x) to a few units in the last place, for x from 0 to 700.
template <int width>
[[gnu::always_inline]] inline Lanes<double, width> compute_exp_of_minus(
    const Lanes<double, width>& x) {
  using Value = Lanes<double, width>;
  using Bits [[gnu::vector_size(8 * width)]] = std::uint64_t;
  // -x = n log 2 + r, with |r| <= log(2) / 2. Adding 1.5 2^52 rounds n into the low bits.
  constexpr double shifter = 0x1.8p52;
  constexpr double log2_high = 0x1.62e42fee00000p-1;  // NOLINT(*-std-numbers): n times it is exact
  constexpr double log2_low = 0x1.a39ef35793c76p-33;
  const auto bits = __builtin_bit_cast(Bits, shifter - x * std::numbers::log2e);
  // The mask sets only bits that are set already. It stops -ffast-math from cancelling `shifter`.
  const Value n = __builtin_bit_cast(Value, bits | std::bit_cast<std::uint64_t>(0x1p52)) - shifter;
  const Value r = n * -log2_high - x - n * log2_low;
  // The Taylor series of degree 12, in Estrin's order for a short dependency chain.
  const Value r2 = r * r;
  const Value r4 = r2 * r2;
  const Value low = r + r2 * (1. / 2 + r * (1. / 6));
  const Value middle = 1. / 24 + r * (1. / 120) + r2 * (1. / 720 + r * (1. / 5040));
  const Value high = 1. / 40320 + r * (1. / 362880) + r2 * (1. / 3628800 + r * (1. / 39916800));
  const Value series = 1 + (low + r4 * (middle + r4 * (high + r4 * (1. / 479001600))));
  const auto power_of_two = __builtin_bit_cast(Value, (bits + 1023) << 52U);
  return series * power_of_two;
}

/// The kernel of `multiply_by_exp_of_minus`.
struct ExponentialDecay {
  template <int bytes>
  [[gnu::always_inline]] static void run(double* values, const double* exponents, Index count) {
    constexpr int width = bytes / sizeof(double);
    using Value = Lanes<double, width>;
    Index k = 0;
    for (; k + width <= count; k += width) {
      (Value::load(values + k) * compute_exp_of_minus(Value::load(exponents + k)))
          .store(values + k);
    }
    if constexpr (width > 1) {
      run<sizeof(double)>(values + k, exponents + k, count - k);
    }
  }
};

/// values *= exp(-exponents). Negligible entries become zero, because subnormal numbers are slow.
[[gnu::noinline]] inline void multiply_by_exp_of_minus(VectorRef values, Eigen::ArrayXd exponents) {
  constexpr double max_exponent = 150;
  if (exponents.size() > 0 && exponents.maxCoeff() > max_exponent) {
    for_each_lane(values.size(), [&](auto at) {
      at.store(values, choose(at(exponents) > max_exponent, 0, at(values)));
      at.store(exponents, take_min(at(exponents), max_exponent));
    });
  }
  run_vectorized<ExponentialDecay>(values.data(), exponents.data(), values.size());
}

}  // namespace nashkit::detail

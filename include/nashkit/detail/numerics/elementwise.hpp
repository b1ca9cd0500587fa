#pragma once

#include <cmath>
#include <cstring>
#include <nashkit/core/types.hpp>
#include <type_traits>

namespace nashkit::detail {

/// Vectorised loops over contiguous arrays. Each distinct Eigen expression instantiates 50 to 200
/// functions, and each of these loops three, so the search uses Eigen for storage only.

/// The width of the vector registers that the compiler's flags enable.
#ifdef __AVX512F__
inline constexpr int native_vector_bytes = 64;
#elifdef __AVX__
inline constexpr int native_vector_bytes = 32;
#else
inline constexpr int native_vector_bytes = 16;
#endif

template <class Scalar, int bytes>
struct Pack {
  using Lanes [[gnu::vector_size(bytes)]] = Scalar;
  static constexpr Index size = bytes / sizeof(Scalar);

  [[gnu::always_inline]] void load(const Scalar* from) { std::memcpy(&lanes, from, bytes); }
  [[gnu::always_inline]] void store(Scalar* to) const { std::memcpy(to, &lanes, bytes); }

  Lanes lanes;
};

template <class Scalar>
using NativePack = Pack<Scalar, native_vector_bytes>;

template <class Scalar>
[[gnu::always_inline]] inline NativePack<Scalar>::Lanes load_lanes(const Scalar* from) {
  NativePack<Scalar> pack;
  pack.load(from);
  return pack.lanes;
}

/// `std::min` and `std::max` for scalars or vector registers. The second argument may be a scalar.
inline constexpr auto select_min = [](auto a, auto b) { return b < a ? b : a; };
inline constexpr auto select_max = [](auto a, auto b) { return a < b ? b : a; };

/// out[k] = function(inputs[k]...) for k < count. `function` must accept both scalars and vector
/// registers. An input may be `out` itself.
template <class Scalar, class Function, class... Inputs>
inline void transform_entries(Scalar* out, Index count, Function function,
                              const Inputs*... inputs) {
  constexpr Index width = NativePack<Scalar>::size;
  Index k = 0;
  // Two registers in each iteration halve the loop's overhead.
  for (; k + 2 * width <= count; k += 2 * width) {
    const NativePack<Scalar> even{function(load_lanes(inputs + k)...)};
    const NativePack<Scalar> odd{function(load_lanes(inputs + k + width)...)};
    even.store(out + k);
    odd.store(out + k + width);
  }
  for (; k < count; ++k) {
    out[k] = function(inputs[k]...);
  }
}

/// `std::fill_n`, vectorised at every optimisation level.
template <class Scalar>
[[gnu::noinline]] void fill_entries(Scalar* out, Index count, std::type_identity_t<Scalar> value) {
  const NativePack<Scalar> pack{value - typename NativePack<Scalar>::Lanes{}};
  Index k = 0;
  for (; k + NativePack<Scalar>::size <= count; k += NativePack<Scalar>::size) {
    pack.store(out + k);
  }
  std::fill(out + k, out + count, value);
}

/// The array of function(values[k]), with `function` as for `transform_entries`.
template <class Dense, class Function>
Dense map_entries(const Dense& values, Function function) {
  Dense result(values.size());
  transform_entries(result.data(), values.size(), function, values.data());
  return result;
}

/// Combines term(inputs[k]...) for k < count, in any order. `identity` is that of `combine`.
template <class Scalar, class Combine, class Term, class... Inputs>
inline Scalar reduce_entries(Index count, Scalar identity, Combine combine, Term term,
                             const Inputs*... inputs) {
  constexpr Index width = NativePack<Scalar>::size;
  Scalar total = identity;
  Index k = 0;
  if (count >= 2 * width) {
    // Two accumulators hide the latency of `combine`.
    auto even = term(load_lanes(inputs)...);
    auto odd = term(load_lanes(inputs + width)...);
    for (k = 2 * width; k + 2 * width <= count; k += 2 * width) {
      even = combine(term(load_lanes(inputs + k)...), even);
      odd = combine(term(load_lanes(inputs + k + width)...), odd);
    }
    even = combine(even, odd);
    for (Index lane = 0; lane < width; ++lane) {
      total = combine(total, Scalar{even[lane]});
    }
  }
  for (; k < count; ++k) {
    total = combine(total, term(inputs[k]...));
  }
  return total;
}

/// The sum of term(inputs[k]...) for k < count.
template <class Term, class... Inputs>
inline double sum_entries(Index count, Term term, const Inputs*... inputs) {
  return reduce_entries(count, 0.0, std::plus{}, term, inputs...);
}

/// sum[k] += weight values[k] for k < count.
template <class Scalar>
inline void add_scaled(Scalar* sum, Index count, std::type_identity_t<Scalar> weight,
                       const Scalar* values) {
  transform_entries(sum, count, [weight](auto s, auto x) { return s + weight * x; }, sum, values);
}

/// out[k] = first[k] second[k] for k < count.
template <class Scalar>
void multiply_entries(Scalar* out, Index count, const Scalar* first, const Scalar* second) {
  transform_entries(out, count, std::multiplies{}, first, second);
}

/// sum[k] += values[k]^2 for k < count.
template <class Scalar>
void add_squares(Scalar* sum, Index count, const Scalar* values) {
  transform_entries(sum, count, [](auto s, auto x) { return s + x * x; }, sum, values);
}

[[gnu::noinline]] inline double compute_dot(const double* first, const double* second,
                                            Index count) {
  return sum_entries(count, std::multiplies{}, first, second);
}

[[gnu::noinline]] inline double find_minimum(const double* values, Index count) {
  return reduce_entries(count, infinity, select_min, [](auto x) { return x; }, values);
}

[[gnu::noinline]] inline double find_maximum(const double* values, Index count) {
  return reduce_entries(count, -infinity, select_max, [](auto x) { return x; }, values);
}

[[gnu::noinline]] inline double compute_sum(const double* values, Index count) {
  return sum_entries(count, [](auto x) { return x; }, values);
}

/// The same operations on whole contiguous vectors.

[[gnu::noinline]] inline void add_scaled(Vector& sum, double weight, const Vector& values) {
  add_scaled(sum.data(), sum.size(), weight, values.data());
}

inline double compute_dot(const Vector& first, const Vector& second) {
  return compute_dot(first.data(), second.data(), first.size());
}

template <class Dense>
double find_minimum(const Dense& values) {
  return find_minimum(values.data(), values.size());
}

template <class Dense>
double find_maximum(const Dense& values) {
  return find_maximum(values.data(), values.size());
}

inline double compute_average(const Vector& values) {
  return compute_sum(values.data(), values.size()) / static_cast<double>(values.size());
}

/// values + weight direction.
inline Vector sum_scaled(Vector values, double weight, const Vector& direction) {
  add_scaled(values, weight, direction);
  return values;
}

inline double compute_distance(const Vector& first, const Vector& second) {
  const Vector difference = sum_scaled(first, -1, second);
  return std::sqrt(compute_dot(difference, difference));
}

}  // namespace nashkit::detail

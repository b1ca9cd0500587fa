#pragma once

#include <cstring>
#include <nashkit/core/types.hpp>

/// Most users compile for the oldest processor of their kind, and Eigen's vectors are fixed then.
/// The few loops that bound the search's speed are therefore compiled for each width.
namespace nashkit::detail {

/// One vector register. How those are passed depends on the width, so pass it by reference only.
template <class Scalar, int bytes>
struct Pack {
  using Lanes [[gnu::vector_size(bytes)]] = Scalar;
  static constexpr Index size = bytes / sizeof(Scalar);

  [[gnu::always_inline]] void load(const Scalar* from) { std::memcpy(&lanes, from, bytes); }
  [[gnu::always_inline]] void store(Scalar* to) const { std::memcpy(to, &lanes, bytes); }

  Lanes lanes;
};

#ifdef __x86_64__
template <class Loop, class... Arguments>
[[gnu::target("avx512f,fma"), gnu::flatten]] void run_avx512(Arguments&... arguments) {
  Loop::template run<64>(arguments...);
}

template <class Loop, class... Arguments>
[[gnu::target("avx2,fma"), gnu::flatten]] void run_avx2(Arguments&... arguments) {
  Loop::template run<32>(arguments...);
}
#endif

/// Calls `Loop::run<bytes>`, which must be always inlined, for this processor's widest vectors.
template <class Loop, class... Arguments>
void run_vectorized(Arguments&&... arguments) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) {
    run_avx512<Loop>(arguments...);
    return;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    run_avx2<Loop>(arguments...);
    return;
  }
#endif
  Loop::template run<16>(arguments...);
}

}  // namespace nashkit::detail

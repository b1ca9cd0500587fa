#pragma once

#include <fmt/format.h>

#include <Eigen/Core>

namespace nashkit::detail {

// Eigen selects its allocator and the memory layout of its kernels from the compiler's flags. Code
// built with different flags corrupts the heap when it shares a vector, so every unit that uses
// `nashkit::compiled` refers to a symbol whose name encodes those flags. Only the library defines
// it.

/// The sum of one bit for each setting that changes Eigen's or the standard library's ABI.
static constexpr int abi_flag_bits = 0
#ifdef EIGEN_VECTORIZE
                                     + 1
#endif
#ifdef EIGEN_VECTORIZE_AVX
                                     + 2
#endif
#ifdef EIGEN_VECTORIZE_AVX2
                                     + 4
#endif
#ifdef EIGEN_VECTORIZE_FMA
                                     + 8
#endif
#ifdef EIGEN_VECTORIZE_AVX512
                                     + 16
#endif
#ifdef EIGEN_DEFAULT_TO_ROW_MAJOR
                                     + 32
#endif
#ifdef _GLIBCXX_DEBUG
                                     + 64
#endif
    ;

template <int abi_flags, int max_alignment, int malloc_is_aligned, int eigen_major, int fmt_major>
struct BuildSignature {};

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define NASHKIT_BUILD_SIGNATURE                                                      \
  BuildSignature<abi_flag_bits, EIGEN_MAX_ALIGN_BYTES, EIGEN_MALLOC_ALREADY_ALIGNED, \
                 EIGEN_MAJOR_VERSION, FMT_VERSION / 10000>

bool nashkit_compiled_needs_the_same_march_and_sanitizer_flags_as_its_consumer(
    NASHKIT_BUILD_SIGNATURE signature) noexcept;

[[maybe_unused]] static const bool build_flags_match =
    nashkit_compiled_needs_the_same_march_and_sanitizer_flags_as_its_consumer({});

}  // namespace nashkit::detail

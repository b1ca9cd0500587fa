#pragma once

// A public header declares its non-template functions, and a `_impl.hpp` header defines them. By
// default the former includes the latter, and the definitions are inline. The target
// `nashkit::compiled` defines NASHKIT_COMPILED, and compiles them once in `detail/compiled/`.

#if __cplusplus < 202302L
#error "nashkit needs C++23: compile with -std=c++23, using GCC 16 or clang 22"
#endif

#ifdef NASHKIT_COMPILED
#define NASHKIT_INLINE
#include <nashkit/detail/core/build_signature.hpp>
#else
#define NASHKIT_INLINE inline
#endif

#include "support/allocations.hpp"

#include <atomic>
#include <cstdlib>

namespace {
std::atomic<std::size_t> calls;
}

std::size_t support::allocations() { return calls; }

// Sanitizers bring their own malloc.
#if defined(__GLIBC__) && !defined(NASHKIT_SANITIZED)
extern "C" {
// NOLINTBEGIN(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);

void* malloc(std::size_t size) noexcept {
  ++calls;
  return __libc_malloc(size);
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  ++calls;
  return __libc_calloc(count, size);
}
// NOLINTEND(bugprone-reserved-identifier,readability-inconsistent-declaration-parameter-name)
}
#endif

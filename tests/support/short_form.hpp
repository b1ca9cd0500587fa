#pragma once

#include "tests/support/catch.hpp"

/// The sanitizers slow the numerical loops twelvefold, so under them a long test runs in a short
/// form: fewer seeds and a small budget, without the bounds that need the full budget.
namespace short_form {

#ifdef NASHKIT_SANITIZED
inline constexpr bool is_enabled = true;
#else
inline constexpr bool is_enabled = false;
#endif

template <class Value>
constexpr Value select_size(Value ordinary, Value reduced) {
  return is_enabled ? reduced : ordinary;
}

}  // namespace short_form

/// `CHECK` and `CHECK_THAT`, for assertions that hold only at the full budget.
#define CHECK_FULL(...)                      \
  do {                                       \
    if constexpr (!short_form::is_enabled) { \
      CHECK(__VA_ARGS__);                    \
    }                                        \
  } while (false)
#define CHECK_FULL_THAT(value, matcher)      \
  do {                                       \
    if constexpr (!short_form::is_enabled) { \
      CHECK_THAT(value, matcher);            \
    }                                        \
  } while (false)

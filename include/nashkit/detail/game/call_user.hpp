#pragma once

#include <fmt/format.h>

#include <exception>
#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/game/cost_error.hpp>
#include <optional>

namespace nashkit::detail {

[[noreturn, gnu::cold]] inline void throw_non_finite_cost(Index round, Index player,
                                                          const VectorView& action, double cost) {
  throw CostError{
      round, player, action,
      fmt::format("the cost is {}; {}", cost,
                  cost == infinity
                      ? "there is no finite profile to back away to, so give one as .start"
                      : "it must be a finite number, and every cost must be written")};
}

/// Throws `CostError` unless all constraint values are finite.
inline void check_constraint_values(Index round, const VectorView& profile, const Vector& values) {
  if (!all_finite(values)) [[unlikely]] {
    throw CostError{round,
                    {},
                    profile,
                    fmt::format("the shared constraints are {}; each must be written, and finite",
                                to_string(values))};
  }
}

/// Calls the user's function, and adds to what it throws where that happened.
template <class Call>
void call_user(Index round, std::optional<Index> player, const VectorView& action, Call call) {
  try {
    call();
  } catch (const CostError&) {
    throw;
  } catch (const std::exception& error) {
    std::throw_with_nested(CostError{round, player, action, error.what()});
  }
}

}  // namespace nashkit::detail

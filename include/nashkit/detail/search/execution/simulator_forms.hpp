#pragma once

#include <concepts>
#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/search/execution/measurement.hpp>
#include <ranges>
#include <type_traits>

namespace nashkit::detail {

template <class T>
concept NumberList =
    std::ranges::contiguous_range<T> && std::same_as<std::ranges::range_value_t<T>, double>;

/// An Eigen expression or view refers to its operands, which end with the simulator's call.
template <class T>
concept EigenExpression =
    requires { typename T::PlainObject; } && !std::derived_from<T, typename T::PlainObject>;

template <class T>
concept Outputs =
    (std::same_as<T, Measurement> || std::convertible_to<T, Vector> || NumberList<T>) &&
    !EigenExpression<T>;

template <class F>
concept ReturnsExpression =
    EigenExpression<std::remove_cv_t<std::invoke_result_t<F&, VectorView>>> ||
    EigenExpression<std::remove_cv_t<std::invoke_result_t<F&, VectorView, std::uint64_t>>>;

template <class F, class... Arguments>
concept ReturnsOutputs = std::invocable<F&, Arguments...> &&
                         Outputs<std::remove_cvref_t<std::invoke_result_t<F&, Arguments...>>>;

struct OnlySeed {
  template <std::same_as<std::uint64_t> T>
  operator T() const {
    return 0;
  }
};

/// An optional second parameter of another type, as in `(VectorView x, int cells = 100)`, is no
/// seed.
template <class F>
concept TakesSeed = ReturnsOutputs<F, VectorView, std::uint64_t> &&
                    (!std::invocable<F&, VectorView> || std::invocable<F&, VectorView, OnlySeed>);

}  // namespace nashkit::detail

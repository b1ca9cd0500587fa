#pragma once

#include <concepts>
#include <nashkit/core/types.hpp>
#include <utility>

namespace nashkit::detail {

// Trying a generic lambda with the wrong arguments is a hard error inside its body, so its form is
// read from its parameters, with arguments that only some of them accept.

/// Ambiguous as an Eigen expression, so in braces it fits only a parameter of type `VectorRef`.
struct OutputArgument : VectorRef, Eigen::Ref<Matrix> {};

template <class Costs, class... Extra>
concept NamesOutput = requires(Costs& costs, const VectorView& profile, OutputArgument& values,
                               Extra... extra) { costs(profile, {values}, extra...); };

/// A volatile temporary fits any first parameter that is a value, but not `const auto&`.
template <class Costs, class... Extra>
concept TakesIndexByValue = requires(Costs& costs, const VectorView& profile, Extra... extra) {
  {
    costs(std::declval<volatile Index>(), VectorView{profile}, extra...)
  } -> std::convertible_to<double>;
};

template <class Costs, class... Extra>
concept NamesIndex =
    requires(Costs& costs, Index player, const VectorView& profile, Extra... extra) {
      { costs({player}, profile, extra...) } -> std::convertible_to<double>;
    };

template <class Costs, class... Extra>
concept OnePlayerForm = !NamesOutput<Costs, Extra...> &&
                        (TakesIndexByValue<Costs, Extra...> || NamesIndex<Costs, Extra...>);

template <class Costs, class... Extra>
concept AllPlayersForm =
    !OnePlayerForm<Costs, Extra...> &&
    requires(Costs& costs, const VectorView& profile, VectorRef& values, Extra... extra) {
      { costs(profile, values, extra...) } -> std::same_as<void>;
    };

}  // namespace nashkit::detail

#pragma once

#include <concepts>
#include <functional>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/game/convex_constraints.hpp>
#include <utility>

namespace nashkit {

/// A game's gradient, or the map of a variational inequality: `void(VectorView profile, VectorRef
/// values)`, with a last `Random&` if it writes one sample of a random map.
class MapFunction {
 public:
  /// An empty function.
  MapFunction() = default;

  /// From an exact map.
  template <std::invocable<VectorView, VectorRef> Function>
  MapFunction(Function function)  // NOLINT(google-explicit-constructor)
      : exact_{std::move(function)} {}

  /// From a random map.
  template <std::invocable<VectorView, VectorRef, Random&> Function>
    requires(!std::invocable<Function, VectorView, VectorRef> &&
             !std::same_as<Function, MapFunction>)
  MapFunction(Function function)  // NOLINT(google-explicit-constructor)
      : random_{std::move(function)} {}

  /// Whether it holds a function.
  explicit operator bool() const { return exact_ || random_; }

  /// Calls the function, with `random` if it takes that.
  void operator()(const VectorView& profile, VectorRef values, Random& random) const {
    exact_ ? exact_(profile, values) : random_(profile, values, random);
  }

 private:
  ProfileFunction exact_;
  std::function<void(VectorView, VectorRef, Random&)> random_;
};

}  // namespace nashkit

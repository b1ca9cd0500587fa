#pragma once

#include <concepts>
#include <functional>
#include <nashkit/core/types.hpp>
#include <nashkit/search/acquisition/context.hpp>
#include <nashkit/search/acquisition/sampling_sizes.hpp>
#include <nashkit/search/solution.hpp>

namespace nashkit {

/// Chooses where a search evaluates next. `score(context)` returns one number for each row of
/// `context.get_points()`, and the search evaluates the eligible row with the highest. A score of
/// minus infinity excludes a row.
///
/// It may also have `SamplingSizes get_sizes() const`, and `void validate(const Solution&) const`,
/// which is called before the first trial and throws if the function cannot be used.
template <class Function>
concept AcquisitionFunction =
    requires(const Function& function, const AcquisitionContext& context) {
      { function.score(context) } -> std::convertible_to<Vector>;
    } && std::copy_constructible<Function>;

/// Any acquisition function, as one type.
class Criterion {
 public:
  /// Holds a copy of `function`.
  template <class Function>
    requires(!std::same_as<Function, Criterion>) && AcquisitionFunction<Function>
  Criterion(const Function& function)
      : score_{[function](const AcquisitionContext& context) -> Vector {
          return function.score(context);
        }} {
    if constexpr (requires { function.get_sizes(); }) {
      sizes_ = function.get_sizes();
    }
    if constexpr (requires(const Solution& solution) { function.validate(solution); }) {
      validate_ = [function](const Solution& solution) { function.validate(solution); };
    }
  }

  /// The score of each candidate.
  [[nodiscard]] Vector score(const AcquisitionContext& context) const { return score_(context); }

  /// The function's sizes, or the default ones.
  [[nodiscard]] SamplingSizes get_sizes() const { return sizes_; }

  /// Calls the function's `validate`, if it has one.
  void validate(const Solution& solution) const {
    if (validate_) {
      validate_(solution);
    }
  }

 private:
  std::function<Vector(const AcquisitionContext&)> score_;
  std::function<void(const Solution&)> validate_;
  SamplingSizes sizes_;
};

}  // namespace nashkit

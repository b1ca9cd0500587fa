#pragma once

#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/policies/estimators.hpp>
#include <nashkit/bandit/policies/one_point.hpp>
#include <nashkit/bandit/policies/power_schedule.hpp>
#include <nashkit/detail/bandit/method_traits.hpp>
#include <optional>

namespace nashkit {

/// The one-point method of [Tatarenko2019] and [Tatarenko2020]: play `a ~ N(mu, sigma^2 I)`, then
/// `mu <- Proj[mu - beta (J (a - mu) / sigma^2 + epsilon mu)]`, and under shared constraints
/// `lambda <- max(0, lambda + beta g(a))`. Each player pays all of `lambda' g(a)`. Its actions can
/// lie outside the set.
struct OnePoint {
  /// The policies that `assemble` returns.
  using Parts =
      Assembly<PowerSchedule, GaussianProbe, CostEstimator, Tikhonov, ProjectedStep, LastPoint>;

  PowerLaw step = {.scale = 1, .exponent = 0.76};   ///< beta.
  PowerLaw probe = {.scale = 1, .exponent = 0.25};  ///< sigma.
  std::optional<PowerLaw> tikhonov = {};            ///< epsilon, such as `PowerLaw{1, 0.19}`.

  /// Whether the theorems apply: sum beta diverges, sum beta sigma and sum beta^2 / sigma^2
  /// converge, and epsilon vanishes slowly enough.
  [[nodiscard]] bool meets_conditions() const {
    const double p = step.exponent;
    const double q = probe.exponent;
    return p <= 1 && p + q > 1 && p - q > 0.5 &&
           (!tikhonov || (tikhonov->exponent > 0 && tikhonov->exponent + p < 1));
  }

  /// Validates the power laws and builds the policies. It does not require `meets_conditions`.
  [[nodiscard]] Parts assemble() const {
    return {"OnePoint", PowerSchedule{step, probe, tikhonov}, {}, {}, {}, {}, {}};
  }

  /// \cond
  [[nodiscard]] static detail::MethodTraits get_traits() { return {.pays_full_penalty = true}; }
  /// \endcond
};

}  // namespace nashkit

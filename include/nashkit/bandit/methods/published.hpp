#pragma once

#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/policies/estimators.hpp>
#include <nashkit/bandit/policies/one_point.hpp>
#include <nashkit/bandit/policies/optimistic_step.hpp>
#include <nashkit/bandit/policies/power_schedule.hpp>
#include <nashkit/bandit/policies/sphere_probe.hpp>
#include <nashkit/bandit/policies/tail_average.hpp>

// Methods from the literature, to compare against. Their schedules need tuning for each game. In
// all three, `probe` is a fraction of the radius of a ball inside the set.

namespace nashkit {

/// After [Bravo2018]: a projected step on d J z / delta.
struct SphereSampling {
  /// The policies that `assemble` returns.
  using Parts =
      Assembly<PowerSchedule, SphereProbe, CostEstimator, NoRegularizer, ProjectedStep, LastPoint>;

  /// The step size.
  PowerLaw step = {.scale = 1, .exponent = 1};
  /// delta, as a fraction of the set's inner radius. Values above 1 count as 1.
  PowerLaw probe = {.scale = 1, .exponent = 1.0 / 3};

  /// Validates the power laws and builds the policies.
  [[nodiscard]] Parts assemble() const {
    return {"SphereSampling", PowerSchedule{step, probe}, {}, {}, {}, {}, {}};
  }
};

/// A projected step on d (J(+z) - J(-z)) z / (2 delta), from two rounds.
struct TwoPoint {
  /// The policies that `assemble` returns.
  using Parts = Assembly<PowerSchedule, SphereProbe, DifferenceEstimator, NoRegularizer,
                         ProjectedStep, LastPoint>;

  /// The step size.
  PowerLaw step = {.scale = 0.5, .exponent = 0.75};
  /// delta, as a fraction of the set's inner radius. Values above 1 count as 1.
  PowerLaw probe = {.scale = 0.5, .exponent = 0.5};

  /// Validates the power laws and builds the policies.
  [[nodiscard]] Parts assemble() const {
    return {"TwoPoint", PowerSchedule{step, probe, {}, 2}, {}, {}, {}, {}, {}};
  }
};

/// After [Huang2023]: an optimistic step on d (J_t - J_t-1) z / delta, averaged.
struct ResidualFeedback {
  /// The policies that `assemble` returns.
  using Parts = Assembly<PowerSchedule, SphereProbe, DifferenceEstimator, NoRegularizer,
                         OptimisticStep, TailAverage>;

  /// The step size.
  PowerLaw step = {.scale = 0.1, .exponent = 0.75};
  /// delta, as a fraction of the set's inner radius. Values above 1 count as 1.
  PowerLaw probe = {.scale = 1, .exponent = 0.4};

  /// Validates the power laws and builds the policies.
  [[nodiscard]] Parts assemble() const {
    return {"ResidualFeedback", PowerSchedule{step, probe}, {}, {}, {}, {}, {}};
  }
};

}  // namespace nashkit

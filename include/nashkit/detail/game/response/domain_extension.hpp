#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/problem/stencil.hpp>
#include <nashkit/detail/game/response/level_bundle.hpp>
#include <nashkit/detail/game/response/player_problem.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// All distances are in lengths.
struct DomainExtensionParameters {
  /// A neighbourhood gets `base_samples + samples_per_coordinate * dimension` samples.
  Index base_samples = 16;
  Index samples_per_coordinate = 4;
  /// Each coordinate of a sample moves by a random fraction of the radius, whose root is at least
  /// this. Unequal moves can enter a narrow corner.
  double min_root_fraction = 0.1;
  /// A point is on the boundary if a cost within this radius is infinite.
  double boundary_radius = 1e-4;
  /// The inner point is the mean of the finite samples within the first radius that has two.
  std::array<double, 3> inner_radii = {0.25, 1e-2, 1e-4};
  /// The cone's slope is this multiple of the cost's variation among those samples.
  double slope_factor = 10;
  /// The minimum of the extension must be this close to the domain.
  double boundary_tolerance = 1e-6;
};

inline constexpr DomainExtensionParameters domain_extension_parameters;

/// Extends a convex cost to where it is infinite, by a cone from an inner point of its domain. The
/// boundary, whatever its direction, becomes a kink. A value beyond it takes about 50 plays.
class DomainExtension {
 public:
  /// The cone is steeper than the cost if `slope` is large enough.
  DomainExtension(ActionFunction cost, ActionSample inner, double slope)
      : cost_{std::move(cost)}, inner_{std::move(inner)}, slope_{slope} {}

  double operator()(const Vector& action) const {
    const auto [boundary, fraction] = retract(action);
    return fraction == 1
               ? boundary.cost
               : boundary.cost + (1 / fraction - 1) * (boundary.cost - inner_.cost + slope_);
  }

  /// The last finite point on the way from the inner point to an action, and the fraction of that
  /// way.
  [[nodiscard]] std::pair<ActionSample, double> retract(const Vector& action) const {
    ActionSample last{.action = action, .cost = cost_(action)};
    if (last.cost < infinity) {
      return {last, 1};
    }
    last = inner_;
    const Vector direction = action - inner_.action;
    double fraction = 0;
    for (double step = 0.5; step > epsilon * fraction && step > epsilon * epsilon; step /= 2) {
      const Vector point = inner_.action + (fraction + step) * direction;
      if (const double cost = cost_(point); cost < infinity) {
        last = {.action = point, .cost = cost};
        fraction += step;
      }
    }
    return {last, fraction};
  }

 private:
  ActionFunction cost_;
  ActionSample inner_;
  double slope_;
};

/// Random feasible points about `radius` lengths from the best one.
inline std::vector<ActionSample> sample_neighborhood(PlayerProblem& problem, double radius) {
  const Vector lengths = problem.compute_lengths();
  const DomainExtensionParameters& parameters = domain_extension_parameters;
  std::vector<ActionSample> samples;
  for (Index count = 0;
       count < parameters.base_samples + parameters.samples_per_coordinate * problem.dimension();
       ++count) {
    Vector distances = radius * lengths;
    for (double& distance : distances) {
      distance *= std::pow(problem.random().uniform(parameters.min_root_fraction, 1), 2);
    }
    const Vector point =
        problem.region().set().perturb(problem.best().action, distances, problem.random());
    samples.push_back(problem.evaluate(problem.project(point)));
  }
  return samples;
}

inline bool is_infinite(const ActionSample& sample) { return sample.cost == infinity; }

inline bool is_on_domain_boundary(PlayerProblem& problem) {
  return std::ranges::any_of(
      sample_neighborhood(problem, domain_extension_parameters.boundary_radius), is_infinite);
}

/// Runs the bundle method on the extended cost. Returns false if that did not finish.
inline bool minimize_along_boundary(PlayerProblem& problem) {
  const DomainExtensionParameters& parameters = domain_extension_parameters;
  for (const double radius : parameters.inner_radii) {
    std::vector<ActionSample> samples = sample_neighborhood(problem, radius);
    std::erase_if(samples, is_infinite);
    if (samples.size() < 2) {
      continue;
    }
    const ActionSample start = problem.best();
    Vector mean = Vector::Zero(problem.dimension());
    double variation = 0;
    for (const ActionSample& sample : samples) {
      mean += 1 / static_cast<double>(samples.size()) * sample.action;
      variation = std::max(variation, std::abs(sample.cost - start.cost));
    }
    const double slope = parameters.slope_factor * variation;
    const ActionSample inner = problem.evaluate(mean);
    const ActionFunction cost = problem.exchange_cost({});
    const DomainExtension extension{cost, inner, slope};
    problem.exchange_cost(extension);
    problem.raise_resolution(relative_rounding * slope / radius);
    const bool is_complete = inner.cost < infinity && LevelBundle{problem}.run();
    problem.exchange_cost(cost);
    const ActionSample end = extension.retract(problem.best().action).first;
    const bool is_at_boundary =
        compute_relative_norm(end.action - problem.best().action, problem.compute_lengths()) <
        parameters.boundary_tolerance;
    problem.set_best(start);
    problem.update_best(problem.evaluate(end.action));
    return is_complete && is_at_boundary;
  }
  return false;
}

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/differences/stencil.hpp>
#include <nashkit/detail/game/response/feasible_region.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// A function of one player's action. It is +infinity where it is not defined.
using ActionFunction = std::function<double(const Vector&)>;

struct ActionSample {
  Vector action;
  double cost;
};

/// One player's minimisation with the other players fixed, and the best point found so far.
class PlayerProblem {
 public:
  PlayerProblem(ActionFunction cost, FeasibleRegion region, ActionSample start, Vector units)
      : cost_{std::move(cost)},
        region_{std::move(region)},
        best_{std::move(start)},
        units_{std::move(units)},
        spacing_{Vector::Constant(units_.size(), min_spacing)} {
    raise_resolution(rounding * std::abs(best_.cost));
  }

  /// The relative error of a computed cost.
  static constexpr double rounding = 8 * epsilon;

  [[nodiscard]] FeasibleRegion& region() { return region_; }
  /// Replaces the cost by one that agrees with it wherever it is finite. Returns the old one.
  ActionFunction exchange_cost(ActionFunction cost) {
    return std::exchange(cost_, std::move(cost));
  }
  void set_best(ActionSample sample) { best_ = std::move(sample); }
  [[nodiscard]] const ActionSample& best() const { return best_; }
  [[nodiscard]] Index dimension() const { return units_.size(); }
  [[nodiscard]] const Vector& units() const { return units_; }
  [[nodiscard]] Random& random() { return random_; }
  /// The least difference of costs that is not rounding or noise.
  [[nodiscard]] double resolution() const { return resolution_; }
  /// The largest change of the cost over one length that has been seen near the best point.
  [[nodiscard]] double variation() const { return variation_; }
  void record_variation(double variation) {
    variation_ = std::max(variation_, variation);
    raise_resolution(rounding * variation);
  }
  void raise_resolution(double resolution) { resolution_ = std::max(resolution_, resolution); }

  /// The length of each coordinate at the best point.
  [[nodiscard]] Vector compute_lengths() const {
    Vector lengths = detail::compute_lengths(best_.action, region_.set().widths, units_);
    region_.set().set.equalize(lengths);
    return lengths;
  }

  /// The spacing of differences along each coordinate.
  [[nodiscard]] Vector compute_spacing() const { return spacing_.cwiseProduct(compute_lengths()); }
  void set_relative_spacing(Index k, double spacing) {
    spacing_[k] = std::clamp(spacing, min_spacing, 0.1);
  }

  /// The cost at a point that meets the linear constraints up to rounding. It does not change
  /// `best`.
  [[nodiscard]] ActionSample evaluate(Vector action) const {
    region_.set().set.project(action);
    const double cost = region_.meets_curved_constraints(action) ? cost_(action) : infinity;
    return {.action = std::move(action), .cost = cost};
  }

  /// Keeps a sample if it is better by more than the rounding of its own cost.
  void offer(const ActionSample& sample) {
    if (sample.cost < best_.cost - rounding * std::abs(sample.cost) / 4) {
      best_ = sample;
    }
  }

  /// The linearisation cost + normal' (u - point), by forward differences near a point of the set.
  /// There is none if a sample is not finite or, if `must_be_smooth`, if the samples straddle a
  /// kink.
  [[nodiscard]] std::optional<HalfSpace> linearize(const Vector& point, bool must_be_smooth) const {
    const Stencil stencil{region_.set(), point, compute_spacing()};
    HalfSpace plane{.normal = Vector::Zero(dimension()), .point = point};
    stencil.write_pivot(1, plane.point);
    plane.limit = cost_(plane.point);
    Vector sample = point;
    Vector mean_step = Vector::Zero(dimension());
    double largest_rise = 0;
    for (Index k = 0; k < dimension() && plane.limit < infinity; ++k) {
      if (stencil.is_sampled(k)) {
        stencil.write_sample(k, 1, sample);
        const double rise = cost_(sample) - plane.limit;
        plane.normal[k] = rise / stencil.get_step(k);
        mean_step += (sample - plane.point) / static_cast<double>(dimension());
        largest_rise = std::max(largest_rise, std::abs(rise));
      }
    }
    stencil.complete_slopes(plane.normal);
    if (!std::isfinite(plane.limit + largest_rise) ||
        (must_be_smooth &&
         !(std::abs(cost_(plane.point + mean_step) - plane.limit - plane.normal.dot(mean_step)) <=
           1e-5 * largest_rise + 2 * resolution_))) {
      return std::nullopt;
    }
    return plane;
  }

 private:
  static constexpr double min_spacing = 2e-9;

  ActionFunction cost_;
  FeasibleRegion region_;
  ActionSample best_;
  Vector units_;
  Vector spacing_;
  double resolution_ = 0;
  double variation_ = 0;
  Random random_{0};
};

}  // namespace nashkit::detail

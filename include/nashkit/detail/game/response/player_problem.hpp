#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/problem/stencil.hpp>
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
    raise_resolution(relative_rounding * std::abs(best_.cost));
  }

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
  /// Whether every sample that `update_best` was given had the same cost, up to rounding.
  [[nodiscard]] bool is_constant() const { return is_constant_; }
  /// Lets the searches end once the best point has moved by `distance` lengths from here.
  void set_sufficient_distance(double distance) {
    origin_ = best_.action;
    sufficient_moves_ = distance * compute_lengths();
  }
  [[nodiscard]] bool has_moved_sufficiently() const {
    return origin_.size() > 0 &&
           compute_relative_norm(best_.action - origin_, sufficient_moves_) > 1;
  }
  void record_variation(double variation) {
    variation_ = std::max(variation_, variation);
    raise_resolution(relative_rounding * variation);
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
    spacing_[k] = std::clamp(spacing, min_spacing, max_spacing);
  }

  /// A feasible point near `target`, or the best point if there is none.
  [[nodiscard]] Vector project(const Vector& target) {
    return region_.project(target, compute_lengths()).value_or(best_.action);
  }

  /// The cost at a point that meets the linear constraints up to rounding. It does not change
  /// `best`.
  [[nodiscard]] ActionSample evaluate(Vector action) const {
    region_.set().set.project(action);
    const double cost = region_.meets_curved_constraints(action) ? cost_(action) : infinity;
    return {.action = std::move(action), .cost = cost};
  }

  /// Keeps a sample if it is better by more than the rounding of its own cost.
  void update_best(const ActionSample& sample) {
    is_constant_ = is_constant_ &&
                   std::abs(sample.cost - best_.cost) <= relative_rounding * std::abs(best_.cost);
    if (sample.cost < best_.cost - relative_rounding * std::abs(sample.cost) / 4) {
      best_ = sample;
    }
  }

  /// The linearisation cost + normal' (u - point), by forward differences near a point of the set.
  /// There is none if a sample is not finite or, if `must_be_smooth`, if the samples straddle a
  /// kink.
  [[nodiscard]] std::optional<HalfSpace> linearize(const Vector& point, bool must_be_smooth) const {
    const Stencil stencil{region_.set(), point, compute_spacing()};
    HalfSpace plane{.normal = {}, .point = point};
    stencil.write_pivot(1, plane.point);
    plane.limit = cost_(plane.point);
    if (!std::isfinite(plane.limit)) {
      return std::nullopt;
    }
    Vector step_sum = Vector::Zero(dimension());
    double largest_rise = 0;
    plane.normal = stencil
                       .differentiate(1,
                                      [&](const Vector& sample) -> Vector {
                                        const double rise = cost_(sample) - plane.limit;
                                        step_sum += sample - plane.point;
                                        largest_rise = std::max(largest_rise, std::abs(rise));
                                        return Vector::Constant(1, rise);
                                      })
                       .col(0);
    if (!all_finite(plane.normal)) {
      return std::nullopt;
    }
    if (must_be_smooth) {
      const double fraction = 1 / static_cast<double>(dimension());
      const double error = cost_(plane.point + fraction * step_sum) - plane.limit -
                           fraction * plane.normal.dot(step_sum);
      if (!(std::abs(error) <= additivity_tolerance * largest_rise + 2 * resolution_)) {
        return std::nullopt;
      }
    }
    return plane;
  }

 private:
  /// The bounds of the spacing, in lengths.
  static constexpr double min_spacing = 2e-9;
  static constexpr double max_spacing = 0.1;
  /// On a smooth cost, the rise along the mean step is the mean rise, to this relative error.
  static constexpr double additivity_tolerance = 1e-5;

  ActionFunction cost_;
  FeasibleRegion region_;
  ActionSample best_;
  Vector units_;
  Vector spacing_;
  Vector origin_;  // empty unless there is a sufficient distance
  Vector sufficient_moves_;
  double resolution_ = 0;
  double variation_ = 0;
  bool is_constant_ = true;
  Random random_{0};
};

}  // namespace nashkit::detail

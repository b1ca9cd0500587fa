#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/game/problem/stencil.hpp>
#include <nashkit/detail/game/response/deviations.hpp>
#include <nashkit/detail/game/response/feasible_region.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

struct CostPollParameters {
  /// A distant poll with this relative error confirms the quadratic model.
  double model_tolerance = 0.01;
  /// Otherwise the polls start at this many lengths, where they must match the model to
  /// `nearest_tolerance`, and recede by `distance_factor`.
  double nearest_distance = 1.0 / 27;
  double nearest_tolerance = 0.25;
  double distance_factor = 3;
  /// A rise below this fraction of the model's quadratic term may hide another minimum.
  double min_model_fraction = 0.5;
  /// The relative rounding error of a difference of two costs.
  double rounding = 16 * epsilon;
  /// The cubic terms may be this fraction of the quadratic ones, plus `cubic_growth` times the
  /// relative spacing.
  double cubic_fraction = 1e-3;
  double cubic_growth = 4;
  /// A point is in a curved set if its projection moves it by fewer lengths.
  double feasibility_tolerance = 1e-9;
};

/// How a cost compares with the model that its differences give.
enum class CostShape : std::uint8_t {
  convex,     ///< Smooth, and convex as far as the polls show.
  nonconvex,  ///< Smooth here, but a distant action may be better.
  nonsmooth,  ///< The differences do not describe it.
};

/// Tests with a few plays whether one player's differences describe its cost, near and far.
class CostPolls {
 public:
  /// `map` must be corrected at the profile of `deviations`. `magnitude` is the size of the cost's
  /// terms, whose rounding remains where they cancel.
  CostPolls(const GameMap& map, Deviations& deviations, const Vector& multipliers, Index player,
            double magnitude, const CostPollParameters& parameters = {})
      : map_{map},
        deviations_{deviations},
        multipliers_{multipliers},
        player_{player},
        parameters_{parameters},
        region_{map.game().get_action_set(player)},
        action_{deviations.get_action(player)},
        lengths_{compute_lengths(action_, region_.set().widths,
                                 map.game().layout().view(map.units(), player))},
        cost_{map.costs()[player] +
              map.game().constraints.compute_convex_charge(player, multipliers, map.values())},
        noise_{parameters.rounding * magnitude} {}

  [[nodiscard]] CostShape classify() {
    const Stencil& stencil = map_.get_stencil(player_);
    std::vector<Ray> rays;
    for (Index k = 0; k < action_.size(); ++k) {
      if (stencil.is_sampled(k)) {
        Ray ray{.step = action_, .model = map_.expand_ray(player_, k, multipliers_)};
        stencil.write_sample(k, 1, ray.step);
        ray.step -= action_;
        const double spacing = compute_relative_norm(ray.step, lengths_);
        noise_ = std::max(noise_, parameters_.rounding *
                                      (std::abs(cost_) + (std::abs(ray.model.linear) +
                                                          std::abs(ray.model.quadratic) / spacing) /
                                                             spacing));
        spacing_ = std::max(spacing_, spacing);
        ray.model.linear += deviations_.compute_linear_charge(player_, ray.step);
        rays.push_back(std::move(ray));
      }
    }
    CostShape shape = rays.size() > 1 ? test_additivity(rays) : CostShape::convex;
    for (const Ray& ray : rays) {
      shape = shape == CostShape::convex ? poll(ray) : shape;
    }
    return shape;
  }

 private:
  struct Ray {
    [[nodiscard]] double predict(double t) const {
      return t * (model.linear + t * model.quadratic);
    }

    Vector step;
    Expansion model;
  };

  double measure_rise(const Vector& step) {
    Vector action = action_;
    action += step;
    region_.set().set.project(action);
    return deviations_.evaluate(player_, action) - cost_;
  }

  /// The directional derivative of a convex function is sublinear. If it is additive for one
  /// positive combination of the steps, the differences are a subgradient.
  CostShape test_additivity(const std::vector<Ray>& rays) {
    Vector step = Vector::Zero(action_.size());
    Expansion mean;
    Random random{2};
    for (const Ray& ray : rays) {
      const double weight = random.uniform(0.5, 1) / static_cast<double>(rays.size());
      step += weight * ray.step;
      mean.linear += weight * ray.model.linear;
      mean.quadratic += weight * std::abs(ray.model.quadratic);
    }
    const double excess = measure_rise(step) - mean.linear;
    const double allowance =
        noise_ +
        (parameters_.cubic_fraction + parameters_.cubic_growth * spacing_) * mean.quadratic;
    return excess >= -allowance && excess <= mean.quadratic + allowance ? CostShape::convex
                                                                        : CostShape::nonsmooth;
  }

  /// The largest feasible multiple of the step, with the sign of `side`.
  [[nodiscard]] double find_max_multiple(const Ray& ray, double side) const {
    double multiple = region_.find_max_length(action_, side * ray.step);
    multiple = multiple < infinity ? multiple
                                   : unbounded_reach / compute_relative_norm(ray.step, lengths_);
    for (; !region_.set().polyhedron.is_exact && multiple > 1; multiple /= 2) {
      const Vector end = action_ + side * multiple * ray.step;
      Vector inside = end;
      region_.set().set.project(inside);
      if (compute_relative_norm(inside - end, lengths_) < parameters_.feasibility_tolerance) {
        break;
      }
    }
    return side * multiple;
  }

  [[nodiscard]] bool matches_model(const Ray& ray, double t, double rise, double tolerance) const {
    return std::abs(rise - ray.predict(t)) <=
           tolerance * (std::abs(t * ray.model.linear) + t * t * std::abs(ray.model.quadratic)) +
               noise_ * (1 + t * t);
  }

  CostShape poll(const Ray& ray) {
    if (ray.model.quadratic < -noise_) {
      return CostShape::nonconvex;
    }
    const std::array multiples{find_max_multiple(ray, 1), find_max_multiple(ray, -1)};
    const double farthest = multiples[0] >= -multiples[1] ? multiples[0] : multiples[1];
    const double far_rise = measure_rise(farthest * ray.step);
    const double allowance =
        2 * std::abs(farthest) * (std::abs(ray.model.linear) + noise_) + noise_;
    if (far_rise >= -allowance &&
        matches_model(ray, farthest, far_rise, parameters_.model_tolerance)) {
      return CostShape::convex;
    }
    const double nearest = parameters_.nearest_distance / compute_relative_norm(ray.step, lengths_);
    for (const double multiple : multiples) {
      double previous_slope = -infinity;
      for (double distance = nearest; distance < std::abs(multiple);
           distance *= parameters_.distance_factor) {
        const double t = std::copysign(distance, multiple);
        const double rise = measure_rise(t * ray.step);
        if (distance == nearest && !matches_model(ray, t, rise, parameters_.nearest_tolerance)) {
          return CostShape::nonsmooth;
        }
        if (rise + noise_ * (1 + t * t) <
            std::max(distance * previous_slope,
                     t * ray.model.linear +
                         parameters_.min_model_fraction * t * t * ray.model.quadratic)) {
          return CostShape::nonconvex;
        }
        previous_slope = rise / distance;
      }
    }
    return far_rise >= -allowance ? CostShape::convex : CostShape::nonconvex;
  }

  const GameMap& map_;
  Deviations& deviations_;
  const Vector& multipliers_;
  Index player_;
  CostPollParameters parameters_;
  FeasibleRegion region_;
  Vector action_;
  Vector lengths_;
  double cost_;
  double noise_;
  double spacing_ = 0;  // the longest ray, in lengths
};

}  // namespace nashkit::detail

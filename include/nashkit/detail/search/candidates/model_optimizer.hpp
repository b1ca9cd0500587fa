#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/bounded_minimizer.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/models/cost_link.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/gp/prediction.hpp>
#include <tuple>
#include <utility>

namespace nashkit::detail {

/// Minimises a weighted sum of the outputs' posterior means, with caps on some of them and under
/// the linear constraints, by the augmented Lagrangian method [Nocedal2006]. Outputs are on the
/// standard scale, where a saturated one still has a slope, and points in the surrogate's
/// coordinates. In a calibration the weight applies to an output's square, and the cap to its
/// magnitude.
class ModelOptimizer {
 public:
  /// It starts with no weights, and with the constraint outputs capped just below 0.
  ModelOptimizer(const SurrogateModel& surrogate, const Vector& start)
      : weights{make_vector(surrogate.outputs(), 0)},
        caps{make_vector(surrogate.outputs(), -margin)},
        surrogate_{&surrogate},
        position_{surrogate.to_coordinates(start)},
        multipliers_{make_vector(
            surrogate.outputs() + std::ssize(surrogate.space().get_linear_constraints().get_rows()),
            0)} {
    fill_entries(caps.data(), surrogate.objectives(), infinity);
  }

  /// Continues from the last solution and its multipliers, and returns the nearest point of the
  /// space.
  Vector minimize() {
    const SearchSpace& space = surrogate_->space();
    Vector lower = make_vector(position_.size(), 0);
    Vector upper = make_vector(position_.size(), 1);
    position_ = descend(position_, lower, upper);
    // Once the whole numbers are rounded, the other variables make up for that.
    const Vector rounded = surrogate_->to_coordinates(surrogate_->to_point(position_));
    Index discrete_count = 0;
    for (Index j = 0; j < rounded.size(); ++j) {
      if (space.axes()[j].count() > 1 && space.axes()[j].count() < infinity) {
        lower[j] = upper[j] = rounded[j];
        ++discrete_count;
      }
    }
    const bool is_mixed = discrete_count > 0 && discrete_count < rounded.size();
    return surrogate_->to_point(is_mixed ? descend(position_, lower, upper) : position_);
  }

  static constexpr double margin = 1e-4;
  Vector weights;
  Vector caps;

 private:
  static constexpr double fade_width = 0.03;
  Vector descend(Vector position, const Vector& lower, const Vector& upper) {
    constexpr double tolerance = 1e-9;
    const bool has_constraints = find_minimum(caps) < infinity || multipliers_.size() > caps.size();
    for (const double penalty : {30.0, 300.0, 3000.0}) {
      const auto function = [&](const VectorView& coordinates, VectorRef gradient) {
        return evaluate(to_vector(coordinates.data(), coordinates.size()), penalty, gradient);
      };
      const Minimum minimum =
          BoundedMinimizer{function, lower, upper, {.evaluations = 30, .tolerance = tolerance}}
              .from(position);
      position = minimum.x;
      if (!has_constraints || !std::isfinite(minimum.value)) {
        break;
      }
      Vector gradient(position.size());
      evaluate(position, penalty, gradient);
      const double change = compute_distance(multipliers_, next_multipliers_) / penalty;
      multipliers_ = next_multipliers_;
      if (change < margin / 4) {
        break;
      }
    }
    return position;
  }

  /// An output's term of the weighted sum, and its derivative. Nothing is gained below a floor, so
  /// the slope fades out there.
  static std::pair<double, double> compute_term(const CostLink& link, double value) {
    const double floor = link.get_standard_floor();
    if (link.is_squared() || value >= floor) {
      return link.is_squared() ? std::pair{value * value, 2 * value} : std::pair{value, 1.0};
    }
    const double slope = std::max((value - floor) / fade_width + 1, 0.0);
    return {floor + fade_width * (slope * slope - 1) / 2, slope};
  }

  /// The weighted sum, plus m^2 / (2 penalty) for each constraint lower <= g <= upper with the
  /// multiplier y, where m is the distance of y + penalty g from penalty [lower, upper].
  double evaluate(const Vector& coordinates, double penalty, VectorRef gradient) {
    const SearchSpace& space = surrogate_->space();
    const Vector unit = surrogate_->get_warp().invert(coordinates);
    if (space.has_test() && !space.feasible(space.snap(unit))) {
      return infinity;
    }
    double sum = 0;
    next_multipliers_ = make_vector(multipliers_.size(), 0);
    const auto add_constraint = [&](Index index, double value, double lower, double upper) {
      const double shifted = multipliers_[index] + penalty * value;
      const double multiplier = shifted - std::clamp(shifted, penalty * lower, penalty * upper);
      sum += multiplier * multiplier / (2 * penalty);
      return next_multipliers_[index] = multiplier;
    };
    fill_entries(gradient.data(), gradient.size(), 0);
    for (Index k = 0; k < caps.size(); ++k) {
      if (weights[k] != 0 || caps[k] < infinity) {
        const CostLink& link = surrogate_->model(k).get_link();
        const Tangent mean = surrogate_->model(k).compute_tangent(unit);
        const auto [term, slope] = compute_term(link, mean.value);
        const double cap = link.is_squared() ? std::max(caps[k], 0.0) : caps[k];
        const double multiplier =
            add_constraint(k, mean.value, link.is_squared() ? -cap : -infinity, cap);
        sum += weights[k] * term;
        add_scaled(gradient.data(), gradient.size(), weights[k] * slope + multiplier,
                   mean.gradient.data());
      }
    }
    if (multipliers_.size() > caps.size()) {
      Vector point(unit.size());
      Vector slopes(unit.size());
      for (Index j = 0; j < unit.size(); ++j) {
        std::tie(point[j], slopes[j]) = space.axes()[j].relax(unit[j]);
      }
      for (Index index = caps.size(); const auto& row : space.get_linear_constraints().get_rows()) {
        const double multiplier = add_constraint(
            index++, (compute_dot(row.normal, point) - row.limit) / row.range, -infinity, 0);
        for (Index j = 0; j < unit.size(); ++j) {
          gradient[j] += multiplier * row.normal[j] * slopes[j] / row.range;
        }
      }
    }
    for (Index j = 0; j < unit.size(); ++j) {
      gradient[j] /= surrogate_->get_warp().get_slope(j, unit[j]);
    }
    return sum;
  }

  const SurrogateModel* surrogate_;
  Vector position_;
  Vector multipliers_;  // of the caps, then of the linear rows
  Vector next_multipliers_;
};

}  // namespace nashkit::detail

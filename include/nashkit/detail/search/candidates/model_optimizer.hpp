#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/bounded_minimizer.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/gp/types.hpp>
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
      : weights{Vector::Zero(surrogate.get_output_count())},
        caps{Vector::Constant(surrogate.get_output_count(), -margin)},
        surrogate_{&surrogate},
        position_{surrogate.to_coordinates(start)},
        multipliers_{
            Vector::Zero(surrogate.get_output_count() +
                         std::ssize(surrogate.get_space().get_linear_constraints().get_rows()))} {
    caps.head(surrogate.get_objective_count()).setConstant(infinity);
  }

  /// Continues from the last solution and its multipliers, and returns the nearest point of the
  /// space.
  Vector minimize() {
    const SearchSpace& space = surrogate_->get_space();
    Vector lower = Vector::Zero(position_.size());
    Vector upper = Vector::Ones(position_.size());
    position_ = descend(position_, lower, upper);
    // Once the whole numbers are rounded, the other variables make up for that.
    const Vector rounded = surrogate_->to_coordinates(surrogate_->to_point(position_));
    Index discrete_count = 0;
    for (Index j = 0; j < rounded.size(); ++j) {
      if (space.get_axes()[j].count() > 1 && space.get_axes()[j].count() < infinity) {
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
  [[nodiscard]] const RefinementParameters& get_parameters() const {
    return surrogate_->get_parameters().refinement;
  }
  Vector descend(Vector position, const Vector& lower, const Vector& upper) {
    constexpr double tolerance = 1e-9;
    const bool has_constraints = caps.minCoeff() < infinity || multipliers_.size() > caps.size();
    for (const double penalty : get_parameters().descent_penalties) {
      const auto function = [&](const VectorView& coordinates, VectorRef gradient) {
        return evaluate(coordinates, penalty, gradient);
      };
      const Minimum minimum = BoundedMinimizer{
          function,
          lower,
          upper,
          {.evaluations = get_parameters().descent_evaluations,
           .tolerance =
               tolerance}}.minimize(position);
      position = minimum.x;
      if (!has_constraints || !std::isfinite(minimum.value)) {
        break;
      }
      Vector gradient(position.size());
      evaluate(position, penalty, gradient);
      const double change = (multipliers_ - next_multipliers_).norm() / penalty;
      multipliers_ = next_multipliers_;
      if (change < margin / 4) {
        break;
      }
    }
    return position;
  }

  /// An output's term of the weighted sum, and its derivative. Nothing is gained below a floor, so
  /// the slope fades out there.
  [[nodiscard]] std::pair<double, double> compute_term(const OutputTraits& traits,
                                                       double value) const {
    const double floor = traits.standard_floor;
    const double fade_width = get_parameters().floor_fade_width;
    if (traits.is_squared || value >= floor) {
      return traits.is_squared ? std::pair{value * value, 2 * value} : std::pair{value, 1.0};
    }
    const double slope = std::max((value - floor) / fade_width + 1, 0.0);
    return {floor + fade_width * (slope * slope - 1) / 2, slope};
  }

  /// The weighted sum, plus m^2 / (2 penalty) for each constraint lower <= g <= upper with the
  /// multiplier y, where m is the distance of y + penalty g from penalty [lower, upper].
  double evaluate(const Vector& coordinates, double penalty, VectorRef gradient) {
    const SearchSpace& space = surrogate_->get_space();
    const Vector unit = surrogate_->get_warp().invert(coordinates);
    if (space.has_test() && !space.is_feasible(space.snap(unit))) {
      return infinity;
    }
    double sum = 0;
    next_multipliers_ = Vector::Zero(multipliers_.size());
    const auto add_constraint = [&](Index index, double value, double lower, double upper) {
      const double shifted = multipliers_[index] + penalty * value;
      const double multiplier = shifted - std::clamp(shifted, penalty * lower, penalty * upper);
      sum += multiplier * multiplier / (2 * penalty);
      return next_multipliers_[index] = multiplier;
    };
    gradient.setZero();
    for (Index k = 0; k < caps.size(); ++k) {
      if (weights[k] != 0 || caps[k] < infinity) {
        const OutputTraits& traits = surrogate_->get_traits(k);
        const Tangent mean = surrogate_->predict_tangent(k, unit);
        const auto [term, slope] = compute_term(traits, mean.value);
        const double cap = traits.is_squared ? std::max(caps[k], 0.0) : caps[k];
        const double multiplier =
            add_constraint(k, mean.value, traits.is_squared ? -cap : -infinity, cap);
        sum += weights[k] * term;
        gradient += (weights[k] * slope + multiplier) * mean.gradient;
      }
    }
    if (multipliers_.size() > caps.size()) {
      Vector point(unit.size());
      Vector slopes(unit.size());
      for (Index j = 0; j < unit.size(); ++j) {
        std::tie(point[j], slopes[j]) = space.get_axes()[j].relax(unit[j]);
      }
      for (Index index = caps.size(); const auto& row : space.get_linear_constraints().get_rows()) {
        const double multiplier =
            add_constraint(index++, (row.normal.dot(point) - row.limit) / row.range, -infinity, 0);
        gradient += multiplier / row.range * row.normal.cwiseProduct(slopes);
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

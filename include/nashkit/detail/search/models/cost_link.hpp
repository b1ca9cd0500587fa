#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/models/output_data.hpp>
#include <nashkit/detail/search/models/output_transform.hpp>

namespace nashkit::detail {

/// The map from a process's latent value to what the tables hold. Four scales meet here:
///   output    y, as the simulator gives it;
///   latent    z = transform(y), which the process models;
///   standard  z in single precision, 0 at the origin and of order one;
///   cost      (y - origin) / scale, within the saturation, and squared in a calibration.
class CostLink {
 public:
  /// `origin` is a target, 0 for a constraint, or else the least value.
  CostLink(const OutputData& output, const OutputTransform& transform, double origin,
           bool is_squared)
      : transform_{transform},
        saturation_{output.saturation},
        origin_{origin},
        is_squared_{is_squared} {
    const Vector& values = output.data.values;
    const double lowest = find_minimum(values);
    const double highest = find_maximum(values);
    // A constant gets a scale on which its process's variance is negligible.
    scale_ = lowest == highest ? std::max(1.0, std::abs(lowest)) : compute_spread(values);
    if (transform.side != 0) {
      scale_ = std::min(scale_, 10 * compute_typical_distance(values, lowest));
      // The exponential would give the tail of a path values out of all proportion.
      const double far_end = transform.side > 0 ? highest : lowest;
      const double limit = transform.pivot + max_extrapolation * (far_end - transform.pivot);
      (transform.side > 0 ? highest_ : lowest_) = limit;
    }
    lowest_ = std::max(lowest_, saturation_.floor);
    highest_ = std::min(highest_, saturation_.ceiling);
    latent_origin_ = saturation_.is_flag ? 0 : transform.to_latent(origin);
    latent_unit_ = transform.side == 0 && !saturation_.is_flag ? scale_ : 1;
    lifted_to_cost_ = transform.side * std::abs(origin - transform.pivot) / scale_;
  }

  [[nodiscard]] bool is_squared() const { return is_squared_; }
  [[nodiscard]] double get_scale() const { return scale_; }
  [[nodiscard]] double get_latent_unit() const { return latent_unit_; }

  [[nodiscard]] double standardize(double latent) const {
    return std::clamp((latent - latent_origin_) / latent_unit_, -max_cost, max_cost);
  }

  [[nodiscard]] float to_standard(double latent) const {
    return static_cast<float>(standardize(latent));
  }

  /// The standard value whose cost is that of the reading y. A saturated one lies well beyond its
  /// limit, so that rounding cannot move it off.
  [[nodiscard]] float standardize_reading(double y) const {
    const float beyond =
        y <= saturation_.floor ? -1.F : static_cast<float>(y >= saturation_.ceiling);
    if (saturation_.is_flag || transform_.side * (y - transform_.pivot) < 0) {
      return saturation_.is_flag ? beyond : static_cast<float>(-transform_.side) * max_exponent;
    }
    return to_standard(transform_.to_latent(y)) + beyond;
  }

  /// The cap of a `ModelOptimizer` that keeps the cost at most `cost`.
  [[nodiscard]] double to_cap(double cost) const {
    const double offset = is_squared_ ? std::sqrt(std::max(cost, 0.0)) : cost;
    const double y = std::max(origin_ + offset * scale_, saturation_.floor);
    if (saturation_.is_flag || y >= highest_) {
      return y < highest_ ? 0 : infinity;
    }
    return transform_.side * (y - transform_.pivot) < 0 ? -max_exponent
                                                        : standardize(transform_.to_latent(y));
  }

  /// The standard value below which the output no longer falls, or -infinity.
  [[nodiscard]] double get_standard_floor() const {
    if (saturation_.floor == -infinity || is_squared_) {
      return -infinity;
    }
    return saturation_.is_flag ? 0 : to_standard(transform_.to_latent(saturation_.floor));
  }

  [[nodiscard]] double to_output(double latent) const {
    if (saturation_.is_flag) {
      return latent > 0 ? highest_ : lowest_;
    }
    return std::clamp(transform_.to_output(latent), lowest_, highest_);
  }

  /// Turns standard values into costs.
  [[gnu::noinline]] void link(float* values, Index count) const {
    lift(values, count);
    finish(values, count);
  }

  /// How far each cost rises if its standard value moves one deviation either
  /// way.
  void compute_cost_deviations(float* rises, Index count, const float* means,
                               const float* deviations) const {
    Eigen::ArrayXf values(3 * count);
    const auto floor = static_cast<float>(get_standard_floor());
    for (Index row = 0; row < count; ++row) {
      // Clipping must not hide the doubt about a prediction below a floor. That is an error in
      // itself if the output only touches its floor.
      const float depth = deviations[row] > 0 ? std::max(floor - means[row], 0.F) : 0;
      const float deviation = deviations[row] + (saturation_.is_censored ? 0 : depth);
      const float center = means[row] + std::min(depth, 2 * deviation);
      values[row] = center - deviation;
      values[count + row] = center;
      values[2 * count + row] = center + deviation;
    }
    link(values.data(), values.size());
    // A squared error is flat at its target, so no descent reaches 0 within its deviation.
    const auto compute_rise = [resolution = is_squared_ ? 1e-6F : 0.F](auto below, auto center,
                                                                       auto above) {
      return select_max(below, above) - center + resolution;
    };
    transform_entries(rises, count, compute_rise, values.data(), values.data() + count,
                      values.data() + 2 * count);
  }

  /// `link` in two steps, for many sums of few terms: exp(a + b) = exp(a) exp(b), so each term
  /// is lifted once, and `link_sum` needs no exponential.
  void lift(float* term, Index count) const {
    if (transform_.side != 0) {
      const auto clip = [sign = static_cast<float>(transform_.side)](auto x) {
        return select_max(select_min(sign * x, max_exponent), -max_exponent);
      };
      transform_entries(term, count, clip, term);
      auto exponents = Eigen::ArrayXf::Map(term, count);
      exponents = exponents.exp();
    }
  }

  void link_sum(float* costs, Index count, const float* first, const float* second) const {
    if (transform_.side == 0) {
      transform_entries(costs, count, std::plus{}, first, second);
    } else {
      multiply_entries(costs, count, first, second);
    }
    finish(costs, count);
  }

  /// What the user minimises: the output, or its squared error.
  [[nodiscard]] double to_objective(double y) const {
    return is_squared_ ? std::pow(y - origin_, 2) : y;
  }

  [[nodiscard]] double cost_of_objective(double value) const {
    return is_squared_ ? value / (scale_ * scale_) : (value - origin_) / scale_;
  }

  [[nodiscard]] double objective_of_cost(double cost) const {
    return is_squared_ ? cost * scale_ * scale_ : origin_ + cost * scale_;
  }

 private:
  static constexpr double max_extrapolation = 8;
  static constexpr double max_cost = 1e12;
  static constexpr float max_exponent = 40;

  [[nodiscard]] float to_unsquared_cost(double y) const {
    return static_cast<float>(std::clamp((y - origin_) / scale_, -max_cost, max_cost));
  }

  /// Turns lifted values into costs.
  void finish(float* values, Index count) const {
    const float low = to_unsquared_cost(lowest_);
    const float high = to_unsquared_cost(highest_);
    if (saturation_.is_flag) {
      transform_entries(values, count, [low, high](auto x) { return x > 0 ? high : low; }, values);
    } else if (transform_.side != 0 || saturation_.exists()) {
      const auto to_cost = [low, high, zero = transform_.side != 0 ? 1.F : 0.F,
                            factor = transform_.side != 0 ? static_cast<float>(lifted_to_cost_)
                                                          : 1.F](auto x) {
        return select_max(select_min((x - zero) * factor, high), low);
      };
      transform_entries(values, count, to_cost, values);
    }
    if (is_squared_) {
      multiply_entries(values, count, values, values);
    }
  }

  OutputTransform transform_;
  Saturation saturation_;
  double origin_;
  bool is_squared_;
  double scale_;
  double lowest_ = -infinity;  // the range of the predicted output
  double highest_ = infinity;
  double latent_origin_;
  double latent_unit_;
  double lifted_to_cost_;
};

}  // namespace nashkit::detail

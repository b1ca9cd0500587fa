#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/search/models/output_data.hpp>
#include <nashkit/detail/search/models/output_transform.hpp>
#include <nashkit/detail/search/parameters.hpp>

namespace nashkit::detail {

using CostsRef = Eigen::Ref<Eigen::ArrayXf>;

/// The map from a process's latent value to what the tables hold. Four scales meet here:
///   output    y, as the simulator gives it;
///   latent    z = transform(y), which the process models;
///   standard  z in single precision, 0 at the origin and of order one;
///   cost      (y - origin) / scale, within the saturation, and squared in a calibration.
class CostLink {
 public:
  /// `origin` is a target, 0 for a constraint, or else the least value. It and all members are
  /// divided by `OutputData::unit`; the arguments and results of the functions are not.
  CostLink(const OutputData& output, const OutputTransform& transform, double origin,
           bool is_squared, const ModelParameters& parameters)
      : transform_{transform},
        saturation_{output.saturation},
        unit_{output.unit},
        origin_{origin},
        is_squared_{is_squared} {
    const Vector& values = output.data.values;
    const double lowest = values.minCoeff();
    const double highest = values.maxCoeff();
    // A constant gets a scale on which its process's variance is negligible.
    scale_ = lowest == highest ? std::max(1.0, std::abs(lowest)) : compute_spread(values);
    if (transform.side != 0 && !transform.is_logit()) {
      scale_ =
          std::min(scale_, parameters.max_scale_ratio * compute_typical_distance(values, lowest));
      // The exponential would give the tail of a path values out of all proportion.
      const double far_end = transform.side > 0 ? highest : lowest;
      const double limit =
          transform.pivot + parameters.max_log_extrapolation * (far_end - transform.pivot);
      (transform.side > 0 ? highest_ : lowest_) = limit;
    }
    lowest_ = std::max(lowest_, saturation_.floor);
    highest_ = std::min(highest_, saturation_.ceiling);
    const double anchor = find_anchor();
    latent_origin_ = saturation_.is_flag ? 0 : transform.to_latent(anchor);
    latent_unit_ = transform.side == 0 && !saturation_.is_flag ? scale_ : 1;
    term_to_cost_ = transform.side * std::abs(anchor - transform.pivot) / scale_;
    anchor_cost_ = (anchor - origin) / scale_;
  }

  [[nodiscard]] bool is_squared() const { return is_squared_; }
  [[nodiscard]] double get_scale() const { return scale_ * unit_; }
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
    y /= unit_;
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
    if (transform_.is_logit() && y >= transform_.pivot + transform_.span) {
      return infinity;
    }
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
      return unit_ * (latent > 0 ? highest_ : lowest_);
    }
    return unit_ * std::clamp(transform_.to_output(latent), lowest_, highest_);
  }

  [[nodiscard]] double standard_to_output(double standard) const {
    return to_output(latent_origin_ + latent_unit_ * standard);
  }

  /// Converts standard values to costs, in place.
  [[gnu::noinline]] void convert_to_costs(CostsRef values) const {
    convert_to_term(values);
    convert_term_to_costs(values);
  }

  /// The increase of each cost if its standard value moves by one deviation in the worse direction.
  [[nodiscard]] Eigen::ArrayXf compute_cost_deviations(const Eigen::ArrayXf& means,
                                                       Eigen::ArrayXf deviations) const {
    // Clipping must not hide the variance of a prediction below a floor. If the output is not
    // censored, the depth is itself a model error.
    const auto floor = static_cast<float>(get_standard_floor());
    Eigen::ArrayXf centers = means;
    for (Index row = 0; row < means.size(); ++row) {
      const float depth = deviations[row] > 0 ? std::max(floor - means[row], 0.F) : 0;
      deviations[row] += saturation_.is_censored ? 0 : depth;
      centers[row] += std::min(depth, 2 * deviations[row]);
    }
    Eigen::ArrayXf below = centers - deviations;
    Eigen::ArrayXf above = centers + deviations;
    for (Eigen::ArrayXf* values : {&below, &centers, &above}) {
      convert_to_costs(*values);
    }
    // A squared error is flat at its target, so no descent reaches 0 within its deviation.
    const float resolution = is_squared_ ? 1e-6F : 0.F;
    return below.max(above) - centers + resolution;
  }

  /// Prepares standard values for `combine_terms`. Since exp(a + b) = exp(a) exp(b), the costs of
  /// many sums of few terms need only one exponential for each term.
  void convert_to_term(CostsRef values) const {
    if (transform_.side != 0) {
      values =
          (static_cast<float>(transform_.side) * values).min(max_exponent).max(-max_exponent).exp();
    }
  }

  /// The costs of the sum of the standard values from which the two terms were converted.
  void combine_terms(const CostsRef& first, const CostsRef& second, CostsRef costs) const {
    if (transform_.side == 0) {
      costs = first + second;
    } else {
      costs = first * second;
    }
    convert_term_to_costs(costs);
  }

  /// What the user minimises: the output, or its squared error.
  [[nodiscard]] double to_objective(double y) const {
    return is_squared_ ? std::pow(y - origin_ * unit_, 2) : y;
  }

  [[nodiscard]] double objective_to_cost(double value) const {
    return is_squared_ ? value / (get_scale() * get_scale()) : (value / unit_ - origin_) / scale_;
  }

  [[nodiscard]] double cost_to_objective(double cost) const {
    return is_squared_ ? cost * get_scale() * get_scale() : unit_ * (origin_ + cost * scale_);
  }

 private:
  static constexpr double max_cost = 1e12;
  static constexpr float max_exponent = 40;

  /// The output whose standard value is 0. It is the origin, unless that lies outside the range of
  /// a link, as the target 0 of a count does.
  [[nodiscard]] double find_anchor() const {
    constexpr double relative_margin = 1e-4;
    const double margin = relative_margin * scale_;
    if (transform_.side != 0 && transform_.side * (origin_ - transform_.pivot) <= 0) {
      return transform_.pivot + transform_.side * margin;
    }
    const double ceiling = transform_.pivot + transform_.span;
    return transform_.is_logit() && origin_ >= ceiling ? ceiling - margin : origin_;
  }

  [[nodiscard]] float to_unsquared_cost(double y) const {
    return static_cast<float>(std::clamp((y - origin_) / scale_, -max_cost, max_cost));
  }

  void convert_term_to_costs(CostsRef& values) const {
    const float low = to_unsquared_cost(lowest_);
    const float high = to_unsquared_cost(highest_);
    if (saturation_.is_flag) {
      for (float& value : values) {
        value = value > 0 ? high : low;
      }
    } else if (transform_.is_logit()) {
      // With the odds multiplied by t, p - p0 = p0 (1 - p0) (t - 1) / (1 - p0 + p0 t).
      const auto p0 = static_cast<float>(term_to_cost_ * scale_ / transform_.span);
      values = values.min(static_cast<float>(max_cost));
      values =
          static_cast<float>(term_to_cost_) * (1 - p0) * (values - 1) / (1 - p0 + p0 * values) +
          static_cast<float>(anchor_cost_);
    } else if (transform_.side != 0) {
      values = ((values - 1) * static_cast<float>(term_to_cost_) + static_cast<float>(anchor_cost_))
                   .min(high)
                   .max(low);
    } else if (saturation_.exists()) {
      values = values.min(high).max(low);
    }
    if (is_squared_) {
      values = values.square();
    }
  }

  OutputTransform transform_;
  Saturation saturation_;
  double unit_;
  double origin_;
  bool is_squared_;
  double scale_;
  double lowest_ = -infinity;  // the range of the predicted output
  double highest_ = infinity;
  double latent_origin_;
  double latent_unit_;
  double term_to_cost_;
  double anchor_cost_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/learner_parameters.hpp>

namespace nashkit::detail {

/// Sets the radius of coordinated probes under noise, and cancels their bias.
///
/// One block in four is outer, with the radius r, and the others are inner, with r / 2. The mean
/// difference D of their gradients is three times the inner bias, so subtracting D / 3 from an
/// inner gradient and 4 D / 3 from an outer one is Richardson's extrapolation. The radius grows
/// until D is a fixed multiple of the noise of the mean gradient, as in Lepski's rule [Lepski1997].
class RadiusRule {
 public:
  static constexpr Index cycle_length = 4;

  /// Whether the rule has seen a block, so that the radii are set.
  [[nodiscard]] bool is_active() const { return statistics_.cols() > 0; }

  /// The outer radius that the bias allows.
  [[nodiscard]] auto get_radii() const { return statistics_.col(radius); }

  /// The outer radius that suffices to resolve the mean gradient, such as that at an active bound.
  [[nodiscard]] auto get_sufficient_radii() const { return statistics_.col(sufficient_radius); }

  void clear() { *this = {}; }

  /// Takes a block's gradient and its probe's half-widths, and corrects the gradient. `time` is the
  /// age in blocks.
  void update(bool is_outer, double time, const Vector& half_widths, Vector& gradient,
              const RadiusParameters& parameters) {
    const auto squares = ((is_outer ? 1 : 2) * half_widths.array()).square();
    if (!is_active()) {
      allocate(gradient.size());
      get(radius) = get(sufficient_radius) = squares.sqrt();
      get(mean_square_radius) = squares;
      get(last_inner) = gradient.array();
    }
    const double rate = 1 / std::max(parameters.min_window, parameters.window_fraction * time);
    if (!is_outer) {
      get(variance) += rate * ((gradient.array() - get(last_inner)).square() / 2 - get(variance));
      get(mean_gradient) += rate * (gradient.array() - get(mean_gradient));
      get(last_inner) = gradient.array();
      get(inner_sum) += gradient.array();
      ++inner_count_;
    } else if (inner_count_ > 0) {
      get(difference) += cycle_length * rate *
                         (gradient.array() - get(inner_sum) / inner_count_ - get(difference));
      get(mean_square_radius) += cycle_length * rate * (squares - get(mean_square_radius));
      close_cycle(time, cycle_length * rate, parameters);
    }
    gradient.array() -= (is_outer ? 4.0 : 1.0) / 3 * get(bias_coefficient) * squares;
  }

  void serialize(Archive& archive) {
    archive.field("statistics", statistics_);
    archive.field("inner_count", inner_count_);
  }

  /// Prepares to load the statistics of this many coordinates.
  void allocate(Index dimension) { statistics_.setZero(dimension, column_count); }

 private:
  /// The means are exponentially weighted.
  enum Column : std::uint8_t {
    radius,
    sufficient_radius,
    mean_square_radius,
    mean_gradient,
    difference,
    bias_coefficient,  // D / r^2
    variance,          // of an inner gradient
    last_inner,
    inner_sum,
    column_count,
  };

  [[nodiscard]] Eigen::Map<Eigen::ArrayXd> get(Column column) {
    return {statistics_.col(column).data(), statistics_.rows()};
  }

  void close_cycle(double time, double rate, const RadiusParameters& parameters) {
    for (auto row : statistics_.rowwise()) {
      // The bias is quadratic in the radius and the noise inverse to it, hence the cube root.
      const auto choose_radius = [&](double signal, double ratio) {
        const double tolerated = ratio * std::sqrt(row[variance] / time);
        const double factor = signal != 0 ? std::cbrt(tolerated / std::abs(signal)) : infinity;
        return std::sqrt(row[mean_square_radius]) *
               std::clamp(factor, 1 / parameters.max_factor, parameters.max_factor);
      };
      row[radius] = choose_radius(row[difference], parameters.bias_ratio);
      row[sufficient_radius] = choose_radius(row[mean_gradient], parameters.gradient_ratio);
      // A difference within its own noise is not worth the variance of correcting it.
      const double square = row[difference] * row[difference];
      const double noise = parameters.noise_ratio * rate * row[variance];
      row[bias_coefficient] = square > noise && row[mean_square_radius] > 0
                                  ? (1 - noise / square) * row[difference] / row[mean_square_radius]
                                  : 0;
    }
    get(inner_sum) = 0;
    inner_count_ = 0;
  }

  Matrix statistics_;
  double inner_count_ = 0;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>

namespace nashkit::detail {

/// Recognises the constant that a cost returns in place of infinity: a high value, which it has for
/// two different actions in a row.
class PenaltyDetector {
 public:
  /// The default threshold is `min_ratio` times the first cost, and at least `min_penalty`.
  static constexpr double min_penalty = 1e6;
  static constexpr double min_ratio = 100;

  /// A cost below `threshold` is never a penalty.
  explicit PenaltyDetector(double threshold = not_a_number) : threshold_{threshold} {}

  /// The cost, or infinity if it is the penalty.
  double filter(double cost, const VectorView& action) {
    threshold_ =
        std::isnan(threshold_) ? std::max(min_penalty, min_ratio * std::abs(cost)) : threshold_;
    if (cost < threshold_ || cost == infinity) {
      return cost;
    }
    if (cost == last_cost_ && action != last_action_) {
      penalty_ = cost;
    }
    last_cost_ = cost;
    last_action_ = action;
    return cost == penalty_ ? infinity : cost;
  }

 private:
  double threshold_;
  double last_cost_ = not_a_number;
  double penalty_ = not_a_number;
  Vector last_action_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/clipping_level.hpp>
#include <utility>

namespace nashkit::detail {

/// `ClippingLevel` for the costs of finitely many actions. Costs are clipped to a window around the
/// best action's latest cost, which spans the gap to the second best and the level of the changes
/// in an action's cost.
///
/// Only an action whose last cost was not clipped raises the level. One that is always above
/// it is dominated at any level, and its true size would hide the differences among the others.
class CostWindow {
 public:
  explicit CostWindow(Index count)
      : latest_costs_{Vector::Constant(count, infinity)}, references_{latest_costs_} {}

  /// The window's width, or 0 while all costs have been equal.
  [[nodiscard]] double get_width() const { return 2 * compute_radius(); }

  [[nodiscard]] double clip(Index action, double cost, double retention) {
    if (references_[action] < infinity) {
      level_.record(std::abs(cost - references_[action]), retention);
    }
    const double radius = compute_radius();
    const double clipped = radius > 0 ? std::clamp(cost, center_ - radius, center_ + radius) : cost;
    references_[action] = clipped == cost ? cost : infinity;
    if (std::exchange(latest_costs_[action], cost) <= second_ || cost < second_) {
      find_two_lowest();
    }
    return clipped;
  }

  void serialize(Archive& archive) {
    archive.field("latest_costs", latest_costs_);
    archive.field("references", references_);
    archive.field("level", level_);
    find_two_lowest();
  }

 private:
  static constexpr double headroom = 4;

  [[nodiscard]] double compute_radius() const {
    return headroom * std::max(second_ < infinity ? second_ - center_ : 0, level_.get_level());
  }

  void find_two_lowest() {
    center_ = latest_costs_.minCoeff();
    second_ = infinity;
    for (const double cost : latest_costs_) {
      second_ = cost > center_ ? std::min(second_, cost) : second_;
    }
  }

  Vector latest_costs_;  // infinite for an action that has not been played
  Vector references_;    // the same, but infinite for a cost that was clipped
  ClippingLevel level_;
  double center_ = infinity;  // the lowest of the latest costs
  double second_ = infinity;  // the next that is higher
};

}  // namespace nashkit::detail

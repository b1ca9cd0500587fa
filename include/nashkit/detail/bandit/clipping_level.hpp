#pragma once

#include <algorithm>
#include <array>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>

namespace nashkit::detail {

/// The rule for large readings of every learner: they are clipped at a multiple of the third
/// largest deviation so far. A lone glitch then has bounded influence, and a spike that recurs
/// raises the level and enters the mean.
class ClippingLevel {
 public:
  /// Adds a deviation, which is at least 0, after it multiplies the earlier ones by `retention`.
  void record(double deviation, double retention) {
    for (double& largest : largest_) {
      largest *= retention;
      const double previous = largest;
      largest = std::max(previous, deviation);
      deviation = std::min(previous, deviation);
    }
    count_ = std::min<Index>(count_ + 1, rank);
  }

  /// The third largest deviation, or the least of fewer, or 0.
  [[nodiscard]] double get_level() const { return count_ > 0 ? largest_[count_ - 1] : 0; }

  /// Records a deviation, and returns the factor up to 1 that brings it within `headroom` levels.
  [[nodiscard]] double compute_clipping_factor(double deviation, double headroom,
                                               double retention) {
    constexpr double max_deviation = 1e100;  // its square must not overflow
    const double limit = count_ == 0 ? max_deviation : infinity;
    record(deviation, retention);
    return deviation > 0 ? std::min(std::min(limit, headroom * get_level()) / deviation, 1.0) : 1;
  }

  void serialize(Archive& archive) {
    archive.field("largest", largest_);
    archive.field("count", count_);
    count_ = std::clamp<Index>(count_, 0, rank);
  }

 private:
  static constexpr Index rank = 3;

  std::array<double, rank> largest_{};
  Index count_ = 0;
};

}  // namespace nashkit::detail

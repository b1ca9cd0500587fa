#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/numerics/simd.hpp>

namespace nashkit::detail {

/// Tsallis-INF [Zimmert2021], with no range and no horizon: p_a = 1 / (eta (L_a - nu))^2, where L_a
/// sums the estimates b_a + [a was played] (cost - b_a) / p_a, nu normalises p, and eta is
/// inversely proportional to the root of the summed squares of cost - mean.
class TsallisRule {
 public:
  /// `retention` discounts the past in each round; 1 keeps it all.
  TsallisRule(Index count, double retention)
      : retention_{retention},
        gaps_{Vector::Zero(count)},
        roots_{Vector::Constant(count, 1 / std::sqrt(count))},
        probabilities_{roots_.cwiseAbs2()} {}

  [[nodiscard]] const Vector& get_probabilities() const { return probabilities_; }

  void update(Index action, double cost) {
    if (is_outlier(cost)) {
      return;
    }
    if (count_ == 0) {
      mean_ = lowest_ = highest_ = cost;
    }
    const double deviation = cost - mean_;
    // The baseline b is the mean cost. For a rare action it falls toward the lowest, so that one
    // low cost cannot raise p_a much.
    const double excess = lowest_ - mean_;
    const double slack = max_fall * scale_;
    const double baseline = std::min(excess + slack * roots_[action], 0.0);
    for_each_lane(gaps_.size(), [&, excess, slack](auto at) {
      at.store(gaps_, retention_ * at(gaps_) + take_min(excess + slack * at(roots_), 0));
    });
    gaps_[action] += (deviation - baseline) / probabilities_[action];
    count_ = retention_ * count_ + 1;
    mean_ += deviation / count_;
    lowest_ = std::min(std::lerp(mean_, lowest_, retention_), cost);
    highest_ = std::max(std::lerp(mean_, highest_, retention_), cost);
    scale_ = std::hypot(std::sqrt(retention_) * scale_, deviation / rate);
    if (scale_ > 0) {
      subtract_bonus();
      normalize();
    }
  }

  void serialize(Archive& archive) {
    archive.record("TsallisRule", [this](Archive& record) {
      record.expect("memory", retention_);
      record.field("gaps", gaps_);
      record.field("roots", roots_);
      record.field("probabilities", probabilities_);
      record.field("count", count_);
      record.field("mean", mean_);
      record.field("lowest", lowest_);
      record.field("highest", highest_);
      record.field("scale", scale_);
      record.field("outlier_weight", outlier_weight_);
    });
  }

 private:
  static constexpr double rate = 0.4;           // eta, times the root of the summed squares
  static constexpr double bonus = 0.3;          // beta, over deviation / sqrt(actions * rounds)
  static constexpr double max_fall = 0.5;       // of L_a - nu in one round
  static constexpr double outlier_ratio = 100;  // to the range of the costs so far
  static constexpr double min_outlier_count = 10;
  static constexpr double min_outlier_weight = 0.01;

  /// A cost far outside the range is dropped, unless one was within the memory.
  bool is_outlier(double cost) {
    outlier_weight_ *= retention_;
    const double limit = outlier_ratio * (highest_ - lowest_);
    if (count_ < min_outlier_count || limit == 0 || std::abs(cost - mean_) <= limit) {
      return false;
    }
    outlier_weight_ = outlier_weight_ < min_outlier_weight ? 1 : 0;
    return outlier_weight_ > 0;
  }

  /// Unbiased estimates bound only the expected regret, and against an adaptive opponent single
  /// runs have linear regret. The bias beta / p_a of Exp3.P [Auer2002] prevents that.
  void subtract_bonus() {
    const double beta = bonus * rate * scale_ / (count_ * std::sqrt(gaps_.size()));
    for_each_lane(gaps_.size(), [&, beta](auto at) {
      at.store(
          gaps_,
          at(gaps_) - take_max(take_min(beta / at(probabilities_), max_fall / 2 * at(gaps_)), 0));
    });
  }

  /// Newton's method on (sum p)^-1/2, which is concave in nu, so the iterates approach the root
  /// from one side.
  void normalize() {
    constexpr double tolerance = 1e-4;
    double shift = std::max(0.0, scale_ - gaps_.minCoeff());
    for (double sum = infinity; !(std::abs(sum - 1) < tolerance);) {
      for_each_lane(gaps_.size(), [&, shift](auto at) {
        at.store(gaps_, at(gaps_) + shift);
        const auto root = scale_ / at(gaps_);
        at.store(roots_, root);
        at.store(probabilities_, root * root);
      });
      sum = probabilities_.sum();
      shift = scale_ * sum * (std::sqrt(sum) - 1) / probabilities_.dot(roots_);
      shift = std::max(shift, scale_ - gaps_.minCoeff());
      if (!std::isfinite(shift)) {
        break;
      }
    }
    probabilities_ /= probabilities_.sum();
  }

  double retention_;
  Vector gaps_;   // L - nu
  Vector roots_;  // of p
  Vector probabilities_;
  double count_ = 0;
  double mean_ = 0;
  double lowest_ = 0;
  double highest_ = 0;
  double scale_ = 0;           // 1 / eta
  double outlier_weight_ = 0;  // of the last dropped cost, discounted
};

}  // namespace nashkit::detail

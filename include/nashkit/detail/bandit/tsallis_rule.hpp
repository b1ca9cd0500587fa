#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/cost_window.hpp>
#include <nashkit/detail/numerics/simd.hpp>

namespace nashkit::detail {

/// Tsallis-INF [Zimmert2021], with no range and no horizon: p_a = 1 / (eta (L_a - nu))^2, where L_a
/// sums the estimates b_a + [a was played] (cost - b_a) / p_a, nu normalises p, and eta is
/// inversely proportional to the root of the summed squares of cost - mean.
class TsallisRule {
 public:
  /// `retention` discounts the past in each round; 1 keeps it all.
  TsallisRule(Index count, double retention) : retention_{retention}, window_{count} {
    restart(count);
  }

  [[nodiscard]] const Vector& get_probabilities() const { return probabilities_; }
  [[nodiscard]] Index count_clipped_readings() const { return clipped_count_; }

  void update(Index action, double reading) {
    const double clipped = window_.clip(action, reading, retention_);
    clipped_count_ += clipped == reading ? 0 : 1;
    // The sums are useless if they hold a cost from before the window was known, or are negligible.
    const double width = std::scalbn(window_.get_width(), -exponent_);
    if (width > 0 && highest_ - lowest_ > max_range_ratio * width) {
      restart(gaps_.size());
      return;
    }
    if ((scale_ > 0 && scale_ < 1 / max_cost) ||
        std::abs(std::scalbn(clipped, -exponent_)) > max_cost) {
      restart(gaps_.size());
    }
    if (scale_ == 0 && mean_ == 0 && clipped != 0) {
      exponent_ = std::ilogb(clipped);
    }
    const double cost = std::scalbn(clipped, -exponent_);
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
      record.field("window", window_);
      record.field("exponent", exponent_);
      record.field("clipped_count", clipped_count_);
    });
  }

 private:
  static constexpr double rate = 0.4;            // eta, times the root of the summed squares
  static constexpr double bonus = 0.3;           // beta, over deviation / sqrt(actions * rounds)
  static constexpr double max_fall = 0.5;        // of L_a - nu in one round
  static constexpr double max_range_ratio = 10;  // of the range of the summed costs to the window
  static constexpr double max_cost = 1e100;

  void restart(Index count) {
    gaps_.setZero(count);
    roots_.setConstant(count, 1 / std::sqrt(count));
    probabilities_ = roots_.cwiseAbs2();
    count_ = mean_ = lowest_ = highest_ = scale_ = 0;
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
    constexpr int max_steps = 100;
    double shift = std::max(0.0, scale_ - gaps_.minCoeff());
    double sum = infinity;
    for (int step = 0; step < max_steps && !(std::abs(sum - 1) < tolerance); ++step) {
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
  double scale_ = 0;  // 1 / eta
  CostWindow window_;
  int exponent_ = 0;  // costs are in units of 2^exponent, which keeps their squares in range
  Index clipped_count_ = 0;
};

}  // namespace nashkit::detail

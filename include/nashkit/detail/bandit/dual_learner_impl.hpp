#pragma once

#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/dual_learner.hpp>
#include <nashkit/detail/core/config.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

NASHKIT_INLINE DualLearner::DualLearner(ConstraintSides sides, SharedMethod method,
                                        std::optional<SlotRange> slots, const Vector& multipliers)
    : sides_{std::move(sides)},
      method_{std::move(method)},
      slots_{slots},
      slack_sum_{Vector::Zero(sides_.size())},
      units_{Vector::Ones(sides_.size())},
      clipping_levels_(sides_.size()),
      learner_{make_learner(multipliers)} {
  update_prices();
}

NASHKIT_INLINE Vector DualLearner::compute_strategy() const {
  Vector prices(sides_.size());
  VectorRef strategy = prices;
  learner_->write_strategy(strategy);
  Vector multipliers;
  sides_.merge_prices(prices.cwiseProduct(units_), multipliers);
  return multipliers;
}

NASHKIT_INLINE double DualLearner::compute_penalty(const VectorView& values) const {
  return prices_.dot(sides_.compute_excess(values));
}

/// lambda <- Proj[lambda + beta g(a)] [Tatarenko2019]: `descend` takes the method's own step, such
/// as `ProjectedStep`, on the gradient -g(a).
NASHKIT_INLINE void DualLearner::observe(const Round& round, const VectorView& values) {
  if (values.size() > 0) {
    slack_sum_ -= sides_.compute_excess(values);
    ++count_;
  }
  if (round.closes_block() && count_ > 0) {
    Vector& gradient = slack_sum_ /= count_;  // -g(a), averaged over the block
    if (round.length > 1) {
      clip_gradient(round, gradient);
    }
    learner_->descend(round, gradient);
    update_prices();
    slack_sum_.setZero();
    count_ = 0;
  }
}

NASHKIT_INLINE void DualLearner::set_units(const Vector& row_units) {
  for (Index side = 0; side < sides_.size(); ++side) {
    units_[side] = row_units[sides_.get_row_index(side)];
  }
  restart(multipliers_);
}

NASHKIT_INLINE void DualLearner::restart(const Vector& multipliers) {
  learner_ = make_learner(multipliers);
  slack_sum_.setZero();
  count_ = 0;
  update_prices();
}

NASHKIT_INLINE void DualLearner::serialize(Archive& archive) {
  archive.record("DualLearner", [this](Archive& record) {
    record.field("slack_sum", slack_sum_);
    record.field("prices", prices_);
    record.field("units", units_);
    record.field("count", count_);
    record.field("clipping_levels", clipping_levels_);
  });
  archive.field("learner", *learner_);
  sides_.merge_prices(prices_, multipliers_);
}

NASHKIT_INLINE AnyLearner DualLearner::make_learner(const Vector& multipliers) const {
  return method_->make_price_learner(slots_, sides_.make_price_set(),
                                     sides_.split_multipliers(multipliers).cwiseQuotient(units_));
}

NASHKIT_INLINE void DualLearner::clip_gradient(const Round& round, Vector& gradient) {
  for (Index side = 0; side < gradient.size(); ++side) {
    gradient[side] *= clipping_levels_[side].compute_clipping_factor(
        std::abs(gradient[side]), round.parameters->estimator.clipping_headroom,
        round.compute_retention());
  }
}

NASHKIT_INLINE void DualLearner::update_prices() {
  prices_ = learner_->get_state().point.cwiseProduct(units_);
  sides_.merge_prices(prices_, multipliers_);
}

}  // namespace nashkit::detail

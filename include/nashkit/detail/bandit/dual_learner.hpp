#pragma once

#include <cmath>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/constraint_sides.hpp>
#include <nashkit/detail/bandit/learner.hpp>
#include <nashkit/detail/bandit/outlier_filter.hpp>
#include <nashkit/sets/box.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The player who pays -y' g(a) for its choice of prices y. It sees its gradient, so it needs no
/// probe, and moves by the same step rule as the others at the end of each block.
template <Method Policies>
class DualLearner {
 public:
  /// `multipliers` has the initial price of each row.
  DualLearner(ConstraintSides sides, Policies policies, const Vector& multipliers)
      : sides_{std::move(sides)},
        policies_{remove_limits(std::move(policies))},
        sum_{Vector::Zero(sides_.size())},
        prices_{sum_},
        units_{Vector::Ones(sides_.size())},
        outlier_filters_(sides_.size()),
        learner_{sides_.make_price_set(), policies_, sides_.split_multipliers(multipliers),
                 Random{0}} {
    update_prices();
  }

  [[nodiscard]] const Learner<Box, Policies>& learner() const { return learner_; }

  /// The signed price of each row.
  [[nodiscard]] const Vector& prices() const { return multipliers_; }

  [[nodiscard]] Vector strategy() const {
    Vector multipliers;
    sides_.merge_prices(learner_.strategy().cwiseProduct(units_), multipliers);
    return multipliers;
  }

  /// What the prices charge for these values of the rows, in all.
  [[nodiscard]] double compute_penalty(const VectorView& values) const {
    double penalty = 0;
    for (Index j = 0; j < sides_.size(); ++j) {
      penalty += prices_[j] * sides_.compute_excess(j, values);
    }
    return penalty;
  }

  /// Starts again, to learn each row's price in this unit. One that is too small costs a few
  /// blocks; one that is far too large throws the players against their bounds.
  void set_units(const Vector& row_units) {
    for (Index j = 0; j < sides_.size(); ++j) {
      units_[j] = row_units[sides_.get_row_index(j)];
    }
    restart(multipliers_);
  }

  void restart(const Vector& multipliers) {
    learner_ = {sides_.make_price_set(), policies_,
                sides_.split_multipliers(multipliers).cwiseQuotient(units_), Random{0}};
    sum_.setZero();
    count_ = 0;
    update_prices();
  }

  /// Takes the rows' values. Empty `values` stand for a lost reading.
  void observe(const Round& round, const VectorView& values) {
    if (values.size() > 0) {
      for (Index j = 0; j < sides_.size(); ++j) {
        sum_[j] -= sides_.compute_excess(j, values);
      }
      ++count_;
    }
    if (round.closes_block() && count_ > 0) {
      sum_ /= count_;
      bool usable = true;
      for (Index j = 0; round.length > 1 && j < sum_.size(); ++j) {
        usable = outlier_filters_[j].accept(std::abs(sum_[j])) && usable;
      }
      if (usable) {
        learner_.descend(round, sum_);
        update_prices();
      }
      sum_.setZero();
      count_ = 0;
    }
  }

  void serialize(Archive& archive) {
    archive(sum_, prices_, units_, count_, outlier_filters_, learner_);
    sides_.merge_prices(prices_, multipliers_);
  }

 private:
  /// A limit on moves is in the units of actions, so it does not bind prices.
  static Policies remove_limits(Policies policies) {
    if constexpr (requires { policies.step.lift_limit(); }) {
      policies.step.lift_limit();
    }
    return policies;
  }

  void update_prices() {
    prices_ = learner_.state().point.cwiseProduct(units_);
    sides_.merge_prices(prices_, multipliers_);
  }

  ConstraintSides sides_;
  Policies policies_;
  Vector sum_;
  Vector prices_;       // of the sides
  Vector multipliers_;  // of the rows
  Vector units_;
  double count_ = 0;
  std::vector<OutlierFilter> outlier_filters_;
  Learner<Box, Policies> learner_;
};

}  // namespace nashkit::detail

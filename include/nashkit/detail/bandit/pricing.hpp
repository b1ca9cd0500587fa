#pragma once

#include <cmath>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/constraint_sides.hpp>
#include <nashkit/detail/bandit/dual_learner.hpp>
#include <nashkit/detail/bandit/erased_method.hpp>
#include <nashkit/detail/bandit/learning_game.hpp>
#include <nashkit/detail/bandit/population.hpp>
#include <nashkit/detail/core/migrations/expectations.hpp>
#include <nashkit/detail/game/call_user.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// The dual player of a run, and the terms that its prices add to the players' costs. Without
/// shared constraints it does nothing.
class Pricing {
 public:
  Pricing(SharedGame game, const SharedMethod& method, SlotRange slots,
          const Vector& initial_multipliers)
      : game_{std::move(game)},
        pays_full_penalty_{method->get_traits().pays_full_penalty &&
                           game_->constraints.binds_all_players()},
        charged_prices_{game_->constraints.resolve_initial_multipliers(initial_multipliers)} {
    if (const SharedConstraints& constraints = game_->constraints; constraints.size() > 0) {
      dual_.emplace(ConstraintSides{constraints.lower(), constraints.upper()}, method, slots,
                    charged_prices_);
      values_.setZero(constraints.size());
      unit_prices_.setZero(game_->layout.dimension());
      lagrangian_costs_.setZero(game_->layout.dimension());
    }
  }

  [[nodiscard]] bool is_settled() const { return !dual_ || dual_->is_settled(); }
  [[nodiscard]] double compute_norm() const { return dual_ ? dual_->get_prices().norm() : 0; }
  [[nodiscard]] Vector compute_multipliers() const {
    return dual_ ? dual_->compute_strategy() : Vector{};
  }

  void restart(const Vector& multipliers) {
    if (dual_) {
      dual_->restart(multipliers);
    }
  }

  /// Evaluates the constraints, fixes this round's charges, and then updates the prices.
  /// `round_number` only labels errors.
  void observe(const Round& round, Index round_number, const Vector& profile) {
    if (!dual_) {
      return;
    }
    game_->constraints.evaluate(round_number, profile, values_);
    check_constraint_values(round_number, profile, values_);
    if (pays_full_penalty_) {
      penalty_ = dual_->compute_penalty(values_);
    } else {
      if (round.opens_block()) {
        game_->constraints.compute_unit_prices(dual_->get_prices(), unit_prices_);
      }
      charged_prices_ = dual_->get_prices();
    }
    dual_->observe(round, values_);
  }

  /// J_i + lambda' g(a) for each player of a batch. Unless the method pays the full penalty, linear
  /// rows add only lambda' A_i a_i, because the others' shares would add their probes as noise.
  [[nodiscard]] const double* compute_lagrangian_costs(const Batch& batch, const Vector& profile,
                                                       const Vector& costs) {
    const double* const own_costs = costs.data() + batch.first_player;
    if (!dual_) {
      return own_costs;
    }
    const PlayerRanges& players = batch.learner->get_state().players;
    VectorRef result = batch.slice(lagrangian_costs_);
    if (pays_full_penalty_) {
      result.head(players.size()) = Vector::Map(own_costs, players.size()).array() + penalty_;
      return result.data();
    }
    result = unit_prices_.segment(batch.offset, batch.dimension)
                 .cwiseProduct(profile.segment(batch.offset, batch.dimension));
    players.sum_in_place(result.data());
    for (Index player = 0; player < players.size(); ++player) {
      result[player] =
          own_costs[player] + (game_->constraints.compute_convex_charge(batch.first_player + player,
                                                                        charged_prices_, values_) +
                               result[player]);
    }
    return result.data();
  }

  /// Estimates the size of each price from how much the costs and the constraint change between two
  /// profiles. At a distant start the estimate is too high, so only one below `max_unit` is used.
  void estimate_units(double cost_change, const Vector& from, const Vector& to, double max_unit) {
    if (!dual_) {
      return;
    }
    const SharedConstraints& constraints = game_->constraints;
    Vector from_values = Vector::Zero(constraints.size());
    Vector to_values = from_values;
    constraints.evaluate_convex(1, from, from_values);
    constraints.evaluate_convex(1, to, to_values);
    Vector units = (to_values - from_values).cwiseAbs();
    for (const SharedConstraints::Entry& entry : constraints.entries()) {
      units[entry.row] += std::abs(entry.value * (to[entry.column] - from[entry.column])) /
                          static_cast<double>(game_->layout.parts());
    }
    for (double& unit : units) {
      const double estimate = cost_change / unit;
      unit = estimate > 0 && estimate < max_unit ? estimate : 1;
    }
    dual_->set_units(units);
  }

  void serialize(Archive& archive) {
    const SharedConstraints& constraints = game_->constraints;
    archive.record("Pricing",
                   [this](Archive& record) { record.field("unit_prices", unit_prices_); });
    Vector column_sums = unit_prices_;
    constraints.compute_unit_prices(Vector::Ones(constraints.size()), column_sums);
    if (!migrations::expect_constraint_vectors(archive, column_sums, constraints.lower(),
                                               constraints.upper())) {
      archive.expect("shared constraint", constraints.compute_digest());
    }
    if (dual_) {
      archive.field("dual", *dual_);
    }
  }

 private:
  SharedGame game_;
  bool pays_full_penalty_;
  std::optional<DualLearner> dual_;
  Vector values_;          // of the constraints, in this round
  Vector charged_prices_;  // the prices before this round's update
  Vector unit_prices_;     // A' lambda, for each coordinate
  Vector lagrangian_costs_;
  double penalty_ = 0;  // lambda' g(a)
};

}  // namespace nashkit::detail

#pragma once

#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/problem/stencil.hpp>
#include <nashkit/detail/game/response/feasible_region.hpp>
#include <nashkit/detail/game/response/player_problem.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

/// The unilateral deviations from one profile, priced by fixed multipliers. Work for one player
/// does not grow with the number of players.
class Deviations {
 public:
  Deviations(GameOracle& oracle, Vector profile, Vector multipliers, Vector units)
      : oracle_{oracle},
        profile_{std::move(profile)},
        multipliers_{std::move(multipliers)},
        units_{limit_units(std::move(units), profile_, game().default_units)},
        prices_(profile_.size()),
        price_magnitudes_{Vector::Zero(profile_.size())},
        values_{Vector::Zero(multipliers_.size())} {
    game().constraints.compute_unit_prices(multipliers_, prices_);
    for (const SharedConstraints::Entry& entry : game().constraints.entries()) {
      price_magnitudes_[entry.column] +=
          entry.is_binding ? std::abs(entry.value * multipliers_[entry.row]) : 0;
    }
  }

  [[nodiscard]] const ErasedGame& game() const { return oracle_.game(); }
  [[nodiscard]] const Vector& profile() const { return profile_; }
  [[nodiscard]] Vector get_action(Index player) const {
    return game().layout().view(profile_, player);
  }
  void set_action(Index player, const Vector& action) {
    game().layout().slice(profile_, player) = action;
  }

  /// Whether a linear row with a multiplier binds the player.
  [[nodiscard]] bool is_priced(Index player) const {
    return game().layout().view(price_magnitudes_, player).maxCoeff() > 0;
  }

  /// The charge of the linear rows for a change of action.
  [[nodiscard]] double compute_linear_charge(Index player, const Vector& change) const {
    return game().layout().view(prices_, player).dot(change);
  }

  /// The player's Lagrangian: its cost, plus its charges, of which the linear ones count from its
  /// action in the profile.
  [[nodiscard]] double evaluate(Index player, const Vector& action) {
    return evaluate_in(profile_, player, action);
  }

  /// The values of the convex rows that bind a player, after its deviation. The others are not
  /// current.
  [[nodiscard]] const Vector& evaluate_convex(Index player, const Vector& action) {
    const Substitution substitution{game().layout().slice(profile_, player), action};
    game().constraints.evaluate_convex(oracle_.rounds(), profile_, values_, player);
    return values_;
  }

  /// The minimisation of a player's Lagrangian over `region`, from an action and its value.
  [[nodiscard]] PlayerProblem make_problem(Index player, FeasibleRegion region,
                                           ActionSample start) {
    const double charge = compute_charge_magnitude(player, start.action);
    PlayerProblem problem{[this, player](const Vector& action) { return evaluate(player, action); },
                          std::move(region), std::move(start),
                          game().layout().view(units_, player)};
    problem.raise_resolution(relative_rounding * charge);
    return problem;
  }

  /// The same from its action in the profile, by default over its whole set.
  [[nodiscard]] PlayerProblem make_problem(Index player,
                                           std::optional<FeasibleRegion> region = {}) {
    const Vector action = get_action(player);
    return make_problem(player,
                        region ? std::move(*region) : FeasibleRegion{game().get_action_set(player)},
                        {.action = action, .cost = evaluate(player, action)});
  }

  /// The relative change of the other players' actions and of the prices that could cancel a gain.
  /// A cost that is linear in the own action turns the least such error into a distant best
  /// response.
  [[nodiscard]] double compute_backward_error(Index player, const Vector& action, double gain) {
    constexpr double perturbation = 1e-3;  // relative to the sizes
    if (perturbed_.size() == 0) {
      Random random{1};
      perturbed_ =
          game().perturb(profile_, perturbation * game().compute_sizes(profile_, units_), random);
    }
    const Vector own = get_action(player);
    const double perturbed_gain =
        evaluate_in(perturbed_, player, own) - evaluate_in(perturbed_, player, action);
    const double coupling =
        std::isfinite(perturbed_gain) ? std::abs(perturbed_gain - gain) / perturbation : 0;
    return gain / (coupling + compute_charge_magnitude(player, action - own));
  }

 private:
  /// Replaces an action for its lifetime.
  class Substitution {
   public:
    Substitution(VectorRef target, const Vector& action) : target_{target}, original_{target} {
      target_ = action;
    }
    Substitution(const Substitution&) = delete;
    Substitution& operator=(const Substitution&) = delete;
    ~Substitution() { target_ = original_; }

   private:
    VectorRef target_;
    Vector original_;
  };

  /// The sum of the absolute terms of a linear charge.
  [[nodiscard]] double compute_charge_magnitude(Index player, const Vector& change) const {
    return change.cwiseAbs().dot(Vector{game().layout().view(price_magnitudes_, player)});
  }

  double evaluate_in(Vector& profile, Index player, const Vector& action) {
    double value = compute_linear_charge(player, action - game().layout().view(profile_, player));
    const Substitution substitution{game().layout().slice(profile, player), action};
    value += oracle_.play(player, profile);
    if (!game().constraints.convex_blocks().empty()) {
      game().constraints.evaluate_convex(oracle_.rounds(), profile, values_, player);
      value += game().constraints.compute_convex_charge(player, multipliers_, values_);
    }
    return std::isfinite(value) ? value : infinity;
  }

  GameOracle& oracle_;
  Vector profile_;
  Vector multipliers_;
  Vector units_;
  Vector prices_;
  Vector price_magnitudes_;
  Vector values_;
  Vector perturbed_;
};

}  // namespace nashkit::detail

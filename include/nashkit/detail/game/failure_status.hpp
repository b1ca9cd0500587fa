#pragma once

#include <cmath>
#include <concepts>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <nashkit/sets/layout.hpp>

namespace nashkit::detail {

/// Ends a run before its numbers overflow. Multipliers that grow without bound suggest that nothing
/// is feasible, but only `proves_infeasible` may claim that.
inline bool has_diverged(double action_norm, double multiplier_norm) {
  constexpr double max_action_norm = 1e30;
  constexpr double max_multiplier_norm = 1e50;
  return !(action_norm < max_action_norm) || !(multiplier_norm < max_multiplier_norm);
}

/// Whether there is no equilibrium to be near to.
inline bool is_failure_status(Status status) {
  return status == Status::diverged || status == Status::infeasible;
}

/// Whether `multipliers` y are a Farkas certificate: y' A a exceeds what the bounds allow even for
/// the profile of the sets that minimises it. Convex rows are ignored, which only relaxes the
/// problem. `project(player, action)` projects onto a player's set.
template <std::invocable<Index, VectorRef> Project>
bool proves_infeasible(const Vector& profile, Vector multipliers,
                       const SharedConstraints& constraints, const Layout& layout,
                       Project project) {
  constexpr double rounding = 1e-9;  // a smaller fraction of its terms is a price of 0
  constexpr double min_relative_excess = 1e-6;
  constexpr double first_step = 1e3;  // the projected steps, relative to the action's norm
  constexpr double last_step = 1e40;
  constexpr double step_growth = 1e6;
  constexpr double unbounded_norm = 1e60;
  for (const SharedConstraints::ConvexBlock& block : constraints.convex_blocks()) {
    multipliers.segment(block.first_row, block.count).setZero();
  }
  Vector prices = Vector::Zero(profile.size());
  Vector magnitudes = prices;
  for (const SharedConstraints::Entry& entry : constraints.entries()) {
    prices[entry.column] += entry.value * multipliers[entry.row];
    magnitudes[entry.column] += std::abs(entry.value * multipliers[entry.row]);
  }
  double excess = 0;
  double scale = 0;
  for (Index row = 0; row < multipliers.size(); ++row) {
    if (multipliers[row] != 0) {
      const double term = multipliers[row] *
                          (multipliers[row] > 0 ? constraints.upper() : constraints.lower())[row];
      excess -= term;
      scale += std::abs(term);
    }
  }
  for (Index player = 0; player < layout.parts(); ++player) {
    VectorRef price = layout.slice(prices, player);
    Vector action = layout.view(profile, player);
    for (Index k = 0; k < price.size(); ++k) {
      price[k] =
          std::abs(price[k]) > rounding * magnitudes[layout.offset(player) + k] ? price[k] : 0;
    }
    // Ever longer projected steps reach the minimum, whatever the units. On a set that is unbounded
    // in that direction the value keeps falling.
    for (double length = first_step; length < last_step && price.norm() > 0;
         length *= step_growth) {
      Vector next = action - length * (1 + action.norm()) / price.norm() * price;
      project(player, next);
      if (!all_finite(next) || price.dot(next) < price.dot(action)) {
        action = next;
      }
      if (!(action.norm() < unbounded_norm)) {
        return false;
      }
    }
    excess += price.dot(action);
    scale += price.cwiseAbs().dot(action.cwiseAbs());
  }
  return excess > min_relative_excess * scale;
}

}  // namespace nashkit::detail

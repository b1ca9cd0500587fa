#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/game/problem/stencil.hpp>
#include <nashkit/detail/numerics/affine_vi/operators.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/sets/layout.hpp>
#include <optional>
#include <vector>

namespace nashkit::detail {

struct JacobianParameters {
  /// The spacing of the differences, in lengths, for exact and for noisy costs.
  double spacing = 1e-3;
  double noisy_spacing = 0.1;
  /// The number of random secants that test for a diagonal Jacobian.
  Index probe_count = 3;
  /// Up to this dimension, that test would save too little.
  Index max_untested_dimension = 12;
  /// The Jacobian is diagonal if a diagonal explains the secants to this relative error.
  double diagonal_tolerance = 1e-2;
};

/// The nonzero entries of the Jacobian of the field's action part, at fixed multipliers.
struct Jacobian {
  std::vector<RowEntry> entries;
  bool is_complete = true;  ///< False for a diagonal that only has the norm of each row.
};

/// Differences of a function of the profile, taken inside the sets.
class JacobianEstimator {
 public:
  /// Returns the change of the function from `base()` to a profile.
  using Difference = std::function<Vector(const Vector&)>;

  JacobianEstimator(const ErasedGame& game, const Vector& profile, const Vector& spacing)
      : game_{game}, base_{profile}, steps_(profile.size()) {
    stencils_.reserve(layout().parts());
    for (Index player = 0; player < layout().parts(); ++player) {
      const Stencil& stencil =
          stencils_.emplace_back(game.get_action_set(player), layout().view(profile, player),
                                 layout().view(spacing, player));
      stencil.write_pivot(1, layout().slice(base_, player));
      layout().slice(steps_, player) = stencil.steps();
    }
  }

  /// The profile, moved inward as far as the steps need.
  [[nodiscard]] const Vector& base() const { return base_; }
  /// The signed step along each coordinate.
  [[nodiscard]] const Vector& steps() const { return steps_; }

  /// Takes a difference for each coordinate. A change below `noise` counts as 0. Returns none if a
  /// difference is not finite.
  [[nodiscard]] std::optional<Jacobian> estimate_columns(const Difference& difference,
                                                         const Vector& noise) const {
    Jacobian jacobian;
    Vector profile = base_;
    for (Index player = 0; player < layout().parts(); ++player) {
      const Matrix slopes =
          stencils_[player].differentiate(base_.size(), [&](const Vector& action) {
            layout().slice(profile, player) = action;
            return remove_normal_components(difference(profile));
          });
      if (!all_finite(slopes)) {
        return std::nullopt;
      }
      layout().slice(profile, player) = layout().view(base_, player);
      for (Index k = 0, column = layout().offset(player); k < slopes.rows(); ++k, ++column) {
        for (Index row = 0; row < base_.size(); ++row) {
          if (std::abs(slopes(k, row) * steps_[column]) > noise[row]) {
            jacobian.entries.push_back({.row = row, .column = column, .value = slopes(k, row)});
          }
        }
      }
    }
    return jacobian;
  }

  /// The same from a few random secants, as if the Jacobian were diagonal.
  [[nodiscard]] std::optional<Jacobian> estimate_diagonal(
      const Difference& difference, const Vector& noise,
      const JacobianParameters& parameters) const {
    Vector squared_moves = Vector::Zero(base_.size());
    Vector squared_changes = squared_moves;
    Vector products = squared_moves;
    Random random{5};
    for (Index probe = 0; probe < parameters.probe_count; ++probe) {
      const Vector profile = game_.perturb(base_, steps_.cwiseAbs(), random);
      const Vector move = profile - base_;
      const Vector change = difference(profile);
      if (!all_finite(change)) {
        return std::nullopt;
      }
      squared_moves += move.cwiseProduct(move);
      squared_changes += change.cwiseProduct(change);
      products += change.cwiseProduct(move);
    }
    Jacobian jacobian;
    for (Index k = 0; k < base_.size(); ++k) {
      const double change = std::sqrt(squared_changes[k]);
      if (squared_moves[k] > 0 && change > 2 * noise[k]) {
        const double unexplained = std::sqrt(
            std::max(0.0, squared_changes[k] - products[k] * products[k] / squared_moves[k]));
        jacobian.is_complete = jacobian.is_complete && products[k] > 0 &&
                               unexplained <= parameters.diagonal_tolerance * change + 2 * noise[k];
        jacobian.entries.push_back(
            {.row = k, .column = k, .value = change / std::sqrt(squared_moves[k])});
      }
    }
    return jacobian;
  }

 private:
  [[nodiscard]] const Layout& layout() const { return game_.layout(); }

  /// The steps lie in the sets' affine hulls. Projecting the changes likewise keeps a monotone
  /// Jacobian monotone.
  [[nodiscard]] Vector remove_normal_components(Vector change) const {
    if (!all_finite(change)) {
      return change;
    }
    for (Index player = 0; player < layout().parts(); ++player) {
      if (!game_.polyhedra[player].is_box()) {
        const Vector& steps = stencils_[player].steps();
        VectorRef own = layout().slice(change, player);
        own.array() *= steps.array().square();
        game_.sets.factor(player).flatten(own, steps);
        own = (steps.array() > 0).select(own.array() / steps.array().square(), 0.0);
      }
    }
    return change;
  }

  const ErasedGame& game_;
  Vector base_;
  Vector steps_;
  std::vector<Stencil> stencils_;
};

/// The Jacobian at a candidate by forward differences, or none if a gradient is not finite. `map`
/// gives the spacing of the gradients. With `may_be_full`, it takes a gradient for each coordinate
/// unless a few secants show that the Jacobian is diagonal.
inline std::optional<Jacobian> estimate_jacobian(const GameMap& map, const Candidate& candidate,
                                                 bool may_be_full,
                                                 const JacobianParameters& parameters = {}) {
  const Index dimension = candidate.profile.size();
  const JacobianEstimator estimator{
      map.game(), candidate.profile,
      (map.is_noisy() ? parameters.noisy_spacing : parameters.spacing) *
          compute_lengths(candidate.profile, map.game().widths, map.units())};
  GameMap nearby = map.omit_linear_rows();
  // The same spacing at every profile makes the bias of the gradients cancel, except in the
  // diagonal entry of a coordinate at its upper bound, whose difference changes direction.
  const auto evaluate_field = [&](const Vector& profile) -> Vector {
    if (!nearby.evaluate_with_spacing(profile, map.spacing())) {
      return Vector::Constant(dimension, infinity);
    }
    return nearby.compute_field(candidate.multipliers).head(dimension);
  };
  const Vector base_field = evaluate_field(estimator.base());
  if (!all_finite(base_field)) {
    return std::nullopt;
  }
  const Vector noise = 2.0 * nearby.compute_uncertainty();
  const JacobianEstimator::Difference difference = [&](const Vector& profile) -> Vector {
    return evaluate_field(profile) - base_field;
  };
  if (!may_be_full || dimension > parameters.max_untested_dimension) {
    if (std::optional<Jacobian> diagonal =
            estimator.estimate_diagonal(difference, noise, parameters);
        !may_be_full || (diagonal && diagonal->is_complete)) {
      return diagonal;
    }
  }
  return estimator.estimate_columns(difference, noise);
}

}  // namespace nashkit::detail

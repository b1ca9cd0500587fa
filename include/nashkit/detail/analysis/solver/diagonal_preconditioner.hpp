#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/game/problem/natural_residual.hpp>
#include <nashkit/detail/game/problem/stencil.hpp>
#include <nashkit/detail/sets/probing.hpp>

namespace nashkit::detail {

struct PreconditionerParameters {
  /// The first and the longest step, in lengths.
  double first_step = 0.1;
  double max_step = 4;
  /// The sums over past secants decay by this factor at each step.
  double decay = 0.7;
  /// It is added to both sums, so that a player with a small part in a step keeps its rate.
  double prior = 0.02;
  /// The rate is this fraction of the inverse Lipschitz constant.
  double safety = 0.8;
  /// A rate changes only by more than `rate_hysteresis`, and by a factor within the next two.
  double rate_hysteresis = 3;
  double min_rate_ratio = 1e-3;
  double max_rate_ratio = 1e2;
  double length_hysteresis = 4;
  /// A gradient with a smaller relative change is constant, so its rate grows by `rate_growth`.
  double constant_gradient = 1e-3;
  double rate_growth = 10;
  /// That applies only to a gradient above this multiple of its error.
  double min_gradient_ratio = 100;
  /// A smaller slope counts as 0, since its inverse could overflow.
  double underflow = 1e-200;
};

/// A diagonal W that makes W F change about as fast as z does, which removes the user's units. Each
/// player's weights are its rate times its squared lengths.
class DiagonalPreconditioner : public NaturalResidual {
 public:
  /// `map` must hold the evaluation of `start`.
  DiagonalPreconditioner(const GameMap& map, const Iterate& start,
                         const PreconditionerParameters& parameters = {})
      : NaturalResidual{map.game()},
        map_{map},
        parameters_{parameters},
        lengths_{Vector::Zero(map.units().size())},
        rates_{Vector::Zero(map.game().layout().parts())},
        moves_{rates_},
        changes_{rates_} {
    update_lengths(start);
    for (Index player = 0; player < rates_.size(); ++player) {
      const double slope = get_own(start.field, player)
                               .cwiseProduct(get_own(lengths_, player))
                               .cwiseAbs()
                               .maxCoeff();
      rates_[player] = parameters_.first_step / (slope > parameters_.underflow ? slope : 1);
    }
    update_weights(start);
  }

  /// The inverse weights of the actions.
  [[nodiscard]] Vector compute_curvature() const {
    return invert_positive(weights().head(lengths_.size()));
  }

  /// How many steps have changed the players' rates.
  [[nodiscard]] Index revision_count() const { return revision_count_; }

  /// Adapts to the step between two iterates. Returns whether some player's gradient is constant
  /// and not opposed by a bound, which shows a weight that is too small and not an equilibrium.
  bool adapt(const Iterate& from, const Iterate& to) {
    const Index dimension = lengths_.size();
    const Vector move = scale(to.z - from.z);
    const Vector change = scale(weights().cwiseProduct(to.field - from.field));
    const double mean_square =
        (move.head(dimension).squaredNorm() + change.head(dimension).squaredNorm()) /
        static_cast<double>(rates_.size());
    const Vector gradient = compute_projected_gradient(to);
    const Vector scaled_gradient = scale(weights().cwiseProduct(gradient));
    const Vector significant =
        gradient.head(dimension) - parameters_.min_gradient_ratio * map_.compute_uncertainty();
    const Vector previous_rates = rates_;
    bool has_constant_gradient = false;
    for (Index player = 0; player < rates_.size() && mean_square < infinity; ++player) {
      if (get_own(significant, player).maxCoeff() > 0 &&
          get_own(change, player).norm() <
              parameters_.constant_gradient * get_own(scaled_gradient, player).norm()) {
        has_constant_gradient = true;
        if (get_own(gradient, player).cwiseProduct(get_own(lengths_, player)).maxCoeff() *
                rates_[player] <
            parameters_.first_step) {
          rates_[player] *= parameters_.rate_growth;
          moves_[player] = changes_[player] = 0;
        }
      } else if (get_own(move, player).squaredNorm() > 0) {
        update_rate(player, get_own(move, player).squaredNorm() / mean_square,
                    get_own(change, player).squaredNorm() / mean_square);
      }
    }
    update_lengths(to);
    revision_count_ += rates_ == previous_rates ? 0 : 1;
    update_weights(to);
    has_adapted_ = true;
    return has_constant_gradient;
  }

  /// The point on the way between two others that one step may reach.
  [[nodiscard]] Vector limit_step(const Vector& from, const Vector& to) const {
    double fraction = 1;
    for (Index k = 0; k < from.size(); ++k) {
      const double move = std::abs(to[k] - from[k]);
      const double reach = parameters_.max_step *
                           (k < lengths_.size() ? lengths_[k] : std::abs(from[k]) + sizes()[k]);
      fraction = reach > 0 && move * fraction > reach ? reach / move : fraction;
    }
    if (fraction == 1) {
      return to;
    }
    Vector limited = from + fraction * (to - from);
    map_.game().sets.project(limited.head(lengths_.size()), weights().head(lengths_.size()));
    return limited;
  }

 private:
  [[nodiscard]] Eigen::Map<const Vector> get_own(const Vector& whole, Index player) const {
    return map_.game().layout().view(whole, player);
  }

  /// Takes a player's fractions of a step's squared move and squared change in the field.
  void update_rate(Index player, double move, double change) {
    const double prior = has_adapted_ ? parameters_.prior : 0;
    moves_[player] = parameters_.decay * moves_[player] + move + prior;
    changes_[player] = parameters_.decay * changes_[player] + change + prior;
    const double ratio =
        std::clamp(parameters_.safety * std::sqrt(moves_[player] / changes_[player]),
                   parameters_.min_rate_ratio, parameters_.max_rate_ratio);
    if (!has_adapted_ || ratio > parameters_.rate_hysteresis ||
        ratio < 1 / parameters_.rate_hysteresis) {
      rates_[player] *= ratio;
      moves_[player] /= ratio;
      changes_[player] *= ratio;
    }
  }

  /// The size of the part of the field that no bound opposes.
  [[nodiscard]] Vector compute_projected_gradient(const Iterate& at) const {
    Vector gradient = compute(at).cwiseAbs();
    for (Index k = 0; k < gradient.size(); ++k) {
      const double slope = std::abs(at.field[k]);
      const bool is_rounded_away = weights()[k] * slope < relative_rounding * std::abs(at.z[k]);
      if (weights()[k] > 0) {
        gradient[k] = is_rounded_away ? slope : gradient[k] / weights()[k];
      }
    }
    return gradient;
  }

  /// Follows the size of the actions. A player's weights keep their mean when its lengths change.
  void update_lengths(const Iterate& at) {
    const Vector previous = lengths_;
    for (Index k = 0; k < lengths_.size(); ++k) {
      const double length = opening_length(at.z[k], map_.game().widths[k], map_.units()[k]);
      const bool is_stale = length > parameters_.length_hysteresis * lengths_[k] ||
                            length < lengths_[k] / parameters_.length_hysteresis;
      lengths_[k] = is_stale ? length : lengths_[k];
    }
    map_.game().sets.equalize(lengths_);
    for (Index player = 0; player < rates_.size(); ++player) {
      const double size = get_own(lengths_, player).squaredNorm();
      rates_[player] *= size > 0 ? get_own(previous, player).squaredNorm() / size : 1;
    }
  }

  void update_weights(const Iterate& at) {
    Vector action_weights(lengths_.size());
    for (Index player = 0; player < rates_.size(); ++player) {
      map_.game().layout().slice(action_weights, player) =
          rates_[player] * get_own(lengths_, player).cwiseAbs2();
    }
    set_weights(action_weights,
                compute_lengths(at.z.head(lengths_.size()), map_.game().widths, map_.units()),
                map_);
  }

  const GameMap& map_;
  PreconditionerParameters parameters_;
  Vector lengths_;
  Vector rates_;
  Vector moves_;    // each player's decaying sum of squared moves
  Vector changes_;  // the same of changes in its field
  Index revision_count_ = 0;
  bool has_adapted_ = false;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/game/problem/kkt_system.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/sets/layout.hpp>
#include <optional>

namespace nashkit::detail {

/// All distances are in lengths.
struct GradientPollParameters {
  /// Coordinates whose indices are equal modulo this count move together.
  Index group_count = 8;
  /// The length of a move along an unbounded coordinate.
  double unbounded_distance = 4;
  /// A shorter move is a rounding error of the projection.
  double min_move = 1e-9;
  /// The map is affine along a move if its change at `inner_fraction` of the move is proportional,
  /// to this relative error.
  double affine_tolerance = 1e-6;
  double inner_fraction = 1.0 / 3;
  /// If it is not, there are so many polls on each side.
  Index sample_count = 8;
  /// A slope may be off by this many tolerances of its variation, plus `slope_rounding` times its
  /// value.
  double slope_tolerance = 10;
  double slope_rounding = 1e-12;
  Index quadrature_intervals = 64;
  Index max_confirmations = 8;
};

struct Deviation {
  Index player;
  Vector action;
  double gain;
};

/// Looks for a better distant action when only the map is given. Polls move groups of coordinates
/// at once. Where a player's cost falls along its move, its gradient is integrated along that move
/// alone.
class GradientPolls {
 public:
  explicit GradientPolls(const KktSystem& system, const GradientPollParameters& parameters = {})
      : map_{system.map().omit_linear_rows()},
        candidate_{system.candidate()},
        field_{system.iterate().field},
        linear_part_{field_ - map_.compute_field(candidate_.multipliers)},
        slope_tolerances_{parameters.slope_tolerance * system.tolerance() * system.variations()},
        parameters_{parameters} {
    for (Index k = 0; k < slope_tolerances_.size(); ++k) {
      slope_tolerances_[k] += parameters.slope_rounding * std::abs(field_[k]);
    }
  }

  [[nodiscard]] std::optional<Deviation> find_deviation() {
    for (Index group = 0;
         group < std::min(parameters_.group_count, candidate_.profile.size()) && !deviation_;
         ++group) {
      const Vector move = make_move(group, 1);
      const Vector change = poll(move, 1);
      const Vector nonlinear_change =
          change + (-1 / parameters_.inner_fraction) * poll(move, parameters_.inner_fraction);
      if (!(nonlinear_change.norm() <= parameters_.affine_tolerance * change.norm())) {
        const Vector opposite = make_move(group, -1);
        for (Index sample = 1; sample <= parameters_.sample_count; ++sample) {
          poll(move, static_cast<double>(sample) / static_cast<double>(parameters_.sample_count));
          poll(opposite,
               static_cast<double>(sample) / static_cast<double>(parameters_.sample_count));
        }
      }
    }
    return deviation_;
  }

 private:
  /// A feasible move of a group's coordinates toward their farther bounds, or for `side` -1 the
  /// nearer.
  [[nodiscard]] Vector make_move(Index group, double side) const {
    const ErasedGame& game = map_.game();
    const Vector& profile = candidate_.profile;
    const Vector lengths = compute_lengths(profile, game.widths, map_.units());
    Vector move = profile;
    for (Index player = 0; player < game.layout().parts(); ++player) {
      // A projection onto a polytope is expensive, so all its coordinates are in one group.
      const Polyhedron& polyhedron = game.polyhedra[player];
      const Index offset = game.layout().offset(player);
      bool has_moved = false;
      for (Index own = 0, k = offset; own < polyhedron.lower.size(); ++own, ++k) {
        if ((polyhedron.rows.size() > 1 ? player : k) % parameters_.group_count == group) {
          const bool is_upper_farther =
              polyhedron.upper[own] - profile[k] >= profile[k] - polyhedron.lower[own];
          move[k] += (is_upper_farther ? side : -side) *
                     (game.widths[k] < infinity ? game.widths[k]
                                                : parameters_.unbounded_distance * lengths[k]);
          has_moved = true;
        }
      }
      if (has_moved) {
        game.sets.factor(player).project(game.layout().slice(move, player));
      }
    }
    move -= profile;
    for (Index k = 0; k < move.size(); ++k) {
      move[k] = std::abs(move[k]) > parameters_.min_move * lengths[k] ? move[k] : 0;
    }
    return move;
  }

  /// The field at a profile, or infinities.
  Vector evaluate(Vector profile) {
    map_.game().clamp_to_bounds(profile);
    if (!map_.evaluate(profile)) {
      return Vector::Constant(field_.size(), infinity);
    }
    Vector field = map_.compute_field(candidate_.multipliers);
    field += linear_part_;
    return field;
  }

  /// A player's slope along its move, plus the error that this may have.
  [[nodiscard]] double compute_slope(Index player, const Vector& field, const Vector& move) const {
    const Layout& layout = map_.game().layout();
    double slope = 0;
    for (Index k = layout.offset(player); k < layout.offset(player + 1); ++k) {
      slope += move[k] * field[k] + std::abs(move[k]) * slope_tolerances_[k];
    }
    return slope;
  }

  /// Returns the change of the field along a fraction of the move.
  Vector poll(const Vector& move, double fraction) {
    const Vector field = evaluate(candidate_.profile + fraction * move);
    for (Index player = 0; player < map_.game().layout().parts() && !deviation_ &&
                           confirmation_count_ < parameters_.max_confirmations;
         ++player) {
      if (compute_slope(player, field, move) < 0) {
        confirm_deviation(player, move, fraction);
      }
    }
    Vector change = field - field_;
    return change.head(move.size());
  }

  /// Integrates the gradient along the move of this player alone, by the midpoint rule.
  void confirm_deviation(Index player, const Vector& move, double fraction) {
    const Layout& layout = map_.game().layout();
    Vector profile = candidate_.profile;
    const Vector origin = layout.view(profile, player);
    const Vector own_move = layout.view(move, player);
    const auto compute_slope_at = [&](double position) {
      layout.slice(profile, player) = Vector{origin + position * own_move};
      return compute_slope(player, evaluate(profile), move);
    };
    ++confirmation_count_;
    if (!(compute_slope_at(fraction) < 0)) {
      return;
    }
    const double interval = 1 / static_cast<double>(parameters_.quadrature_intervals);
    double gain = 0;
    for (double position = interval / 2; position < 1 && std::isfinite(gain);
         position += interval) {
      gain -= interval * compute_slope_at(position);
      if (gain > (deviation_ ? deviation_->gain : 0) && gain < infinity) {
        deviation_ = {.player = player, .action = layout.view(profile, player), .gain = gain};
      }
    }
  }

  GameMap map_;
  const Candidate& candidate_;
  const Vector& field_;
  Vector linear_part_;  // what the linear rows add to the field
  Vector slope_tolerances_;
  GradientPollParameters parameters_;
  std::optional<Deviation> deviation_;
  Index confirmation_count_ = 0;
};

}  // namespace nashkit::detail

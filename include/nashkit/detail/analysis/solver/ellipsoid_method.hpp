#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/solver/solver_context.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/game/problem/natural_residual.hpp>
#include <nashkit/detail/numerics/ellipsoid.hpp>
#include <nashkit/detail/numerics/update_multiplier.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <utility>

namespace nashkit::detail {

/// All distances are in lengths.
struct EllipsoidParameters {
  double spacing = 2e-9;
  /// A gradient is taken so many spacings from the centre, so that few differences straddle a kink.
  double offset = 1000;
  double initial_radius = 4;
  double final_radius = 3e-7;
  /// A restart has this multiple of the last move as its radius, within the next two.
  double restart_factor = 4;
  double min_restart_radius = 1e-3;
  double max_restart_radius = 16;
  Index max_restarts = 10;
  /// One ellipsoid takes at most `base_cuts + cuts_per_squared_dimension * n^2` cuts.
  double base_cuts = 200;
  double cuts_per_squared_dimension = 50;
  /// The penalty of the shared constraints, relative to the map at `scale_distance`.
  double penalty = 30;
  double scale_distance = 0.1;
  /// A centre that is nearer to the sets is feasible.
  double feasibility_tolerance = 1e-10;
  /// The map has a kink if it jumps by this fraction of its scale within `max_kink_move`. A jump
  /// is forgotten at the rate `jump_decay / n` for each cut.
  double min_jump = 1e-2;
  double max_kink_move = 3e-6;
  double jump_decay = 0.3;
  /// The least scale of the map, whose inverse must not overflow.
  double underflow = 1e-200;
};

/// The central-cut ellipsoid method for monotone maps with jumps [Luthi1985], as costs with kinks
/// in any direction have. Each restart updates the multipliers of an augmented Lagrangian.
class EllipsoidMethod {
 public:
  /// Above it the cuts, of which there are about 30 n^2, cost too much.
  static constexpr Index max_dimension = 40;

  explicit EllipsoidMethod(SolverContext& context, const EllipsoidParameters& parameters = {})
      : context_{context}, parameters_{parameters}, map_{context.map()} {}

  /// Whether the map still jumped when the centre had stopped moving.
  [[nodiscard]] bool has_found_kink() const { return has_found_kink_; }

  [[nodiscard]] Candidate run(const Candidate& start) {
    Candidate current = start;
    double radius = parameters_.initial_radius;
    for (Index restart = 0; restart < parameters_.max_restarts; ++restart) {
      lengths_ = context_.compute_lengths(current.profile);
      context_.game().sets.equalize(lengths_);
      if (restart == 0 && !choose_penalties(current)) {
        break;
      }
      const Candidate previous = std::exchange(current, shrink_ellipsoid(current, radius));
      const double move = compute_relative_norm(current.profile - previous.profile, lengths_);
      const double price_change =
          compute_relative_norm(current.multipliers - previous.multipliers, price_scales_);
      if (move < radius / 2 &&
          price_change < parameters_.penalty * parameters_.offset * parameters_.spacing) {
        break;
      }
      radius = std::clamp(parameters_.restart_factor * move, parameters_.min_restart_radius,
                          parameters_.max_restart_radius);
    }
    return current;
  }

 private:
  bool evaluate_near(const Vector& profile, double distance) {
    return map_.evaluate_with_spacing(
        context_.game().perturb(profile, distance * lengths_, random_),
        parameters_.spacing * lengths_);
  }

  bool choose_penalties(const Candidate& start) {
    if (!evaluate_near(start.profile, parameters_.scale_distance) &&
        !evaluate_near(start.profile, parameters_.offset * parameters_.spacing)) {
      return false;
    }
    cost_scale_ = std::max(map_.map().cwiseProduct(lengths_).norm() / std::sqrt(lengths_.size()),
                           parameters_.underflow);
    NaturalResidual metric{context_.game()};
    metric.set_weights(lengths_.cwiseAbs2() / cost_scale_, lengths_, map_);
    penalties_ = parameters_.penalty * metric.weights().tail(start.multipliers.size());
    price_scales_ = metric.sizes().tail(start.multipliers.size());
    return true;
  }

  [[nodiscard]] Vector update_multipliers(Vector multipliers, const Vector& profile) const {
    const SharedConstraints& constraints = context_.game().constraints;
    Vector values(multipliers.size());
    constraints.evaluate(context_.oracle().rounds(), profile, values);
    for (Index row = 0; row < multipliers.size(); ++row) {
      multipliers[row] = update_multiplier(multipliers[row], penalties_[row], values[row],
                                           constraints.lower()[row], constraints.upper()[row]);
    }
    return multipliers;
  }

  /// A ball within the affine hull of the sets.
  [[nodiscard]] Ellipsoid make_ball(const Vector& center, double radius) const {
    Matrix axes = lengths_.asDiagonal();
    double rank = 0;
    for (Index k = 0; k < axes.cols(); ++k) {
      context_.game().sets.flatten(axes.col(k), lengths_);
      rank += lengths_[k] > 0 ? axes(k, k) / lengths_[k] : 0;
    }
    return {center, radius * std::sqrt(rank) * axes, rank};
  }

  Candidate shrink_ellipsoid(const Candidate& start, double radius) {
    const Vector metric = lengths_.cwiseAbs2();
    const Vector inverse_metric = invert_positive(metric);
    const auto dimension = static_cast<double>(metric.size());
    Ellipsoid ellipsoid = make_ball(start.profile, radius);
    Candidate last = start;
    Vector field = Vector::Zero(metric.size());
    double recent_jump = 0;
    double last_move = infinity;
    for (double count = 0;
         count < parameters_.base_cuts +
                     parameters_.cuts_per_squared_dimension * dimension * dimension &&
         compute_relative_norm(ellipsoid.compute_radii(), lengths_) > parameters_.final_radius;
         ++count) {
      Vector inside = ellipsoid.center();
      context_.game().sets.project(inside, metric);
      Vector normal;
      if (compute_relative_norm(ellipsoid.center() - inside, lengths_) >
          parameters_.feasibility_tolerance) {
        normal = (ellipsoid.center() - inside).cwiseProduct(inverse_metric);
      } else if (evaluate_near(inside, context_.game().gradient
                                           ? 0
                                           : parameters_.offset * parameters_.spacing)) {
        last_move = compute_relative_norm(inside - last.profile, lengths_);
        last = {.profile = inside, .multipliers = update_multipliers(start.multipliers, inside)};
        normal = map_.compute_field(last.multipliers).head(metric.size());
        recent_jump = std::max(recent_jump * (1 - parameters_.jump_decay / dimension),
                               (normal - field).cwiseProduct(lengths_).norm());
        field = normal;
      } else {
        normal = (inside - last.profile)
                     .cwiseProduct(inverse_metric);  // away from the last finite point
      }
      if (!ellipsoid.cut(normal)) {
        break;
      }
    }
    // The radii need not be small: in a symmetric game, all cuts can have one direction.
    has_found_kink_ =
        recent_jump > parameters_.min_jump * cost_scale_ && last_move <= parameters_.max_kink_move;
    return last;
  }

  SolverContext& context_;
  EllipsoidParameters parameters_;
  GameMap map_;
  Random random_{4};
  Vector lengths_;
  Vector penalties_;
  Vector price_scales_;
  double cost_scale_ = 0;  // the typical change of a cost over one length
  bool has_found_kink_ = false;
};

}  // namespace nashkit::detail

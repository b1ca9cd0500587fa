#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/solver/solver_context.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/differences/game_map.hpp>
#include <nashkit/detail/game/residual/natural_residual.hpp>
#include <nashkit/detail/numerics/ellipsoid.hpp>
#include <nashkit/detail/numerics/update_multiplier.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <utility>

namespace nashkit::detail {

struct EllipsoidParameters {
  double spacing = 2e-9;  ///< Of the differences. All distances are in lengths.
  double offset = 1000;   ///< From the centre to a gradient, in spacings, so that few differences
                          ///< straddle a kink.
  double initial_radius = 4;
  double final_radius = 3e-7;
  double cuts_per_squared_dimension = 50;
  double penalty = 30;  ///< Of the shared constraints, relative to the map.
  Index max_restarts = 10;
};

/// The central-cut ellipsoid method for monotone maps with jumps [Luthi1985], as costs with kinks
/// in any direction have. Each restart updates the multipliers of an augmented Lagrangian.
class EllipsoidMethod {
 public:
  /// Above it the cuts, of which there are about 30 n^2, cost too much.
  static constexpr Index max_dimension = 40;

  explicit EllipsoidMethod(SolverContext& context, const EllipsoidParameters& parameters = {})
      : context_{context}, parameters_{parameters}, map_{context.map()} {}

  /// Whether the map still jumped when the ellipsoid had collapsed.
  [[nodiscard]] bool has_found_kink() const { return has_found_kink_; }

  [[nodiscard]] Candidate run(const Candidate& start) {
    Candidate current{.profile = start.profile, .multipliers = start.multipliers};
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
      radius = std::clamp(4 * move, 1e-3, 4 * parameters_.initial_radius);
    }
    return current;
  }

 private:
  bool evaluate_near(const Vector& profile, double distance) {
    const Vector point = context_.game().perturb(profile, distance * lengths_, random_);
    const bool is_finite = map_.evaluate_with_spacing(point, parameters_.spacing * lengths_);
    context_.notify(point);
    return is_finite;
  }

  bool choose_penalties(const Candidate& start) {
    if (!evaluate_near(start.profile, 0.1) &&
        !evaluate_near(start.profile, parameters_.offset * parameters_.spacing)) {
      return false;
    }
    energy_ =
        std::max(map_.map().cwiseProduct(lengths_).norm() / std::sqrt(lengths_.size()), 1e-200);
    NaturalResidual metric{context_.game()};
    metric.set_weights(lengths_.cwiseAbs2() / energy_, lengths_, map_);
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
    const Vector inverse_metric = (metric.array() > 0).select(metric.cwiseInverse(), 0.0);
    const auto dimension = static_cast<double>(metric.size());
    Ellipsoid ellipsoid = make_ball(start.profile, radius);
    Candidate last = start;
    Vector field = Vector::Zero(metric.size());
    double recent_jump = 0;
    for (double count = 0;
         count < parameters_.cuts_per_squared_dimension * (dimension * dimension + 4) &&
         compute_relative_norm(ellipsoid.compute_radii(), lengths_) > parameters_.final_radius;
         ++count) {
      Vector inside = ellipsoid.center();
      context_.game().sets.project(inside, metric);
      Vector normal;
      if (compute_relative_norm(ellipsoid.center() - inside, lengths_) > 1e-10) {
        normal = (ellipsoid.center() - inside).cwiseProduct(inverse_metric);
      } else if (evaluate_near(inside, context_.game().gradient
                                           ? 0
                                           : parameters_.offset * parameters_.spacing)) {
        last = {.profile = inside, .multipliers = update_multipliers(start.multipliers, inside)};
        normal = map_.compute_field(last.multipliers).head(metric.size());
        recent_jump = std::max(recent_jump * (1 - 0.3 / dimension),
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
    has_found_kink_ =
        recent_jump > 1e-2 * energy_ &&
        compute_relative_norm(ellipsoid.compute_radii(), lengths_) <= 10 * parameters_.final_radius;
    return last;
  }

  SolverContext& context_;
  EllipsoidParameters parameters_;
  GameMap map_;
  Random random_{4};
  Vector lengths_;
  Vector penalties_;
  Vector price_scales_;
  double energy_ = 0;  // the typical change of a cost over one length
  bool has_found_kink_ = false;
};

}  // namespace nashkit::detail

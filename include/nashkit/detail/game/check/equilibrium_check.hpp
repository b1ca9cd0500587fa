#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nashkit/core/format.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/check/cost_polls.hpp>
#include <nashkit/detail/game/check/gradient_polls.hpp>
#include <nashkit/detail/game/check/newton_error.hpp>
#include <nashkit/detail/game/check/response_sensitivity.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/differences/game_map.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/residual/natural_residual.hpp>
#include <nashkit/detail/game/response/best_response.hpp>
#include <nashkit/detail/game/response/deviations.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <nashkit/sets/layout.hpp>
#include <numbers>
#include <optional>
#include <string>
#include <utility>

namespace nashkit::detail {

struct CheckParameters {
  double spacing_factor =
      17;  ///< `DifferenceParameters::exact_factor`; it differs so that rounding errors do too.
  double coupling_distance =
      1e-2;  ///< The relative move that measures how the map depends on the others.
  double trusted_residual =
      1e-2;  ///< Below this fraction of the tolerance, a method's error estimate is used.
  double min_error = 1e-3;        ///< The least error reported, as a fraction of the tolerance.
  double gradient_weight = 1e-3;  ///< The least variation of a gradient, as a fraction of it.
  double clear_residual =
      10;  ///< Above this many tolerances, no error estimate is needed to reject.
  double nonsmooth_amplification =
      10;  ///< The assumed ratio of the error to the best responses' moves.
  double nonsmooth_tolerance =
      1e-6;  ///< The least relative error that cost values can verify at a kink.
  double max_reported_error = 0.02;  ///< A larger estimate at a kink is itself unreliable.
  double max_reported_residual =
      1e-3;  ///< Above it, the moves of best responses do not estimate the error.
};

/// Decides whether a candidate is an equilibrium, from plays of its own. The candidate must be
/// feasible, and each action must minimise its player's Lagrangian, in which rows with slack have
/// no price.
///
/// A player passes cheaply if its gradient is stationary and `CostPolls` confirm that differences
/// describe its cost. For any other player, a best response is found from cost values.
class EquilibriumCheck {
 public:
  EquilibriumCheck(GameOracle& oracle, Candidate candidate, const Vector& units, double tolerance,
                   const CheckParameters& parameters = {})
      : oracle_{oracle},
        game_{oracle.game()},
        candidate_{std::move(candidate)},
        tolerance_{tolerance},
        parameters_{parameters},
        map_{oracle, units, {.exact_factor = parameters.spacing_factor}},
        metric_{game_},
        sizes_{game_.compute_sizes(candidate_.profile, units)},
        errors_{Vector::Zero(sizes_.size())} {}

  [[nodiscard]] Verdict run() {
    verdict_ = {.is_unimprovable = true,
                .responses = candidate_.profile,
                .noise = Vector::Zero(game_.layout().parts())};
    const bool has_finite_slopes =
        map_.evaluate_precisely(candidate_.profile, candidate_.curvature);
    if (!all_finite(map_.costs()) || !all_finite(map_.values()) ||
        (!has_finite_slopes && game_.gradient)) {
      reject(infinity, "A cost or a constraint is not finite at the profile.");
      return verdict_;
    }
    check_constraints();
    Deviations deviations{oracle_, candidate_.profile, candidate_.multipliers, map_.units()};
    if (has_finite_slopes) {
      at_ = {.z = concatenate(candidate_.profile, candidate_.multipliers),
             .field = map_.compute_field(candidate_.multipliers)};
      measure_stationarity();
      check_constraint_smoothness();
    }
    if (game_.gradient) {
      check_map();
    }
    for (Index player = 0; player < game_.layout().parts() && !game_.gradient; ++player) {
      if (has_finite_slopes && get_known_noise(player) == 0) {
        check_player(deviations, player);
      } else {
        check_best_response(deviations, player, false);
      }
    }
    estimate_error(deviations);
    return verdict_;
  }

 private:
  /// The ratio of a rounding step to the deviation that it causes.
  static constexpr double step_per_deviation = 2 * std::numbers::sqrt3;

  [[nodiscard]] double get_known_noise(Index player) const {
    return candidate_.noise.size() > 0 ? candidate_.noise[player] : 0;
  }

  /// What suffices where a kink or rounding limits what any method can verify.
  [[nodiscard]] double get_relaxed_tolerance() const {
    return std::max(tolerance_, 1.001 * parameters_.nonsmooth_amplification *
                                    std::min(tolerance_, parameters_.nonsmooth_tolerance));
  }

  /// Records a failure. The message is that of the largest.
  void reject(double residual, std::string message) {
    if (verdict_.is_unimprovable || residual > verdict_.residual) {
      verdict_.message = std::move(message);
    }
    verdict_.is_unimprovable = false;
    verdict_.residual = std::max(verdict_.residual, residual);
  }

  void check_constraints() {
    const Vector& values = map_.values();
    Vector scales = Vector::Zero(values.size());
    map_.for_each_entry([&](const SharedConstraints::Entry& entry) {
      scales[entry.row] +=
          std::abs(entry.value) *
          (sizes_[entry.column] + 1e-6 * std::abs(candidate_.profile[entry.column]));
    });
    for (Index row = 0; row < values.size(); ++row) {
      const double above = values[row] - game_.constraints.upper()[row];
      const double below = game_.constraints.lower()[row] - values[row];
      double& multiplier = candidate_.multipliers[row];
      multiplier = (multiplier > 0 ? above : below) < -tolerance_ * scales[row] ? 0 : multiplier;
      if (const double excess = std::max(above, below); excess > tolerance_ * scales[row]) {
        reject(excess / scales[row],
               fmt::format("Constraint {} is violated by {:.2g}.", row, excess));
      }
    }
  }

  /// The natural residual, with weights from how much each gradient changes when the prices and the
  /// actions change by their own size. The effect of the other players is measured only if needed.
  void measure_stationarity() {
    const Vector lengths = compute_lengths(candidate_.profile, game_.widths, map_.units());
    variations_ = map_.compute_curvature(candidate_.multipliers).cwiseProduct(lengths);
    map_.for_each_entry([&](const SharedConstraints::Entry& entry) {
      variations_[entry.column] +=
          entry.is_binding ? std::abs(entry.value * candidate_.multipliers[entry.row]) : 0;
    });
    GameMap nearby = map_.omit_linear_rows();
    const Vector field = nearby.compute_field(candidate_.multipliers).head(lengths.size());
    Random random{3};
    for (const double sufficient_residual :
         {parameters_.trusted_residual * tolerance_, tolerance_}) {
      if (!game_.gradient && compute_residuals(lengths) <= sufficient_residual) {
        return;
      }
      if (nearby.evaluate(
              game_.perturb(candidate_.profile, parameters_.coupling_distance * lengths, random),
              candidate_.curvature)) {
        const Vector change =
            nearby.compute_field(candidate_.multipliers).head(lengths.size()) - field;
        variations_ = variations_.cwiseMax(change.cwiseAbs() / parameters_.coupling_distance);
      }
    }
    compute_residuals(lengths);
  }

  /// Each residual includes its own error, and is infinite on a plateau. Returns the largest,
  /// relatively.
  double compute_residuals(const Vector& lengths) {
    constexpr double underflow = 1e-250;
    const Index dimension = lengths.size();
    const Vector uncertainty = map_.compute_uncertainty();
    curvature_.setZero(dimension);
    for (Index k = 0; k < dimension; ++k) {
      const double variation = std::max(
          variations_[k], parameters_.gradient_weight * std::abs(at_.field[k]) + uncertainty[k]);
      curvature_[k] = lengths[k] > 0 ? (variation > underflow ? variation : 1) / lengths[k] : 0;
    }
    game_.sets.equalize(curvature_);
    metric_.set_weights((lengths.array() > 0).select(curvature_.cwiseInverse(), 0.0), sizes_, map_);
    floor_ = game_.gradient ? Vector{8 * epsilon * metric_.sizes()}
                            : metric_.compute_error(at_, uncertainty);
    const Vector residual = metric_.compute(at_);
    joint_residual_ = metric_.measure(residual);
    residuals_ = (residual.cwiseAbs() + floor_ / 2).head(dimension);
    for (Index k = 0; k < dimension && !game_.gradient; ++k) {
      const bool is_plateau =
          std::max(variations_[k], std::abs(at_.field[k])) <= std::max(uncertainty[k], underflow);
      residuals_[k] = is_plateau && game_.widths[k] > 0 && !is_pinned(k) ? infinity : residuals_[k];
    }
    return compute_relative_norm(residuals_, sizes_);
  }

  void check_player(Deviations& deviations, Index player) {
    const Layout& layout = game_.layout();
    const auto sizes = layout.view(sizes_, player);
    const double residual = compute_relative_norm(layout.view(residuals_, player), sizes);
    const double magnitude = layout.view(variations_, player).dot(sizes);
    const CostShape shape =
        residual < infinity
            ? CostPolls{map_, deviations, candidate_.multipliers, player, magnitude}.classify()
            : CostShape::nonsmooth;
    if (shape != CostShape::convex) {
      check_best_response(deviations, player, shape == CostShape::nonconvex);
    } else if (residual > parameters_.clear_residual *
                              std::max(tolerance_,
                                       compute_relative_norm(layout.view(floor_, player), sizes))) {
      reject(std::min(residual, 1.0),
             fmt::format("The gradient of player {} has a relative residual of {:.2g}.", player,
                         residual));
    } else {
      verdict_.residual = std::max(verdict_.residual, residual);
      layout.slice(errors_, player) = layout.view(residuals_, player);
    }
  }

  /// Whether the set leaves a coordinate no room.
  [[nodiscard]] bool is_pinned(Index k) const {
    const Index player = game_.layout().owner(k);
    return map_.get_stencil(player).get_step(k - game_.layout().offset(player)) == 0;
  }

  void check_map() {
    errors_ = residuals_;
    const double residual = compute_relative_norm(residuals_, sizes_);
    verdict_.residual = std::max(verdict_.residual, residual);
    if (residual > tolerance_) {
      reject(residual, fmt::format("The relative residual of the map is {:.2g}.", residual));
    } else if (game_.has_players) {
      if (const std::optional<Deviation> deviation =
              GradientPolls{
                  map_, candidate_, at_.field,
                  10 * tolerance_ * variations_ + 1e-12 * at_.field.head(sizes_.size()).cwiseAbs()}
                  .find_deviation()) {
        record_deviation(*deviation, 1);
      }
    }
  }

  void record_deviation(const Deviation& deviation, double residual) {
    game_.layout().slice(verdict_.responses, deviation.player) = deviation.action;
    verdict_.has_deviation = true;
    reject(residual, fmt::format("Player {} gains {:.2g} by playing {}.", deviation.player,
                                 deviation.gain, to_string(deviation.action)));
  }

  void check_best_response(Deviations& deviations, Index player, bool is_smooth) {
    const Layout& layout = game_.layout();
    const BestResponse response = find_best_response(deviations.make_problem(player),
                                                     step_per_deviation * get_known_noise(player));
    const Vector move = (response.is_significant() ? 1.0 : 0.0) *
                        (response.action - layout.view(candidate_.profile, player));
    const double distance = compute_relative_norm(move, layout.view(sizes_, player));
    double residual = distance;
    // A short move may also be explained so, but then the distance is the better estimate of the
    // error.
    if (distance > parameters_.max_reported_residual) {
      residual = std::min(
          distance, deviations.compute_backward_error(player, response.action, response.gain));
    }
    longest_move_ = std::max(longest_move_, residual);
    verdict_.noise[player] = response.jump / step_per_deviation;
    verdict_.residual = std::max(verdict_.residual, residual);
    is_smooth = is_smooth && response.jump == 0;
    verdict_.is_smooth = verdict_.is_smooth && is_smooth;
    if (is_smooth) {
      layout.slice(errors_, player) = layout.view(residuals_, player);
    } else {
      layout.slice(errors_, player) =
          (distance > 0 ? residual / distance : 0) * move.cwiseAbs() +
          response.resolution_lengths / parameters_.nonsmooth_amplification;
    }
    if (residual > (is_smooth ? tolerance_
                              : std::max(tolerance_ / parameters_.nonsmooth_amplification,
                                         parameters_.nonsmooth_tolerance))) {
      record_deviation({.player = player, .action = response.action, .gain = response.gain},
                       residual);
    } else if (!response.is_complete) {
      reject(tolerance_,
             fmt::format("The search for a best response of player {} did not finish.", player));
    }
  }

  void estimate_error(const Deviations& deviations) {
    if (verdict_.is_smooth && verdict_.is_unimprovable) {
      estimate_smooth_error();
    } else if (!verdict_.is_smooth && verdict_.residual < parameters_.max_reported_residual) {
      estimate_nonsmooth_error(deviations);
    }
    if (verdict_.is_unimprovable) {
      verdict_.message = verdict_.is_equilibrium
                             ? "The equilibrium check found no better action for any player."
                             : "No player gains more than the rounding or noise of its cost, which "
                               "hides any smaller error.";
    }
  }

  void estimate_nonsmooth_error(const Deviations& deviations) {
    const Sensitivity sensitivity =
        verdict_.noise.maxCoeff() > 0 ? Sensitivity{} : measure_sensitivity(deviations, sizes_);
    const double least =
        std::max({parameters_.nonsmooth_amplification *
                      std::max(parameters_.nonsmooth_tolerance, verdict_.residual),
                  sensitivity.is_flat
                      ? 0
                      : std::max(sensitivity.amplification * longest_move_, sensitivity.scatter)});
    errors_ = (parameters_.nonsmooth_amplification * errors_).cwiseMax(least * sizes_);
    verdict_.is_equilibrium = verdict_.is_unimprovable &&
                              compute_relative_norm(errors_, sizes_) <= get_relaxed_tolerance();
    // Among equally good profiles, cost values cannot tell how far an exact equilibrium is.
    verdict_.error =
        least > parameters_.max_reported_error
            ? infinity
            : std::max(errors_.norm(),
                       (sensitivity.is_flat ? parameters_.nonsmooth_amplification : 1) *
                           sensitivity.scatter * sizes_.norm());
  }

  /// Where a row has a kink, players may face different slopes of it, so equal multipliers prove
  /// nothing.
  void check_constraint_smoothness() {
    for (const Index row : map_.find_kinked_rows()) {
      if (candidate_.multipliers[row] != 0 && game_.layout().parts() > 1) {
        reject(1, fmt::format("Constraint {} has a kink at the profile; state each of its smooth "
                              "pieces as a row.",
                              row));
      }
    }
  }

  void estimate_smooth_error() {
    const bool is_trusted =
        candidate_.error < infinity && joint_residual_ <= parameters_.trusted_residual * tolerance_;
    NewtonError newton{.z = {}, .errors = errors_, .is_resolved = false};
    if (!is_trusted) {
      newton = estimate_newton_error(map_, metric_, at_, curvature_, floor_ / 2);
    }
    errors_ = newton.errors.head(sizes_.size());
    const double error = compute_relative_norm(errors_, sizes_);
    verdict_.error = std::max({2 * errors_.norm(), is_trusted ? 2 * candidate_.error : 0,
                               parameters_.min_error * std::min(tolerance_, 1e-6) * sizes_.norm()});
    verdict_.is_equilibrium = error <= (newton.is_resolved ? tolerance_ : get_relaxed_tolerance());
    if (!verdict_.is_equilibrium && newton.is_resolved) {
      reject(error, fmt::format("Each player is near its best response, but a Newton step shows a "
                                "relative error of {:.2g}.",
                                error));
      verdict_.refined = std::move(newton.z);
      verdict_.error = error < parameters_.max_reported_residual ? verdict_.error : infinity;
    }
  }

  GameOracle& oracle_;
  const ErasedGame& game_;
  Candidate candidate_;
  double tolerance_;
  CheckParameters parameters_;
  GameMap map_;
  NaturalResidual metric_;
  Vector sizes_;
  Vector errors_;
  Iterate at_;
  Vector variations_;
  Vector curvature_;
  Vector floor_;
  Vector residuals_;
  double joint_residual_ = infinity;  // of the actions and the multipliers
  double longest_move_ = 0;           // of a best response, relatively
  Verdict verdict_;
};

}  // namespace nashkit::detail

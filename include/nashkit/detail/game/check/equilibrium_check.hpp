#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/check/cost_polls.hpp>
#include <nashkit/detail/game/check/options.hpp>
#include <nashkit/detail/game/check/response_sensitivity.hpp>
#include <nashkit/detail/game/check/row_distance.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/problem/kkt_system.hpp>
#include <nashkit/detail/game/problem/newton_step.hpp>
#include <nashkit/detail/game/response/best_response.hpp>
#include <nashkit/detail/game/response/deviations.hpp>
#include <nashkit/detail/game/response/gradient_polls.hpp>
#include <nashkit/detail/game/response/noise.hpp>
#include <nashkit/detail/game/response/player_problem.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Decides whether a candidate is an equilibrium, from plays of its own. The candidate must be
/// feasible, and each action must minimise its player's Lagrangian, in which rows with slack have
/// no price.
///
/// A player passes cheaply if its gradient is stationary and `CostPolls` confirm that differences
/// describe its cost. For any other player, a best response is found from cost values.
class EquilibriumCheck {
 public:
  EquilibriumCheck(GameOracle& oracle, const Candidate& candidate, const CheckOptions& options)
      : oracle_{oracle},
        game_{oracle.game()},
        options_{options},
        parameters_{options.parameters},
        system_{oracle, candidate, options.units, options.tolerance},
        deviations_{oracle, candidate.profile, system_.candidate().multipliers, options.units},
        errors_{Vector::Zero(candidate.profile.size())},
        verdict_{.is_unimprovable = true, .noise = Vector::Zero(game_.layout().parts())} {}

  [[nodiscard]] Verdict run() {
    if (!system_.has_finite_values()) {
      reject(infinity, "A cost or a constraint is not finite at the profile.");
      return verdict_;
    }
    if (oracle_.is_random(system_.candidate().profile,
                          game_.gradient ? system_.map().map() : system_.map().costs())) {
      return make_random_verdict();
    }
    check_constraints();
    if (game_.gradient) {
      check_map();
    }
    for (Index player = 0; player < game_.layout().parts() && !game_.gradient && !is_decided_;
         ++player) {
      if (system_.has_finite_slopes() && get_known_noise(player) == 0) {
        check_player(player);
      } else {
        check_best_response(player, /*is_smooth=*/false);
      }
    }
    if (verdict_.is_smooth && verdict_.is_unimprovable) {
      estimate_smooth_error();
    } else if (!verdict_.is_smooth && is_error_bounded_ &&
               verdict_.residual < parameters_.max_reported_residual) {
      estimate_nonsmooth_error();
    }
    if (verdict_.is_unimprovable && oracle_.was_any_play_random()) {
      return make_random_verdict();
    }
    if (verdict_.is_unimprovable) {
      verdict_.message = verdict_.is_equilibrium
                             ? "The equilibrium check found no better action for any player."
                             : "No player gains more than the rounding or noise of its cost, which "
                               "hides any smaller error.";
    }
    return verdict_;
  }

 private:
  [[nodiscard]] Verdict make_random_verdict() const {
    return {.is_random = true,
            .residual = infinity,
            .noise = Vector::Zero(game_.layout().parts()),
            .message = "The costs are random."};
  }

  [[nodiscard]] double get_known_noise(Index player) const {
    return options_.noise.size() > 0 ? options_.noise[player] : 0;
  }

  /// The tolerance where a kink or rounding limits what any method can verify.
  [[nodiscard]] double get_relaxed_tolerance() const {
    constexpr double rounding_margin = 1.001;
    return std::max(options_.tolerance,
                    rounding_margin * parameters_.nonsmooth_amplification *
                        std::min(options_.tolerance, parameters_.nonsmooth_tolerance));
  }

  /// A player's part of a vector with an entry for each coordinate.
  [[nodiscard]] Vector get_own(const Vector& whole, Index player) const {
    return game_.layout().view(whole, player);
  }

  /// Records a failure. The message is that of the largest.
  void reject(double residual, std::string message) {
    if (verdict_.is_unimprovable || residual > verdict_.residual) {
      verdict_.message = std::move(message);
    }
    verdict_.is_unimprovable = false;
    verdict_.residual = std::max(verdict_.residual, residual);
  }

  void reject_by_deviation(const Deviation& deviation, double residual) {
    verdict_.has_deviation = true;
    reject(residual, fmt::format("Player {} gains {:.2g} by playing {}.", deviation.player,
                                 deviation.gain, to_string(deviation.action)));
  }

  void check_constraints() {
    if (const Violation& violation = system_.largest_violation();
        violation.relative_excess > options_.tolerance) {
      reject(violation.relative_excess,
             fmt::format("Constraint {} is violated by {:.2g}.", violation.row, violation.excess));
    }
    if (!system_.has_finite_slopes()) {
      return;
    }
    if (const double distance = verdict_.is_unimprovable ? measure_row_distance(system_) : 0;
        distance > parameters_.clear_residual * options_.tolerance) {
      reject(std::min(distance, 1.0),
             fmt::format("The active constraints are nearly dependent, and meet at a relative "
                         "distance of {:.2g}.",
                         distance));
      is_error_bounded_ = false;
    }
    if (game_.layout().parts() == 1) {
      return;
    }
    // At a kink of a row, players may face different slopes, so equal multipliers prove nothing.
    for (const Index row : system_.map().find_kinked_rows()) {
      if (system_.candidate().multipliers[row] != 0) {
        reject(1, fmt::format("Constraint {} has a kink at the profile; state each of its smooth "
                              "pieces as a row.",
                              row));
      }
    }
  }

  /// Whether a coordinate of the map is too small to scale, or is 0 only because it underflowed.
  [[nodiscard]] bool has_underflow() {
    const Eigen::ArrayXd sizes = system_.variations().cwiseMax(system_.map().map().cwiseAbs());
    const auto is_tiny = sizes <= KktSystemParameters{}.underflow;
    if (!is_tiny.any() || (is_tiny && sizes > 0).any()) {
      return is_tiny.any();
    }
    std::feclearexcept(FE_UNDERFLOW);
    std::ignore = oracle_.read_values(system_.candidate().profile);
    return std::fetestexcept(FE_UNDERFLOW) != 0;
  }

  /// Checks a game whose gradient is given.
  void check_map() {
    const double residual = compute_relative_norm(system_.residual_bounds(), system_.sizes());
    verdict_.residual = std::max(verdict_.residual, residual);
    if (has_underflow()) {
      reject(1, "The map underflows at the profile. If it has a zero, state it in larger units.");
    } else if (residual > options_.tolerance) {
      reject(residual, fmt::format("The relative residual of the map is {:.2g}.", residual));
    } else if (game_.has_players && parameters_.polls_gradient) {
      if (const std::optional<Deviation> deviation = GradientPolls{system_}.find_deviation()) {
        reject_by_deviation(*deviation, 1);
      }
    }
  }

  [[nodiscard]] CostShape classify_cost(Index player) {
    if (!parameters_.polls_costs) {
      return CostShape::convex;
    }
    const double magnitude =
        get_own(system_.variations(), player).dot(get_own(system_.sizes(), player));
    return CostPolls{system_.map(), deviations_, system_.candidate().multipliers, player, magnitude}
        .classify();
  }

  void check_player(Index player) {
    const Vector sizes = get_own(system_.sizes(), player);
    const double residual =
        compute_relative_norm(get_own(system_.residual_bounds(), player), sizes);
    const double residual_error =
        compute_relative_norm(get_own(system_.residual_error(), player), sizes);
    const CostShape shape = residual < infinity ? classify_cost(player) : CostShape::nonsmooth;
    if (shape != CostShape::convex) {
      check_best_response(player, shape == CostShape::nonconvex);
    } else if (residual >
               parameters_.clear_residual * std::max(options_.tolerance, residual_error)) {
      reject(std::min(residual, 1.0),
             fmt::format("The gradient of player {} has a relative residual of {:.2g}.", player,
                         residual));
      // With a linear cost, a small error in a price can mean any distance.
      is_error_bounded_ = is_error_bounded_ && !deviations_.is_priced(player);
    } else {
      verdict_.residual = std::max(verdict_.residual, residual);
      game_.layout().slice(errors_, player) = get_own(system_.residual_bounds(), player);
      varying_dimension_ += sizes.size();
    }
  }

  void check_best_response(Index player, bool is_smooth) {
    PlayerProblem problem = deviations_.make_problem(player);
    problem.set_sufficient_distance(parameters_.decisive_distance);
    const BestResponse response = find_best_response(std::move(problem), parameters_.response,
                                                     jump_per_deviation * get_known_noise(player));
    Vector move = response.action - deviations_.get_action(player);
    move *= response.is_significant() ? 1.0 : 0.0;
    const double residual = compute_relative_norm(move, get_own(system_.sizes(), player));
    is_smooth = is_smooth && response.jump == 0;
    longest_move_ = std::max(longest_move_, residual);
    is_indifferent_[player] = response.is_constant;
    varying_dimension_ += response.is_constant ? 0 : move.size();
    verdict_.noise[player] = response.jump / jump_per_deviation;
    verdict_.is_smooth = verdict_.is_smooth && is_smooth;
    for (Index own = 0, k = game_.layout().offset(player); own < move.size(); ++own, ++k) {
      errors_[k] = is_smooth ? system_.residual_bounds()[k]
                             : std::abs(move[own]) + response.resolution_lengths[own] /
                                                         parameters_.nonsmooth_amplification;
    }
    const double tolerance =
        is_smooth ? options_.tolerance
                  : std::max(options_.tolerance / parameters_.nonsmooth_amplification,
                             parameters_.nonsmooth_tolerance);
    if (residual > tolerance) {
      reject_by_deviation({.player = player, .action = response.action, .gain = response.gain},
                          residual);
    } else if (!response.is_complete) {
      reject(options_.tolerance,
             fmt::format("The search for a best response of player {} did not finish.", player));
    }
    verdict_.residual = std::max(verdict_.residual, residual);
    // With noise, every player's is needed.
    is_decided_ = residual > parameters_.decisive_distance && verdict_.noise.maxCoeff() == 0;
  }

  void estimate_smooth_error() {
    const NewtonStep step =
        parameters_.uses_newton_step
            ? compute_newton_step(system_)
            : NewtonStep{.z = {}, .errors = system_.residual_bounds(), .is_resolved = false};
    const double error = compute_relative_norm(step.errors, system_.sizes());
    const double min_error =
        std::min(parameters_.min_error, parameters_.min_error_fraction * options_.tolerance);
    verdict_.error =
        std::max(parameters_.error_safety * step.errors.norm(), min_error * system_.sizes().norm());
    verdict_.is_equilibrium =
        error <= (step.is_resolved ? options_.tolerance : get_relaxed_tolerance());
    verdict_.is_ill_conditioned = !verdict_.is_equilibrium && step.is_resolved;
    if (verdict_.is_ill_conditioned) {
      reject(error, fmt::format("Each player is near its best response, but a Newton step shows a "
                                "relative error of {:.2g}.",
                                error));
      verdict_.error = step.is_explained && error < parameters_.max_reported_residual
                           ? verdict_.error
                           : infinity;
    }
  }

  void estimate_nonsmooth_error() {
    const Vector& sizes = system_.sizes();
    // An error is amplified between coordinates, and the scan of a single one is exhaustive.
    const bool needs_sensitivity = parameters_.measures_sensitivity && varying_dimension_ > 1 &&
                                   verdict_.noise.maxCoeff() == 0;
    const Sensitivity sensitivity =
        needs_sensitivity
            ? measure_sensitivity(deviations_, sizes, is_indifferent_, parameters_.response)
            : Sensitivity{};
    const double amplified_move =
        sensitivity.is_flat
            ? 0
            : std::max(sensitivity.amplification * longest_move_, sensitivity.scatter);
    const double min_error =
        std::max(amplified_move, parameters_.nonsmooth_amplification *
                                     std::max(parameters_.nonsmooth_tolerance, verdict_.residual));
    errors_ *= parameters_.nonsmooth_amplification;
    errors_ = errors_.cwiseMax(min_error * sizes);
    verdict_.is_equilibrium = verdict_.is_unimprovable &&
                              compute_relative_norm(errors_, sizes) <= get_relaxed_tolerance();
    // Among equally good profiles, cost values cannot tell how far an exact equilibrium is.
    const double scatter =
        (sensitivity.is_flat ? parameters_.nonsmooth_amplification : 1) * sensitivity.scatter;
    verdict_.error = min_error > parameters_.max_reported_error
                         ? infinity
                         : std::max(errors_.norm(), scatter * sizes.norm());
  }

  GameOracle& oracle_;
  const ErasedGame& game_;
  const CheckOptions& options_;
  const CheckParameters& parameters_;
  KktSystem system_;
  Deviations deviations_;
  Vector errors_;                // of each coordinate, if a cost is not smooth
  double longest_move_ = 0;      // of a best response, relative to the sizes
  Index varying_dimension_ = 0;  // the coordinates on which their owners' costs may depend
  bool is_decided_ = false;      // whether the other players need no check
  bool is_error_bounded_ = true;
  std::vector<bool> is_indifferent_ = std::vector<bool>(game_.layout().parts());
  Verdict verdict_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/convergence_detector.hpp>
#include <nashkit/detail/bandit/optimistic_iteration.hpp>
#include <nashkit/detail/bandit/player_ranges.hpp>
#include <nashkit/detail/bandit/step_parameters.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/sets/concepts.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// What `SecantStep` does with exact gradients.
class SecantRule {
 public:
  SecantRule(double tolerance, double max_move) : iteration_{max_move}, convergence_{tolerance} {}

  /// An empty point frees the memory.
  void allocate(const Vector& point, Index player_count) {
    iteration_.start(point);
    convergence_.start(point, player_count);
    previous_ = point;
    sizes_ = ceilings_ = moves_ = changes_ = gradient_ = change_ = Vector::Zero(point.size());
    players_.assign(point.size() > 0 ? player_count : 0, {});
  }

  /// Updates the step sizes, takes one step and tests for convergence.
  template <ShapedSet Set>
  void move(const Set& set, const Round& round, LearnerState& state) {
    const double time = round.blocks();
    const double epoch = std::max(parameters.least_epoch, parameters.epoch_share * time);
    double* const pulls = get_scratch(1, sizes_.size());
    double* const optimisms = get_scratch(2, sizes_.size());
    measure(time, iteration_.steps() < epoch / 2 ? 0 : 1, state, pulls);
    set.equalize(moves_);
    set.equalize(changes_);
    resize(round, state, pulls, optimisms);
    set.equalize(sizes_);
    if (time > parameters.anchoring_time) {
      iteration_.move_toward_anchor(state.players, [&](Index player) {
        return std::clamp(2 - 2 * players_[player].alignment / parameters.anchoring_alignment, 0.0,
                          1.0);
      });
    }
    iteration_.step(set, sizes_, [optimisms](auto at) { return at(optimisms); }, state);
    convergence_.watch(round, change_, pulls, state);
    if (iteration_.steps() >= epoch) {
      iteration_.restart(set, [&](Index player) { return close_epoch(state, player); }, state);
    }
    rescale(state);
  }

  void lift_limit() { iteration_.lift_limit(); }

  void serialize(Archive& archive) {
    archive(iteration_, convergence_, sizes_, ceilings_, moves_, changes_, gradient_, change_,
            players_);
    archive.since(3, previous_);
    archive.migrate(3, [this] { previous_ = iteration_.base(); });
  }

 private:
  static constexpr const SecantRuleParameters& parameters = secant_rule_parameters;
  static constexpr double max_size = 1e150;  // on a plateau, a larger one would overflow

  struct Player {
    void serialize(Archive& archive) { archive(alignment, energies); }

    double alignment = parameters.first_alignment;  ///< The mean cosine between its moves and the
                                                    ///< changes of its gradient.
    std::array<double, 2> energies{};               ///< Of the moves in each half of this epoch.
  };

  /// Halves the step size where a nearly constant gradient changes sign, which indicates a point of
  /// nondifferentiability.
  void notice_kink(Index k, double gradient) {
    const double lesser = std::min(std::abs(gradient), std::abs(gradient_[k]));
    if (gradient * gradient_[k] < 0 &&
        lesser > std::max(parameters.kink_ratio * std::abs(change_[k]),
                          std::abs(gradient - gradient_[k]) / parameters.kink_balance)) {
      ceilings_[k] = sizes_[k] /= 2;
    }
  }

  /// Updates the secant statistics with the last step and the resulting change in the gradient. A
  /// pull is the part of the last gradient that no bound opposed.
  void measure(double time, Index half, const LearnerState& state, double* pulls) {
    const double keep = std::clamp(1 - parameters.retention_time / time, parameters.first_retention,
                                   parameters.last_retention);
    state.players.for_each([&](Index index, Index first, Index last) {
      double along = 0;
      double moved = 0;
      double changed = 0;
      for (Index k = first; k < last; ++k) {
        notice_kink(k, state.gradient[k]);
        const double move = state.point[k] - std::exchange(previous_[k], state.point[k]);
        const double slope = std::abs(gradient_[k]);
        const double change = change_[k] =
            state.gradient[k] - std::exchange(gradient_[k], state.gradient[k]);
        const bool is_rounded_away = sizes_[k] * slope < 8 * epsilon * std::abs(state.point[k]);
        pulls[k] = is_rounded_away || sizes_[k] == 0 ? slope : std::abs(move) / sizes_[k];
        // A coordinate at an active bound gives no information about its step size.
        if (pulls[k] == 0 || sizes_[k] == 0) {
          continue;
        }
        const double fade =
            std::abs(change) < parameters.steady_change * pulls[k] ? keep / 2 : keep;
        moves_[k] = keep * moves_[k] + move * move;
        changes_[k] = fade * changes_[k] + change * change;
        along += move * change;
        moved += move * move / sizes_[k];
        changed += change * change * sizes_[k];
      }
      Player& player = players_[index];
      player.energies[half] += moved;
      if (moved > 0 && changed > 0) {
        const double cosine = along / std::sqrt(moved) / std::sqrt(changed);
        player.alignment += (cosine - player.alignment) /
                            (parameters.alignment_delay + parameters.alignment_share * time);
      }
    });
  }

  void resize(const Round& round, const LearnerState& state, const double* pulls,
              double* optimisms) {
    const double first_step =
        parameters.first_step /
        (1 + static_cast<double>(round.number - round.length) / parameters.takeover_rounds);
    // Step sizes that oscillate in phase with a rotation would amplify it, so the rate of change of
    // `ceilings_` decreases with time.
    const double rise =
        1 + std::min(parameters.max_growth - 1, parameters.growth_time / round.blocks());
    const double fall = std::pow(rise, -parameters.fall_power);
    state.players.for_each([&](Index index, Index first, Index last) {
      const Player& player = players_[index];
      const double descent = std::clamp(player.alignment / parameters.descent_alignment, 0.0, 1.0);
      const double fraction =
          std::lerp(parameters.rotation_fraction, parameters.descent_fraction, descent);
      for (Index k = first; k < last; ++k) {
        optimisms[k] =
            std::lerp(parameters.rotation_optimism, parameters.descent_optimism, descent);
        const double slope = std::abs(gradient_[k]);
        double size = sizes_[k];
        if (size == 0 && slope > 1 / max_size) {
          size = ceilings_[k] = first_step * state.scale[k] / slope;
        } else if (pulls[k] > 0) {
          const double secant = changes_[k] > 0 ? std::sqrt(moves_[k] / changes_[k]) : infinity;
          size = std::min({fraction * secant, parameters.max_growth * size, max_size});
          const bool is_steady =
              std::abs(change_[k]) < parameters.steady_change * pulls[k] &&
              std::abs(state.point[k]) > parameters.distant_units * state.units[k];
          ceilings_[k] = std::clamp(size, fall * ceilings_[k],
                                    (is_steady ? parameters.max_growth : rise) * ceilings_[k]);
          size = std::min(size, ceilings_[k]);
        }
        const double reach = opening_length(state.point[k], state.widths[k], state.units[k]);
        sizes_[k] = size * slope > reach ? reach / slope : size;
      }
    });
  }

  /// Returns whether the player's iterates oscillated without decay, so that their mean is the
  /// better point.
  bool close_epoch(const LearnerState& state, Index player) {
    double net = 0;
    double variance = 0;
    for (Index k = state.players.get_first(player); k < state.players.get_first(player + 1); ++k) {
      if (sizes_[k] > 0) {
        const double travel = state.point[k] - iteration_.anchor()[k];
        net += travel * travel / sizes_[k];
        variance += iteration_.variance(k) / sizes_[k];
      }
    }
    const std::array<double, 2> energies = std::exchange(players_[player].energies, {});
    return net < parameters.circling_travel * variance &&
           energies[1] >= parameters.circling_energy * energies[0];
  }

  /// The scale is the distance over which the cost changes by its own magnitude, which determines
  /// the smallest probe that rounding allows. Updates are rare, because each changes the probe's
  /// bias.
  void rescale(LearnerState& state) const {
    constexpr double max_ratio = 1e3;  // to the nominal length
    constexpr double hysteresis = 10;
    constexpr double margin = 1.5;
    state.players.for_each([&](Index player, Index first, Index last) {
      const double cost = std::abs(state.get_costs()[player]);
      for (Index k = first; k < last; ++k) {
        const double nominal = nominal_length(state.point[k], state.widths[k], state.units[k]);
        const double natural = cost > 0 && sizes_[k] > 0
                                   ? cost / (std::abs(gradient_[k]) + std::sqrt(cost / sizes_[k]))
                                   : 0;
        const double desired = std::clamp(natural, nominal, max_ratio * nominal);
        double& scale = state.scale[k];
        if (scale < nominal || scale < desired / hysteresis || scale > desired * hysteresis) {
          scale = margin * desired;
        }
      }
    });
  }

  OptimisticIteration iteration_;
  ConvergenceDetector convergence_;
  Vector sizes_;
  Vector ceilings_;
  Vector moves_;    ///< An exponentially weighted sum of squared steps.
  Vector changes_;  ///< The same of changes in the gradient.
  Vector gradient_;
  Vector change_;
  Vector previous_;  ///< The point before the last step.
  std::vector<Player> players_;
};

}  // namespace nashkit::detail

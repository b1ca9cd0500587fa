#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <functional>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/play_prefetcher.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/stencil.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <nashkit/sets/layout.hpp>
#include <tuple>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// All spacings are fractions of a coordinate's length.
struct DifferenceParameters {
  double initial_spacing = 1e-4;
  double min_spacing = 2e-5;
  double max_spacing = 0.25;
  /// The spacing is this multiple of the cube root of the relative rounding error.
  double exact_factor = 12;
  /// The same for measured noise, which is not an underestimate.
  double noisy_factor = 3;
  /// The spacing changes only by more than this factor.
  double hysteresis = 4;
  /// `evaluate_precisely` changes the spacing at most so often.
  Index max_adjustments = 2;
  /// After a sample that is not finite, the spacing is divided by `retry_factor`.
  Index max_retries = 5;
  double retry_factor = 16;
  /// The error of a difference of costs, in deviations of one cost.
  double deviation_factor = 4;
  /// A bias is stale once the stencil's offset has moved by this fraction of the spacing.
  double max_offset_change = 1e-4;
  /// A row has a kink if its quadratic rise exceeds this fraction of its rise, and this multiple
  /// of the spacing.
  double min_kink_ratio = 0.02;
  double max_relative_curvature = 100;
};

/// A function along a line, as linear t + quadratic t^2.
struct Expansion {
  /// From its rises at t = 1 and at t = `fraction`.
  static Expansion fit(double first_rise, double fraction, double second_rise) {
    const double quadratic = (second_rise / fraction - first_rise) / (fraction - 1);
    return {.linear = first_rise - quadratic, .quadratic = quadratic};
  }

  double linear = 0;
  double quadratic = 0;
};

/// The game map M(a), each player's gradient in its own action, and the gradients of the convex
/// constraints, by differences that never leave the sets.
///
/// `evaluate` takes forward differences. `correct` adds a second sample, which shows their bias.
/// That changes slowly, so later evaluations subtract it without further plays.
class GameMap {
 public:
  /// Receives the profile and the costs after each gradient.
  using Listener = std::function<void(const Vector& profile, const Vector& costs)>;

  GameMap(GameOracle& oracle, Vector units, const DifferenceParameters& parameters = {})
      : oracle_{oracle},
        parameters_{parameters},
        units_{std::move(units)},
        noise_{Vector::Zero(layout().parts())},
        costs_{noise_},
        values_{Vector::Zero(game().constraints.size())},
        sampled_values_{values_},
        spacing_{Vector::Zero(layout().dimension())},
        map_{spacing_} {
    for (const SharedConstraints::ConvexBlock& block : game().constraints.convex_blocks()) {
      for (Index row = block.first_row; row < block.first_row + block.count; ++row) {
        convex_rows_.emplace_back(row, &block);
      }
    }
    slopes_.setZero(needs_differences() ? spacing_.size() : 0, 1 + std::ssize(convex_rows_));
    biases_ = differences_ = rises_ = quadratic_rises_ = slopes_;
  }

  [[nodiscard]] const ErasedGame& game() const { return oracle_.game(); }
  [[nodiscard]] const Vector& units() const { return units_; }
  /// The deviation of each player's cost, beyond the rounding of doubles.
  [[nodiscard]] const Vector& noise() const { return noise_; }

  [[nodiscard]] bool is_noisy() const { return is_noisy_; }
  [[nodiscard]] bool needs_differences() const { return !game().gradient || !convex_rows_.empty(); }

  /// Copies of the map keep the listener.
  void set_listener(Listener listener) { listener_ = std::move(listener); }

  /// Takes new units and noise, and forgets the spacing and the bias.
  void restart(Vector units, Vector noise) {
    units_ = std::move(units);
    noise_ = std::move(noise);
    is_noisy_ = noise_.maxCoeff() > 0;
    set_spacing(Vector::Zero(spacing_.size()));
  }

  /// A copy whose values and field leave out the linear rows. Their prices cancel in differences of
  /// the field, and a dense matrix of them costs more than a gradient.
  [[nodiscard]] GameMap omit_linear_rows() const {
    GameMap copy = *this;
    copy.includes_linear_rows_ = false;
    return copy;
  }

  // These describe the last point evaluated.
  [[nodiscard]] const Vector& costs() const { return costs_; }
  [[nodiscard]] const Vector& values() const { return values_; }
  [[nodiscard]] const Vector& map() const { return map_; }
  [[nodiscard]] const Vector& spacing() const { return spacing_; }
  /// The nonzero slopes of the convex rows.
  [[nodiscard]] const std::vector<SharedConstraints::Entry>& convex_entries() const {
    return convex_entries_;
  }
  [[nodiscard]] const Stencil& get_stencil(Index player) const { return stencils_[player]; }

  /// Calls `visit` with each entry of the constraints' Jacobian.
  template <std::invocable<const SharedConstraints::Entry&> Visit>
  void for_each_entry(Visit visit) const {
    if (includes_linear_rows_) {
      std::ranges::for_each(game().constraints.entries(), visit);
    }
    std::ranges::for_each(convex_entries_, visit);
  }

  /// F = (M + Dg' y, -g), where Dg has only the entries that bind.
  [[nodiscard]] Vector compute_field(const VectorView& multipliers) const {
    Vector field(map_.size() + values_.size());
    field.head(map_.size()) = map_;
    field.tail(values_.size()) = -values_;
    for_each_entry([&](const SharedConstraints::Entry& entry) {
      field[entry.column] += entry.is_binding ? entry.value * multipliers[entry.row] : 0;
    });
    return field;
  }

  /// z with its field. Its actions must be the last point evaluated.
  [[nodiscard]] Iterate make_iterate(Vector z) const {
    Vector field = compute_field(z.tail(values_.size()));
    return {.z = std::move(z), .field = std::move(field)};
  }

  /// The error that noise and rounding put into each coordinate of the map.
  [[nodiscard]] Vector compute_uncertainty() const {
    Vector uncertainty = relative_rounding * map_.cwiseAbs();
    for (Index player = 0; player < layout().parts() && !game().gradient; ++player) {
      // A cost near 0 may be a difference of larger terms.
      const double terms =
          layout().view(map_, player).cwiseAbs().dot(layout().view(point_, player).cwiseAbs());
      const double deviation = std::max(get_deviation(player), epsilon * terms);
      for (Index k = layout().offset(player); k < layout().offset(player + 1); ++k) {
        uncertainty[k] +=
            spacing_[k] > 0 ? parameters_.deviation_factor * deviation / spacing_[k] : 0;
      }
    }
    return uncertainty;
  }

  /// Returns false if a value is not finite. `curvature` is a rough guess for each coordinate, or
  /// empty.
  [[nodiscard]] bool evaluate(const Vector& profile, const Vector& curvature = {}) {
    const bool is_finite = evaluate_center(profile);
    if (is_finite && needs_differences()) {
      choose_spacing(curvature);
    }
    return notify_listener(is_finite && differentiate());
  }

  /// The same with this spacing, and with no bias subtracted.
  [[nodiscard]] bool evaluate_with_spacing(const Vector& profile, const Vector& spacing) {
    set_spacing(spacing);
    return evaluate_with_current_spacing(profile);
  }

  /// The same with the spacing and the bias of the last evaluation.
  [[nodiscard]] bool evaluate_with_current_spacing(const Vector& profile) {
    return notify_listener(evaluate_center(profile) && differentiate());
  }

  /// Whether the bias was measured near enough to the last point evaluated.
  [[nodiscard]] bool is_corrected() const {
    return !needs_differences() ||
           (corrected_at_.size() > 0 &&
            compute_relative_norm(point_ - corrected_at_, spacing_) <= 1 &&
            compute_relative_norm(get_offsets() - corrected_offsets_, spacing_) <=
                parameters_.max_offset_change);
  }

  /// Richardson's extrapolation at the last point evaluated. Returns false if a value is not
  /// finite.
  bool correct() {
    if (!needs_differences()) {
      return true;
    }
    prefetch_samples(true);
    bool is_finite = true;
    for (Index player = 0; player < layout().parts(); ++player) {
      is_finite = sample_player(player, true) && is_finite;
    }
    corrected_at_ = point_;
    corrected_offsets_ = get_offsets();
    compute_slopes();
    return is_finite;
  }

  /// `evaluate` and `correct`, repeated if the curvature that they show calls for a far
  /// different spacing. A wide one is thus kept only if the rounding of doubles needs it, and
  /// cannot hide coarser rounding.
  [[nodiscard]] bool evaluate_precisely(const Vector& profile, const Vector& curvature = {}) {
    if (!evaluate(profile, curvature) || !correct()) {
      return false;
    }
    for (Index retry = 0;
         retry < parameters_.max_adjustments && needs_differences() && curvature.size() == 0;
         ++retry) {
      const Vector previous = spacing_;
      choose_spacing(compute_curvature(Vector::Zero(values_.size())));
      if (std::max(compute_relative_norm(spacing_, previous),
                   compute_relative_norm(previous, spacing_)) < 2 * parameters_.hysteresis) {
        spacing_ = previous;
        break;
      }
      if (!differentiate() || !correct()) {
        return false;
      }
    }
    return true;
  }

  /// After `correct`: a player's cost plus its charges for convex rows, from the point to sample k.
  [[nodiscard]] Expansion expand_ray(Index player, Index k, const Vector& multipliers) const {
    const Index coordinate = layout().offset(player) + k;
    Expansion ray;
    for (Index column = 0; column < rises_.cols(); ++column) {
      const double weight = column == 0 ? 1 : get_price(player, column, multipliers);
      ray.linear += weight * (rises_(coordinate, column) - quadratic_rises_(coordinate, column));
      ray.quadratic += weight * quadratic_rises_(coordinate, column);
    }
    return ray;
  }

  /// After `correct`: the size of the second derivative of those rays. A coordinate that is not
  /// sampled has its player's mean.
  [[nodiscard]] Vector compute_curvature(const Vector& multipliers) const {
    Vector curvature = Vector::Zero(map_.size());
    for (Index player = 0; player < std::ssize(stencils_); ++player) {
      const Stencil& stencil = stencils_[player];
      VectorRef own = layout().slice(curvature, player);
      for (Index k = 0; k < own.size(); ++k) {
        const double rise =
            stencil.is_sampled(k) ? std::abs(expand_ray(player, k, multipliers).quadratic) : 0;
        own[k] = rise > parameters_.deviation_factor * get_deviation(player)
                     ? 2 * rise / (stencil.get_step(k) * stencil.get_step(k))
                     : 0;
      }
      for (Index k = 0; k < own.size(); ++k) {
        own[k] = stencil.is_sampled(k) ? own[k] : own.mean();
      }
    }
    return curvature;
  }

  /// After `correct`: the convex rows whose slope changes within one spacing far more than
  /// curvature explains.
  [[nodiscard]] std::vector<Index> find_kinked_rows() const {
    const double spacing =
        compute_relative_norm(spacing_, compute_lengths(point_, game().widths, units_));
    std::vector<Index> rows;
    for (Index column = 1; const auto& [row, block] : convex_rows_) {
      const double quadratic_rise = quadratic_rises_.col(column).cwiseAbs().maxCoeff();
      if (quadratic_rise >
              std::max(parameters_.min_kink_ratio, parameters_.max_relative_curvature * spacing) *
                  rises_.col(column).cwiseAbs().maxCoeff() &&
          block->players.size() != 1) {
        rows.push_back(row);
      }
      ++column;
    }
    return rows;
  }

 private:
  [[nodiscard]] const Layout& layout() const { return game().layout(); }
  [[nodiscard]] double get_deviation(Index player) const {
    return std::max(noise_[player], epsilon * std::abs(costs_[player]));
  }

  /// Returns `is_finite`.
  [[nodiscard]] bool notify_listener(bool is_finite) const {
    if (listener_) {
      listener_(point_, costs_);
    }
    return is_finite;
  }

  void set_spacing(const Vector& spacing) {
    spacing_ = spacing;
    biases_.setZero();
    corrected_at_.resize(0);
  }

  [[nodiscard]] double get_price(Index player, Index column, const Vector& multipliers) const {
    const auto [row, block] = convex_rows_[column - 1];
    return block->binds(player) ? multipliers[row] : 0;
  }

  [[nodiscard]] Vector get_offsets() const {
    Vector offsets(point_.size());
    for (Index player = 0; player < layout().parts(); ++player) {
      for (Index k = 0; k < layout().size(player); ++k) {
        offsets[layout().offset(player) + k] = stencils_[player].get_offset(k);
      }
    }
    return offsets;
  }

  bool evaluate_center(const Vector& profile) {
    point_ = profile_ = profile;
    if (!game().gradient) {
      costs_ = oracle_.play_all(profile);
    }
    if (!(game().gradient ? oracle_.evaluate_gradient(profile, map_) : all_finite(costs_))) {
      return false;
    }
    if (includes_linear_rows_) {
      game().constraints.evaluate(oracle_.rounds(), profile, values_);
    } else {
      game().constraints.evaluate_convex(oracle_.rounds(), profile, values_);
    }
    return all_finite(values_);
  }

  /// Noise falls with the spacing and the remaining bias grows with its square, so the best spacing
  /// is near the cube root of the relative noise.
  void choose_spacing(const Vector& curvature) {
    for (Index player = 0; player < layout().parts(); ++player) {
      const bool is_noisy = noise_[player] > 0;
      for (Index k = layout().offset(player); k < layout().offset(player + 1); ++k) {
        const double length = working_length(point_[k], game().widths[k], units_[k]);
        double fraction = is_noisy ? parameters_.max_spacing : parameters_.initial_spacing;
        if (curvature.size() > 0 && get_deviation(player) > 0) {
          const double variation = length * (curvature[k] * length + std::abs(map_[k]));
          fraction = (is_noisy ? parameters_.noisy_factor : parameters_.exact_factor) *
                     std::cbrt(get_deviation(player) / variation);
        }
        const double desired =
            length * std::clamp(fraction, parameters_.min_spacing, parameters_.max_spacing);
        const double hysteresis =
            is_noisy ? std::sqrt(parameters_.hysteresis) : parameters_.hysteresis;
        if (desired > hysteresis * spacing_[k] || desired < spacing_[k] / hysteresis) {
          spacing_[k] = desired;
          corrected_at_.resize(0);
        }
      }
    }
  }

  [[nodiscard]] Stencil make_stencil(Index player) const {
    return {game().get_action_set(player), layout().view(point_, player),
            layout().view(spacing_, player)};
  }

  /// Announces the plays of `sample_player` for all players.
  void prefetch_samples(bool is_second) {
    if (!oracle_.is_parallel() || game().gradient) {
      return;
    }
    std::vector<PlayPrefetcher::Play> plays;
    for (Index player = 0; player < layout().parts(); ++player) {
      Vector action(layout().size(player));
      std::ignore = (is_second ? stencils_[player] : make_stencil(player))
                        .for_each_sample(is_second, action, [&](Index /*k*/, double /*fraction*/) {
                          plays.push_back({.player = player, .action = action});
                          return true;
                        });
    }
    oracle_.prefetch(point_, std::move(plays));
  }

  bool differentiate() {
    if (!needs_differences()) {
      return true;
    }
    stencils_.clear();
    prefetch_samples(false);
    for (Index player = 0; player < layout().parts(); ++player) {
      for (Index retry = 0;; ++retry) {
        stencils_.push_back(make_stencil(player));
        if (sample_player(player, false)) {
          break;
        }
        stencils_.pop_back();
        layout().slice(spacing_, player) /= parameters_.retry_factor;
        if (retry == parameters_.max_retries) {
          return false;
        }
      }
    }
    compute_slopes();
    return true;
  }

  /// Plays `profile_`, and writes the rises of the player's cost and of the convex rows.
  bool read_rises(Index player, Vector& rises) {
    rises[0] = game().gradient ? 0 : oracle_.play(player, profile_) - costs_[player];
    game().constraints.evaluate_convex(oracle_.rounds(), profile_, sampled_values_);
    for (Index column = 1; const auto& [row, block] : convex_rows_) {
      rises[column++] = sampled_values_[row] - values_[row];
    }
    return all_finite(rises);
  }

  bool sample_player(Index player, bool is_second) {
    const Stencil& stencil = stencils_[player];
    VectorRef action = layout().slice(profile_, player);
    pivot_rises_.setZero(slopes_.cols());
    sample_rises_.resize(slopes_.cols());
    const bool is_finite =
        stencil.for_each_sample(is_second, action, [&](Index k, double fraction) {
          if (!read_rises(player, k == Stencil::pivot_index ? pivot_rises_ : sample_rises_)) {
            return false;
          }
          if (k != Stencil::pivot_index) {
            record_sample(layout().offset(player) + k, fraction, stencil.get_step(k));
          }
          return true;
        });
    action = layout().view(point_, player);
    return is_finite;
  }

  void record_sample(Index coordinate, double fraction, double step) {
    for (Index column = 0; column < slopes_.cols(); ++column) {
      const double difference = sample_rises_[column] - pivot_rises_[column];
      if (fraction == 1) {
        differences_(coordinate, column) = difference;
        rises_(coordinate, column) = sample_rises_[column];
      } else {
        biases_(coordinate, column) =
            Expansion::fit(differences_(coordinate, column), fraction, difference).quadratic /
            (step * step);
        quadratic_rises_(coordinate, column) =
            Expansion::fit(rises_(coordinate, column), fraction, sample_rises_[column]).quadratic;
      }
    }
  }

  void compute_slopes() {
    convex_entries_.clear();
    for (Index column = 0; column < slopes_.cols(); ++column) {
      for (Index player = 0; player < layout().parts(); ++player) {
        const Stencil& stencil = stencils_[player];
        const Index offset = layout().offset(player);
        VectorRef own = slopes_.col(column).segment(offset, layout().size(player));
        for (Index k = 0; k < own.size(); ++k) {
          const double step = stencil.get_step(k);
          own[k] = stencil.is_sampled(k) ? differences_(offset + k, column) / step -
                                               biases_(offset + k, column) * step
                                         : 0;
        }
        stencil.complete_slopes(own);
        for (Index k = 0; k < own.size() && column > 0; ++k) {
          if (const auto [row, block] = convex_rows_[column - 1]; own[k] != 0) {
            convex_entries_.push_back({.row = row,
                                       .column = offset + k,
                                       .value = own[k],
                                       .is_binding = block->binds(player)});
          }
        }
      }
    }
    if (!game().gradient) {
      map_ = slopes_.col(0);
    }
  }

  GameOracle& oracle_;
  DifferenceParameters parameters_;
  Listener listener_;
  bool includes_linear_rows_ = true;
  bool is_noisy_ = false;
  Vector units_;
  Vector noise_;
  Vector costs_;
  Vector values_;
  Vector sampled_values_;
  Vector spacing_;
  Vector map_;
  Vector point_;
  Vector profile_;
  Vector corrected_at_;
  Vector corrected_offsets_;
  Vector pivot_rises_;
  Vector sample_rises_;
  std::vector<std::pair<Index, const SharedConstraints::ConvexBlock*>> convex_rows_;
  std::vector<SharedConstraints::Entry> convex_entries_;
  std::vector<Stencil> stencils_;
  // Each has a row for each coordinate, a column for the cost and one for each convex row.
  Matrix differences_;  // from the pivot to the sample
  Matrix rises_;        // from the point to the sample
  Matrix quadratic_rises_;
  Matrix biases_;  // of a slope, per unit of its step
  Matrix slopes_;
};

/// Raises each entry of `variations` to the change of that coordinate's field over one length, as a
/// random secant of `distance` lengths shows it. `map` must hold the evaluation of the candidate.
inline void raise_variations(Vector& variations, const GameMap& map, const Candidate& candidate,
                             double distance, Random& random) {
  const Vector lengths = compute_lengths(candidate.profile, map.game().widths, map.units());
  GameMap nearby = map.omit_linear_rows();
  const Vector field = nearby.compute_field(candidate.multipliers);
  if (nearby.evaluate_with_current_spacing(
          map.game().perturb(candidate.profile, distance * lengths, random))) {
    const Vector change = nearby.compute_field(candidate.multipliers) - field;
    const Vector rounding =
        map.is_noisy() ? Vector{0 * variations} : Vector{2 * map.compute_uncertainty()};
    variations =
        variations.cwiseMax((change.head(variations.size()).cwiseAbs() - rounding) / distance);
  }
}

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/player_ranges.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/sets/concepts.hpp>
#include <vector>

namespace nashkit {

/// Plays the vertices of a small box inside the set: a = pivot + delta z, with each z_k either 1 or
/// -1. For a given maximum displacement, signs minimise the variance from noise. They are random
/// or, if coordinated, the rows of a Hadamard matrix, so that the other players' probes cancel over
/// a block. In a sequential block the first round plays the pivot, and each other moves one slot.
class SignProbe {
 public:
  /// `slot` is that of the first coordinate. No play is further than `limit` from the point.
  explicit SignProbe(Index slot = 0, double limit = infinity) : slot_{slot}, limit_{limit} {
    detail::require(limit > 0, "max_probe is {}; it must be positive", limit);
  }

  /// Initialises the state's `widths`, `scale`, `delta` and `gain`.
  template <ShapedSet Set>
  void start(const Set& set, LearnerState& state) {
    state.start_scales(set);
    state.gain = 1;
    pivot_ = state.delta = inverse_delta_ = Vector::Zero(state.point.size());
    widenings_.setOnes(state.players.size());
    signs_.resize(state.point.size());
  }

  /// Writes a feasible `action`, and `state.direction`. The box changes only at the start of a
  /// block.
  template <ShapedSet Set>
  void play(const Set& set, const Round& round, LearnerState& state, VectorRef& action) {
    if (round.opens_block()) {
      choose_widths(round, state);
      if (round.has_two_radii() && state.radius_rule.is_active()) {
        fit_two_radii(set, round, state);
      } else if (round.hadamard == 0 && (state.scale.array() > state.widths.array()).any()) {
        // Only strong noise makes a scale exceed the width, and that should hardly move the pivot.
        min_radii_ = state.delta.cwiseMin(round.probe * state.widths).cwiseMax(state.delta / 2);
        fit_within_distance(set, state);
        apply_limit(state);
      } else {
        detail::fit_probe_in_set(set, state.widths, pivot_, state.delta);
        apply_limit(state);
      }
      detail::for_each_lane(pivot_.size(), [&](auto at) {
        using detail::choose;
        at.store(inverse_delta_, choose(at(state.delta) > 0, 1 / at(state.delta), 0));
      });
    }
    write_offsets(round, state, action.data());
    set.flatten(action, state.delta);
    detail::for_each_lane(action.size(),
                          [&](auto at) { at.store(action, at(action) + at(pivot_)); });
  }

  /// Checks that the saved slot and limit match, and saves or loads the box and the signs.
  void serialize(Archive& archive) {
    archive.record("SignProbe", [this](Archive& record) {
      record.expect("slot or probe limit", slot_, limit_);
      record.field("pivot", pivot_);
      record.field("inverse_delta", inverse_delta_);
      record.field("widenings", widenings_);
      record.field("signs", signs_);
      record.field("has_signs", has_signs_);
    });
  }

 private:
  /// A word holds a coordinate's signs for this many rounds.
  static constexpr Index word_length = 64;

  /// Row i of Sylvester's matrix of order 64, whose entry j is the parity of i & j.
  static std::uint64_t get_hadamard_word(std::uint64_t row) {
    std::uint64_t word = 0;
    for (unsigned bit = 0; bit < 6; ++bit) {
      const std::uint64_t stripes = ~(~std::uint64_t{0} / ((std::uint64_t{1} << (1U << bit)) + 1));
      word ^= (row >> bit) % 2 == 0 ? 0 : stripes;
    }
    return word;
  }

  /// With noise the matrix's lower half is used, whose rows are mirrored.
  [[nodiscard]] static std::uint64_t get_coordinated_signs(const Round& round, Index slot) {
    const auto first = static_cast<std::uint64_t>(round.position - round.position % word_length);
    const auto row = static_cast<std::uint64_t>(
        (round.noise > 0 && !round.is_sequential ? round.hadamard / 2 : 0) + 1 + slot);
    if (round.is_sequential) {
      return ~(row - first < word_length ? std::uint64_t{1} << (row - first) : 0);
    }
    return get_hadamard_word(row) ^ (std::popcount(row & first) % 2 == 0 ? 0 : ~std::uint64_t{0});
  }

  void draw_signs(const Round& round, LearnerState& state) {
    state.players.for_each(
        [&, streams = state.get_streams()](Index player, Index first, Index last) {
          for (Index k = first; k < last; ++k) {
            signs_[k] =
                round.hadamard > 0
                    ? get_coordinated_signs(round, state.slots.empty() ? slot_ + k : state.slots[k])
                    : streams[player].bits();
          }
        });
    has_signs_ = true;
  }

  void write_offsets(const Round& round, LearnerState& state, double* offsets) {
    const auto bit = static_cast<unsigned>(round.position % word_length);
    if (bit == 0 || !has_signs_) {
      draw_signs(round, state);
    }
    // In a sequential block z is 0 or 1, and the direction gives the forward difference.
    const double half = round.is_sequential ? 0.5 : 0;
    const double weight = round.is_sequential ? static_cast<double>(round.length) : 1;
    const double shift = round.is_sequential && round.opens_block() ? 1 : 0;
    detail::for_each_lane(pivot_.size(), [=, &state, this](auto at) {
      const auto z = half + (1 - half) * at.get_sign(signs_.data(), bit);
      at.store(offsets, z * at(state.delta));
      at.store(state.direction, weight * (z - shift) * at(inverse_delta_));
    });
  }

  void choose_widths(const Round& round, LearnerState& state) {
    const detail::ProbeParameters parameters = round.parameters->probe;
    for (Index player = 0; player < widenings_.size(); ++player) {
      // If all costs of the last block were equal, the probe is below their resolution.
      double& widening = widenings_[player];
      widening = state.get_flats()[player] ? std::min(2 * widening, parameters.max_widening)
                                           : std::max(parameters.widening_decay * widening, 1.0);
    }
    const double* const widenings = state.players.broadcast(widenings_.data(), pivot_).data();
    detail::for_each_lane(pivot_.size(), [&, probe = round.probe](auto at) {
      using detail::take_max, detail::take_min;
      const auto x = at(state.point);
      const auto nominal = detail::nominal_length(x, at(state.widths), at(state.units));
      const auto widest =
          take_max(at(state.scale), detail::opening_length(x, at(state.widths), at(state.units))) *
          parameters.max_probe;
      const auto desired = take_max(probe * at(state.scale), parameters.min_probe * nominal);
      at.store(state.delta, take_min(at(widenings) * desired, widest));
      at.store(pivot_, x);
    });
  }

  /// Shrinks each half-width to the distance from a bound, but not below `min_radii_`.
  template <ShapedSet Set>
  void fit_within_distance(const Set& set, LearnerState& state) {
    detail::fit_probe_in_set(set, state.widths, pivot_, state.delta);
    state.delta = (state.delta - (pivot_ - state.point).cwiseAbs()).cwiseMax(min_radii_);
    pivot_ = state.point;
    detail::fit_probe_in_set(set, state.widths, pivot_, state.delta);
  }

  /// Replaces the schedule's probe by that of `RadiusRule`. Where the pivot must move, it moves
  /// four times as far in an outer block as in an inner one, so that the extrapolation cancels that
  /// too.
  template <ShapedSet Set>
  void fit_two_radii(const Set& set, const Round& round, LearnerState& state) {
    const detail::RadiusParameters& parameters = round.parameters->radius;
    const detail::RadiusRule& rule = state.radius_rule;
    const auto fit = [&] { detail::fit_probe_in_set(set, state.widths, pivot_, state.delta); };
    const double max_radius = parameters.max_radius * std::pow(round.blocks(), -parameters.decay) *
                              std::pow(round.noise, 0.25);
    const double length_fraction = round.noise == 1 ? parameters.assumed_noise_length : 1;
    min_radii_.resize(pivot_.size());
    for (Index k = 0; k < pivot_.size(); ++k) {
      // A unit that was estimated at a distant start can be far too large.
      const double length =
          detail::opening_length(state.point[k], state.widths[k], std::min(state.units[k], 1.0));
      const double extent = std::clamp(state.scale[k], length_fraction * length, length);
      const double limit =
          std::max(max_radius * extent, parameters.min_probe_factor * state.delta[k]);
      const double radius = std::max(std::min(rule.get_radii()[k], limit),
                                     round.parameters->probe.min_probe * length);
      min_radii_[k] = std::min({radius, rule.get_sufficient_radii()[k],
                                parameters.bound_probe_factor * state.delta[k],
                                parameters.max_bound_radius * state.widths[k]});
      state.delta[k] = radius;
    }
    fit_within_distance(set, state);
    pivot_ += pivot_ - state.point;
    set.project(pivot_);
    fit();
    apply_limit(state);
    if (!round.is_outer_block()) {
      pivot_ = state.point + (pivot_ - state.point) / 4;
      state.delta /= 2;
      fit();
    }
  }

  void apply_limit(LearnerState& state) {
    for (Index player = 0; limit_ < infinity && player < state.players.size(); ++player) {
      const Index first = state.players.get_first(player);
      const Index last = state.players.get_first(player + 1);
      // Flattening can stretch one coordinate of a probe by up to the root of the dimension.
      double reach = limit_;
      for (Index k = first; k < last; ++k) {
        reach = std::max(
            reach, std::abs(pivot_[k] - state.point[k]) + std::sqrt(last - first) * state.delta[k]);
      }
      for (Index k = first; k < last && reach > limit_; ++k) {
        pivot_[k] = state.point[k] + limit_ / reach * (pivot_[k] - state.point[k]);
        state.delta[k] *= limit_ / reach;
      }
    }
  }

  Index slot_;
  double limit_;
  Vector pivot_;
  Vector inverse_delta_;
  Vector min_radii_;
  Vector widenings_;                  // one for each player
  std::vector<std::uint64_t> signs_;  // one for each coordinate; a set bit is -1
  bool has_signs_ = false;
};

}  // namespace nashkit

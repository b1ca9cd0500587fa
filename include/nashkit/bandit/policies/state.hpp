#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/learner_parameters.hpp>
#include <nashkit/detail/bandit/player_ranges.hpp>
#include <nashkit/detail/bandit/radius_rule.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/sets/concepts.hpp>
#include <utility>
#include <vector>

namespace nashkit {

/// The parameters of a round, common to all players. A schedule computes them from the round
/// number, so `learn` does that once for all players.
struct Round {
  Index number = 0;     ///< The round's number, counted from 1.
  Index age = 0;        ///< The same, but no more than the memory.
  Index position = 0;   ///< The index within the block of rounds that gives one gradient.
  Index length = 1;     ///< The length of that block.
  Index hadamard = 0;   ///< The order of the matrix of coordinated probes, or 0.
  double step = 0;      ///< beta.
  double probe = 0;     ///< sigma.
  double tikhonov = 0;  ///< epsilon.
  double noise = 0;     ///< The noise as a fraction of the variation in the costs.
  /// Whether coordinated probes move one slot in each round, instead of all by a Hadamard matrix.
  bool is_sequential = false;
  /// \cond
  const detail::LearnerParameters* parameters = &detail::default_learner_parameters;
  /// \endcond

  /// Whether this is the first round of its block.
  [[nodiscard]] bool opens_block() const { return position == 0; }
  /// Whether this is the last round of its block.
  [[nodiscard]] bool closes_block() const { return position + 1 == length; }
  /// The age in blocks of this length.
  [[nodiscard]] double blocks() const {
    return std::max(1.0, static_cast<double>(age) / static_cast<double>(length));
  }
  /// Whether gradients are free of noise and of the other players' probes.
  [[nodiscard]] bool has_exact_gradients() const { return hadamard > 0 && noise == 0; }

  /// \cond
  [[nodiscard]] bool has_two_radii() const {
    return hadamard > 0 && noise > 0 && parameters->radius.is_enabled;
  }
  [[nodiscard]] bool is_outer_block() const {
    return (number - position) / length % detail::RadiusRule::cycle_length == 0;
  }
  // The factor by which a block discounts earlier extremes. They halve when the age doubles.
  [[nodiscard]] double compute_retention() const { return 1 - 1 / (1 + blocks()); }
  /// \endcond

  /// Saves or loads every field.
  void serialize(Archive& archive) {
    archive.record("Round", [this](Archive& record) {
      record.field("number", number);
      record.field("age", age);
      record.field("position", position);
      record.field("length", length);
      record.field("hadamard", hadamard);
      record.field("step", step);
      record.field("probe", probe);
      record.field("tikhonov", tikhonov);
      record.field("noise", noise);
      record.field("is_sequential", is_sequential);
    });
  }
};

/// What the policies of one player share. If all policies are stock ones, `learn` gives them the
/// state of a batch of players, whose vectors are stacked.
struct LearnerState {
  /// Starts at `start` with a zero gradient. The probe draws from `stream`.
  LearnerState(const Vector& start, Random stream)
      : point{start},
        direction{Vector::Zero(start.size())},
        gradient{direction},
        random{stream},
        units{Vector::Ones(start.size())},
        players{start.size()} {}

  Vector point;      ///< mu: the current iterate, which is the centre of the probes.
  Vector direction;  ///< The probe makes cost * gain * direction an estimate of the gradient.
  Vector gradient;   ///< The estimator's latest result.
  double gain = 0;   ///< The probe's normalisation factor; see `direction`.
  Random random;     ///< This player's own stream.

  // Only the policies that tune themselves use the rest.
  Vector widths;         ///< The extent of the set along each axis.
  Vector units;          ///< The length of each coordinate near 0.
  Vector scale;          ///< The current length scale of each coordinate.
  Vector delta;          ///< The half-widths of this block's probe.
  double cost = 0;       ///< The mean cost of the last block.
  bool flat = false;     ///< Whether all costs of that block were equal.
  bool settled = false;  ///< Whether the step rule has met its tolerance.

  /// Saves or loads every field but `widths`, which is recomputed from the set.
  void serialize(Archive& archive) {
    archive.record("LearnerState", [this](Archive& record) {
      record.field("point", point);
      record.field("direction", direction);
      record.field("gradient", gradient);
      record.field("gain", gain);
      record.field("random", random);
      record.field("scale", scale);
      record.field("delta", delta);
      record.field("cost", cost);
      record.field("flat", flat);
      record.field("settled", settled);
      record.field("units", units);
      record.field("streams", streams_);
      record.field("costs", costs_);
      record.field("flats", flats_);
      record.field("clipped_count", clipped_count);
      bool has_radius_rule = radius_rule.is_active();
      record.field("has_radius_rule", has_radius_rule);
      if (record.is_loading()) {
        has_radius_rule ? radius_rule.allocate(point.size()) : radius_rule.clear();
      }
      if (has_radius_rule) {
        record.field("radius_rule", radius_rule);
      }
    });
  }

  /// \cond
  void set_players(detail::PlayerRanges ranges, std::vector<Random> streams) {
    players = std::move(ranges);
    random = streams.front();
    if (players.size() > 1) {
      streams_ = std::move(streams);
    }
  }

  [[nodiscard]] std::vector<Random> copy_streams() const {
    return streams_.empty() ? std::vector{random} : streams_;
  }

  // For the policies that tune themselves.
  template <ShapedSet Set>
  void start_scales(const Set& set) {
    if (widths.size() > 0) {
      return;
    }
    widths = scale = set.widths();
    for (Index k = 0; k < scale.size(); ++k) {
      scale[k] = detail::opening_length(point[k], widths[k], units[k]);
    }
    start_costs();
  }

  void start_costs() {
    costs_.setZero(std::ssize(streams_));
    flats_.setZero(std::ssize(streams_));
  }

  void correct_probe_bias(const Round& round) {
    if (round.has_two_radii() && delta.size() > 0) {
      radius_rule.update(round.is_outer_block(), round.blocks(), delta, gradient,
                         round.parameters->radius);
    } else if (radius_rule.is_active()) {
      radius_rule.clear();
    }
  }

  // Draws each coordinate from its player's stream.
  void draw_normals(Vector& draws) {
    players.for_each(
        [values = draws.data(), streams = get_streams()](Index player, Index first, Index last) {
          Random stream = streams[player];
          for (Index k = first; k < last; ++k) {
            values[k] = stream.normal();
          }
          streams[player] = stream;
        });
  }

  // `random`, `cost` and `flat` of each player.
  [[nodiscard]] Random* get_streams() { return streams_.empty() ? &random : streams_.data(); }
  [[nodiscard]] double* get_costs() { return streams_.empty() ? &cost : costs_.data(); }
  [[nodiscard]] bool* get_flats() { return streams_.empty() ? &flat : flats_.data(); }

  detail::PlayerRanges players;
  detail::RadiusRule radius_rule;
  Index clipped_count = 0;          // of the blocks with a reading that was clipped
  std::vector<std::int32_t> slots;  // of each coordinate, if `learn` has assigned them

 private:
  std::vector<Random> streams_;  // empty for one player, as are these
  Vector costs_;
  Eigen::ArrayX<bool> flats_;
  /// \endcond
};

}  // namespace nashkit

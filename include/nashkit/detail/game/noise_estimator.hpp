#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/sets/concepts.hpp>
#include <nashkit/sets/layout.hpp>

namespace nashkit::detail {

/// Noise below this fraction of a cost's variation is the ordinary rounding of doubles.
inline constexpr double negligible_noise = 1e-11;

/// Measures the noise in each cost with a few plays along a feasible line. Close together, a smooth
/// cost is a cubic, so its fourth differences show randomness and rounding alike [More2011];
/// repeating a play would miss rounding. One distant play shows how much the cost varies.
class NoiseEstimator {
 public:
  static constexpr Index plays = 8;

  explicit NoiseEstimator(const Layout& layout)
      : near_{Vector::Zero(layout.dimension())},
        far_{near_},
        probe_{near_},
        readings_{Matrix::Zero(layout.parts(), plays)},
        deviations_{Vector::Zero(layout.parts())},
        variations_{deviations_},
        measured_{deviations_} {}

  /// Sets the part of the line from coordinate `offset`, which starts at `point` in `set`.
  /// No coordinate moves by more than `limit`.
  template <ShapedSet Set>
  void set_probe_line(const Set& set, const VectorView& widths, const VectorView& units,
                      Index offset, const VectorView& point, Random random,
                      double limit = infinity) {
    VectorRef probe = probe_.segment(offset, point.size());
    VectorRef far = far_.segment(offset, point.size());
    VectorRef direction = near_.segment(offset, point.size());
    far = point;
    for (Index k = 0; k < point.size(); ++k) {
      probe[k] = line_length * working_length(point[k], widths[k], units[k]);
    }
    fit_probe_in_set(set, widths, far, probe);
    for (Index k = 0; k < point.size(); ++k) {
      direction[k] = probe[k] * std::copysign(random.uniform(0.5, 1), random.normal());
    }
    set.flatten(direction, probe);
    far += direction;
    if (const double distance = (far - point).cwiseAbs().maxCoeff(); distance > limit) {
      far = point + limit / distance * (far - point);
    }
    direction = point;
  }

  /// Starts measuring along the probe line.
  void start_measurement() {
    played_ = 0;
    spacing_ = initial_spacing;
    deviations_.setZero();
    variations_.setZero();
    measured_.setZero();
  }

  /// Starts again along a shorter line, after an infinite cost. Returns false if that was at the
  /// point itself.
  bool shorten() {
    const bool is_at_point = played_ == 0;
    far_ = near_ + (far_ - near_) / backtrack_factor;
    start_measurement();
    played_ = is_at_point ? plays : 0;
    return !is_at_point;
  }

  [[nodiscard]] bool active() const { return played_ < plays; }

  void play(VectorRef profile) const {
    profile = played_ < close_count ? near_ : far_;
    if (played_ < close_count) {
      profile += spacing_ * nodes[played_] * (far_ - near_);
    }
  }

  void record(const VectorView& costs) {
    readings_.col(played_++) = costs;
    if (active()) {
      return;
    }
    // If all of a player's close samples are equal, its rounding step exceeds their range, so the
    // spacing grows and they are played again.
    bool is_unresolved = false;
    for (Index player = 0; player < readings_.rows(); ++player) {
      is_unresolved = (measured_[player] == 0 && !measure(player)) || is_unresolved;
    }
    if (is_unresolved && spacing_ < max_refined_spacing) {
      spacing_ *= spacing_growth;
      played_ = 0;
    }
  }

  /// The deviation of each player's readings.
  [[nodiscard]] const Vector& deviations() const { return deviations_; }

  [[nodiscard]] Index find_noisiest_player() const {
    Index player = 0;
    deviations_.cwiseQuotient(variations_.cwiseMax(deviations_).cwiseMax(1e-300)).maxCoeff(&player);
    return player;
  }

  /// How much each player's cost changes when all actions change by their own size.
  [[nodiscard]] const Vector& variations() const { return variations_; }

  /// The first play and the last, distant one, and the mean change in cost between them.
  [[nodiscard]] const Vector& first() const { return near_; }
  [[nodiscard]] const Vector& last() const { return far_; }
  [[nodiscard]] double mean_change() const { return line_length * variations_.mean(); }

  /// The largest ratio of deviation to variation, from 0 for exact costs to 1.
  [[nodiscard]] double level() const {
    double level = 0;
    for (Index player = 0; player < deviations_.size(); ++player) {
      const double noise = deviations_[player];
      level = noise > 0 ? std::max(level, noise / std::max(noise, variations_[player])) : level;
    }
    if (variations_.maxCoeff() == 0 && far_ != near_) {
      return 1;
    }
    return level > negligible_noise ? level : 0;
  }

  void serialize(Archive& archive) {
    archive.field("start", near_);
    archive.field("end", far_);
    archive.field("readings", readings_);
    archive.field("deviations", deviations_);
    archive.field("variations", variations_);
    archive.field("is_resolved", measured_);
    archive.field("play_count", played_);
    archive.field("spacing", spacing_);
    check_range("the saved count of noise measurements", played_, 0, plays);
  }

 private:
  /// False if the line was too short to resolve the noise; the deviation is then only an upper
  /// bound.
  bool measure(Index player) {
    const auto reading = readings_.row(player);
    double squares = 0;
    for (Index start = 0; start + window <= close_count; ++start) {
      double difference = 0;
      double weights = 0;
      for (Index j = start; j < start + window; ++j) {
        double weight = 1;
        for (Index other = start; other < start + window; ++other) {
          weight /= other == j ? 1 : nodes[j] - nodes[other];
        }
        difference += weight * (reading[j] - reading[0]);
        weights += weight * weight;
      }
      squares += difference * difference / weights;
    }
    const double nearby = std::abs(reading[close_count - 1] - reading[0]);
    const double distant = std::abs(reading[close_count] - reading[0]);
    const bool is_resolved = squares > 0 || nearby > 0 || distant == 0;
    deviations_[player] =
        is_resolved ? std::sqrt(squares / (close_count - window + 1)) : line_length * distant;
    // Slope and curvature may cancel at the distant play, so the slope is also read nearby.
    const double slope =
        nearby > min_slope_ratio * deviations_[player] ? nearby / (spacing_ * nodes.back()) : 0;
    variations_[player] = std::max(slope, distant) / line_length;
    measured_[player] = is_resolved ? 1 : 0;
    return is_resolved;
  }

  static constexpr Index close_count = plays - 1;
  /// A fourth difference takes so many samples.
  static constexpr Index window = 5;
  /// The length of the line, in lengths of the coordinates.
  static constexpr double line_length = 0.25;
  static constexpr double backtrack_factor = 8;
  /// The spacing of the close samples is a fraction of the line.
  static constexpr double initial_spacing = 4e-5;
  static constexpr double spacing_growth = 40;
  static constexpr double max_refined_spacing = 0.01;
  /// The close samples give a slope if their range exceeds so many deviations.
  static constexpr double min_slope_ratio = 100;
  // Uneven, because rounding a straight line at even steps often leaves it straight.
  static constexpr std::array<double, close_count> nodes{0, 0.83, 2.09, 2.96, 4.21, 5.02, 6.17};

  Vector near_;
  Vector far_;
  Vector probe_;
  Matrix readings_;
  Vector deviations_;
  Vector variations_;
  Vector measured_;
  Index played_ = plays;
  double spacing_ = 0;
};

}  // namespace nashkit::detail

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

  /// Lays the line through the coordinates from `offset`, which are at `point` in `set`.
  /// None of them moves by more than `limit`.
  template <ShapedSet Set>
  void set_probe_line(const Set& set, const VectorView& widths, const VectorView& units,
                      Index offset, const VectorView& point, Random random,
                      double limit = infinity) {
    VectorRef probe = probe_.segment(offset, point.size());
    VectorRef far = far_.segment(offset, point.size());
    VectorRef direction = near_.segment(offset, point.size());
    far = point;
    for (Index k = 0; k < point.size(); ++k) {
      probe[k] = reach * working_length(point[k], widths[k], units[k]);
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

  /// Starts measuring along the line that has been laid.
  void start_measurement() {
    played_ = 0;
    spacing_ = 4e-5;
    deviations_.setZero();
    variations_.setZero();
    measured_.setZero();
  }

  /// Starts again along a shorter line, after an infinite cost. Returns false if that was at the
  /// point itself.
  bool shorten() {
    const bool is_at_point = played_ == 0;
    far_ = near_ + (far_ - near_) / 8;
    start_measurement();
    played_ = is_at_point ? plays : 0;
    return !is_at_point;
  }

  [[nodiscard]] bool active() const { return played_ < plays; }

  void play(VectorRef profile) const {
    profile = played_ < close ? near_ : far_;
    if (played_ < close) {
      profile += spacing_ * nodes[played_] * (far_ - near_);
    }
  }

  void record(const VectorView& costs) {
    readings_.col(played_++) = costs;
    if (active()) {
      return;
    }
    // A cost that does not stir is rounded more coarsely than the line is long, so try a longer
    // one.
    bool coarse = false;
    for (Index player = 0; player < readings_.rows(); ++player) {
      coarse = (measured_[player] == 0 && !measure(player)) || coarse;
    }
    if (coarse && spacing_ < 0.01) {
      spacing_ *= 40;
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
  [[nodiscard]] double mean_change() const { return reach * variations_.mean(); }

  /// The largest ratio of deviation to variation, from 0 for exact costs to 1.
  [[nodiscard]] double level() const {
    double most = 0;
    for (Index player = 0; player < deviations_.size(); ++player) {
      const double noise = deviations_[player];
      most = noise > 0 ? std::max(most, noise / std::max(noise, variations_[player])) : most;
    }
    if (variations_.maxCoeff() == 0 && far_ != near_) {
      return 1;
    }
    return most > negligible_noise ? most : 0;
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
  /// False if the line was too short to tell; the deviation is then only an upper bound.
  bool measure(Index player) {
    const auto reading = readings_.row(player);
    double squares = 0;
    for (Index start = 0; start + window <= close; ++start) {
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
    const double nearby = std::abs(reading[close - 1] - reading[0]);
    const double distant = std::abs(reading[close] - reading[0]);
    const bool is_resolved = squares > 0 || nearby > 0 || distant == 0;
    deviations_[player] = is_resolved ? std::sqrt(squares / (close - window + 1)) : reach * distant;
    // Slope and curvature may cancel at the distant play, so the slope is also read nearby.
    const double slope =
        nearby > 100 * deviations_[player] ? nearby / (spacing_ * nodes.back()) : 0;
    variations_[player] = std::max(slope, distant) / reach;
    measured_[player] = is_resolved ? 1 : 0;
    return is_resolved;
  }

  static constexpr Index close = plays - 1;
  static constexpr Index window = 5;
  static constexpr double reach = 0.25;
  // Uneven, because rounding a straight line at even steps often leaves it straight.
  static constexpr std::array<double, close> nodes{0, 0.83, 2.09, 2.96, 4.21, 5.02, 6.17};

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

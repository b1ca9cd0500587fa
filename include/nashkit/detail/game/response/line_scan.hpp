#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/response/player_problem.hpp>
#include <nashkit/detail/numerics/line_search.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// All distances are in lengths of the coordinate.
struct LineScanParameters {
  /// The cost's variation is read at this distance. Nearer samples approach the point by
  /// `distance_factor`, down to `min_distance`.
  double reference_distance = 1.0 / 16;
  double distance_factor = 8;
  double min_distance = 1e-9;
  /// A sample at this fraction of the reference distance shows whether a cost is a penalty.
  double penalty_test_fraction = 0.999;
  /// A side with less room is not sampled.
  double min_extent = 1e-12;
  /// The number of evenly spaced samples on each side.
  Index uniform_count = 8;
  /// Samples approach an end, or 0, down to this fraction of the nominal length there.
  double min_end_distance = 0.25;
  /// The slope at an end is read at this fraction of the way to the next sample.
  double end_slope_fraction = 1e-5;
  Index max_refined_minima = 3;
  Index max_refinements_per_minimum = 80;
};

/// A search over the whole feasible extent of one coordinate, at distances that grow geometrically
/// from the point and from the ends. It assumes neither smoothness nor convexity. Positions from -1
/// to 1 lie on the segments from the point to the two ends.
class LineScan {
 public:
  LineScan(PlayerProblem& problem, Index coordinate, const LineScanParameters& parameters = {})
      : problem_{problem},
        coordinate_{coordinate},
        parameters_{parameters},
        origin_{problem.best()},
        lengths_{problem.compute_lengths()} {}

  /// Improves the problem's best point. Returns the distance from the start within which the cost's
  /// resolution hides a minimum.
  double run() {
    samples_.push_back({.position = 0, .value = origin_.cost});
    sample_side(-1);
    sample_side(1);
    std::ranges::sort(samples_, {}, &LineSample::position);
    const auto duplicates = std::ranges::unique(samples_, {}, &LineSample::position);
    samples_.erase(duplicates.begin(), duplicates.end());
    refine_minima();
    return std::max(measure_resolution(-1), measure_resolution(1));
  }

 private:
  [[nodiscard]] const Vector& get_segment(double side) const { return segments_[side > 0 ? 1 : 0]; }
  [[nodiscard]] double get_extent(double side) const {
    return std::abs(get_segment(side)[coordinate_]);
  }

  double evaluate(double position) {
    const ActionSample sample =
        problem_.evaluate(origin_.action + std::abs(position) * get_segment(position));
    problem_.update_best(sample);
    return sample.cost;
  }

  void sample_side(double side) {
    const double length = lengths_[coordinate_];
    const double width = problem_.region().set().widths[coordinate_];
    Vector target = origin_.action;
    target[coordinate_] += side * (width < infinity ? width : unbounded_reach * length);
    segments_[side > 0 ? 1 : 0] =
        problem_.region().project(target, lengths_).value_or(origin_.action) - origin_.action;
    const double extent = get_extent(side);
    if (!(extent > parameters_.min_extent * length)) {
      return;
    }
    const auto add_sample = [&](double fraction) {
      samples_.push_back({.position = side * fraction, .value = evaluate(side * fraction)});
    };
    const double reference = std::min(parameters_.reference_distance * length / extent, 1.0);
    add_sample(parameters_.penalty_test_fraction * reference);
    add_sample(reference);
    if (const double rise = std::abs(samples_.back().value - origin_.cost);
        rise < infinity && rise > 0) {
      problem_.record_variation(rise / parameters_.reference_distance);
      problem_.set_relative_spacing(
          coordinate_, reference * extent / length * std::sqrt(problem_.resolution() / rise) / 2);
    }
    const double size = working_length(origin_.action[coordinate_], width,
                                       std::min(1.0, problem_.units()[coordinate_]));
    for (double fraction = reference / parameters_.distance_factor;
         fraction * extent > parameters_.min_distance * size;
         fraction /= parameters_.distance_factor) {
      add_sample(fraction);
    }
    const double interval = 1 / static_cast<double>(parameters_.uniform_count);
    for (double fraction = 2 * reference; fraction < 2 * interval; fraction *= 2) {
      add_sample(fraction);
    }
    for (Index count = 2; count <= parameters_.uniform_count; ++count) {
      add_sample(static_cast<double>(count) * interval);
    }
    // Toward the end, or toward 0 if the segment crosses it: a coordinate is often on a scale of
    // its own there.
    const double to_zero = -side * origin_.action[coordinate_] / extent;
    const double anchor = to_zero > 0 && to_zero < 1 ? to_zero : 1;
    const double anchor_length = nominal_length(
        origin_.action[coordinate_] + side * anchor * extent, width, problem_.units()[coordinate_]);
    for (double gap = anchor * interval / 2;
         gap * extent > parameters_.min_end_distance * anchor_length; gap /= 2) {
      add_sample(anchor - gap);
    }
  }

  void refine_minima() {
    std::vector<std::size_t> minima;
    for (std::size_t j = 1; j + 1 < samples_.size(); ++j) {
      const auto [lower, higher] = std::minmax(samples_[j - 1].value, samples_[j + 1].value);
      if (samples_[j].value <= lower && samples_[j].value < higher - problem_.resolution()) {
        minima.push_back(j);
      }
    }
    std::ranges::sort(minima, {}, [&](std::size_t j) { return samples_[j].value; });
    minima.resize(std::min<std::size_t>(minima.size(), parameters_.max_refined_minima));
    const LineFunction function = [this](double position) { return evaluate(position); };
    for (const std::size_t j : minima) {
      refine_minimum(function, samples_[j - 1], samples_[j], samples_[j + 1], problem_.resolution(),
                     parameters_.max_refinements_per_minimum);
    }
    // A minimum may also lie between an end and its neighbour.
    for (const auto& [end, neighbor] :
         {std::pair<std::size_t, std::size_t>{0, 1}, {samples_.size() - 1, samples_.size() - 2}}) {
      if (samples_.size() > 1 && samples_[end].position != 0 &&
          samples_[end].value < samples_[neighbor].value) {
        const double position = std::lerp(samples_[end].position, samples_[neighbor].position,
                                          parameters_.end_slope_fraction);
        if (const LineSample inner{.position = position, .value = evaluate(position)};
            inner.value < samples_[end].value) {
          refine_minimum(function, samples_[std::min(end, neighbor)], inner,
                         samples_[std::max(end, neighbor)], problem_.resolution(),
                         parameters_.max_refinements_per_minimum);
        }
      }
    }
  }

  /// From the nearest sample that rises clearly, as if the cost were quadratic. If the bottom is
  /// flat and the rise abrupt, that gives nearly 0.
  [[nodiscard]] double measure_resolution(double side) const {
    LineSample nearest{.position = infinity, .value = infinity};
    for (const auto [position, value] : samples_) {
      if (side * position > 0 && side * position < nearest.position &&
          value - origin_.cost > 2 * problem_.resolution()) {
        nearest = {.position = side * position, .value = value - origin_.cost};
      }
    }
    return nearest.value < infinity ? nearest.position * get_extent(side) *
                                          std::sqrt(problem_.resolution() / nearest.value)
                                    : 0;
  }

  PlayerProblem& problem_;
  Index coordinate_;
  LineScanParameters parameters_;
  ActionSample origin_;
  Vector lengths_;
  std::array<Vector, 2> segments_;
  std::vector<LineSample> samples_;
};

}  // namespace nashkit::detail

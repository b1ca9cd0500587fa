#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <nashkit/core/types.hpp>
#include <numbers>
#include <utility>

namespace nashkit::detail {

/// A function of one variable. It may be infinite.
using LineFunction = std::function<double(double)>;

struct LineSample {
  double position;
  double value;
};

/// Narrows a bracket around `best` until its ends are within `resolution` of the least value, by
/// parabolic steps alternating with golden-section steps [Kiefer1953].
inline LineSample refine_minimum(const LineFunction& function, LineSample left, LineSample best,
                                 LineSample right, double resolution, Index max_count) {
  constexpr double golden_fraction = 2 - std::numbers::phi;
  constexpr double min_parabolic_fraction = 1e-3;  // of the golden-section step
  for (Index count = 0;
       count < max_count && std::max(left.value, right.value) - best.value > resolution; ++count) {
    const double below = best.position - left.position;
    const double above = right.position - best.position;
    double step = above > below ? golden_fraction * above : -golden_fraction * below;
    if (count % 3 != 2) {
      const double left_slope = (left.value - best.value) / below;
      const double right_slope = (right.value - best.value) / above;
      const double vertex =
          (left_slope * above - right_slope * below) / (2 * (left_slope + right_slope));
      // Once the vertex is found, a short step into the wider side closes the bracket.
      if (std::isfinite(vertex)) {
        step = std::abs(vertex) > min_parabolic_fraction * std::abs(step)
                   ? vertex
                   : min_parabolic_fraction * step;
      }
    }
    LineSample trial{.position = best.position + step, .value = infinity};
    if (trial.position == best.position) {
      break;
    }
    trial.value = function(trial.position);
    if (trial.value < best.value) {
      (step > 0 ? left : right) = std::exchange(best, trial);
    } else {
      (step > 0 ? right : left) = trial;
    }
  }
  return best;
}

/// A discontinuity of a function, as rounding and noise cause.
struct Jump {
  double position = 0;
  double size = 0;
};

/// Follows the largest second difference into ever shorter intervals of [first, last]. Curvature
/// quarters it at each halving and a kink halves it, but a jump keeps its size.
inline Jump find_jump(const LineFunction& function, double first, double last) {
  constexpr int halving_count = 24;
  // A jump keeps `min_size_ratio` of its size over the last `comparison_lag` halvings.
  constexpr int comparison_lag = 6;
  constexpr double min_size_ratio = 0.125;
  std::array<double, 5> values{function(first), 0, function((first + last) / 2), 0, function(last)};
  double spacing = (last - first) / 4;
  double earlier = 0;
  double largest = 0;
  for (int halving = 0; halving < halving_count; ++halving, spacing /= 2) {
    values[1] = function(first + spacing);
    values[3] = function(first + 3 * spacing);
    // Evenly spaced jumps have no second difference. Then follow the first.
    std::size_t start = values[0] != values[2] ? 0 : 2;
    largest = 0;
    for (std::size_t k = 0; k < 3; ++k) {
      const double difference = std::abs(values[k] - 2 * values[k + 1] + values[k + 2]);
      if (difference > largest) {
        largest = difference;
        start = k;
      }
    }
    if ((largest == 0 && values[0] == values[4]) || !std::isfinite(largest)) {
      return {};
    }
    first += static_cast<double>(start) * spacing;
    values = {values[start], 0, values[start + 1], 0, values[start + 2]};
    earlier = halving + comparison_lag < halving_count ? largest : earlier;
  }
  return {.position = first, .size = largest > min_size_ratio * earlier ? largest : 0};
}

/// The size of the jumps that recur on [0, length], or 0 if the function is continuous there or has
/// only one jump, as at the edge of a penalty.
inline double estimate_resolution(const LineFunction& function, double length) {
  const Jump jump = find_jump(function, 0, length);
  if (jump.size == 0) {
    return 0;
  }
  constexpr double relative_margin = 1e-3;
  const double margin = relative_margin * length;
  const Jump other = jump.position > length / 2
                         ? find_jump(function, 0, jump.position - margin)
                         : find_jump(function, jump.position + margin, length);
  return std::min(jump.size, other.size);
}

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/search/space/spaces.hpp>
#include <string>
#include <vector>

/// A branching epidemic among children and adults, with 11 parameters. Its 10 outputs are the
/// reported cases of each group in each of five weeks. Schools close after the second week.
namespace epidemic {

using nashkit::Index;
using nashkit::Vector;
using nashkit::VectorView;

inline constexpr Index week_count = 5;

/// A Poisson count: the arrivals of a unit-rate process until the time `mean`.
inline double draw_poisson(double mean, nashkit::Random& random) {
  double count = -1;
  for (double time = 0; time <= mean; time -= std::log(1 - random.uniform())) {
    ++count;
  }
  return count;
}

/// A log-normal factor of mean 1.
inline double draw_factor(double log_deviation, nashkit::Random& random) {
  return std::exp(log_deviation * (random.normal() - log_deviation / 2));
}

inline nashkit::Variables make_variables() {
  using nashkit::Real;
  return {Real{"first_children", 8, 30},
          Real{"first_adults", 8, 30},
          Real{"child_to_child", 0.7, 1.6},
          Real{"adult_to_child", 0.1, 0.6},
          Real{"child_to_adult", 0.1, 0.6},
          Real{"adult_to_adult", 0.6, 1.4},
          Real{"school_closure", 0.3, 0.9},
          Real{"distancing", 0.5, 1},
          Real{"imports", 0, 6},
          Real{"child_reporting", 0.3, 0.9},
          Real{"adult_reporting", 0.4, 1}};
}

inline std::vector<std::string> list_output_names() {
  std::vector<std::string> names;
  for (Index week = 1; week <= week_count; ++week) {
    names.push_back("children_" + std::to_string(week));
    names.push_back("adults_" + std::to_string(week));
  }
  return names;
}

/// `realize` turns an expected count into a count.
inline Vector count_cases(VectorView x, std::invocable<double> auto realize) {
  Vector reported(2 * week_count);
  double children = x[0];
  double adults = x[1];
  for (Index week = 0; week < week_count; ++week) {
    const bool is_restricted = week >= 2;
    const double expected_children = (is_restricted ? x[6] : 1) * x[2] * children + x[3] * adults;
    adults = realize(x[4] * children + (is_restricted ? x[7] : 1) * x[5] * adults + x[8]);
    children = realize(expected_children);
    reported[2 * week] = realize(x[9] * children);
    reported[2 * week + 1] = realize(x[10] * adults);
  }
  return reported;
}

/// One run. Each count is overdispersed, and its standard deviation is about 45% of its mean.
inline Vector simulate(VectorView x, nashkit::Random& random) {
  return count_cases(
      x, [&](double mean) { return draw_poisson(mean * draw_factor(0.2, random), random); });
}

/// The exact mean of `simulate`, since each step is linear.
inline Vector compute_means(VectorView x) {
  return count_cases(x, [](double mean) { return mean; });
}

}  // namespace epidemic

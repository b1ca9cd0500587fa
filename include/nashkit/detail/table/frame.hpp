#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/table/solutions.hpp>
#include <utility>

namespace nashkit::detail {

/// `sign` is -1 if objective k is maximised, and else 1.
inline void require_better_utopia(const KalaiSmorodinsky& solution, Index k, double sign) {
  require(sign * solution.utopia[k] < sign * solution.disagreement[k],
          "utopia[{}] is {} and disagreement[{}] is {}; the utopia must be the better value", k,
          solution.utopia[k], k, solution.disagreement[k]);
}

/// Checks the values of the three lists, and returns their common size, or 0 if all are empty.
inline Index check_given_points(const KalaiSmorodinsky& solution) {
  for (Index k = 0; k < std::ssize(solution.preferences); ++k) {
    require(solution.preferences[k] > -infinity,
            "preferences[{}] is {}; it must be a number, or infinity for no cap", k,
            solution.preferences[k]);
  }
  for (const auto& [name, point] :
       {std::pair{"utopia", &solution.utopia}, {"disagreement", &solution.disagreement}}) {
    for (Index k = 0; k < std::ssize(*point); ++k) {
      require(std::isfinite((*point)[k]), "{}[{}] is {}; it must be finite", name, k, (*point)[k]);
    }
  }
  for (Index k = 0; k < std::min(std::ssize(solution.utopia), std::ssize(solution.disagreement));
       ++k) {
    require_better_utopia(solution, k, 1);
  }
  return std::max({std::ssize(solution.preferences), std::ssize(solution.utopia),
                   std::ssize(solution.disagreement)});
}

inline void check_given_sizes(const KalaiSmorodinsky& solution, Index objective_count) {
  for (const auto& [name, point] : {std::pair{"preferences", &solution.preferences},
                                    {"utopia", &solution.utopia},
                                    {"disagreement", &solution.disagreement}}) {
    require(point->empty() || std::ssize(*point) == objective_count,
            "{} has {} entries; it needs one for each of the {} objectives, or none", name,
            point->size(), objective_count);
  }
}

/// The scale of one objective's benefit ratio, (disagreement - cost) / range.
struct RatioScale {
  /// From the objective's best and worst efficient values, and whatever replaces or caps them. A
  /// disagreement value that is no worse than the utopia leaves no range; misses are then measured
  /// in the range of the front.
  RatioScale(const KalaiSmorodinsky& given, Index objective, double best, double nadir)
      : utopia{given.utopia.empty() ? best : given.utopia[objective]},
        disagreement{given.disagreement.empty() ? nadir : given.disagreement[objective]} {
    disagreement = given.preferences.empty() ? disagreement
                                             : std::min(disagreement, given.preferences[objective]);
    range = disagreement > utopia ? disagreement - utopia : nadir - best;
  }

  double utopia;
  double disagreement;
  double range;
};

}  // namespace nashkit::detail

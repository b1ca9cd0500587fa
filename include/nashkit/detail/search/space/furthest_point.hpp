#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <optional>

namespace nashkit::detail {

/// The distance in the unit cube from each of `points` to the nearest trial.
inline Vector compute_trial_distances(const SearchSpace& space, const Matrix& points,
                                      const TrialHistory& history) {
  const Matrix units = space.encode_rows(points);
  Vector nearest = Vector::Constant(units.rows(), infinity);
  for (const auto& [id, entry] : history.get_trials()) {
    nearest = nearest.cwiseMin(compute_distances(units, space.encode_point(entry.point)).matrix());
  }
  return nearest;
}

/// The point of the space's sample that is furthest from all trials, unless all have been tried.
inline std::optional<Vector> find_furthest_point(const SearchSpace& space,
                                                 const TrialHistory& history) {
  const Vector nearest = compute_trial_distances(space, space.get_sample(), history);
  const Index row = std::ranges::max_element(nearest) - nearest.begin();
  return nearest[row] > 0 ? std::optional{get_row(space.get_sample(), row)} : std::nullopt;
}

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <vector>

namespace nashkit::detail {

/// One generation of differential evolution [Storn1997], in the surrogate's coordinates:
///
///     child = base + step (first - second),
///
/// where the three are rows of `parents` that `parameters` restricts. Good points lie on a ridge,
/// where several objectives tie or a constraint binds, and their differences are parallel to it.
inline std::vector<Vector> generate_offspring(const SurrogateModel& surrogate,
                                              const Matrix& parents, Index child_count,
                                              const EvolutionParameters& parameters,
                                              Random& random) {
  const auto get_parent = [&](Index row) {
    return surrogate.to_coordinates(get_row(parents, row));
  };
  std::vector<Vector> children(child_count);
  for (Vector& child : children) {
    const Index base = random.below(std::min(parameters.base_count, parents.rows()));
    const Index lowest = std::max<Index>(base - parameters.max_row_distance, 0);
    const Index end = std::min(base + parameters.max_row_distance + 1, parents.rows());
    const Vector first = get_parent(lowest + random.below(end - lowest));
    const Vector second = get_parent(lowest + random.below(end - lowest));
    child = get_parent(base) + random.uniform(parameters.least_step, 1) * (first - second);
    if (parameters.max_mutation > 0) {
      const double deviation =
          parameters.max_mutation * std::pow(parameters.least_mutation_ratio, random.uniform());
      const Index variable = random.below(child.size());
      child[variable] += deviation * random.normal();
    }
    child = surrogate.to_point(child);
  }
  return children;
}

}  // namespace nashkit::detail

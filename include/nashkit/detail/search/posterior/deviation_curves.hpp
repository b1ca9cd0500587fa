#pragma once

#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/models/output_prediction.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/search/result.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The distinct feasible points that `player` reaches from `point` along one of its variables.
inline Matrix list_axis_deviations(const SearchSpace& space, Vector point, Index player,
                                   Index variable) {
  constexpr Index step_count = 40;
  Vector unit = space.to_unit_point(point);
  std::vector<Vector> points;
  IndexMap keys;
  for (Index step = 0; step <= step_count; ++step) {
    unit[variable] = static_cast<double>(step) / step_count;
    space.assign(player, unit, point);
    if (space.is_feasible(point) && keys.insert(compute_point_key(point))) {
      points.push_back(point);
    }
  }
  return stack_rows(points, space.get_dimension());
}

inline std::vector<DeviationCurve> predict_deviation_curves(const SurrogateModel& surrogate,
                                                            const Vector& point) {
  const SearchSpace& space = surrogate.get_space();
  std::vector<DeviationCurve> curves;
  for (Index player = 0; player < space.get_player_count(); ++player) {
    for (const Index variable : space.get_factors()[player].columns) {
      Matrix points = list_axis_deviations(space, point, player, variable);
      points = points.rows() > 0 ? std::move(points) : to_row_matrix(point);
      curves.push_back(
          {.player = player,
           .variable = variable,
           .values = get_column(points, variable),
           .objectives =
               get_column(to_objectives(surrogate, predict_means(surrogate, points)), player),
           .deviations = get_column(predict_objective_deviations(surrogate, points), player)});
    }
  }
  return curves;
}

}  // namespace nashkit::detail

#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/search/model_checks.hpp>
#include <nashkit/search/result.hpp>

namespace nashkit::detail {

// These functions convert what the search reports from the standard form to the user's outputs.

inline void convert_to_user(const OutputMap& map, const TrainingData& data, SearchResult& result) {
  // Adding a limit again would change the last digits of a reading.
  const Index row = result.observed ? data.row_of.find(compute_point_key(result.point)) : -1;
  for (Index k = 0; k < result.constraints.size(); ++k) {
    const Index index = map.get_objective_count() + k;
    result.constraints[k] = row >= 0 && data.outputs(row, index) == result.constraints[k]
                                ? data.user_outputs(row, map.get_column(index))
                                : map.to_user(index, result.constraints[k]);
  }
  for (Vector* values : {&result.objectives, &result.utopia, &result.disagreement}) {
    map.convert_to_user(*values);
  }
  for (Matrix* values : {&result.cloud, &result.pareto_objectives, &result.evaluated_objectives}) {
    map.convert_to_user(*values);
  }
  for (DeviationCurve& curve : result.deviation_curves) {
    curve.objectives *= map.get_sign(curve.player);
  }
  for (Equilibrium& equilibrium : result.equilibria) {
    map.convert_to_user(equilibrium.objectives);
  }
}

inline void convert_to_user(const OutputMap& map, SearchPrediction& prediction) {
  map.convert_to_user(prediction.means);
  prediction = {.means = map.restore_order(prediction.means),
                .deviations = map.restore_order(prediction.deviations)};
}

inline void convert_to_user(const OutputMap& map, CrossValidation& validation) {
  map.convert_to_user(validation.predictions);
  for (Index index = 0; index < validation.errors.size(); ++index) {
    validation.errors.data()[index] *= map.get_sign(index / validation.errors.rows());
  }
  for (Matrix* values : {&validation.predictions, &validation.errors, &validation.deviations}) {
    *values = map.restore_order(*values);
  }
  for (Vector* values : {&validation.rms_errors, &validation.r_squared, &validation.coverage}) {
    *values = get_row(map.restore_order(to_row_matrix(*values)), 0);
  }
  validation.output_names = list_names(map.get_outputs());
}

}  // namespace nashkit::detail

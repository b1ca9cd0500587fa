#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/models/output_data.hpp>
#include <nashkit/detail/search/models/output_fit.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <optional>

namespace nashkit::detail {

/// The latest of `rows` whose repeat would settle the most outputs, `output` first.
inline Index select_distinctive_row(const SurrogateModel& surrogate, const Rows& rows,
                                    Index output) {
  const Matrix& outputs = surrogate.get_training_data().outputs;
  Index chosen = -1;
  Index best_count = -1;
  for (const Index row : rows) {
    Index count = outputs(row, output) != 0 ? surrogate.get_output_count() : 0;
    for (Index k = 0; k < surrogate.get_output_count(); ++k) {
      count += surrogate.get_model(k).get_fit().data.is_distinctive(outputs(row, k)) ? 1 : 0;
    }
    if (count >= best_count) {
      chosen = row;
      best_count = count;
    }
  }
  return chosen;
}

/// The training row to evaluate again, if the models depend on whether the simulator repeats its
/// results and no repeat has settled that: an outlier, or any row if an output seems noisy.
inline std::optional<Index> select_repeat(const SurrogateModel& surrogate) {
  const TrainingData& data = surrogate.get_training_data();
  const Rows first_rows = data.find_first_rows();
  const auto filter_repeatable = [&](Rows rows) {
    erase_rows_if(rows, [&](Index row) {
      return std::ranges::count(first_rows, first_rows[row]) > 1 ||
             !surrogate.get_space().contains(get_row(data.points, row));
    });
    return rows;
  };
  for (Index output = 0; output < surrogate.get_output_count(); ++output) {
    const OutputFit& fit = surrogate.get_model(output).get_fit();
    if (!fit.data.is_noise_unknown || fit.data.has_known_noise) {
      continue;
    }
    if (fit.outlier_repeats == RepeatEvidence::inconclusive) {
      if (const Rows rows = filter_repeatable(fit.outliers); !rows.empty()) {
        return rows.front();
      }
    }
    if (!fit.is_exact && fit.data.repeats == RepeatEvidence::inconclusive &&
        fit.outlier_repeats != RepeatEvidence::noisy) {
      if (const Rows rows = filter_repeatable(make_row_range(data.size())); !rows.empty()) {
        return select_distinctive_row(surrogate, rows, output);
      }
    }
  }
  return std::nullopt;
}

}  // namespace nashkit::detail

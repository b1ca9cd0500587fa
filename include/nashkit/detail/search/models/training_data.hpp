#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/models/failure_codes.hpp>
#include <nashkit/detail/search/models/result_screening.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <nashkit/detail/search/partial_results.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <nashkit/search/result.hpp>
#include <string>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// A matrix with a row for each of the trials `ids`.
[[gnu::noinline]] inline Matrix stack_field(const TrialHistory& history, const Rows& ids,
                                            Vector JournalEntry::* field, Index column_count) {
  Matrix stacked(std::ssize(ids), column_count);
  for (Index row = 0; row < stacked.rows(); ++row) {
    stacked.row(row) = history.get_entry(ids[row]).*field;
  }
  return stacked;
}

/// What the options declare about the simulator's noise.
struct NoiseDeclaration {
  /// For a result without variances of its own: one for each output, or one for all, which is NaN
  /// if the noise is unknown.
  Vector variances;
  bool is_deterministic;
  bool takes_seed;
};

/// The results of some trials, with a row for each.
struct ResultTable {
  ResultTable() = default;

  ResultTable(const TrialHistory& history, Rows trial_ids, Index dimension,
              const NoiseDeclaration& declaration, const OutputMap& map)
      : ids{std::move(trial_ids)},
        points{stack_field(history, ids, &JournalEntry::point, dimension)},
        user_outputs{stack_field(history, ids, &JournalEntry::outputs, history.get_output_count())},
        outputs{map.standardize(user_outputs)},
        noise(size(), outputs.cols()) {
    for (Index row = 0; row < size(); ++row) {
      const Vector& own_noise = history.get_entry(ids[row]).noise;
      const Vector& variances = own_noise.size() > 0 ? own_noise : declaration.variances;
      for (Index k = 0; k < noise.cols(); ++k) {
        noise(row, k) = variances[variances.size() > 1 ? map.get_column(k) : 0];
      }
    }
  }

  [[nodiscard]] Index size() const { return points.rows(); }

  Rows ids;  ///< In the order in which the results were told.
  Matrix points;
  Matrix user_outputs;  ///< As the simulator gave them.
  Matrix outputs;       ///< In standard form.
  Matrix noise;         ///< Known variances; NaN where there is none.
};

/// The history sorted into what the models learn from. Its own rows are the complete results.
struct TrainingData : ResultTable {
  TrainingData(const TrialHistory& history, Index dimension, const NoiseDeclaration& declaration,
               const OutputMap& map)
      : zeros(map.size()) {
    Rows complete_ids = history.get_finished_ids();
    erase_rows_if(complete_ids, [&](Index id) {
      const JournalEntry& entry = history.get_entry(id);
      return entry.event != TrialEvent::done || !all_finite(entry.outputs);
    });
    const ResultTable complete{history, complete_ids, dimension, declaration, map};
    const Flags is_contradicted = screen_repeats(complete, declaration, map);
    const Flags is_code = flag_failure_codes(complete, is_contradicted);
    Rows kept_ids;
    Rows partial_ids;
    Rows failed_ids;
    for (Index row = 0; const Index id : history.get_finished_ids()) {
      const JournalEntry& entry = history.get_entry(id);
      if (row == complete.size() || complete.ids[row] != id) {
        sort_incomplete(entry, map, partial_ids, failed_ids);
        continue;
      }
      if (is_contradicted[row] != 0) {
        exclude(entry, "a repeat contradicts it, and noise is Noise::none");
      } else if (is_code[row] != 0) {
        failed_ids.push_back(id);
        last_failure = "a failure code among the outputs " + to_string(entry.outputs);
        exclude(entry, "an output is a failure code");
      } else {
        row_of.insert(compute_point_key(entry.point), std::ssize(kept_ids));
        kept_ids.push_back(id);
      }
      ++row;
    }
    static_cast<ResultTable&>(*this) = {history, std::move(kept_ids), dimension, declaration, map};
    partial = {history, std::move(partial_ids), dimension, declaration, map};
    failed = stack_field(history, failed_ids, &JournalEntry::point, dimension);
    for (Index k = 0; k < zeros.size(); ++k) {
      zeros[k] = map.to_standard(k, 0);
    }
  }

  /// For each row, the first row with the same point.
  [[nodiscard]] Rows find_first_rows() const {
    Rows first(size());
    for (Index row = 0; row < size(); ++row) {
      first[row] = row_of.find(compute_row_key(points, row));
    }
    return first;
  }

  IndexMap row_of;             ///< Each point's first row.
  ResultTable partial;         ///< The results of which only some outputs are finite.
  Matrix failed;               ///< Points that failed or gave a failure code.
  Index incomplete_count = 0;  ///< The partial results that are no failures.
  std::string last_failure;
  std::vector<ExcludedResult> excluded;
  Vector zeros;  ///< The standard form of the value 0 of each output.
  /// Whether the simulator takes a seed, reports variances, or has given two results at one point.
  bool is_stochastic = false;
  std::string noise_notice;  ///< A sentence that quotes those results, if no noise is declared.
  /// A point whose failure code may be a rare event of a stochastic simulator, or empty.
  Vector untested_code_point;

 private:
  void exclude(const JournalEntry& entry, std::string reason) {
    excluded.push_back({.id = entry.id,
                        .point = entry.point,
                        .outputs = entry.outputs,
                        .reason = std::move(reason)});
  }

  void sort_incomplete(const JournalEntry& entry, const OutputMap& map, Rows& partial_ids,
                       Rows& failed_ids) {
    if (has_usable_outputs(entry, map.size())) {
      partial_ids.push_back(entry.id);
    }
    if (entry.event == TrialEvent::failed) {
      failed_ids.push_back(entry.id);
      last_failure = entry.note;
    } else {
      ++incomplete_count;
    }
  }

  /// Sets `is_stochastic`, and flags the rows that a deterministic simulator contradicts.
  Flags screen_repeats(const ResultTable& complete, const NoiseDeclaration& declaration,
                       const OutputMap& map) {
    is_stochastic = declaration.takes_seed || (complete.noise.array() > 0).any();
    const std::vector<Rows> groups = group_rows_by_point(complete.points);
    if (declaration.is_deterministic && !is_stochastic) {
      return flag_contradicted_results(complete.points, complete.user_outputs, groups);
    }
    if (const auto [first, second, column] = find_disagreement(complete.user_outputs, groups);
        first >= 0 && !is_stochastic) {
      is_stochastic = true;
      noise_notice = fmt::format(
          " At {}, {} was {} and then {}, so the answer is for the mean outputs. If the simulator "
          "is deterministic and one of those is an accident, set noise to Noise::none.",
          to_string(get_row(complete.points, first)), map.get_outputs()[column].name,
          complete.user_outputs(first, column), complete.user_outputs(second, column));
    }
    return Flags(complete.size());
  }

  /// Every reading of a stochastic simulator is data, unless it is beyond any physical scale.
  Flags flag_failure_codes(const ResultTable& complete, const Flags& is_contradicted) {
    Rows rows = make_row_range(complete.size());
    erase_rows_if(rows, [&](Index row) { return is_contradicted[row] != 0; });
    const Matrix screened_points = take_rows(complete.points, rows);
    const Matrix values = take_rows(complete.user_outputs, rows);
    Flags is_screened_code(rows.size());
    for (Index column = 0; column < values.cols(); ++column) {
      mark_failure_codes(screened_points, get_column(values, column), is_screened_code);
    }
    Flags is_code(complete.size());
    IndexMap code_points;
    bool is_reproduced = false;
    for (Index k = 0; k < values.rows(); ++k) {
      const bool is_physical = values.row(k).cwiseAbs().maxCoeff() < unphysical_magnitude;
      is_code[rows[k]] = is_physical && is_stochastic ? char{0} : is_screened_code[k];
      if (is_code[rows[k]] != 0 && is_physical) {
        is_reproduced = !code_points.insert(compute_row_key(screened_points, k)) || is_reproduced;
        untested_code_point = get_row(screened_points, k);
      }
    }
    if (is_reproduced || !complete.noise.hasNaN()) {
      untested_code_point = {};
    }
    return is_code;
  }
};

}  // namespace nashkit::detail

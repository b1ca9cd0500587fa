#pragma once

#include <iterator>
#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/models/failure_codes.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <string>
#include <vector>

namespace nashkit::detail {

/// The history sorted into what the models learn from, with the outputs in standard form.
struct TrainingData {
  /// A result without variances of its own gets `default_noise`: one variance for each output, or
  /// one for all, which is NaN if the noise is unknown.
  TrainingData(const TrialHistory& history, Index dimension, const Vector& default_noise,
               const OutputMap& map) {
    const Flags is_code = find_failure_codes(history, dimension);
    Rows failed_ids;
    Index done_count = 0;
    for (const Index id : history.get_finished_ids()) {
      const JournalEntry& entry = history.get_entry(id);
      const bool done = entry.event == TrialEvent::done;
      if (done && is_code[done_count++] == 0) {
        row_of.insert(compute_point_key(entry.point), std::ssize(ids));
        ids.push_back(id);
      } else {
        failed_ids.push_back(id);
        last_failure =
            done ? "a failure code among the outputs " + to_string(entry.outputs) : entry.note;
      }
    }
    points = stack_field(history, ids, &JournalEntry::point, dimension);
    failed = stack_field(history, failed_ids, &JournalEntry::point, dimension);
    user_outputs = stack_field(history, ids, &JournalEntry::outputs, history.get_output_count());
    outputs = map.standardize(user_outputs);
    noise.resize(size(), history.get_output_count());
    for (Index row = 0; row < size(); ++row) {
      const Vector& own_noise = history.get_entry(ids[row]).noise;
      const Vector& variances = own_noise.size() > 0 ? own_noise : default_noise;
      for (Index k = 0; k < noise.cols(); ++k) {
        noise(row, k) = variances[variances.size() > 1 ? map.get_column(k) : 0];
      }
    }
  }

  [[nodiscard]] Index size() const { return points.rows(); }

  /// For each row, the first row with the same point.
  [[nodiscard]] Rows find_first_rows() const {
    Rows first(size());
    for (Index row = 0; row < size(); ++row) {
      first[row] = row_of.find(compute_row_key(points, row));
    }
    return first;
  }

  std::vector<Index> ids;  ///< The successes, in the order they were told.
  Matrix points;
  Matrix outputs;
  Matrix user_outputs;  ///< As the simulator gave them.

  Matrix noise;     ///< Known variances; NaN where there is none.
  IndexMap row_of;  ///< Each point's first row.
  Matrix failed;    ///< Points that failed or gave a failure code.
  std::string last_failure;

 private:
  /// A matrix with one row for each of `trial_ids`.
  [[gnu::noinline]] static Matrix stack_field(const TrialHistory& history, const Rows& trial_ids,
                                              Vector JournalEntry::* field, Index columns) {
    Matrix stacked(std::ssize(trial_ids), columns);
    for (Index row = 0; row < stacked.rows(); ++row) {
      const Vector& values = history.get_entry(trial_ids[row]).*field;
      for (Index column = 0; column < columns; ++column) {
        stacked(row, column) = values[column];
      }
    }
    return stacked;
  }

  /// One flag for each done trial.
  static Flags find_failure_codes(const TrialHistory& history, Index dimension) {
    Rows done = history.get_finished_ids();
    erase_rows_if(done, [&](Index id) { return history.get_entry(id).event != TrialEvent::done; });
    const Matrix all =
        stack_field(history, done, &JournalEntry::outputs, history.get_output_count());
    const Matrix done_points = stack_field(history, done, &JournalEntry::point, dimension);
    Flags is_code(done.size());
    for (Index output = 0; output < all.cols() && !done.empty(); ++output) {
      mark_failure_codes(done_points, get_column(all, output), is_code);
    }
    return is_code;
  }
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/search/models/output_data.hpp>
#include <nashkit/detail/search/models/output_fit.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <optional>
#include <tuple>

namespace nashkit::detail {

/// For each reading, its distance from both the median and its leave-one-out prediction, in
/// standard deviations of the other readings. The predictions are skipped if no score could reach
/// `least_score`. If that is 0, only the predictions count.
inline Eigen::ArrayXd score_anomalies(const SurrogateModel& surrogate, Index output,
                                      double least_score) {
  const Vector readings = get_column(surrogate.get_training_data().outputs, output);
  const double spread = compute_spread(readings);
  const auto count = static_cast<double>(readings.size());
  Vector sorted = readings;
  sort_values(sorted.data(), sorted.size());
  const Eigen::ArrayXd other_spreads =
      spread * (1 - ((readings.array() - readings.mean()) / spread).square() / (count - 1))
                   .max(epsilon)
                   .sqrt();
  Eigen::ArrayXd scores = (readings.array() - sorted[sorted.size() / 2]).abs() / other_spreads;
  if (scores.maxCoeff() < least_score) {
    return scores;
  }
  const Eigen::ArrayXd errors =
      (surrogate.predict_left_out(output)(0) - readings).array().abs() / other_spreads;
  return least_score > 0 ? scores.min(errors) : errors;
}

/// The training row to evaluate again, if only a repeat can tell whether an output is noisy. If any
/// reading is random, it is the one that the others predict worst.
inline std::optional<Index> select_noise_test(const SurrogateModel& surrogate) {
  const TrainingData& data = surrogate.get_training_data();
  const NoiseTestParameters& parameters = surrogate.get_parameters().model.noise_test;
  Rows result_counts(data.size());
  for (const Index row : data.find_first_rows()) {
    ++result_counts[row];
  }
  const bool is_reproducible =
      !data.is_stochastic && std::ranges::count_if(result_counts, [](Index count) {
                               return count > 1;
                             }) >= parameters.confirmation_count;
  Rows rows = make_row_range(data.size());
  erase_rows_if(rows, [&](Index row) {
    return result_counts[row] != 1 || !surrogate.get_space().contains(get_row(data.points, row)) ||
           surrogate.has_failed_at(compute_row_key(data.points, row));
  });
  // One repeat of a distinctive value settles an output.
  const auto count_distinctive = [&](Index row) {
    return std::ranges::count_if(make_row_range(data.outputs.cols()), [&](Index k) {
      const OutputData& other = surrogate.get_fit(k).data;
      return other.is_distinctive(other.data.values[row]);
    });
  };
  for (Index output = 0; output < data.outputs.cols() && !rows.empty(); ++output) {
    const OutputFit& fit = surrogate.get_fit(output);
    const bool is_undecided =
        fit.data.is_noise_unknown && fit.data.repeats == RepeatEvidence::inconclusive;
    if (fit.data.has_known_noise || fit.data.repeats == RepeatEvidence::noisy ||
        (!is_undecided && (is_reproducible || !fit.is_exact))) {
      continue;
    }
    const bool must_test = is_undecided && !fit.is_exact;
    const Eigen::ArrayXd scores =
        score_anomalies(surrogate, output, must_test ? 0 : parameters.least_anomaly_score);
    const Index worst = std::ranges::max(rows, {}, [&](Index row) { return scores[row]; });
    if (scores[worst] >= parameters.least_anomaly_score && !is_reproducible) {
      return worst;
    }
    if (must_test) {
      return std::ranges::max(
          rows, {}, [&](Index row) { return std::tuple{count_distinctive(row), scores[row]}; });
    }
  }
  return std::nullopt;
}

}  // namespace nashkit::detail

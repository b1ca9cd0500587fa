#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/gp/types.hpp>
#include <optional>
#include <vector>

namespace nashkit::detail {

/// What repeated evaluations say about the noise of an output.
enum class RepeatEvidence : std::uint8_t { inconclusive, exact, noisy };

/// The values at which an output saturates, such as the 0 of max(0, g). A censored reading there
/// only bounds the smooth function behind the output.
struct Saturation {
  double floor = -infinity;
  double ceiling = infinity;
  /// Whether readings there are censored. They are not if the output only touches its limit, on
  /// whole faces of the box.
  bool is_censored = false;
  bool is_flag = false;  ///< The output takes no value between the two.

  [[nodiscard]] bool contains(double value) const { return value <= floor || value >= ceiling; }

  [[nodiscard]] bool exists() const { return floor > -infinity || ceiling < infinity; }
};

/// One output's observations, at points of the unit cube.
struct OutputData {
  /// The given rows of `training_data`. A transform must be defined at `reference`, if it is given.
  OutputData(const SearchSpace& space, const TrainingData& training_data, Index output,
             const Rows& rows, std::optional<double> reference_value)
      : data{.points = space.to_unit_rows(take_rows(training_data.points, rows)),
             .values = take_rows(get_column(training_data.outputs, output), rows),
             .noise_variances = take_rows(get_column(training_data.noise, output), rows)},
        reference{reference_value},
        groups{group_equal_rows(data.points)} {
    for (double& variance : data.noise_variances) {
      is_noise_unknown = is_noise_unknown || std::isnan(variance);
      variance = std::isnan(variance) ? 0 : variance;
    }
    for (double& value : data.values) {
      constexpr double max_magnitude = 1e120;  // so that squares do not overflow
      value = std::clamp(value, -max_magnitude, max_magnitude);
    }
    has_known_noise = data.noise_variances.maxCoeff() > 0;
    distinct_values_.resize(std::ssize(groups));
    for (Index k = 0; k < distinct_values_.size(); ++k) {
      distinct_values_[k] = data.values[groups[k].front()];
    }
    sort_values(distinct_values_.data(), distinct_values_.size());
    repeats = weigh_repeats();
    if (!has_known_noise) {
      find_saturation();
    }
  }

  /// Whether the readings are exact, by declaration or by repeats.
  [[nodiscard]] bool is_known_exact() const {
    return !has_known_noise && repeats != RepeatEvidence::noisy &&
           (!is_noise_unknown || repeats == RepeatEvidence::exact);
  }

  /// Whether a repeat that gives this value again is no coincidence.
  [[nodiscard]] bool is_distinctive(double value) const {
    const Index count = count_points(value);
    return value != std::round(value) && (count == 1 || count == distinct_values_.size());
  }

  /// The spacing of an output that takes only a few values, such as a count; else 0.
  [[nodiscard]] double compute_quantum() const {
    double quantum = infinity;
    bool is_whole = true;
    for (Index k = 0; k < distinct_values_.size(); ++k) {
      const double step = k > 0 ? distinct_values_[k] - distinct_values_[k - 1] : 0;
      quantum = step > 0 ? std::min(quantum, step) : quantum;
      is_whole = is_whole && distinct_values_[k] == std::round(distinct_values_[k]);
    }
    return saturation.is_flag ? quantum : static_cast<double>(is_whole);
  }

  Observations data;
  std::optional<double> reference;
  double efficient_range = 0;  ///< Of a plain objective over the efficient readings; else 0.
  std::vector<Rows> groups;    ///< The rows of each distinct point.
  bool is_noise_unknown = false;
  bool has_known_noise = false;
  RepeatEvidence repeats = RepeatEvidence::inconclusive;
  Saturation saturation;

 private:
  /// The number of distinct points whose first reading is `value`.
  [[nodiscard]] Index count_points(double value) const {
    return std::count(distinct_values_.data(), distinct_values_.data() + distinct_values_.size(),
                      value);
  }

  /// Counts and flags agree by chance, so it takes several equal repeats to show them exact.
  [[nodiscard]] RepeatEvidence weigh_repeats() const {
    constexpr double significance = 0.02;
    double coincidence = 1;
    for (const Rows& group : groups) {
      const double value = data.values[group.front()];
      for (Index k = 1; k < std::ssize(group); ++k) {
        if (data.values[group[k]] != value) {
          return RepeatEvidence::noisy;
        }
        const double share =
            static_cast<double>(count_points(value)) / static_cast<double>(groups.size());
        // The standard deviation of a count is about its square root.
        const double count_share = 0.5 / std::sqrt(std::max(std::abs(value), 1.0));
        coincidence *=
            is_distinctive(value)
                ? 0
                : std::min(std::max(share, value == std::round(value) ? count_share : 0), 0.6);
      }
    }
    return coincidence < significance ? RepeatEvidence::exact : RepeatEvidence::inconclusive;
  }

  /// An end of the range is a saturation if it is 0, or if it alone is shared by several points.
  /// Values within rounding error of 0, such as cos(pi / 2), become 0.
  void find_saturation() {
    const Index count = distinct_values_.size();
    const double rounding = 1e-13 * std::max(std::abs(distinct_values_[count / 4]),
                                             std::abs(distinct_values_[3 * count / 4]));
    for (Vector* values : {&data.values, &distinct_values_}) {
      for (double& value : *values) {
        value = std::abs(value) < rounding ? 0 : value;
      }
    }
    const double lowest = data.values.minCoeff();
    const double highest = data.values.maxCoeff();
    if (lowest == highest || count < 4) {
      return;
    }
    const Index low_count = count_points(lowest);
    const Index high_count = count_points(highest);
    if (low_count + high_count == count) {
      saturation = {.floor = lowest, .ceiling = highest, .is_censored = true, .is_flag = true};
      return;
    }
    Index inner_ties = 0;
    for (Index k = low_count + 1; k < count - high_count; ++k) {
      inner_ties += distinct_values_[k] == distinct_values_[k - 1] ? 1 : 0;
    }
    const auto saturates = [&](double value, Index ties) {
      return value == 0 || ties > 2 + 2 * inner_ties;
    };
    saturation.floor = saturates(lowest, low_count) ? lowest : -infinity;
    saturation.ceiling = saturates(highest, high_count) ? highest : infinity;
    saturation.is_censored = saturation.exists() && !saturates_on_faces_only();
  }

  /// Whether each saturated reading lies on a face of the cube that has no other kind of reading.
  [[nodiscard]] bool saturates_on_faces_only() const {
    const auto is_saturated = [this](Index row) { return saturation.contains(data.values[row]); };
    Rows unexplained = make_row_range(data.values.size());
    erase_rows_if(unexplained, [&](Index row) { return !is_saturated(row); });
    for (Index j = 0; j < data.points.cols(); ++j) {
      for (const double bound : {0.0, 1.0}) {
        Rows face = make_row_range(data.values.size());
        erase_rows_if(face, [&](Index row) { return data.points(row, j) != bound; });
        if (std::ranges::all_of(face, is_saturated)) {
          erase_rows_if(unexplained, [&](Index row) { return data.points(row, j) == bound; });
        }
      }
    }
    return unexplained.empty();
  }

  Vector distinct_values_;  // the first reading at each distinct point, in ascending order
};

/// The given rows of `data`.
inline Observations take_observations(const Observations& data, const Rows& rows) {
  return {.points = take_rows(data.points, rows),
          .values = take_rows(data.values, rows),
          .noise_variances = take_rows(data.noise_variances, rows)};
}

}  // namespace nashkit::detail

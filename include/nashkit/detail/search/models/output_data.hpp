#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/search/models/failure_codes.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/detail/search/parameters.hpp>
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

/// A power of two near the magnitude of the finite `values` if their squares could overflow or
/// underflow, and otherwise 1.
inline double find_output_unit(const Vector& values) {
  constexpr int exponent_step = 100;
  Vector magnitudes = values.cwiseAbs();
  sort_values(magnitudes.data(), magnitudes.size());
  const double largest = magnitudes[magnitudes.size() - 1];
  const double typical =
      largest < 1 ? largest : std::max(magnitudes[(magnitudes.size() - 1) / 2], 1.0);
  return typical == 0 ? 1 : std::ldexp(1, std::ilogb(typical) / exponent_step * exponent_step);
}

/// One output of the first `count` complete results, and of the partial results that have it.
struct OutputSource {
  const SearchSpace* space;
  const ModelParameters* parameters;
  const TrainingData* training_data;
  Index output;
  Index count;
  std::optional<double>
      reference{};             ///< A target or a limit, at which a transform must be defined.
  double efficient_range = 0;  ///< Of a plain objective over the efficient readings; else 0.
};

/// One output's observations at points of the unit cube, divided by `unit`. The first rows are
/// those of the training data.
struct OutputData {
  explicit OutputData(const OutputSource& source)
      : unit{find_output_unit(get_column(source.training_data->outputs, source.output))},
        zero{source.training_data->zeros[source.output] / unit},
        efficient_range{source.efficient_range / unit},
        data{.points = Matrix(0, source.space->get_dimension())} {
    if (source.reference) {
      reference = *source.reference / unit;
    }
    const ResultTable& partial = source.training_data->partial;
    Rows partial_rows = make_row_range(partial.size());
    erase_rows_if(partial_rows, [&](Index row) {
      return !(std::abs(partial.outputs(row, source.output) / unit) < unphysical_magnitude);
    });
    append(source, *source.training_data, make_row_range(source.count));
    append(source, partial, partial_rows);
    groups = group_equal_rows(data.points);
    for (double& variance : data.noise_variances) {
      is_noise_unknown = is_noise_unknown || std::isnan(variance);
      is_variance_reported.push_back(std::isnan(variance) ? 0 : 1);
      variance = std::isnan(variance) ? 0 : variance / unit / unit;
    }
    constexpr double max_magnitude = 1e120;  // so that squares do not overflow
    data.values = (data.values / unit).cwiseMax(-max_magnitude).cwiseMin(max_magnitude);
    has_known_noise = data.noise_variances.maxCoeff() > 0;
    distinct_values_.resize(std::ssize(groups));
    for (Index k = 0; k < distinct_values_.size(); ++k) {
      distinct_values_[k] = data.values[groups[k].front()];
    }
    sort_values(distinct_values_.data(), distinct_values_.size());
    const NoiseTestParameters& parameters = source.parameters->noise_test;
    is_tied_table = source.space->get_player_count() > 0 && source.space->is_enumerated() &&
                    has_frequent_ties(parameters.least_tie_share);
    repeats = weigh_repeats(parameters);
    informative_rows = make_row_range(data.values.size());
    if (source.training_data->is_stochastic && is_known_exact()) {
      informative_rows.resize(groups.size());
      std::ranges::transform(groups, informative_rows.begin(),
                             [](const Rows& group) { return group.front(); });
    }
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
    return !is_tied_table && value != std::round(value) &&
           (count == 1 || count == distinct_values_.size());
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

  double unit;
  double zero;                      ///< The simulator's value 0.
  std::optional<double> reference;  ///< As in `OutputSource`.
  double efficient_range;           ///< Likewise.
  Observations data;
  Flags is_variance_reported;
  std::vector<Rows> groups;  ///< The rows of each distinct point.
  /// The rows of a warped process. They omit the repeats that a stochastic simulator gives of an
  /// exact output, which may be thousands.
  Rows informative_rows;
  /// The output is a cost of a finite game, and many joint strategies share their values. Such a
  /// table need not be smooth, so only repeats tell whether it is random.
  bool is_tied_table = false;
  bool is_noise_unknown = false;
  bool has_known_noise = false;
  RepeatEvidence repeats = RepeatEvidence::inconclusive;
  Saturation saturation;

 private:
  void append(const OutputSource& source, const ResultTable& table, const Rows& rows) {
    extend_rows(data.points, source.space->to_unit_rows(take_rows(table.points, rows)));
    extend_rows(data.values, take_rows(get_column(table.outputs, source.output), rows));
    extend_rows(data.noise_variances, take_rows(get_column(table.noise, source.output), rows));
  }

  /// Whether at least `least_share` of the points, but not all, repeat the value of two others.
  [[nodiscard]] bool has_frequent_ties(double least_share) const {
    const Index span = std::max<Index>(distinct_values_.size() - 2, 0);
    const Index tie_count =
        (distinct_values_.head(span).array() == distinct_values_.tail(span).array()).count();
    return !is_constant(distinct_values_) &&
           static_cast<double>(tie_count) >=
               least_share * static_cast<double>(distinct_values_.size());
  }

  /// The number of distinct points whose first reading is `value`.
  [[nodiscard]] Index count_points(double value) const {
    return std::count(distinct_values_.data(), distinct_values_.data() + distinct_values_.size(),
                      value);
  }

  /// Counts and flags agree by chance, so it takes several equal repeats to show them exact.
  [[nodiscard]] RepeatEvidence weigh_repeats(const NoiseTestParameters& parameters) const {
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
        const double chance =
            is_tied_table ? 1 : std::max(share, value == std::round(value) ? count_share : 0);
        coincidence *= is_distinctive(value) ? 0 : std::min(chance, parameters.max_coincidence);
      }
    }
    return coincidence < parameters.significance ? RepeatEvidence::exact
                                                 : RepeatEvidence::inconclusive;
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

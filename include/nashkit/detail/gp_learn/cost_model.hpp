#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/clipping_level.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/gp/fit.hpp>
#include <nashkit/gp/kernels.hpp>
#include <nashkit/gp/process.hpp>
#include <nashkit/gp/types.hpp>
#include <string_view>

namespace nashkit::detail {

/// A matrix or vector that is saved with its shape, so that loading may resize it.
template <class Dense>
struct ShapedField {
  void serialize(Archive& archive) {
    Index rows = values.rows();
    Index columns = values.cols();
    archive(rows, columns);
    constexpr bool is_vector = Dense::IsVectorAtCompileTime;
    check_range("a saved row count", rows, 0, max_size);
    check_range("a saved column count", columns, is_vector ? 1 : 0, is_vector ? 1 : max_size);
    values.resize(rows, columns);
    archive(values);
  }

  Dense& values;
  Index max_size;
};

template <class Dense>
void serialize_with_shape(Archive& archive, std::string_view name, Dense& values, Index max_size) {
  ShapedField<Dense> field{.values = values, .max_size = max_size};
  archive.field(name, field);
}

/// A Gaussian process of a cost that takes a bounded time for each observation, however many there
/// are. It is conditioned on weighted points, of which the closest two merge when there are too
/// many. Its hyperparameters are fitted to the latest observations.
class CostModel {
 public:
  static constexpr Index capacity = 128;
  static constexpr Index max_inputs = 200;

  [[nodiscard]] bool is_fitted() const { return parameters_.length_scales.size() > 0; }

  /// The inputs of the observation `age` rounds before the latest, for `age` < `capacity`.
  [[nodiscard]] Vector get_recent_inputs(Index age) const {
    return recent_.points.row((count_ - 1 - age) % capacity);
  }

  [[nodiscard]] Index get_count() const { return count_; }
  [[nodiscard]] Index count_clipped_readings() const { return clipped_count_; }

  /// An observation's weight is multiplied by `retention` in each later round.
  void add(const Vector& inputs, double reading, double retention) {
    const double cost = count_ < first_fit_count ? reading : clip(reading, retention);
    store(recent_, count_++ % capacity, inputs, cost);
    weights_ *= retention;
    store(merged_, weights_.size(), inputs, cost);
    weights_.conservativeResize(weights_.size() + 1);
    weights_[weights_.size() - 1] = 1;
    if (count_ == first_fit_count) {
      clip_first_costs();
    }
    if (count_ >= next_fit_) {
      parameters_ = fit(recent_, {.tolerance = fit_tolerance}).hyperparameters();
      next_fit_ = count_ + std::clamp<Index>(count_ / refit_divisor, 1, capacity);
    }
    if (weights_.size() > capacity) {
      merge_closest_pair();
    }
  }

  [[nodiscard]] GaussianProcess condition() const {
    Observations data = merged_;
    data.noise_variances =
        parameters_.noise_variance * weights_.cwiseMax(min_weight).cwiseInverse();
    return {data,
            Radial<Matern52>{},
            {.length_scales = parameters_.length_scales,
             .variance = parameters_.variance,
             .noise_variance = nugget * parameters_.variance}};
  }

  void serialize(Archive& archive) {
    serialize_with_shape(archive, "recent_points", recent_.points, max_inputs);
    serialize_with_shape(archive, "recent_values", recent_.values, max_inputs);
    serialize_with_shape(archive, "merged_points", merged_.points, max_inputs);
    serialize_with_shape(archive, "merged_values", merged_.values, max_inputs);
    serialize_with_shape(archive, "weights", weights_, max_inputs);
    serialize_with_shape(archive, "length_scales", parameters_.length_scales, max_inputs);
    archive.field("variance", parameters_.variance);
    archive.field("noise_variance", parameters_.noise_variance);
    archive.field("count", count_);
    archive.field("next_fit", next_fit_);
    archive.field("clipping_level", level_);
    archive.field("clipped_count", clipped_count_);
  }

 private:
  static constexpr double fit_tolerance = 0.05;
  static constexpr double nugget = 1e-8;
  static constexpr double min_weight = 1e-6;
  static constexpr Index first_fit_count = 4;
  static constexpr Index refit_divisor = 3;  // refit when the count has grown by a third

  static constexpr double clipping_headroom = 4;

  [[nodiscard]] double compute_median() const {
    Vector values = recent_.values;
    std::ranges::nth_element(values, values.begin() + values.size() / 2);
    return values[values.size() / 2];
  }

  /// Brings a cost within the clipping level of the recent median.
  double clip(double cost, double retention) {
    const double median = compute_median();
    level_.record(std::abs(cost - median), retention);
    return clamp_to_level(cost, median);
  }

  double clamp_to_level(double cost, double median) {
    const double limit = clipping_headroom * level_.get_level();
    const double clipped = std::clamp(cost, median - limit, median + limit);
    clipped_count_ += clipped == cost ? 0 : 1;
    return clipped;
  }

  /// The costs before the first fit set the level together.
  void clip_first_costs() {
    const double median = compute_median();
    for (const double cost : recent_.values) {
      level_.record(std::abs(cost - median), 1);
    }
    for (double& cost : recent_.values) {
      cost = clamp_to_level(cost, median);
    }
    merged_.values = recent_.values;
  }

  /// Appends a row if `row` equals the row count.
  static void store(Observations& data, Index row, const Vector& inputs, double cost) {
    data.points.conservativeResize(std::max(data.points.rows(), row + 1), inputs.size());
    data.values.conservativeResize(data.points.rows());
    data.points.row(row) = inputs;
    data.values[row] = cost;
  }

  /// Merges the pair that minimises the squared distance, in length scales, times the smaller
  /// weight.
  void merge_closest_pair() {
    const Matrix scaled = merged_.points * parameters_.length_scales.cwiseInverse().asDiagonal();
    Index kept = 0;
    Index removed = 1;
    double min_loss = infinity;
    for (Index second = 1; second < scaled.rows(); ++second) {
      const Eigen::ArrayXd distances =
          compute_distances(scaled.topRows(second), get_row(scaled, second));
      for (Index first = 0; first < second; ++first) {
        if (const double loss =
                distances[first] * distances[first] * std::min(weights_[first], weights_[second]);
            loss < min_loss) {
          min_loss = loss;
          kept = first;
          removed = second;
        }
      }
    }
    const double removed_fraction = weights_[removed] / (weights_[kept] + weights_[removed]);
    const Vector point = get_row(merged_.points, kept);
    store(merged_, kept, point + removed_fraction * (get_row(merged_.points, removed) - point),
          std::lerp(merged_.values[kept], merged_.values[removed], removed_fraction));
    weights_[kept] += weights_[removed];
    Rows rows = make_row_range(weights_.size());
    rows.erase(rows.begin() + removed);
    merged_ = {.points = take_rows(merged_.points, rows),
               .values = take_rows(merged_.values, rows)};
    weights_ = take_rows(weights_, rows);
  }

  Observations recent_;  // a ring buffer
  Observations merged_;
  Vector weights_;
  Hyperparameters parameters_;
  Index count_ = 0;
  Index next_fit_ = first_fit_count;
  ClippingLevel level_;
  Index clipped_count_ = 0;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/models/cost_link.hpp>
#include <nashkit/detail/search/models/output_model.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/extreme_point_finder.hpp>
#include <nashkit/gp/prediction.hpp>
#include <numbers>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// A growing set of thousands of points, too many for joint sample paths, with approximate samples
/// in their place. Sample s is mean(x) + deviation(x) g_s(x), where g_s is a smooth random field of
/// variance 1: its marginals are exact and its correlations approximate. Sample 0 is the mean.
/// These samples only select the points of the `CandidateSet`.
class CandidatePool {
 public:
  static constexpr Index sample_count = 33;

  CandidatePool(const SurrogateModel& surrogate, Random& random, ThreadPool& threads)
      : surrogate_{&surrogate},
        threads_{&threads},
        points_(0, surrogate.space().dimension()),
        means_(0, surrogate.outputs()),
        deviations_(0, surrogate.outputs()),
        confidence_{.deviations = Eigen::MatrixXf(0, surrogate.objectives()),
                    .ranges = Eigen::ArrayXf(surrogate.objectives()),
                    .anchors = std::vector<Rows>(
                        surrogate.space().complete() ? 0 : surrogate.objectives())},
        fields_(0, waves),
        frequencies_(waves, points_.cols()),
        phases_(waves),
        mixture_(waves, waves) {
    for (Index k = 0; k < surrogate.objectives(); ++k) {
      confidence_.ranges[k] = surrogate.model(k).get_efficient_range();
    }
    // The posterior's errors change sign at about the spacing of the observations.
    const auto dimension = static_cast<double>(points_.cols());
    const double frequency =
        2 * std::pow(surrogate.training_data().size(), 1 / dimension) / std::sqrt(dimension);
    for (Index wave = 0; wave < waves; ++wave) {
      for (Index j = 0; j < frequencies_.cols(); ++j) {
        frequencies_(wave, j) = static_cast<float>(frequency * random.normal());
      }
      for (Index j = 0; j < waves; ++j) {
        mixture_(wave, j) = static_cast<float>(std::sqrt(2.0 / waves) * random.normal());
      }
      phases_[wave] = static_cast<float>(2 * std::numbers::pi * random.uniform());
    }
  }

  [[nodiscard]] const SurrogateModel& surrogate() const { return *surrogate_; }
  [[nodiscard]] const SearchSpace& space() const { return surrogate_->space(); }
  [[nodiscard]] const Matrix& points() const { return points_; }
  [[nodiscard]] Index size() const { return points_.rows(); }
  [[nodiscard]] Vector point(Index row) const { return get_row(points_, row); }

  [[nodiscard]] const RowConfidence& get_confidence() const { return confidence_; }

  void add_best_corner(Index row) { confidence_.best_corners.push_back(row); }

  void add_anchor(Index objective, Index row) {
    if (Rows& rows = confidence_.anchors[objective]; !std::ranges::contains(rows, row)) {
      rows.push_back(row);
    }
  }

  /// On the standard scale, as is the deviation.
  [[nodiscard]] float get_mean(Index row, Index output) const { return means_(row, output); }
  [[nodiscard]] float get_deviation(Index row, Index output) const {
    return deviations_(row, output);
  }

  /// For each row, the sum of the outputs' latent variances.
  [[nodiscard]] Eigen::ArrayXf compute_total_variances() const {
    Eigen::ArrayXf sums = make_float_array(size(), 0);
    for (Index output = 0; output < deviations_.cols(); ++output) {
      add_squares(sums.data(), size(), get_column_data(deviations_, output));
    }
    return sums;
  }

  /// The row of a point, or -1.
  [[nodiscard]] Index find(const Vector& point) const { return row_of_.find(point_key(point)); }

  /// Adds the space's uniform sample, or half of it, and returns its distinct rows.
  Rows add_sample(bool is_dense) {
    const Index count = space().sample().rows();
    const bool is_whole = space().complete() || is_dense;
    const Matrix points =
        take_rows(space().sample(), make_row_range(is_whole ? count : (count + 1) / 2));
    const Index first = size();
    add_feasible(points);
    Rows rows = make_row_range(size());
    rows.erase(rows.begin(), rows.begin() + first);
    return rows;
  }

  /// Adds the evaluated points that belong to the space, and returns their rows, latest first.
  Rows add_evaluated() {
    std::vector<Vector> inside;
    const Matrix& evaluated = surrogate_->training_data().points;
    for (Index row = evaluated.rows() - 1; row >= 0; --row) {
      if (Vector point = get_row(evaluated, row); space().contains(point)) {
        inside.push_back(std::move(point));
      }
    }
    return add(std::move(inside));
  }

  /// Those of `rows` that have been evaluated, in order.
  [[nodiscard]] Rows filter_evaluated(Rows rows) const {
    erase_rows_if(rows, [&](Index row) {
      return !surrogate_->training_data().row_of.contains(row_key(points_, row));
    });
    return rows;
  }

  /// Adds the points that are feasible and likely to run, and returns their rows.
  Rows add(std::vector<Vector> candidates) {
    std::vector<Vector> points;
    for (Vector& point : candidates) {
      if (space().feasible(point)) {
        points.push_back(std::move(point));
      }
    }
    add_feasible(stack_rows(points, points_.cols()));
    Rows rows;
    for (const Vector& point : points) {
      if (const Index row = find(point); row >= 0) {
        rows.push_back(row);
      }
    }
    return rows;
  }

  /// It is valid until the pool grows.
  [[nodiscard]] CostTable table(Index sample) const {
    CostTable table = surrogate_->make_table(confidence_);
    table.caution = ExtremePointFinder::get_caution(sample - 1);
    std::copy_n(means_.data(), means_.size(), table.values.data());
    // Approximate samples come in opposite pairs, and each output reads a different field.
    const float sign = sample % 2 == 0 ? 1 : -1;
    for (Index output = 0; output < means_.cols() && sample > 0; ++output) {
      const Index field = ((sample - 1) / 2 + 7 * output) % waves;
      transform_entries(
          table.get_costs(output), size(),
          [sign](auto mean, auto deviation, auto value) { return mean + sign * deviation * value; },
          get_column_data(means_, output), get_column_data(deviations_, output),
          get_column_data(fields_, field));
    }
    surrogate_->link(table);
    return table;
  }

 private:
  static constexpr Index waves = 32;

  void add_feasible(const Matrix& points) {
    const Vector success = surrogate_->predict_usability(points);
    Rows fresh;
    for (Index row = 0; row < points.rows(); ++row) {
      if (success[row] >= 0.5 && row_of_.insert(row_key(points, row), size() + std::ssize(fresh))) {
        fresh.push_back(row);
      }
    }
    if (!fresh.empty()) {
      append(take_rows(points, fresh));
    }
  }

  /// The values of the random fields at points of the unit cube: mixtures of cosine waves.
  [[nodiscard]] Eigen::MatrixXf compute_fields(const Matrix& unit) const {
    Eigen::MatrixXf coordinates(unit.rows(), unit.cols());
    std::copy_n(unit.data(), unit.size(), coordinates.data());
    Eigen::MatrixXf angles = make_zero_matrix<float>(unit.rows(), waves);
    add_product<float>(angles, coordinates, frequencies_, 1);
    for (Index wave = 0; wave < waves; ++wave) {
      float* column = get_column_data(angles, wave);
      transform_entries(
          column, unit.rows(), [phase = phases_[wave]](auto x) { return x + phase; }, column);
    }
    auto cosines = Eigen::ArrayXf::Map(angles.data(), angles.size());
    cosines = cosines.cos();
    Eigen::MatrixXf fields = make_zero_matrix<float>(unit.rows(), waves);
    add_product<float>(fields, angles, mixture_, 1);
    return fields;
  }

  void append(const Matrix& points) {
    const Index count = points.rows();
    const Matrix unit = space().to_unit_rows(points);
    const Rows observations = surrogate_->find_observations(points);
    Eigen::MatrixXf means(count, means_.cols());
    Eigen::MatrixXf deviations(count, means_.cols());
    Eigen::MatrixXf cost_deviations(count, surrogate_->objectives());
    threads_->for_each(means_.cols(), [&](Index output, Index) {
      const OutputModel& model = surrogate_->model(output);
      const CostLink& link = model.get_link();
      const Prediction latent = model.predict(unit);
      for (Index row = 0; row < count; ++row) {
        const double reading = model.get_reading(observations[row]);
        const bool is_read = !std::isnan(reading);
        means(row, output) =
            is_read ? link.standardize_reading(reading) : link.to_standard(latent.mean[row]);
        deviations(row, output) =
            is_read ? 0
                    : static_cast<float>(std::sqrt(latent.variance[row]) / link.get_latent_unit());
      }
      if (output < cost_deviations.cols()) {
        link.compute_cost_deviations(get_column_data(cost_deviations, output), count,
                                     get_column_data(means, output),
                                     get_column_data(deviations, output));
      }
    });
    append_matrix_rows(points_, points);
    append_matrix_rows(means_, means);
    append_matrix_rows(deviations_, deviations);
    // A constraint adds to the doubt only where it may be violated.
    Eigen::ArrayXf doubts = make_float_array(count, 0);
    for (Index k = 0; k < means.cols(); ++k) {
      for (Index row = 0; row < count; ++row) {
        const float doubt =
            k < cost_deviations.cols()
                ? cost_deviations(row, k) / confidence_.ranges[k]
                : std::min(deviations(row, k), means(row, k) + 2 * deviations(row, k));
        doubts[row] = observations[row] >= 0 ? 0 : std::max(doubts[row], doubt);
      }
    }
    append_matrix_rows(confidence_.deviations, cost_deviations);
    append_matrix_rows(confidence_.doubts, doubts);
    append_matrix_rows(fields_, compute_fields(unit));
  }

  const SurrogateModel* surrogate_;
  ThreadPool* threads_;
  Matrix points_;
  Eigen::MatrixXf means_;  // standard, as are the deviations
  Eigen::MatrixXf deviations_;
  RowConfidence confidence_;
  Eigen::MatrixXf fields_;
  Eigen::MatrixXf frequencies_;
  Eigen::ArrayXf phases_;
  Eigen::MatrixXf mixture_;
  IndexMap row_of_;
};

/// A point of the space near a given one. In many dimensions only some variables move, since a move
/// in all of them is rarely an improvement. No label is nearer than another, so a categorical
/// variable is drawn afresh, with a probability that grows with `radius`.
inline Vector perturb_point(const SurrogateModel& surrogate, const Vector& point, double radius,
                            Random& random) {
  Vector coordinates = surrogate.to_coordinates(point);
  for (Index j = 0; j < coordinates.size(); ++j) {
    if (!surrogate.space().axes()[j].is_categorical()) {
      coordinates[j] += random.below(coordinates.size()) < 6 ? radius * random.normal() : 0;
    } else if (random.uniform() < std::sqrt(radius)) {
      coordinates[j] = random.uniform();
    }
  }
  return surrogate.to_point(coordinates);
}

}  // namespace nashkit::detail

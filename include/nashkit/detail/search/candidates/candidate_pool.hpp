#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/numerics/dense.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/extreme_point_finder.hpp>
#include <nashkit/gp/types.hpp>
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
        points_(0, surrogate.get_space().get_dimension()),
        means_(0, surrogate.get_output_count()),
        deviations_(0, surrogate.get_output_count()),
        confidence_{.deviations = Eigen::MatrixXf(0, surrogate.get_objective_count()),
                    .ranges = Eigen::ArrayXf(surrogate.get_objective_count()),
                    .anchors = std::vector<Rows>(surrogate.get_space().is_enumerated() ||
                                                         !get_parameters().uses_anchors
                                                     ? 0
                                                     : surrogate.get_objective_count())},
        fields_(0, wave_count),
        frequencies_(wave_count, points_.cols()),
        phases_(wave_count),
        mixture_(wave_count, wave_count) {
    for (Index k = 0; k < surrogate.get_objective_count(); ++k) {
      confidence_.ranges[k] = surrogate.get_traits(k).efficient_range;
      if (surrogate.get_traits(k).is_noisy) {
        confidence_.is_noisy.resize(surrogate.get_objective_count());
        confidence_.is_noisy[k] = 1;
      }
    }
    // The posterior's errors change sign at about the spacing of the observations.
    const auto dimension = static_cast<double>(points_.cols());
    const double frequency =
        2 * std::pow(surrogate.get_training_data().size(), 1 / dimension) / std::sqrt(dimension);
    for (Index wave = 0; wave < wave_count; ++wave) {
      for (Index j = 0; j < frequencies_.cols(); ++j) {
        frequencies_(wave, j) = static_cast<float>(frequency * random.normal());
      }
      for (Index j = 0; j < wave_count; ++j) {
        mixture_(wave, j) = static_cast<float>(std::sqrt(2.0 / wave_count) * random.normal());
      }
      phases_[wave] = static_cast<float>(2 * std::numbers::pi * random.uniform());
    }
  }

  [[nodiscard]] const SurrogateModel& get_surrogate() const { return *surrogate_; }
  [[nodiscard]] const CandidateParameters& get_parameters() const {
    return surrogate_->get_parameters().candidates;
  }
  [[nodiscard]] const SearchSpace& get_space() const { return surrogate_->get_space(); }
  [[nodiscard]] const Matrix& get_points() const { return points_; }
  [[nodiscard]] Index size() const { return points_.rows(); }
  [[nodiscard]] Vector get_point(Index row) const { return get_row(points_, row); }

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
    return deviations_.rowwise().squaredNorm();
  }

  /// The row of a point, or -1.
  [[nodiscard]] Index find(const Vector& point) const {
    return row_of_.find(compute_point_key(point));
  }

  /// Adds the space's uniform sample, or half of it, and returns its distinct rows.
  Rows add_sample(bool is_dense) {
    const Index count = get_space().get_sample().rows();
    const bool is_whole = get_space().is_enumerated() || is_dense;
    const Matrix points =
        take_rows(get_space().get_sample(), make_row_range(is_whole ? count : (count + 1) / 2));
    const Index first = size();
    add_feasible(points);
    Rows rows = make_row_range(size());
    rows.erase(rows.begin(), rows.begin() + first);
    return rows;
  }

  /// Adds the evaluated points that belong to the space, and returns their rows, latest first.
  Rows add_evaluated() {
    std::vector<Vector> inside;
    const Matrix& evaluated = surrogate_->get_training_data().points;
    for (Index row = evaluated.rows() - 1; row >= 0; --row) {
      if (Vector point = get_row(evaluated, row); get_space().contains(point)) {
        inside.push_back(std::move(point));
      }
    }
    return add(std::move(inside));
  }

  /// Those of `rows` that have been evaluated, in order.
  [[nodiscard]] Rows filter_evaluated(Rows rows) const {
    erase_rows_if(rows, [&](Index row) {
      return !surrogate_->get_training_data().row_of.contains(compute_row_key(points_, row));
    });
    return rows;
  }

  /// Adds the points that are feasible and likely to run, and returns their rows.
  Rows add(std::vector<Vector> candidates) {
    std::vector<Vector> points;
    for (Vector& point : candidates) {
      if (get_space().is_feasible(point)) {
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
  [[nodiscard]] CostTable make_table(Index sample) const {
    CostTable table = surrogate_->make_table(confidence_);
    table.dominance_tolerance_scale = get_parameters().dominance_tolerance_scale *
                                      ExtremePointFinder::get_tolerance_scale(sample - 1);
    table.values = means_;
    // Approximate samples come in opposite pairs, and each output reads a different field.
    const float sign = sample % 2 == 0 ? 1 : -1;
    for (Index output = 0; output < means_.cols() && sample > 0; ++output) {
      const Index field = ((sample - 1) / 2 + 7 * output) % wave_count;
      table.values.col(output) += sign * deviations_.col(output).cwiseProduct(fields_.col(field));
    }
    surrogate_->convert_to_costs(table);
    return table;
  }

 private:
  static constexpr Index wave_count = 32;

  void add_feasible(const Matrix& points) {
    const Eigen::ArrayX<bool> is_usable = surrogate_->predict_usable(points);
    Rows new_rows;
    for (Index row = 0; row < points.rows(); ++row) {
      if (is_usable[row] &&
          row_of_.insert(compute_row_key(points, row), size() + std::ssize(new_rows))) {
        new_rows.push_back(row);
      }
    }
    if (!new_rows.empty()) {
      append(take_rows(points, new_rows));
    }
  }

  /// The values of the random fields at points of the unit cube: mixtures of cosine waves.
  [[nodiscard]] Eigen::MatrixXf compute_fields(const Matrix& unit) const {
    Eigen::MatrixXf angles = phases_.matrix().transpose().replicate(unit.rows(), 1);
    add_product<float>(angles, Eigen::MatrixXf{unit.cast<float>()}, frequencies_, 1);
    angles = angles.array().cos();
    Eigen::MatrixXf fields = Eigen::MatrixXf::Zero(unit.rows(), wave_count);
    add_product<float>(fields, angles, mixture_, 1);
    return fields;
  }

  void append(const Matrix& points) {
    const Index count = points.rows();
    const QueryPoints query = surrogate_->make_query(points);
    Eigen::MatrixXf means(count, means_.cols());
    Eigen::MatrixXf deviations(count, means_.cols());
    Eigen::MatrixXf cost_deviations(count, surrogate_->get_objective_count());
    threads_->for_each(means_.cols(), [&](Index output, Index) {
      const StandardPrediction prediction = surrogate_->predict(output, query);
      means.col(output) = prediction.mean;
      deviations.col(output) = prediction.deviation;
      if (output < cost_deviations.cols()) {
        cost_deviations.col(output) = surrogate_->compute_cost_deviations(output, prediction);
      }
    });
    extend_rows(points_, points);
    extend_rows(means_, means);
    extend_rows(deviations_, deviations);
    Eigen::ArrayXf relative_deviations = Eigen::ArrayXf::Zero(count);
    for (Index k = 0; k < cost_deviations.cols(); ++k) {
      relative_deviations =
          relative_deviations.max(cost_deviations.col(k).array() / confidence_.ranges[k]);
    }
    // The deviation of a constraint counts only where the constraint may be violated.
    for (Index k = cost_deviations.cols(); k < means.cols(); ++k) {
      const auto deviation = deviations.col(k).array();
      relative_deviations =
          relative_deviations.max(deviation.min(means.col(k).array() + 2 * deviation));
    }
    for (Index row = 0; row < count; ++row) {
      relative_deviations[row] = query.training_rows[row] >= 0 ? 0 : relative_deviations[row];
    }
    extend_rows(confidence_.deviations, cost_deviations);
    extend_rows(confidence_.relative_deviations, relative_deviations);
    extend_rows(fields_, compute_fields(query.units));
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
    if (!surrogate.get_space().get_axes()[j].is_categorical()) {
      coordinates[j] += random.below(coordinates.size()) <
                                surrogate.get_parameters().refinement.perturbed_variable_count
                            ? radius * random.normal()
                            : 0;
    } else if (random.uniform() < std::sqrt(radius)) {
      coordinates[j] = random.uniform();
    }
  }
  return surrogate.to_point(coordinates);
}

}  // namespace nashkit::detail

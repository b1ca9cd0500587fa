#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <memory>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/search/models/failure_classifier.hpp>
#include <nashkit/detail/search/models/hyperparameter_cache.hpp>
#include <nashkit/detail/search/models/model_selection.hpp>
#include <nashkit/detail/search/models/output_data.hpp>
#include <nashkit/detail/search/models/output_fit.hpp>
#include <nashkit/detail/search/models/output_model.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/detail/search/space/input_warp.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/table/pareto.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The posterior of the simulator: independent models of its outputs, and one of its failures. The
/// later stages use it through `predict`, `sample` and `condition`, and never see a single model.
/// `CostLink` defines the scales.
class SurrogateModel {
 public:
  /// The last `constraint_count` outputs are constraints. `targets` is empty unless calibrating.
  /// From `noise_model_count` results on, a large fitted noise is taken for real.
  SurrogateModel(const SearchSpace& space, TrainingData training_data, Index constraint_count,
                 std::vector<double> targets, Index noise_model_count,
                 const SearchParameters& parameters, HyperparameterCache& cache,
                 ThreadPool& threads)
      : space_{&space},
        parameters_{&parameters},
        constraint_count_{constraint_count},
        targets_{std::move(targets)},
        training_data_{std::move(training_data)},
        encoded_successes_{space.encode_rows(training_data_.points)},
        encoded_failures_{space.encode_rows(training_data_.failed)},
        failure_classifier_{encoded_successes_, encoded_failures_, parameters.failures} {
    const Index selection_count = cache.prepare(training_data_);
    models_.resize(get_output_count());
    threads.for_each(get_output_count(), [&](Index output, Index) {
      const OutputSource source = get_source(output, training_data_.size());
      models_[output] = std::make_shared<OutputModel>(
          source,
          OutputFit{source, get_source(output, selection_count), cache.get_models(output),
                    output >= get_objective_count(), training_data_.size() >= noise_model_count},
          output < std::ssize(targets_));
    });
    smooth_outputs();
    for (Index output = 0; output < get_output_count(); ++output) {
      if (get_model(output).get_fit().choice.has_log_inputs) {
        warp_ = InputWarp{space.get_axes(), true};
      }
    }
    for (Index row = 0; row < training_data_.failed.rows(); ++row) {
      failed_.insert(compute_row_key(training_data_.failed, row));
    }
  }

  [[nodiscard]] const std::vector<double>& get_targets() const { return targets_; }
  [[nodiscard]] const SearchParameters& get_parameters() const { return *parameters_; }
  [[nodiscard]] const SearchSpace& get_space() const { return *space_; }
  [[nodiscard]] const TrainingData& get_training_data() const { return training_data_; }
  [[nodiscard]] const OutputTraits& get_traits(Index output) const {
    return get_model(output).get_traits();
  }
  [[nodiscard]] const OutputFit& get_fit(Index output) const { return get_model(output).get_fit(); }
  [[nodiscard]] bool needs_repeats() const {
    return std::ranges::any_of(models_,
                               [](const auto& model) { return model->get_fit().needs_repeats; });
  }
  [[nodiscard]] bool has_constraints() const { return constraint_count_ > 0; }
  [[nodiscard]] Index get_output_count() const { return training_data_.outputs.cols(); }
  [[nodiscard]] Index get_objective_count() const { return get_output_count() - constraint_count_; }
  [[nodiscard]] bool is_exact() const {
    for (Index output = 0; output < std::ssize(models_); ++output) {
      if (!get_model(output).is_exact()) {
        return false;
      }
    }
    return true;
  }
  [[nodiscard]] bool has_failures() const { return failed_.size() > 0; }
  [[nodiscard]] bool has_failed_at(PointKey key) const { return failed_.contains(key); }

  /// Too few observations to tell an output's noise from its slope, or to know its scale.
  [[nodiscard]] bool has_scarce_data() const {
    return training_data_.size() <= get_space().get_input_count() + 1;
  }

  [[nodiscard]] QueryPoints make_query(const Matrix& points) const {
    return {.units = get_space().to_unit_rows(points), .training_rows = find_observations(points)};
  }

  [[nodiscard]] StandardPrediction predict(Index output, const QueryPoints& query) const {
    return get_model(output).predict(query);
  }

  /// The `mean` of `predict`, at a fraction of its cost.
  [[nodiscard]] Eigen::ArrayXf predict_mean(Index output, const QueryPoints& query) const {
    return get_model(output).predict_mean(query);
  }

  /// The mean on the standard scale at a point of the unit cube, and its gradient.
  [[nodiscard]] Tangent predict_tangent(Index output, const Vector& unit) const {
    return get_model(output).predict_tangent(unit);
  }

  /// The central prediction in the output's units and in double precision.
  [[nodiscard]] Vector predict_output(Index output, const QueryPoints& query) const {
    return get_model(output).predict_outputs(query);
  }

  [[nodiscard]] QuantileFunction predict_quantiles(Index output, const QueryPoints& query) const {
    return get_model(output).predict_quantiles(query.units);
  }

  /// The variance of a new reading at each point, in the units of the output.
  [[nodiscard]] Eigen::ArrayXd predict_noise(Index output, const QueryPoints& query) const {
    return get_model(output).predict_noise(query.units);
  }

  /// The quantiles of each training row's reading, given the other rows.
  [[nodiscard]] QuantileFunction predict_left_out(Index output) const {
    return get_model(output).predict_left_out(get_space().to_unit_rows(training_data_.points));
  }

  /// A joint sample path for each row of `normals`, which has a column for each point.
  [[nodiscard]] OutputPaths sample(Index output, const QueryPoints& query,
                                   const Eigen::Ref<const Eigen::MatrixXf>& normals) const {
    return get_model(output).sample(query, normals);
  }

  /// The posterior after observing the predicted means at `points`.
  [[nodiscard]] SurrogateModel condition(const Matrix& points) const {
    SurrogateModel conditioned = *this;
    for (std::shared_ptr<OutputModel>& model : conditioned.models_) {
      auto updated = std::make_shared<OutputModel>(*model);
      updated->condition(get_space().to_unit_rows(points));
      model = std::move(updated);
    }
    return conditioned;
  }

  /// The exact output at a point, or NaN.
  [[nodiscard]] double find_reading(Index output, const Vector& point) const {
    return get_model(output).get_reading(training_data_.row_of.find(compute_point_key(point)));
  }

  [[nodiscard]] double output_to_objective(Index output, double value) const {
    return get_model(output).get_link().to_objective(value);
  }
  [[nodiscard]] double objective_to_cost(Index output, double objective) const {
    return get_model(output).get_link().objective_to_cost(objective);
  }
  [[nodiscard]] double cost_to_objective(Index output, double cost) const {
    return get_model(output).get_link().cost_to_objective(cost);
  }

  /// The cap of a `ModelOptimizer` that keeps the cost at most `cost`.
  [[nodiscard]] double cost_to_cap(Index output, double cost) const {
    return get_model(output).get_link().to_cap(cost);
  }

  [[nodiscard]] Eigen::ArrayXf compute_cost_deviations(Index output,
                                                       const StandardPrediction& prediction) const {
    return get_model(output).get_link().compute_cost_deviations(prediction.mean,
                                                                prediction.deviation);
  }

  /// The probability that each point can be evaluated.
  [[nodiscard]] Vector predict_success(const Matrix& points) const {
    Vector probabilities = failure_classifier_.predict_success(get_space().encode_rows(points));
    for (Index row = 0; row < points.rows() && has_failures(); ++row) {
      const PointKey key = compute_row_key(points, row);
      if (training_data_.row_of.contains(key)) {
        probabilities[row] = 1;
      } else if (has_failed_at(key)) {
        probabilities[row] = 0;
      }
    }
    return probabilities;
  }

  /// The same for judging answers. One failure may be an accident, so it rules nothing out.
  [[nodiscard]] Vector predict_usability(const Matrix& points) const {
    return training_data_.failed.rows() > 1 ? predict_success(points) : Vector::Ones(points.rows());
  }

  /// For each point, whether the failures leave it a candidate.
  [[nodiscard]] Eigen::ArrayX<bool> predict_usable(const Matrix& points) const {
    return predict_usability(points).array() >= parameters_->failures.least_usable_probability;
  }

  /// The distances from a point to the nearest success and to the nearest failure.
  struct NearestDistances {
    double success;
    double failure;
  };

  /// It needs a failure.
  [[nodiscard]] NearestDistances find_nearest_distances(const Vector& point) const {
    const Vector inputs = get_space().encode_point(point);
    return {.success = compute_distances(encoded_successes_, inputs).minCoeff(),
            .failure = compute_distances(encoded_failures_, inputs).minCoeff()};
  }

  /// Whether a point may be given as the answer. An untried one needs models that can be trusted.
  /// Answers are drawn to the edge of a failing region, so it must also lie well clear of failures.
  [[nodiscard]] bool is_safe_answer(const Vector& point) const {
    if (training_data_.row_of.contains(compute_point_key(point))) {
      return true;
    }
    if (has_scarce_data() || !has_failures()) {
      return !has_scarce_data();
    }
    const NearestDistances nearest = find_nearest_distances(point);
    const FailureParameters& parameters = parameters_->failures;
    return nearest.failure > std::max(parameters.safe_distance,
                                      parameters.safe_distance_ratio * nearest.success) &&
           predict_success(to_row_matrix(point))[0] > parameters.safe_probability;
  }

  /// For each of the points, its first row in the training data, or -1.
  [[nodiscard]] Rows find_observations(const Matrix& points) const {
    Rows observations(points.rows());
    for (Index row = 0; row < points.rows(); ++row) {
      observations[row] = training_data_.row_of.find(compute_row_key(points, row));
    }
    return observations;
  }

  /// Whether every output is known exactly at the point of a training row, which may be -1.
  [[nodiscard]] bool is_observed(Index row) const {
    for (Index output = 0; output < get_output_count(); ++output) {
      if (std::isnan(get_model(output).get_reading(row))) {
        return false;
      }
    }
    return true;
  }

  /// For one row of a matrix of outputs.
  [[nodiscard]] bool meets_constraints(const Matrix& values, Index row) const {
    for (Index output = get_objective_count(); output < get_output_count(); ++output) {
      if (values(row, output) > 0) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] bool has_feasible_reading() const {
    return std::ranges::any_of(make_row_range(training_data_.size()), [this](Index row) {
      return meets_constraints(smoothed_outputs_, row);
    });
  }

  /// Whether a constraint has only ever had one positive value, as a flag may. It has no slope
  /// then.
  [[nodiscard]] bool has_constant_violation() const {
    for (Index output = get_objective_count(); output < get_output_count(); ++output) {
      if (const Vector values = get_column(training_data_.outputs, output);
          values[0] > 0 && is_constant(values)) {
        return true;
      }
    }
    return false;
  }

  /// The coordinates in which the models are smoothest. Local searches move in them.
  [[nodiscard]] const InputWarp& get_warp() const { return warp_; }

  [[nodiscard]] Vector to_coordinates(const Vector& point) const {
    return warp_.apply(get_space().to_unit_point(point));
  }

  /// The point of the space that is nearest to the coordinates.
  [[nodiscard]] Vector to_point(const Vector& coordinates) const {
    return get_space().snap(warp_.invert(coordinates));
  }

  /// A table for the rows that `confidence` describes, which must outlive it.
  [[nodiscard]] CostTable make_table(const RowConfidence& confidence) const {
    CostTable table{confidence.relative_deviations.size(), get_output_count(),
                    get_objective_count()};
    table.confidence = &confidence;
    return table;
  }

  /// Turns a table of standard values into one of costs.
  void convert_to_costs(CostTable& table) const {
    for (Index output = 0; output < get_output_count(); ++output) {
      get_model(output).get_link().convert_to_costs(table.values.col(output).array());
    }
    table.mark_infeasible();
  }

 private:
  [[nodiscard]] const OutputModel& get_model(Index output) const { return *models_[output]; }

  /// The rows of `outputs` that are feasible and efficient.
  [[nodiscard]] Rows find_efficient_rows(const Matrix& outputs, Index count) const {
    Rows rows = make_row_range(count);
    erase_rows_if(rows, [&](Index row) { return !meets_constraints(outputs, row); });
    return find_non_dominated(outputs.leftCols(get_objective_count()), std::move(rows));
  }

  static double compute_range(const Matrix& outputs, const Rows& rows, Index output) {
    const Vector values = take_rows(get_column(outputs, output), rows);
    return rows.empty() ? 0 : values.maxCoeff() - values.minCoeff();
  }

  [[nodiscard]] OutputSource get_source(Index output, Index count) const {
    OutputSource source{.space = space_,
                        .parameters = &parameters_->model,
                        .training_data = &training_data_,
                        .output = output,
                        .count = count};
    if (output < std::ssize(targets_) || output >= get_objective_count()) {
      source.reference = output < get_objective_count() ? targets_[output] : 0;
    } else {
      const Matrix& outputs = training_data_.outputs;
      source.efficient_range = compute_range(outputs, find_efficient_rows(outputs, count), output);
    }
    return source;
  }

  /// Noisy readings misjudge which points are feasible and efficient, so their means decide.
  void smooth_outputs() {
    smoothed_outputs_ = training_data_.outputs;
    bool is_smoothed = false;
    for (Index output = 0; output < get_output_count(); ++output) {
      if (get_fit(output).mean) {
        smoothed_outputs_.col(output) = predict_output(output, make_query(training_data_.points));
        is_smoothed = true;
      }
    }
    if (is_smoothed && targets_.empty()) {
      const Rows rows = find_efficient_rows(smoothed_outputs_, training_data_.size());
      for (Index output = 0; output < get_objective_count(); ++output) {
        models_[output]->set_efficient_range(compute_range(smoothed_outputs_, rows, output));
      }
    }
  }

  const SearchSpace* space_;
  const SearchParameters* parameters_;
  Index constraint_count_;
  std::vector<double> targets_;
  TrainingData training_data_;
  Matrix encoded_successes_;
  Matrix encoded_failures_;
  FailureClassifier failure_classifier_;
  std::vector<std::shared_ptr<OutputModel>> models_;  // constant once it is constructed
  Matrix smoothed_outputs_;  // the training data's, with fitted means for the noisy ones
  IndexMap failed_;
  InputWarp warp_{space_->get_axes(), false};
};

}  // namespace nashkit::detail

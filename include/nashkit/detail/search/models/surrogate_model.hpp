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
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/models/failure_classifier.hpp>
#include <nashkit/detail/search/models/hyperparameter_cache.hpp>
#include <nashkit/detail/search/models/model_selection.hpp>
#include <nashkit/detail/search/models/output_data.hpp>
#include <nashkit/detail/search/models/output_fit.hpp>
#include <nashkit/detail/search/models/output_model.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/detail/search/space/input_warp.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/table/pareto.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// All that the evaluations so far say about the simulator: independent models of its outputs, and
/// one of its failures.
class SurrogateModel {
 public:
  /// The last `constraint_count` outputs are constraints. `targets` is empty unless calibrating.
  SurrogateModel(const SearchSpace& space, TrainingData training_data, Index constraint_count,
                 std::vector<double> targets, HyperparameterCache& cache, ThreadPool& threads)
      : space_{&space},
        constraint_count_{constraint_count},
        targets_{std::move(targets)},
        training_data_{std::move(training_data)},
        encoded_successes_{space.encode_rows(training_data_.points)},
        encoded_failures_{space.encode_rows(training_data_.failed)},
        failure_classifier_{encoded_successes_, encoded_failures_} {
    const auto select = [this](Index output, Index count) {
      return OutputFit{get_source(output, count), std::nullopt, output >= objectives()}.choice;
    };
    const std::vector<ModelChoice>& choices = cache.get_choices(training_data_, select, threads);
    models_ = decltype(models_)(choices.size());
    threads.for_each(std::ssize(choices), [&](Index output, Index) {
      const OutputSource source = get_source(output, training_data_.size());
      models_[output] = std::make_shared<OutputModel>(
          source, OutputFit{source, choices[output], output >= objectives()},
          output < std::ssize(targets_));
    });
    for (Index output = 0; output < outputs(); ++output) {
      if (model(output).get_fit().choice.has_log_inputs) {
        warp_ = InputWarp{space.axes(), true};
      }
    }
    for (Index row = 0; row < training_data_.failed.rows(); ++row) {
      failed_.insert(row_key(training_data_.failed, row));
    }
  }

  [[nodiscard]] const std::vector<double>& targets() const { return targets_; }
  [[nodiscard]] const SearchSpace& space() const { return *space_; }
  [[nodiscard]] const TrainingData& training_data() const { return training_data_; }
  [[nodiscard]] const OutputModel& model(Index output) const { return *models_[output]; }
  [[nodiscard]] Index outputs() const { return training_data_.outputs.cols(); }
  [[nodiscard]] Index objectives() const { return outputs() - constraint_count_; }
  [[nodiscard]] bool exact() const {
    for (Index output = 0; output < std::ssize(models_); ++output) {
      if (!model(output).is_exact()) {
        return false;
      }
    }
    return true;
  }
  [[nodiscard]] bool any_failed() const { return failed_.size() > 0; }
  [[nodiscard]] bool failed_at(PointKey key) const { return failed_.contains(key); }

  /// Too few observations to tell an output's noise from its slope, or to know its scale.
  [[nodiscard]] bool has_scarce_data() const {
    return training_data_.size() <= space().get_input_count() + 1;
  }

  void add_fantasy_observations(const Matrix& points) {
    for (std::shared_ptr<const OutputModel>& model : models_) {
      auto updated = std::make_shared<OutputModel>(*model);
      updated->add_fantasy_observations(space().to_unit_rows(points));
      model = std::move(updated);
    }
  }

  /// The probability that each point can be evaluated.
  [[nodiscard]] Vector predict_success(const Matrix& points) const {
    Vector chances = failure_classifier_.predict_success(space().encode_rows(points));
    for (Index row = 0; row < points.rows() && any_failed(); ++row) {
      const PointKey key = row_key(points, row);
      if (training_data_.row_of.contains(key)) {
        chances[row] = 1;
      } else if (failed_at(key)) {
        chances[row] = 0;
      }
    }
    return chances;
  }

  /// The same for judging answers. One failure may be an accident, so it rules nothing out.
  [[nodiscard]] Vector predict_usability(const Matrix& points) const {
    return training_data_.failed.rows() > 1 ? predict_success(points)
                                            : make_vector(points.rows(), 1);
  }

  /// The distances from a point to the nearest success and to the nearest failure.
  struct NearestDistances {
    double success;
    double failure;
  };

  /// It needs a failure.
  [[nodiscard]] NearestDistances find_nearest_distances(const Vector& point) const {
    const Vector inputs = space().encode_point(point);
    return {.success = find_minimum(compute_distances(encoded_successes_, inputs)),
            .failure = find_minimum(compute_distances(encoded_failures_, inputs))};
  }

  /// Whether a point may be given as the answer. An untried one needs models that can be trusted.
  /// Answers are drawn to the edge of a failing region, so it must also lie well clear of failures.
  [[nodiscard]] bool is_safe_answer(const Vector& point) const {
    if (training_data_.row_of.contains(point_key(point))) {
      return true;
    }
    if (const bool is_trusted = !has_scarce_data() && !has_unexplained_outliers();
        !is_trusted || !any_failed()) {
      return is_trusted;
    }
    const NearestDistances nearest = find_nearest_distances(point);
    return nearest.failure > std::max(0.1, 100 * nearest.success) &&
           predict_success(to_row_matrix(point))[0] > 0.99;
  }

  /// For each of the points, its first row in the training data, or -1.
  [[nodiscard]] Rows find_observations(const Matrix& points) const {
    Rows observations(points.rows());
    for (Index row = 0; row < points.rows(); ++row) {
      observations[row] = training_data_.row_of.find(row_key(points, row));
    }
    return observations;
  }

  /// Whether every output is known exactly at the point of a training row, which may be -1.
  [[nodiscard]] bool is_observed(Index row) const {
    for (Index output = 0; output < outputs(); ++output) {
      if (std::isnan(model(output).get_reading(row))) {
        return false;
      }
    }
    return true;
  }

  /// For one row of a matrix of outputs.
  [[nodiscard]] bool meets_constraints(const Matrix& values, Index row) const {
    for (Index output = objectives(); output < outputs(); ++output) {
      if (values(row, output) > 0) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] bool has_feasible_reading() const {
    return std::ranges::any_of(make_row_range(training_data_.size()), [this](Index row) {
      return meets_constraints(training_data_.outputs, row);
    });
  }

  /// Whether a constraint has only ever had one positive value, as a flag may. It has no slope
  /// then.
  [[nodiscard]] bool has_constant_violation() const {
    for (Index output = objectives(); output < outputs(); ++output) {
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
    return warp_.apply(space().to_unit_point(point));
  }

  /// The point of the space that is nearest to the coordinates.
  [[nodiscard]] Vector to_point(const Vector& coordinates) const {
    return space().snap(warp_.invert(coordinates));
  }

  /// A table for the rows that `confidence` describes, which must outlive it.
  [[nodiscard]] CostTable make_table(const RowConfidence& confidence) const {
    CostTable table{confidence.doubts.size(), outputs(), objectives()};
    table.confidence = &confidence;
    return table;
  }

  /// Turns a table of standard values into one of costs.
  void link(CostTable& table) const {
    for (Index output = 0; output < outputs(); ++output) {
      model(output).get_link().link(table.get_costs(output), table.rows());
    }
    table.mark_infeasible();
  }

 private:
  /// Whether a model ignores readings that no repeat has shown to be accidents.
  [[nodiscard]] bool has_unexplained_outliers() const {
    return std::ranges::any_of(models_, [](const auto& model) {
      return !model->get_fit().outliers.empty() &&
             model->get_fit().outlier_repeats != RepeatEvidence::noisy;
    });
  }
  [[nodiscard]] OutputSource get_source(Index output, Index count) const {
    OutputSource source{.space = space_,
                        .training_data = &training_data_,
                        .output = output,
                        .count = count,
                        .reference = std::nullopt,
                        .efficient_range = 0};
    if (output < std::ssize(targets_) || output >= objectives()) {
      source.reference = output < objectives() ? targets_[output] : 0;
      return source;
    }

    Rows rows = make_row_range(count);
    erase_rows_if(rows,
                  [this](Index row) { return !meets_constraints(training_data_.outputs, row); });
    rows = find_non_dominated(get_column_block(training_data_.outputs, 0, objectives()),
                              std::move(rows));
    if (const Vector values = take_rows(get_column(training_data_.outputs, output), rows);
        !rows.empty()) {
      source.efficient_range = find_maximum(values) - find_minimum(values);
    }
    return source;
  }

  const SearchSpace* space_;
  Index constraint_count_;
  std::vector<double> targets_;
  TrainingData training_data_;
  Matrix encoded_successes_;
  Matrix encoded_failures_;
  FailureClassifier failure_classifier_;
  std::vector<std::shared_ptr<const OutputModel>> models_;
  IndexMap failed_;
  InputWarp warp_{space_->axes(), false};
};

}  // namespace nashkit::detail

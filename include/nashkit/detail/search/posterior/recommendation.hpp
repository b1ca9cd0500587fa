#pragma once

#include <cmath>
#include <iterator>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/search/models/output_prediction.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/detail/search/posterior/deviation_curves.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/detail/search/posterior/trade_offs.hpp>
#include <nashkit/detail/search/solutions/solution_strategy.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/gp/types.hpp>
#include <nashkit/search/result.hpp>
#include <optional>
#include <vector>

namespace nashkit::detail {

/// The answer that a posterior recommends, in the user's terms and units.
class Recommendation {
 public:
  Recommendation(const SurrogateModel& surrogate, const SolutionPosterior& posterior,
                 const SolutionStrategy& strategy)
      : surrogate_{&surrogate}, posterior_{&posterior}, strategy_{&strategy} {}

  [[nodiscard]] const SolutionPosterior& get_posterior() const { return *posterior_; }

  [[nodiscard]] double estimate_uncertainty(Index candidate) const {
    return lacks_information()
               ? 1
               : strategy_->estimate_uncertainty(*surrogate_, *posterior_, candidate);
  }

  /// The status that replaces any other once the search has ended, if the answer is no solution.
  [[nodiscard]] std::optional<Status> find_failure_status(const Vector& objectives) const {
    if (posterior_->get_violation_probability(posterior_->answer) > 0.5F) {
      return Status::infeasible;
    }
    return strategy_->find_failure_status(*surrogate_, *posterior_, objectives);
  }

  /// Writes the fields of `result` that describe the answer.
  void write_answer(SearchResult& result) const {
    result.point = choose_point();
    const Matrix predicted = predict_means(*surrogate_, to_row_matrix(result.point));
    const Vector outputs = get_row(predicted, 0);
    result.objectives = get_row(to_objectives(*surrogate_, predicted), 0);
    result.constraints = outputs.tail(outputs.size() - result.objectives.size());
    result.observed = surrogate_->is_observed(
        surrogate_->get_training_data().row_of.find(compute_point_key(result.point)));
    for (Index k = 0; k < outputs.size() && surrogate_->has_scarce_data(); ++k) {
      result.observed = result.observed && compute_observed_deviation(result.point, k) == 0;
    }
    result.uncertainty = estimate_uncertainty(posterior_->answer);
    result.evaluated_objectives =
        to_objectives(*surrogate_, surrogate_->get_training_data().outputs);
    write_errors(result, outputs);
    write_cloud(result);
    for (const Index candidate : strategy_->list_equilibria(*surrogate_, *posterior_)) {
      const Vector point = posterior_->get_point(candidate);
      result.equilibria.push_back(
          {.point = point,
           .objectives = predict_objectives(*surrogate_, point),
           .probability = lacks_information() ? 0 : posterior_->probability[candidate]});
    }
    if (posterior_->set.is_efficient) {
      write_trade_offs(*surrogate_, *posterior_, result);
      strategy_->apply_given_points(result.utopia, result.disagreement);
      write_benefit_ratios(*surrogate_, *posterior_, result);
    } else {
      result.deviation_curves = predict_deviation_curves(*surrogate_, result.point);
    }
  }

 private:
  /// The posterior's answer, unless it should be efficient and an exact reading dominates it.
  [[nodiscard]] Vector choose_point() const {
    Vector point = posterior_->get_point(posterior_->answer);
    Vector objectives = predict_objectives(*surrogate_, point);
    const Matrix& points = surrogate_->get_training_data().points;
    const Matrix outputs = predict_means(*surrogate_, points);
    const Matrix readings = to_objectives(*surrogate_, outputs);
    for (Index row = 0; row < points.rows() && posterior_->set.is_efficient; ++row) {
      const Vector excess = get_row(readings, row) - objectives;
      if (excess.maxCoeff() <= 0 && excess.minCoeff() < 0 && surrogate_->is_observed(row) &&
          surrogate_->meets_constraints(outputs, row) &&
          surrogate_->get_space().contains(get_row(points, row))) {
        point = get_row(points, row);
        objectives = get_row(readings, row);
      }
    }
    return point;
  }

  /// Whether the observations are too few to fix a plane, or all equal. The models' variances are
  /// then meaningless.
  [[nodiscard]] bool lacks_information() const {
    const TrainingData& data = surrogate_->get_training_data();
    const SearchSpace& space = surrogate_->get_space();
    const Index point_count = data.row_of.size();
    bool are_equal = true;
    for (Index k = 0; k < data.outputs.cols(); ++k) {
      are_equal = are_equal && is_constant(get_column(data.outputs, k));
    }
    return (are_equal || point_count <= space.get_input_count() + 1) &&
           point_count < space.get_sample().rows();
  }

  /// The standard deviation of an output at a point, from the observations there alone.
  [[nodiscard]] double compute_observed_deviation(const Vector& point, Index output) const {
    const TrainingData& data = surrogate_->get_training_data();
    const PointKey key = compute_point_key(point);
    const OutputTraits& traits = surrogate_->get_traits(output);
    if (data.row_of.contains(key) && traits.is_known_exact) {
      return 0;
    }
    double precision = 0;
    for (Index row = 0; row < data.size(); ++row) {
      const double variance = data.noise(row, output);
      if (compute_row_key(data.points, row) != key) {
        continue;
      }
      if (variance == 0 && traits.is_exact) {
        return 0;
      }
      precision += variance > 0 ? 1 / variance : 0;
    }
    return precision > 0 ? 1 / std::sqrt(precision) : infinity;
  }

  void write_errors(SearchResult& result, const Vector& outputs) const {
    const std::vector<double>& targets = surrogate_->get_targets();
    const bool is_modelled =
        !result.observed && !surrogate_->has_scarce_data() && !lacks_information();
    Vector deviations(outputs.size());
    const QueryPoints query = surrogate_->make_query(to_row_matrix(result.point));
    for (Index k = 0; k < outputs.size(); ++k) {
      const QuantileFunction get_quantiles = surrogate_->predict_quantiles(k, query);
      const double observed_deviation =
          result.observed ? 0 : compute_observed_deviation(result.point, k);
      const bool is_read = !std::isnan(surrogate_->find_reading(k, result.point));
      const auto get_output = [&](double z) {
        if (is_modelled && is_read) {
          return outputs[k];
        }
        return is_modelled ? get_quantiles(z)[0] : outputs[k] + z * observed_deviation;
      };
      deviations[k] = !is_modelled && observed_deviation == infinity
                          ? infinity
                          : integrate_deviations([&](double z) {
                              return Vector{{surrogate_->output_to_objective(k, get_output(z))}};
                            })[0];
      if (k < std::ssize(targets)) {
        result.errors.push_back({.mean = outputs[k] - targets[k],
                                 .lower = get_output(-interval_half_width) - targets[k],
                                 .upper = get_output(interval_half_width) - targets[k]});
      }
    }
    result.deviations = deviations.head(result.objectives.size());
    result.constraint_deviations = deviations.tail(result.constraints.size());
  }

  void write_cloud(SearchResult& result) const {
    const Rows paths = posterior_->find_solved_paths();
    Rows rows(paths.size());
    result.cloud.resize(std::ssize(paths), surrogate_->get_objective_count());
    for (Index index = 0; index < result.cloud.rows(); ++index) {
      rows[index] = posterior_->solutions[paths[index]];
      for (Index k = 0; k < result.cloud.cols(); ++k) {
        result.cloud(index, k) =
            surrogate_->cost_to_objective(k, posterior_->solution_costs(paths[index], k));
      }
    }
    result.cloud_points = take_rows(posterior_->set.points, rows);
  }

  const SurrogateModel* surrogate_;
  const SolutionPosterior* posterior_;
  const SolutionStrategy* strategy_;
};

}  // namespace nashkit::detail

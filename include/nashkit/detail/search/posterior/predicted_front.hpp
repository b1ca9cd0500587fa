#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/search/candidates/differential_evolution.hpp>
#include <nashkit/detail/search/candidates/model_optimizer.hpp>
#include <nashkit/detail/search/models/output_prediction.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/table/dominance_filters.hpp>
#include <nashkit/detail/table/dominance_tree.hpp>
#include <nashkit/detail/table/pareto.hpp>
#include <vector>

namespace nashkit::detail {

/// The Pareto front of the posterior means and the exact readings, by a few generations of
/// differential evolution from the candidates, the evaluations and a uniform sample.
class PredictedFront {
 public:
  PredictedFront(const SurrogateModel& surrogate, const Matrix& candidates)
      : surrogate_{&surrogate},
        points_(0, candidates.cols()),
        objectives_(0, surrogate.get_objective_count()) {
    const SearchSpace& space = surrogate.get_space();
    Matrix points = candidates;
    extend_rows(points, surrogate.get_training_data().points);
    extend_rows(points,
                take_rows(space.get_sample(),
                          make_row_range(space.is_enumerated()
                                             ? space.get_sample().rows()
                                             : std::min(space.get_sample().rows(), 2 * max_size))));
    add_points(points);
    Random random{surrogate.get_training_data().size(), 'f'};
    if (!space.is_enumerated() && points_.rows() > 0) {
      add_points(minimize_weighted_sums(random));
    }
    for (Index generation = 0; generation < get_parameters().generation_count &&
                               !space.is_enumerated() && points_.rows() > 0;
         ++generation) {
      add_points(stack_rows(
          generate_offspring(surrogate, points_, max_size / 2, get_parameters().evolution, random),
          points_.cols()));
    }
  }

  [[nodiscard]] const Matrix& get_points() const { return points_; }
  [[nodiscard]] const Matrix& get_objectives() const { return objectives_; }

 private:
  static constexpr Index max_size = 256;

  [[nodiscard]] const FrontParameters& get_parameters() const {
    return surrogate_->get_parameters().front;
  }

  /// Each objective nearly alone, and then random mixtures of them.
  [[nodiscard]] Matrix minimize_weighted_sums(Random& random) const {
    const double tie_weight = get_parameters().least_weight;
    std::vector<Vector> minima;
    for (Index k = 0; k < objectives_.cols() + get_parameters().mixture_count; ++k) {
      const bool is_mixture = k >= objectives_.cols();
      const Vector costs = objectives_.col(is_mixture ? 0 : k);
      const Index start = is_mixture ? random.below(points_.rows())
                                     : std::ranges::min_element(costs) - costs.begin();
      ModelOptimizer optimizer{*surrogate_, get_row(points_, start)};
      for (Index j = 0; j < objectives_.cols(); ++j) {
        const double pure_weight = j == k ? 1 : tie_weight;
        optimizer.weights[j] = is_mixture ? random.uniform(tie_weight, 1) : pure_weight;
      }
      minima.push_back(optimizer.minimize());
    }
    return stack_rows(minima, points_.cols());
  }

  void add_points(const Matrix& points) {
    const Matrix outputs = predict_means(*surrogate_, points);
    const Eigen::ArrayX<bool> is_usable = surrogate_->predict_usable(points);
    const Vector log_feasibility = score_feasibility(*surrogate_, points);
    const Rows observations = surrogate_->find_observations(points);
    Rows rows = make_row_range(points.rows());
    erase_rows_if(rows, [&](Index row) {
      return !known_.insert(compute_row_key(points, row)) || !is_usable[row] ||
             !surrogate_->meets_constraints(outputs, row) ||
             (observations[row] < 0 &&
              log_feasibility[row] < std::log(get_parameters().least_feasibility)) ||
             !surrogate_->get_space().contains(get_row(points, row));
    });
    extend_rows(points_, take_rows(points, rows));
    extend_rows(objectives_, to_objectives(*surrogate_, take_rows(outputs, rows)));
    if (points_.rows() > 0) {
      keep_rows(find_non_dominated(objectives_, filter_dominated_rows(objectives_)));
      keep_rows(select_spread_rows());
    }
  }

  void keep_rows(const Rows& rows) {
    points_ = take_rows(points_, rows);
    objectives_ = take_rows(objectives_, rows);
  }

  /// At most `max_size` rows, each the furthest from those before it, sorted by the first
  /// objective.
  [[nodiscard]] Rows select_spread_rows() const {
    Matrix scaled = objectives_;
    for (Index k = 0; k < scaled.cols(); ++k) {
      scaled.col(k) /= compute_spread(scaled.col(k));
    }
    Vector nearest = Vector::Constant(scaled.rows(), infinity);
    std::vector<KeyedRow> selected;
    for (Index row = 0; std::ssize(selected) < max_size && nearest[row] > 0;) {
      selected.push_back({.cost = scaled(row, 0), .row = row});
      nearest = nearest.cwiseMin(compute_distances(scaled, get_row(scaled, row)).matrix());
      row = std::ranges::max_element(nearest) - nearest.begin();
    }
    std::sort(selected.data(), selected.data() + selected.size());
    Rows rows(selected.size());
    std::ranges::transform(selected, rows.begin(), &KeyedRow::row);
    return rows;
  }

  const SurrogateModel* surrogate_;
  Matrix points_;
  Matrix objectives_;
  IndexMap known_;
};

}  // namespace nashkit::detail

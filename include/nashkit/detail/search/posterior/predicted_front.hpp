#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/index_map.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/gp/pooled_observations.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/candidates/model_optimizer.hpp>
#include <nashkit/detail/search/models/feasibility_scores.hpp>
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
        objectives_(0, surrogate.objectives()) {
    const SearchSpace& space = surrogate.space();
    Matrix points = candidates;
    append_matrix_rows(points, surrogate.training_data().points);
    append_matrix_rows(
        points, take_rows(space.sample(),
                          make_row_range(space.complete()
                                             ? space.sample().rows()
                                             : std::min(space.sample().rows(), 2 * max_size))));
    add_points(points);
    Random random{surrogate.training_data().size(), 'f'};
    if (!space.complete() && points_.rows() > 0) {
      add_points(minimize_weighted_sums(random));
    }
    for (Index generation = 0;
         generation < generation_count && !space.complete() && points_.rows() > 0; ++generation) {
      add_points(breed(random));
    }
  }

  [[nodiscard]] const Matrix& get_points() const { return points_; }
  [[nodiscard]] const Matrix& get_objectives() const { return objectives_; }

 private:
  static constexpr Index max_size = 256;
  static constexpr Index generation_count = 8;
  static constexpr double least_feasibility = 0.7;  // the probability, for a point that has not run

  /// Each objective nearly alone, and then random mixtures of them.
  [[nodiscard]] Matrix minimize_weighted_sums(Random& random) const {
    constexpr Index mixture_count = 8;
    constexpr double tie_weight = 0.02;
    std::vector<Vector> minima;
    for (Index k = 0; k < objectives_.cols() + mixture_count; ++k) {
      const bool is_mixture = k >= objectives_.cols();
      const double* costs = get_column_data(objectives_, is_mixture ? 0 : k);
      const Index start = is_mixture ? random.below(points_.rows())
                                     : std::min_element(costs, costs + points_.rows()) - costs;
      ModelOptimizer optimizer{*surrogate_, get_row(points_, start)};
      for (Index j = 0; j < objectives_.cols(); ++j) {
        const double pure_weight = j == k ? 1 : tie_weight;
        optimizer.weights[j] = is_mixture ? random.uniform(tie_weight, 1) : pure_weight;
      }
      minima.push_back(optimizer.minimize());
    }
    return stack_rows(minima, points_.cols());
  }

  /// Neighbours on the front differ along it, so their differences lead to its gaps.
  [[nodiscard]] Matrix breed(Random& random) const {
    constexpr Index reach = 8;
    const auto get_parent = [this](Index row) {
      return surrogate_->to_coordinates(
          get_row(points_, std::clamp<Index>(row, 0, points_.rows() - 1)));
    };
    std::vector<Vector> children(max_size / 2);
    for (Vector& child : children) {
      const Index row = random.below(points_.rows());
      Vector coordinates = get_parent(row);
      const Vector difference =
          sum_scaled(get_parent(row + random.below(2 * reach + 1) - reach), -1, coordinates);
      add_scaled(coordinates, random.uniform(-0.5, 1), difference);
      coordinates[random.below(coordinates.size())] +=
          0.3 * std::pow(0.01, random.uniform()) * random.normal();
      child = surrogate_->to_point(coordinates);
    }
    return stack_rows(children, points_.cols());
  }

  void add_points(const Matrix& points) {
    const Matrix outputs = predict_means(*surrogate_, points);
    const Vector usability = surrogate_->predict_usability(points);
    const Vector log_feasibility = score_feasibility(*surrogate_, points);
    const Rows observations = surrogate_->find_observations(points);
    Rows rows = make_row_range(points.rows());
    erase_rows_if(rows, [&](Index row) {
      return !known_.insert(row_key(points, row)) || usability[row] < 0.5 ||
             !surrogate_->meets_constraints(outputs, row) ||
             (observations[row] < 0 && log_feasibility[row] < std::log(least_feasibility)) ||
             !surrogate_->space().contains(get_row(points, row));
    });
    append_matrix_rows(points_, take_rows(points, rows));
    append_matrix_rows(objectives_, to_objectives(*surrogate_, take_rows(outputs, rows)));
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
      double* column = get_column_data(scaled, k);
      const double scale = 1 / compute_spread(get_column(scaled, k));
      transform_entries(column, scaled.rows(), [scale](auto x) { return scale * x; }, column);
    }
    Vector nearest = make_vector(scaled.rows(), infinity);
    std::vector<KeyedRow> selected;
    for (Index row = 0; std::ssize(selected) < max_size && nearest[row] > 0;) {
      selected.push_back({.cost = scaled(row, 0), .row = row});
      transform_entries(nearest.data(), nearest.size(), select_min, nearest.data(),
                        compute_distances(scaled, get_row(scaled, row)).data());
      row = std::max_element(nearest.data(), nearest.data() + nearest.size()) - nearest.data();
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

#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/lane_minima.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/candidates/model_optimizer.hpp>
#include <nashkit/detail/search/models/output_prediction.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/table/pareto.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/extreme_point_finder.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <nashkit/gp/types.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Of the feasible rows that are below `level` in objective k, the one that comes nearest to
/// dominating `row`, or -1. The excess in each objective is measured in `units`, or if that is
/// empty in posterior deviations, of which there may be 4.
inline Index find_dominating_row(const CostTable& mean, Index row, Index k, float level,
                                 const Eigen::ArrayXf& units) {
  constexpr float large = CostTable::large_cost;
  const Eigen::MatrixXf& deviations = mean.confidence->deviations;
  Eigen::ArrayXf excess = mean.infeasibility_penalty - large / 2;
  const float weight = units.size() > 0 ? 0 : 1;
  for (Index j = 0; j < mean.objective_count; ++j) {
    if (j != k) {
      const float unit = units.size() > 0 ? units[j] : deviations(row, j) + 1e-9F;
      excess = excess.max((mean.values.col(j).array() - mean.values(row, j)) /
                          (weight * deviations.col(j).array() + unit));
    }
  }
  excess = (mean.values.col(k).array() < level).select(excess, large);
  const Index rival = LaneMinima{excess}.find_argmin();
  return excess[rival] < 4 ? rival : -1;
}

/// The utopia and the nadir lie at the ends of the Pareto front, where no sample of a large space
/// comes close. This adds those ends to a candidate pool, by descents on the posterior mean.
class ExtremePointSearch {
 public:
  ExtremePointSearch(CandidatePool& pool, Random& random)
      : pool_{&pool}, random_{&random}, objectives_{pool.get_surrogate().get_objective_count()} {}

  [[nodiscard]] const Rows& get_rows() const { return rows_; }

  /// The efficient minimum of each objective.
  void add_minima() {
    const CostTable mean = pool_->make_table(0);
    for (Index k = 0; k < objectives_; ++k) {
      const Index lowest = find_best_row(mean, k, -1);
      const double floor = pool_->get_surrogate().get_traits(k).standard_floor;
      if (pool_->get_mean(lowest, k) > floor) {
        approach_minimum(lowest, k);
        continue;
      }
      // The objective is least on a whole region, whose edge holds the end of the front.
      for (Index step = 1; step < std::min(objectives_, 1 + get_effort() / 4); ++step) {
        const Index other = (k + step) % objectives_;
        approach_minimum(find_best_row(mean, other, k), other, k);
      }
    }
  }

  /// Anchors the nadir of each objective: it takes the highest efficient rows among the readings,
  /// the minima and the rest of the pool, and replaces each by whatever dominates it.
  void add_anchors() {
    const Rows evaluated = pool_->filter_evaluated(make_row_range(pool_->size()));
    if (pool_->get_parameters().uses_corner_readings) {
      add_best_corners(evaluated);
    }
    for (const float tolerance_scale :
         get_effort() > 2 ? std::vector{0.9F, 0.1F} : std::vector{0.5F}) {
      tolerance_scale_ = pool_->get_parameters().dominance_tolerance_scale * tolerance_scale;
      for (Index k = 0; k < objectives_; ++k) {
        add_anchors(k, evaluated);
      }
    }
  }

 private:
  /// An exact polynomial needs no such help, since its predictions are as good as readings.
  void add_best_corners(Rows evaluated) {
    const SurrogateModel& surrogate = pool_->get_surrogate();
    const CostTable mean = pool_->make_table(0);
    erase_rows_if(evaluated, [&](Index row) { return !mean.is_feasible(row); });
    const Matrix readings = to_objectives(
        surrogate, predict_means(surrogate, take_rows(pool_->get_points(), evaluated)));
    for (const Index index : find_non_dominated(readings, make_row_range(readings.rows()))) {
      const auto is_best = [&](Index k) {
        const OutputTraits& traits = surrogate.get_traits(k);
        return readings(index, k) == readings.col(k).minCoeff() &&
               readings(index, k) > traits.floor && !traits.is_polynomial;
      };
      if (surrogate.is_exact() &&
          pool_->get_space().is_corner(pool_->get_point(evaluated[index])) &&
          std::ranges::any_of(make_row_range(objectives_), is_best)) {
        pool_->add_best_corner(evaluated[index]);
      }
    }
  }

  void add_anchors(Index k, const Rows& evaluated) {
    highest_ = -1;
    anchor_highest(rows_, k, 1 + get_effort() / 6);
    anchor_highest(evaluated, k, (2 + get_effort()) / 3);
    if (objectives_ == 2 || !pool_->get_parameters().uses_anchor_restarts) {
      return;
    }
    // The nadir of one objective lies on the front of the others [Ehrgott2003].
    for (Index attempt = 0; attempt < (get_effort() + 2) / 4 && highest_ >= 0; ++attempt) {
      anchor_highest(pool_->add({leave_out(highest_, k, /*is_random=*/attempt > 0)}), k, 1);
    }
    anchor_highest(make_row_range(pool_->size()), k, (1 + get_effort()) / 4);
    if (highest_ >= 0 && pool_->get_surrogate().get_output_count() > objectives_) {
      anchor_near_boundary(k);
    }
  }

  [[nodiscard]] CostTable make_mean_table() const {
    CostTable mean = pool_->make_table(0);
    mean.dominance_tolerance_scale = tolerance_scale_;
    return mean;
  }

  /// With many objectives most rows are efficient anyway, and a descent is expensive.
  [[nodiscard]] Index get_effort() const {
    return std::clamp<Index>(200 / (objectives_ * objectives_), 1, 12);
  }

  /// The row with the least objective k, among those that are feasible, or nearest to it, and that
  /// are least in the objective `first`, unless that is -1.
  [[nodiscard]] static Index find_best_row(const CostTable& mean, Index k, Index first) {
    const auto get_key = [&](Index row) {
      return std::array{mean.violation[row], first < 0 ? 0 : mean.values(row, first),
                        mean.values(row, k)};
    };
    Index best = 0;
    for (Index row = 1; row < mean.rows(); ++row) {
      best = get_key(row) < get_key(best) ? row : best;
    }
    return best;
  }

  /// Gives the other objectives ever less weight. If many points share the least value of objective
  /// k, the first steps find the efficient one among them. `saturated` is held at its floor.
  void approach_minimum(Index start, Index k, Index saturated = -1) {
    ModelOptimizer optimizer{pool_->get_surrogate(), pool_->get_point(start)};
    if (saturated >= 0) {
      optimizer.caps[saturated] =
          pool_->get_surrogate().get_traits(saturated).standard_floor - ModelOptimizer::margin;
    }
    std::vector<Vector> points;
    for (const double share : {3e-2, 1e-3, 1e-5}) {
      optimizer.weights.head(objectives_).setConstant(share / static_cast<double>(objectives_));
      optimizer.weights[k] = 1;
      points.push_back(optimizer.minimize());
    }
    append_rows(rows_, pool_->add(points));
    append_rows(rows_, pool_->add(straddle_boundary(optimizer, points.back(), 0)));
  }

  /// The models place a constraint's boundary only within their error, so these are the minima for
  /// a boundary that lies further out than at `point`, and further in. Caps from `first_output` on
  /// move.
  std::vector<Vector> straddle_boundary(ModelOptimizer& optimizer, const Vector& point,
                                        Index first_output) const {
    const SurrogateModel& surrogate = pool_->get_surrogate();
    const QueryPoints query{.units = surrogate.get_space().to_unit_rows(to_row_matrix(point))};
    const Vector caps = optimizer.caps;
    Vector deviations = Vector::Zero(caps.size());
    for (Index k = first_output; k < caps.size(); ++k) {
      if (caps[k] < infinity) {
        const auto [mean, deviation] = surrogate.predict(k, query);
        deviations[k] = mean[0] + 3 * deviation[0] > caps[k] ? deviation[0] : 0;
      }
    }
    std::vector<Vector> points;
    for (const double shift : {1.2, -0.6, -1.5, -3.0}) {
      if (deviations.maxCoeff() > 0 && pool_->get_parameters().uses_shifted_boundaries) {
        optimizer.caps = caps + shift * deviations;
        points.push_back(optimizer.minimize());
      }
    }
    return points;
  }

  [[nodiscard]] double get_cap(Index row, Index k) const {
    const OutputTraits& traits = pool_->get_surrogate().get_traits(k);
    const double mean = pool_->get_mean(row, k);
    return traits.is_squared ? std::abs(mean) : std::max(mean, traits.standard_floor);
  }

  /// Anchors at most `count` of `rows`, from the highest in objective k down to the highest anchor.
  void anchor_highest(const Rows& rows, Index k, Index count) {
    if (count == 0) {
      return;
    }
    CostTable mean = make_mean_table();
    Eigen::ArrayXf values(rows.size());
    for (Index index = 0; index < values.size(); ++index) {
      values[index] = mean.infeasibility_penalty[rows[index]] - mean.values(rows[index], k);
    }
    Rows order = select_lowest_rows(rows, values, 64 * count);
    std::ranges::reverse(order);
    for (; count > 0; --count) {
      ExtremePointFinder finder{mean, result_};
      const auto is_higher = [&](Index row) {
        return mean.is_feasible(row) &&
               (highest_ < 0 || mean.values(row, k) > mean.values(highest_, k));
      };
      while (
          !order.empty() && is_higher(order.back()) &&
          (!finder.is_eligible(order.back()) || finder.find_dominating_row(order.back(), k) >= 0)) {
        order.pop_back();
      }
      if (order.empty() || !is_higher(order.back())) {
        return;
      }
      const Index anchor = descend_to_front(order.back(), k, mean);
      order.pop_back();
      pool_->add_anchor(k, anchor);
      highest_ = is_higher(anchor) ? anchor : highest_;
    }
  }

  /// Looks for rivals of `row`, and of those in turn, until objective k no longer falls. It keeps
  /// `mean` up to date.
  Index descend_to_front(Index row, Index k, CostTable& mean) {
    constexpr float least_gain = 0.01F;
    constexpr float distant_gain = 0.08F;
    for (Index step = 0; step < 1 + get_effort() / 4; ++step) {
      const Vector rival = make_rival_optimizer(row, k, row).minimize();
      std::vector<Vector> points = list_partial_moves(pool_->get_point(row), rival,
                                                      /*is_scan=*/step == 0 && get_effort() > 2);
      points.push_back(rival);
      pool_->add(std::move(points));
      mean = make_mean_table();
      // The front may have several sheets, so a second descent starts well away.
      if (pool_->get_parameters().uses_anchor_restarts && step == 0 && objectives_ > 2 &&
          get_effort() > 2) {
        const float level = std::lerp(mean.values(row, k), result_.origin[k], distant_gain);
        if (const Index start = find_dominating_row(mean, row, k, level, mean.confidence->ranges);
            start >= 0) {
          pool_->add({make_rival_optimizer(row, k, start).minimize()});
          mean = make_mean_table();
        }
      }
      const float before = mean.values(row, k);
      row =
          ExtremePointFinder{mean, result_}.follow_dominating_rows(row, k, -CostTable::large_cost);
      if (before - mean.values(row, k) <= least_gain * (before - result_.origin[k])) {
        break;
      }
    }
    return row;
  }

  /// To minimise objective k while no other gets worse than at `row`.
  [[nodiscard]] ModelOptimizer make_rival_optimizer(Index row, Index k, Index start) const {
    ModelOptimizer optimizer{pool_->get_surrogate(), pool_->get_point(start)};
    optimizer.weights[k] = 1;
    for (Index j = 0; j < objectives_; ++j) {
      optimizer.caps[j] = j == k ? infinity : get_cap(row, j) - ModelOptimizer::margin / 2;
    }
    return optimizer;
  }

  /// An anchor on a constraint's boundary is infeasible on half of the sample paths.
  void anchor_near_boundary(Index k) {
    ModelOptimizer optimizer = make_rival_optimizer(highest_, k, highest_);
    for (const Index row :
         pool_->add(straddle_boundary(optimizer, pool_->get_point(highest_), objectives_))) {
      pool_->add_anchor(k, row);
    }
  }

  /// Where the other objectives ignore a variable, a rival ties with them exactly only if it moves
  /// nothing else. So these move only the variables that move far, only those off their bounds, or
  /// one.
  [[nodiscard]] std::vector<Vector> list_partial_moves(const Vector& from, const Vector& to,
                                                       bool is_scan) const {
    constexpr Index scan_count = 5;
    constexpr double far = 0.1;
    const SearchSpace& space = pool_->get_space();
    std::vector<Vector> points{from, to};
    for (Index j = 0;
         j < from.size() && pool_->get_parameters().uses_partial_moves && space.is_box(); ++j) {
      const Axis& axis = space.get_axes()[j];
      points[0][j] = std::abs(axis.to_unit(to[j]) - axis.to_unit(from[j])) > far ? to[j] : from[j];
      if (from[j] == axis.lower || from[j] == axis.upper) {
        points[1][j] = from[j];
      }
      const auto add_move = [&](double value) { points.emplace_back(from)[j] = value; };
      add_move(to[j]);
      const double offset = random_->uniform();
      for (Index level = -1; level <= scan_count && is_scan; ++level) {
        add_move(axis.from_unit(std::max((static_cast<double>(level) + offset) / scan_count, 0.0)));
      }
    }
    return points;
  }

  /// Minimises the objectives but k: their sum, or a random combination of about half of them.
  Vector leave_out(Index row, Index k, bool is_random) {
    constexpr double tie_weight = 0.01;
    ModelOptimizer optimizer{pool_->get_surrogate(), pool_->get_point(row)};
    const Index chosen = (k + 1 + random_->below(objectives_ - 1)) % objectives_;
    for (Index j = 0; j < objectives_; ++j) {
      const bool is_left_out = j == k || (is_random && j != chosen && random_->below(2) == 0);
      const double exponent = is_random && !is_left_out ? random_->uniform() : 0;
      optimizer.weights[j] = is_left_out ? tie_weight : std::pow(0.1, exponent);
    }
    return optimizer.minimize();
  }

  CandidatePool* pool_;
  Random* random_;
  Index objectives_;
  Rows rows_;           // the minima
  Index highest_ = -1;  // the highest anchor of the current objective
  TableResult result_;
  float tolerance_scale_ = 0;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/candidates/pseudo_gradient.hpp>
#include <nashkit/detail/search/space/designs.hpp>
#include <nashkit/detail/search/space/factors.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/nash_solver.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <nashkit/table/solutions.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// For each player, each point's key without that player's variables, as `NashSolver` takes them.
inline std::vector<std::vector<PointKey>> compute_line_keys(const SearchSpace& space,
                                                            const Matrix& points) {
  std::vector<PointKey> keys(points.rows());
  for (Index row = 0; row < points.rows(); ++row) {
    keys[row] = compute_row_key(points, row);
  }
  std::vector<std::vector<PointKey>> line_keys(space.get_player_count(), keys);
  for (Index player = 0; player < space.get_player_count(); ++player) {
    for (const Index column : space.get_factors()[player].columns) {
      for (Index row = 0; row < points.rows(); ++row) {
        line_keys[player][row] -= compute_coordinate_key(points(row, column), column);
      }
    }
  }
  return line_keys;
}

/// Finds the points that may be equilibria, and the deviations that may refute them. A solution
/// candidate enters the pool with all its unilateral deviations: every strategy of every player, or
/// a dense sample of a box. The cost thus grows with the sum of the players' strategies, and not
/// with their product.
template <StrategicSolution Concept>
class NashCandidateGenerator {
 public:
  NashCandidateGenerator(CandidatePool& pool, Random& random) : pool_{&pool}, random_{&random} {
    if (get_space().is_enumerated()) {
      candidates_.add(pool.add_sample(/*is_dense=*/true));
    } else {
      list_deviations();
      follow_best_replies();
      add_stationary_points();
      add_fallbacks();
    }
  }

  /// Fills `selected` with the likeliest solution candidates and their best replies, and returns
  /// the former.
  Rows select(RowSelection& selected, Index limit) const {
    const NashSolver<Concept> solver = make_solver();
    std::vector<CostTable> tables;
    std::vector<Rows> best_rows(1);
    Eigen::ArrayXf total = Eigen::ArrayXf::Zero(candidates_.size());
    for (Index sample = 0; sample < CandidatePool::sample_count; ++sample) {
      const Eigen::ArrayXf values =
          evaluate_table(solver, tables.emplace_back(pool_->make_table(sample)));
      total += values;
      best_rows.push_back(select_lowest_rows(candidates_.get_rows(), values, 2));
    }
    best_rows[0] = select_lowest_rows(candidates_.get_rows(), total, limit);

    const bool all_fit = pool_->size() <= limit;
    RowSelection likely{
        all_fit ? limit : std::max<Index>(2, limit / (2 + 4 * get_space().get_player_count()))};
    likely.add(select_lowest_rows(candidates_.get_rows(), total, 4));
    likely.add_round_robin(best_rows);
    if (pool_->get_surrogate().has_failures()) {
      likely.raise_limit(likely.size() + get_parameters().fallback_count);
      likely.add(pool_->filter_evaluated(
          select_lowest_rows(candidates_.get_rows(), total, candidates_.size())));
    }
    selected.raise_limit(limit);
    selected.add(likely.get_rows());
    for (const CostTable& table : tables) {
      for (const Index row : likely.get_rows()) {
        for (Index player = 0; player < get_space().get_player_count(); ++player) {
          selected.add(solver.find_best_response(table, row, player));
        }
      }
    }
    for (const Index row : likely.get_rows()) {
      for (Index player = 0; player < get_space().get_player_count(); ++player) {
        selected.add(solver.get_line(row, player));
      }
    }
    return likely.get_rows();
  }

 private:
  [[nodiscard]] const NashParameters& get_parameters() const {
    return pool_->get_surrogate().get_parameters().nash;
  }

  [[nodiscard]] const SearchSpace& get_space() const { return pool_->get_space(); }
  [[nodiscard]] NashSolver<Concept> make_solver() const {
    return {compute_line_keys(get_space(), pool_->get_points()), candidates_.get_rows()};
  }

  [[nodiscard]] Eigen::ArrayXf evaluate_table(const NashSolver<Concept>& solver,
                                              const CostTable& table) const {
    TableResult result;
    solver.solve(table, result);
    return compute_losses(solver, table, result, candidates_.get_rows());
  }

  /// Points whose part for each player is one of that player's deviations.
  void list_deviations() {
    Index deviation_count = 0;
    for (Index player = 0; player < get_space().get_player_count(); ++player) {
      const Factor& factor = get_space().get_factors()[player];
      const bool is_listed =
          factor.is_listed() && factor.rows.rows() <= get_parameters().max_listed_deviations /
                                                          get_space().get_player_count();
      const Index count =
          is_listed
              ? factor.rows.rows()
              : std::min(get_parameters().deviations_per_variable * std::ssize(factor.columns),
                         get_parameters().max_sampled_deviations);
      // Overshooting the cube puts some deviations on its faces, where best replies often lie.
      const Matrix units =
          (1 + 2 * get_parameters().overshoot) *
              generate_kronecker_sample(count, get_space().get_dimension(), *random_).array() -
          get_parameters().overshoot;
      std::vector<Vector>& points = deviations_.emplace_back(count, Vector::Zero(units.cols()));
      for (Index k = 0; k < count; ++k) {
        if (is_listed) {
          get_space().choose(player, k, points[k]);
        } else {
          get_space().assign(player, get_row(units, k), points[k]);
        }
      }
      is_sampled_.push_back(is_listed ? 0 : 1);
      deviation_count += count + (is_listed ? 0 : get_parameters().local_deviation_count);
    }
    chain_count_ = std::clamp<Index>(get_parameters().points_per_round / deviation_count, 2,
                                     get_parameters().max_chain_count);
  }

  /// Adds solution candidates with their deviations, and returns their rows.
  Rows add_candidates(const std::vector<Vector>& points) {
    Rows rows = pool_->add(points);
    std::vector<Vector> deviations;
    for (const Index row : rows) {
      const Index before = candidates_.size();
      candidates_.add(row);
      for (Index player = 0; player < get_space().get_player_count() && candidates_.size() > before;
           ++player) {
        add_line(pool_->get_point(row), player, deviations);
      }
    }
    pool_->add(std::move(deviations));
    return rows;
  }

  /// Once a trial has failed, the successes nearest to the best solution candidate compete as well.
  void add_fallbacks() {
    if (!pool_->get_surrogate().has_failures()) {
      return;
    }
    Rows rows = pool_->add_evaluated();
    if (candidates_.size() > 0) {
      const Index best = select_best_candidates(1)[0];
      const Matrix units = get_space().to_unit_rows(take_rows(pool_->get_points(), rows));
      const Eigen::ArrayXd distances =
          compute_distances(units, get_space().to_unit_point(pool_->get_point(best)));
      rows = select_lowest_rows(rows, distances.cast<float>(), get_parameters().fallback_count);
    }
    std::vector<Vector> points(std::min(std::ssize(rows), get_parameters().fallback_count));
    for (Index k = 0; k < std::ssize(points); ++k) {
      points[k] = pool_->get_point(rows[k]);
    }
    add_candidates(points);
  }

  void add_line(const Vector& point, Index player, std::vector<Vector>& line) const {
    const std::vector<Index>& columns = get_space().get_factors()[player].columns;
    for (const Vector& deviation : deviations_[player]) {
      line.push_back(point);
      for (const Index column : columns) {
        line.back()[column] = deviation[column];
      }
      get_space().project(player, line.back());
    }
    const Vector unit = get_space().to_unit_point(point);
    Vector move(unit.size());
    for (Index k = 0; k < get_parameters().local_deviation_count && is_sampled_[player] != 0;
         k += 2) {
      random_->fill_normal(move);
      for (const double side : {-1.0, 1.0}) {
        const double radius =
            side * get_parameters().local_radius * std::pow(get_parameters().local_radius_decay, k);
        get_space().snap(player, unit + radius * move, line.emplace_back(point));
      }
    }
  }

  /// Chains of best replies, each under its own sample, from the latest evaluations and from afar.
  void follow_best_replies() {
    std::vector<Vector> next;
    for (const Index row : pool_->add_evaluated()) {
      if (std::ssize(next) < (chain_count_ + 1) / 2) {
        next.push_back(pool_->get_point(row));
      }
    }
    while (std::ssize(next) < chain_count_) {
      next.push_back(
          get_row(get_space().get_sample(), random_->below(get_space().get_sample().rows())));
    }
    for (Index round = 1; round < get_parameters().round_count; ++round) {
      const Rows heads = add_candidates(next);
      const NashSolver<Concept> lines = make_solver();
      next.clear();
      for (Index chain = 0; chain < std::ssize(heads); ++chain) {
        next.push_back(move_to_best_replies(lines, pool_->make_table(chain % 2 == 0 ? 0 : chain),
                                            heads[chain]));
      }
    }
    add_candidates(next);
  }

  /// Every player moves toward its best reply; sometimes half way, which breaks cycles. If together
  /// they break a constraint, one player moves alone.
  [[nodiscard]] Vector move_to_best_replies(const NashSolver<Concept>& lines,
                                            const CostTable& table, Index row) const {
    const Vector start = get_space().to_unit_point(pool_->get_point(row));
    Vector unit = start;
    Vector unilateral_move;
    const Index mover = random_->below(get_space().get_player_count());
    for (Index player = 0; player < get_space().get_player_count(); ++player) {
      const Vector best = pool_->get_point(lines.find_best_response(table, row, player));
      const double step_size = random_->below(3) == 0 ? 0.5 : 1;
      unit += step_size * (get_space().to_unit_point(best) - start);
      unilateral_move = player == mover ? best : unilateral_move;
    }
    const Vector joint_move = get_space().snap(unit);
    const bool has_shared_constraints = pool_->get_surrogate().has_constraints();
    return get_space().is_feasible(joint_move) &&
                   (!has_shared_constraints || random_->below(2) == 0)
               ? joint_move
               : unilateral_move;
  }

  /// Adds the mean game's stationary points, and then points around the best solution candidates.
  void add_stationary_points() {
    std::vector<Vector> points;
    for (const Index row : select_best_candidates((chain_count_ + 1) / 2)) {
      const Vector start = get_space().to_unit_point(pool_->get_point(row));
      const Vector found = get_space().snap(find_stationary_point(pool_->get_surrogate(), start));
      if (std::ranges::none_of(points, [&](const Vector& other) {
            return (get_space().to_unit_point(other) - get_space().to_unit_point(found)).norm() <
                   get_parameters().least_separation;
          })) {
        points.push_back(found);
      }
    }
    add_candidates(points);
    points.clear();
    for (const Index row : select_best_candidates(2)) {
      for (Index k = 0; k < chain_count_; ++k) {
        const double radius = get_parameters().local_radius *
                              std::pow(get_parameters().least_radius_ratio, random_->uniform());
        points.push_back(
            perturb_point(pool_->get_surrogate(), pool_->get_point(row), radius, *random_));
      }
    }
    add_candidates(points);
  }

  [[nodiscard]] Rows select_best_candidates(Index count) const {
    return select_lowest_rows(candidates_.get_rows(),
                              evaluate_table(make_solver(), pool_->make_table(0)), count);
  }

  CandidatePool* pool_;
  Random* random_;
  RowSelection candidates_{std::numeric_limits<Index>::max()};
  std::vector<std::vector<Vector>> deviations_;
  Flags is_sampled_;       // whether a player has more deviations than were listed
  Index chain_count_ = 0;  // candidates added in one round
};

}  // namespace nashkit::detail

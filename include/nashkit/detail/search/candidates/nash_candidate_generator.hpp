#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/distances.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/candidates/candidate_pool.hpp>
#include <nashkit/detail/search/candidates/pseudo_gradient.hpp>
#include <nashkit/detail/search/candidates/row_selection.hpp>
#include <nashkit/detail/search/space/designs.hpp>
#include <nashkit/detail/search/space/factors.hpp>
#include <nashkit/detail/search/space/line_keys.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <nashkit/detail/table/solvers/cost_table.hpp>
#include <nashkit/detail/table/solvers/nash_solver.hpp>
#include <nashkit/detail/table/solvers/table_solver.hpp>
#include <nashkit/table/solutions.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Finds the points that may be equilibria, and the deviations that may refute them. A contender
/// enters the pool with its whole cross: every strategy of every player, or a dense sample of a
/// box. The cost thus grows with the sum of the players' strategies, and not with their product.
template <StrategicSolution Concept>
class NashCandidateGenerator {
 public:
  NashCandidateGenerator(CandidatePool& pool, Random& random) : pool_{&pool}, random_{&random} {
    if (space().complete()) {
      contenders_.add(pool.add_sample(/*is_dense=*/true));
    } else {
      list_deviations();
      follow_best_replies();
      add_stationary_points();
      add_fallbacks();
    }
  }

  /// Fills `selected` with the likeliest contenders and their best replies, and returns the former.
  Rows select(RowSelection& selected, Index limit) const {
    const NashSolver<Concept> solver = this->solver();
    std::vector<CostTable> tables;
    std::vector<Rows> best_rows(1);
    Eigen::ArrayXf total = make_float_array(contenders_.size(), 0);
    for (Index sample = 0; sample < CandidatePool::sample_count; ++sample) {
      const Eigen::ArrayXf values =
          evaluate_table(solver, tables.emplace_back(pool_->table(sample)));
      add_scaled(total.data(), total.size(), 1, values.data());
      best_rows.push_back(select_lowest_rows(contenders_.rows(), values, 2));
    }
    best_rows[0] = select_lowest_rows(contenders_.rows(), total, limit);

    const bool all_fit = pool_->size() <= limit;
    RowSelection likely{all_fit ? limit : std::max<Index>(2, limit / (2 + 4 * space().players()))};
    likely.add(select_lowest_rows(contenders_.rows(), total, 4));
    likely.add_round_robin(best_rows);
    if (pool_->surrogate().any_failed()) {
      likely.raise_limit(likely.size() + fallbacks);
      likely.add(pool_->filter_evaluated(
          select_lowest_rows(contenders_.rows(), total, contenders_.size())));
    }
    selected.raise_limit(limit);
    selected.add(likely.rows());
    for (const CostTable& table : tables) {
      for (const Index row : likely.rows()) {
        for (Index player = 0; player < space().players(); ++player) {
          selected.add(solver.best_reply(table, row, player));
        }
      }
    }
    for (const Index row : likely.rows()) {
      for (Index player = 0; player < space().players(); ++player) {
        selected.add(solver.line(row, player));
      }
    }
    return likely.rows();
  }

 private:
  static constexpr Index rounds = 7;
  static constexpr Index fallbacks = 4;
  static constexpr Index nearby = 12;  // deviations close to a contender, for each player

  [[nodiscard]] const SearchSpace& space() const { return pool_->space(); }
  [[nodiscard]] NashSolver<Concept> solver() const {
    return {compute_line_keys(space(), pool_->points()), contenders_.rows()};
  }

  [[nodiscard]] Eigen::ArrayXf evaluate_table(const NashSolver<Concept>& solver,
                                              const CostTable& table) const {
    TableResult result;
    solver.solve(table, result);
    return compute_losses(solver, table, result, contenders_.rows());
  }

  /// Points whose part for each player is one of that player's deviations.
  void list_deviations() {
    Index cross = 0;
    for (Index player = 0; player < space().players(); ++player) {
      const Factor& factor = space().factors()[player];
      const bool all = factor.listed() && factor.rows.rows() <= 8192 / space().players();
      const Index count =
          all ? factor.rows.rows() : std::min<Index>(32 * std::ssize(factor.columns), 96);
      // Overshooting the cube puts some deviations on its faces, where best replies often lie.
      Matrix units = generate_kronecker_sample(count, space().dimension(), *random_);
      transform_entries(
          units.data(), units.size(), [](auto x) { return 1.1 * x - 0.05; }, units.data());
      std::vector<Vector>& points = deviations_.emplace_back(count, make_vector(units.cols(), 0));
      for (Index k = 0; k < count; ++k) {
        if (all) {
          space().choose(player, k, points[k]);
        } else {
          space().assign(player, get_row(units, k), points[k]);
        }
      }
      sampled_.push_back(all ? 0 : 1);
      cross += count + (all ? 0 : nearby);
    }
    width_ = std::clamp<Index>(1500 / cross, 2, 16);
  }

  /// Adds contenders with their crosses, and returns their rows.
  Rows add_contenders(const std::vector<Vector>& points) {
    Rows rows = pool_->add(points);
    std::vector<Vector> crosses;
    for (const Index row : rows) {
      const Index before = contenders_.size();
      contenders_.add(row);
      for (Index player = 0; player < space().players() && contenders_.size() > before; ++player) {
        add_line(pool_->point(row), player, crosses);
      }
    }
    pool_->add(std::move(crosses));
    return rows;
  }

  /// Once a trial has failed, the successes nearest to the best contender compete as well.
  void add_fallbacks() {
    if (!pool_->surrogate().any_failed()) {
      return;
    }
    Rows rows = pool_->add_evaluated();
    if (contenders_.size() > 0) {
      const Index best = select_best_contenders(1)[0];
      const Matrix units = space().to_unit_rows(take_rows(pool_->points(), rows));
      const Eigen::ArrayXd distances =
          compute_distances(units, space().to_unit_point(pool_->point(best)));
      Eigen::ArrayXf scores(distances.size());
      std::copy_n(distances.data(), distances.size(), scores.data());
      rows = select_lowest_rows(rows, scores, fallbacks);
    }
    std::vector<Vector> points(std::min(std::ssize(rows), fallbacks));
    for (Index k = 0; k < std::ssize(points); ++k) {
      points[k] = pool_->point(rows[k]);
    }
    add_contenders(points);
  }

  void add_line(const Vector& point, Index player, std::vector<Vector>& line) const {
    const std::vector<Index>& columns = space().factors()[player].columns;
    for (const Vector& deviation : deviations_[player]) {
      line.push_back(point);
      for (const Index column : columns) {
        line.back()[column] = deviation[column];
      }
      space().project(player, line.back());
    }
    const Vector unit = space().to_unit_point(point);
    Vector move(unit.size());
    for (Index k = 0; k < nearby && sampled_[player] != 0; k += 2) {
      random_->fill_normal(move);
      for (const double side : {-1.0, 1.0}) {
        const double radius = side * 0.1 * std::pow(0.65, k);
        space().snap(player, sum_scaled(unit, radius, move), line.emplace_back(point));
      }
    }
  }

  /// Chains of best replies, each under its own sample, from the latest evaluations and from afar.
  void follow_best_replies() {
    std::vector<Vector> next;
    for (const Index row : pool_->add_evaluated()) {
      if (std::ssize(next) < (width_ + 1) / 2) {
        next.push_back(pool_->point(row));
      }
    }
    while (std::ssize(next) < width_) {
      next.push_back(get_row(space().sample(), random_->below(space().sample().rows())));
    }
    for (Index round = 1; round < rounds; ++round) {
      const Rows heads = add_contenders(next);
      const NashSolver<Concept> lines = solver();
      next.clear();
      for (Index chain = 0; chain < std::ssize(heads); ++chain) {
        next.push_back(reply(lines, pool_->table(chain % 2 == 0 ? 0 : chain), heads[chain]));
      }
    }
    add_contenders(next);
  }

  /// Every player moves toward its best reply; sometimes half way, which breaks cycles. If together
  /// they break a constraint, one player moves alone.
  [[nodiscard]] Vector reply(const NashSolver<Concept>& lines, const CostTable& table,
                             Index row) const {
    const Vector start = space().to_unit_point(pool_->point(row));
    Vector unit = start;
    Vector alone;
    const Index mover = random_->below(space().players());
    for (Index player = 0; player < space().players(); ++player) {
      const Vector best = pool_->point(lines.best_reply(table, row, player));
      add_scaled(unit, random_->below(3) == 0 ? 0.5 : 1,
                 sum_scaled(space().to_unit_point(best), -1, start));
      alone = player == mover ? best : alone;
    }
    const Vector together = space().snap(unit);
    const bool shared = pool_->surrogate().outputs() > pool_->surrogate().objectives();
    return space().feasible(together) && (!shared || random_->below(2) == 0) ? together : alone;
  }

  /// Adds the mean game's stationary points, and then points around the best contenders.
  void add_stationary_points() {
    std::vector<Vector> points;
    for (const Index row : select_best_contenders((width_ + 1) / 2)) {
      const Vector start = space().to_unit_point(pool_->point(row));
      const Vector found = space().snap(find_stationary_point(pool_->surrogate(), start));
      if (std::ranges::none_of(points, [&](const Vector& other) {
            return compute_distance(space().to_unit_point(other), space().to_unit_point(found)) <
                   1e-3;
          })) {
        points.push_back(found);
      }
    }
    add_contenders(points);
    points.clear();
    for (const Index row : select_best_contenders(2)) {
      for (Index k = 0; k < width_; ++k) {
        const double radius = 0.1 * std::pow(0.03, random_->uniform());
        points.push_back(perturb_point(pool_->surrogate(), pool_->point(row), radius, *random_));
      }
    }
    add_contenders(points);
  }

  [[nodiscard]] Rows select_best_contenders(Index count) const {
    return select_lowest_rows(contenders_.rows(), evaluate_table(solver(), pool_->table(0)), count);
  }

  CandidatePool* pool_;
  Random* random_;
  RowSelection contenders_{std::numeric_limits<Index>::max()};
  std::vector<std::vector<Vector>> deviations_;
  Flags sampled_;    // whether a player has more deviations than were listed
  Index width_ = 0;  // contenders added in one round
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/space/axis.hpp>
#include <nashkit/detail/search/space/designs.hpp>
#include <nashkit/detail/search/space/hit_and_run.hpp>
#include <nashkit/detail/search/space/search_space.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Draws a uniform sample of a space's feasible points: all of a complete space, else about 4,096.
/// Rejection serves while it accepts a fair share. A smaller part of a box takes hit-and-run.
class SpaceSampler {
 public:
  SpaceSampler(const SearchSpace& space, std::uint64_t seed) : space_{&space}, random_{seed, 'd'} {}

  Matrix draw() && {
    const bool can_walk = space_->is_box() && !space_->is_enumerated();
    const Index random_batches = can_walk ? 8 : 256;
    const Index max_batches = space_->is_enumerated() ? 1 : random_batches;
    for (Index batch = 0; batch < max_batches && !has_enough(); ++batch) {
      draw_by_rejection(space_->is_enumerated() ? static_cast<Index>(space_->size()) : sample_size);
    }
    if (can_walk && !has_enough()) {
      draw_by_walking();
    }
    if (can_walk && points_.empty() && space_->has_test()) {
      draw_on_faces();
    }
    require(!points_.empty(), "{} refused all {} points tried; part of the space must be feasible",
            space_->has_test() ? "feasible" : "variable_constraints", attempt_count_);
    return stack_rows(points_, space_->get_dimension());
  }

 private:
  static constexpr Index sample_size = 4096;
  static constexpr Index walker_count = 512;
  static constexpr Index max_attempts = 1'000'000;

  [[nodiscard]] bool has_enough() const { return std::ssize(points_) > sample_size / 2; }

  void add_if_feasible(Vector point) {
    ++attempt_count_;
    if (space_->is_feasible(point)) {
      points_.push_back(std::move(point));
    }
  }

  /// A complete space is listed in order, the first factor running fastest.
  void draw_by_rejection(Index count) {
    const Matrix units = space_->convert_quantiles(
        generate_kronecker_sample(count, space_->get_dimension(), random_));
    for (Index row = 0; row < count; ++row) {
      const Vector unit = get_row(units, row);
      Vector point(space_->get_dimension());
      for (Index factor = 0, number = row; factor < std::ssize(space_->get_factors()); ++factor) {
        if (const Index choices = space_->get_factors()[factor].rows.rows(); choices == 0) {
          space_->assign(factor, unit, point);
        } else {
          space_->choose(
              factor, space_->is_enumerated() ? number % choices : random_.below(choices), point);
          number /= choices;
        }
      }
      add_if_feasible(std::move(point));
    }
  }

  /// A small region usually lies at a corner of the box, at its centre or along its diagonal. So
  /// random points are contracted toward those, or sorted, and projected onto any linear rows.
  void find_starts() {
    const bool can_fail_at_once = !space_->has_test() && !space_->is_finite();
    const Index limit = attempt_count_ + (space_->get_linear_constraints().get_rows().empty()
                                              ? max_attempts
                                              : (can_fail_at_once ? 8 : 100) * walker_count);
    Vector unit(space_->get_dimension());
    while (std::ssize(points_) < walker_count && attempt_count_ < limit) {
      const Index kind = space_->has_test() ? random_.below(6) : 0;
      const double contraction = kind < 2 ? 1 : std::pow(1e-3, random_.uniform());
      const double diagonal =
          kind == 2 ? static_cast<double>(random_.below(3)) / 2 : random_.uniform();
      for (double& coordinate : unit) {
        const double anchor = kind < 4 ? diagonal : static_cast<double>(random_.below(2));
        coordinate = std::lerp(anchor, random_.uniform(), contraction);
      }
      if (kind == 1) {
        sort_values(unit.data(), unit.size());
        std::reverse(unit.data(), unit.data() + (random_.below(2) * unit.size()));
      }
      add_if_feasible(space_->snap(unit));
    }
  }

  /// A region without volume, such as that of a sparsity rule, lies on faces of the box. Each draw
  /// has its own probabilities of putting a coordinate on each bound.
  void draw_on_faces() {
    const Index limit = attempt_count_ + max_attempts;
    Vector unit(space_->get_dimension());
    while (!has_enough() && attempt_count_ < limit) {
      const double bound_probability = random_.uniform();
      const double lower_share = std::clamp(random_.uniform(-1, 2), 0.0, 1.0);
      for (double& coordinate : unit) {
        const double bound = random_.uniform() < lower_share ? 0 : 1;
        coordinate = random_.uniform() < bound_probability ? bound : random_.uniform();
      }
      add_if_feasible(space_->snap(unit));
    }
  }

  /// The walkers move on continuous axes, which are linear if there are equalities to keep.
  void draw_by_walking() {
    constexpr Index least_start_count = 16;
    if (std::ssize(points_) < least_start_count) {
      find_starts();
    }
    if (points_.empty()) {
      return;
    }
    const bool has_equalities = space_->get_linear_constraints().has_equalities();
    axes_ = space_->get_axes();
    Matrix starts = stack_rows(points_, space_->get_dimension());
    for (Index j = 0; j < starts.cols(); ++j) {
      if (has_equalities && axes_[j].is_logarithmic()) {
        axes_[j].kind = axes_[j].is_integral() ? Axis::Kind::integer : Axis::Kind::real;
      }
      for (Index row = 0; row < starts.rows(); ++row) {
        starts(row, j) = axes_[j].to_unit(starts(row, j));
      }
    }
    const MembershipTest contains = [this](const Matrix& units) {
      Flags is_inside(units.rows());
      for (Index row = 0; row < units.rows(); ++row) {
        const Vector point = relax(units, row);
        is_inside[row] = space_->get_linear_constraints().contains(point) &&
                                 (!space_->has_test() || space_->is_feasible(round_point(point)))
                             ? 1
                             : 0;
      }
      return is_inside;
    };
    constexpr Index max_shrinkages = 16;
    const Index thinning = 2 + space_->get_dimension();
    HitAndRun chains{repeat_rows(starts, walker_count), !has_equalities, random_};
    chains.advance(12 * thinning, max_shrinkages, contains);
    std::vector<Vector> first_points = std::exchange(points_, {});
    for (Index round = 0; round < sample_size / walker_count; ++round) {
      chains.advance(thinning, max_shrinkages, contains);
      for (Index row = 0; row < walker_count; ++row) {
        add_if_feasible(round_point(relax(chains.get_walkers(), row)));
      }
    }
    if (points_.empty()) {
      points_ = std::move(first_points);
    }
  }

  [[nodiscard]] Vector relax(const Matrix& units, Index row) const {
    Vector point(units.cols());
    for (Index j = 0; j < point.size(); ++j) {
      point[j] = axes_[j].relax(units(row, j)).first;
    }
    return point;
  }

  [[nodiscard]] Vector round_point(const Vector& point) const {
    return space_->snap(space_->to_unit_point(point));
  }

  const SearchSpace* space_;
  Random random_;
  std::vector<Axis> axes_;
  std::vector<Vector> points_;
  Index attempt_count_ = 0;
};

}  // namespace nashkit::detail

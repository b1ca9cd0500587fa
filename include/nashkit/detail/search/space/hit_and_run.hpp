#pragma once

#include <algorithm>
#include <functional>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <utility>

namespace nashkit::detail {

/// Writes 1 for each row of unit coordinates that lies in a region.
using MembershipTest = std::function<Flags(const Matrix&)>;

/// Markov chains whose distribution tends to the uniform one on a region of the unit cube, however
/// small it is: hit-and-run [Smith1984], with the chord found by shrinkage [Neal2003]. A direction
/// is the difference of two walkers, which follows the region's shape and keeps its equalities, or
/// else an axis. All walkers are tested at once, since a model predicts many points faster.
class HitAndRun {
 public:
  /// Each row of `walkers` lies in the region. Without `uses_axes` they stay in their affine hull.
  HitAndRun(Matrix walkers, bool uses_axes, Random& random)
      : walkers_{std::move(walkers)}, uses_axes_{uses_axes}, random_{&random} {}

  [[nodiscard]] const Matrix& get_walkers() const { return walkers_; }

  /// Each walker makes at most `max_attempts` proposals in each sweep.
  void advance(Index sweep_count, Index max_attempts, const MembershipTest& contains) {
    for (Index sweep = 0; sweep < sweep_count; ++sweep) {
      draw_chords();
      Rows moving = make_row_range(walkers_.rows());
      for (Index attempt = 0; attempt < max_attempts && !moving.empty(); ++attempt) {
        moving = propose(moving, contains);
      }
    }
  }

 private:
  void draw_chords() {
    constexpr double max_difference_step = 1.5;
    const Index count = walkers_.rows();
    directions_ = Matrix::Zero(count, walkers_.cols());
    lower_ = Vector::Constant(count, -max_difference_step);
    upper_ = Vector::Constant(count, max_difference_step);
    for (Index row = 0; row < count; ++row) {
      const Index from = random_->below(count);
      const Index to = random_->below(count);
      const Index axis =
          uses_axes_ && random_->below(2) == 0 ? random_->below(walkers_.cols()) : -1;
      // The interval is placed at random, as detailed balance requires.
      const double offset =
          axis < 0 ? random_->uniform(-max_difference_step, max_difference_step) : 0;
      lower_[row] += offset;
      upper_[row] += offset;
      for (Index j = 0; j < walkers_.cols(); ++j) {
        const double step =
            axis < 0 ? walkers_(to, j) - walkers_(from, j) : static_cast<double>(j == axis);
        directions_(row, j) = step;
        if (step != 0) {
          const double to_zero = -walkers_(row, j) / step;
          const double to_one = to_zero + 1 / step;
          lower_[row] = std::max(lower_[row], std::min({to_zero, to_one, 0.0}));
          upper_[row] = std::min(upper_[row], std::max({to_zero, to_one, 0.0}));
        }
      }
    }
  }

  /// Returns the walkers whose proposals were refused, and shrinks their intervals.
  Rows propose(const Rows& rows, const MembershipTest& contains) {
    Matrix proposals = take_rows(walkers_, rows);
    Vector steps(proposals.rows());
    for (Index k = 0; k < steps.size(); ++k) {
      steps[k] = random_->uniform(lower_[rows[k]], upper_[rows[k]]);
      for (Index j = 0; j < proposals.cols(); ++j) {
        proposals(k, j) += steps[k] * directions_(rows[k], j);
      }
    }
    const Flags is_inside = contains(proposals);
    Rows refused;
    for (Index k = 0; k < steps.size(); ++k) {
      if (is_inside[k] == 0) {
        (steps[k] < 0 ? lower_ : upper_)[rows[k]] = steps[k];
        refused.push_back(rows[k]);
      }
      for (Index j = 0; j < proposals.cols() && is_inside[k] != 0; ++j) {
        walkers_(rows[k], j) = proposals(k, j);
      }
    }
    return refused;
  }

  Matrix walkers_;
  bool uses_axes_;
  Random* random_;
  Matrix directions_;
  Vector lower_;  // the interval of steps along each direction
  Vector upper_;
};

/// `count` rows of the matrix, taken in turn.
inline Matrix repeat_rows(const Matrix& matrix, Index count) {
  Rows rows = make_row_range(count);
  for (Index& row : rows) {
    row %= matrix.rows();
  }
  return take_rows(matrix, rows);
}

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <vector>

namespace nashkit::detail {

/// The shortest u with n_j' u <= c_j for all j, by Goldfarb and Idnani's dual active-set method
/// [Goldfarb1983]. Storage only grows, so solving again allocates nothing.
class LeastDistance {
 public:
  /// Starts a problem, whose normals, limits and tolerances the caller then fills.
  void reset(Index dimension, Index constraint_count) {
    dimension_ = dimension;
    constraint_count_ = constraint_count;
    if (dimension > normals_.rows() || constraint_count > normals_.cols()) {
      const Index d = std::max(dimension, normals_.rows());
      const Index m = std::max(constraint_count, normals_.cols());
      const Index max_rank = std::min(d, m) + 1;
      normals_.resize(d, m);
      basis_.resize(d, max_rank);
      triangle_.resize(max_rank, max_rank);
      limits_.resize(m);
      tolerances_.resize(m);
      solution_.resize(d);
      multipliers_.resize(max_rank);
      dual_direction_.resize(max_rank);
      active_.reserve(static_cast<std::size_t>(max_rank));
    }
    active_.clear();
    solution_.setZero();
  }

  VectorRef normal(Index j) { return normals_.col(j).head(dimension_); }

  /// Completes constraint j, whose normal is set. It counts as met within `tolerance`.
  void limit(Index j, double value, double tolerance) {
    const double length = normal(j).norm();
    const double scale = length > 0 ? 1 / length : 1;
    normal(j) *= scale;
    limits_[j] = value * scale;
    tolerances_[j] = tolerance * scale;
  }

  /// False if no point meets the constraints.
  [[nodiscard]] bool solve() {
    for (Index step = 0; step < max_steps_per_size * (constraint_count_ + dimension_); ++step) {
      const Index worst = find_most_violated();
      if (worst < 0) {
        return true;
      }
      if (!add_constraint(worst)) {
        break;
      }
    }
    return false;
  }

  VectorRef solution() { return solution_.head(dimension_); }

  /// Makes `solution()` orthogonal to every normal.
  void remove_normals() {
    for (Index j = 0; j < constraint_count_; ++j) {
      if (orthogonalize(j) > dependence_tolerance) {
        solution() -= get_basis_column(get_rank()).dot(solution()) * get_basis_column(get_rank());
        active_.push_back(j);
      }
    }
  }

 private:
  static constexpr double dependence_tolerance = 1e-11;
  static constexpr double rounding_factor = 16;
  static constexpr Index max_steps_per_size = 10;  // for each constraint and coordinate

  [[nodiscard]] Index get_rank() const { return std::ssize(active_); }
  VectorRef get_basis_column(Index k) { return basis_.col(k).head(dimension_); }
  double compute_violation(Index j) { return normal(j).dot(solution()) - limits_[j]; }

  Index find_most_violated() {
    Index worst = -1;
    double max_excess = rounding_factor * epsilon * solution().norm();
    for (Index j = 0; j < constraint_count_; ++j) {
      if (const double excess = compute_violation(j) - tolerances_[j]; excess > max_excess) {
        max_excess = excess;
        worst = j;
      }
    }
    return worst;
  }

  /// Fills the next column of the QR factors of the active normals with normal j, and returns the
  /// norm of its orthogonal component. Gram-Schmidt needs two passes to stay orthogonal.
  double orthogonalize(Index j) {
    const Index next = get_rank();
    get_basis_column(next) = normal(j);
    triangle_.col(next).head(next).setZero();
    for (int pass = 0; pass < 2; ++pass) {
      for (Index k = 0; k < next; ++k) {
        const double coefficient = get_basis_column(k).dot(get_basis_column(next));
        triangle_(k, next) += coefficient;
        get_basis_column(next) -= coefficient * get_basis_column(k);
      }
    }
    const double length = triangle_(next, next) = get_basis_column(next).norm();
    get_basis_column(next) *= length > dependence_tolerance ? 1 / length : 0;
    return length;
  }

  /// Raises the multiplier of constraint j until it holds, and drops each active constraint whose
  /// multiplier reaches 0.
  bool add_constraint(Index j) {
    for (double multiplier = 0;;) {
      const Index next = get_rank();
      const double length = orthogonalize(j);
      double step =
          length > dependence_tolerance ? compute_violation(j) / (length * length) : infinity;
      Index dropped = -1;
      dual_direction_.head(next) = triangle_.col(next).head(next);
      for (Index k = next - 1; k >= 0; --k) {
        dual_direction_[k] /= triangle_(k, k);
        dual_direction_.head(k) -= dual_direction_[k] * triangle_.col(k).head(k);
        if (dual_direction_[k] > dependence_tolerance &&
            multipliers_[k] < step * dual_direction_[k]) {
          step = multipliers_[k] / dual_direction_[k];
          dropped = k;
        }
      }
      if (step == infinity) {
        return false;
      }
      solution() -= step * length * get_basis_column(next);
      multipliers_.head(next) -= step * dual_direction_.head(next);
      multiplier += step;
      if (dropped < 0) {
        multipliers_[next] = multiplier;
        active_.push_back(j);
        return true;
      }
      drop_constraint(dropped);
    }
  }

  /// Drops an active constraint, and restores the triangle by Givens rotations.
  void drop_constraint(Index position) {
    active_.erase(active_.begin() + position);
    for (Index k = position; k < get_rank(); ++k) {
      multipliers_[k] = multipliers_[k + 1];
      triangle_.col(k) = triangle_.col(k + 1);
    }
    for (Index k = position; k < get_rank(); ++k) {
      const double length = std::hypot(triangle_(k, k), triangle_(k + 1, k));
      const double cosine = triangle_(k, k) / length;
      const double sine = triangle_(k + 1, k) / length;
      const auto rotate = [&](double& first, double& second) {
        const double rotated = cosine * first + sine * second;
        second = cosine * second - sine * first;
        first = rotated;
      };
      for (Index later = k; later < get_rank(); ++later) {
        rotate(triangle_(k, later), triangle_(k + 1, later));
      }
      for (Index row = 0; row < dimension_; ++row) {
        rotate(basis_(row, k), basis_(row, k + 1));
      }
    }
  }

  Index dimension_ = 0;
  Index constraint_count_ = 0;
  Matrix normals_;
  Vector limits_;
  Vector tolerances_;
  Vector solution_;
  std::vector<Index> active_;
  Matrix basis_;
  Matrix triangle_;
  Vector multipliers_;
  Vector dual_direction_;
};

}  // namespace nashkit::detail

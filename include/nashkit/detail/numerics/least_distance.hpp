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
  void reset(Index dimension, Index constraints) {
    dimension_ = dimension;
    constraints_ = constraints;
    if (dimension > normals_.rows() || constraints > normals_.cols()) {
      const Index d = std::max(dimension, normals_.rows());
      const Index m = std::max(constraints, normals_.cols());
      const Index rank = std::min(d, m) + 1;
      normals_.resize(d, m);
      basis_.resize(d, rank);
      triangle_.resize(rank, rank);
      limits_.resize(m);
      tolerances_.resize(m);
      solution_.resize(d);
      multipliers_.resize(rank);
      exchange_.resize(rank);
      active_.reserve(static_cast<std::size_t>(rank));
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
    for (Index step = 0; step < 10 * (constraints_ + dimension_); ++step) {
      const Index worst = most_violated();
      if (worst < 0) {
        return true;
      }
      if (!enforce(worst)) {
        break;
      }
    }
    return false;
  }

  VectorRef solution() { return solution_.head(dimension_); }

  /// Makes `solution()` orthogonal to every normal.
  void remove_normals() {
    for (Index j = 0; j < constraints_; ++j) {
      if (orthogonalize(j) > dependent) {
        solution() -= column(rank()).dot(solution()) * column(rank());
        active_.push_back(j);
      }
    }
  }

 private:
  static constexpr double dependent = 1e-11;

  [[nodiscard]] Index rank() const { return std::ssize(active_); }
  VectorRef column(Index k) { return basis_.col(k).head(dimension_); }
  double violation(Index j) { return normal(j).dot(solution()) - limits_[j]; }

  Index most_violated() {
    Index worst = -1;
    double most = 16 * epsilon * solution().norm();
    for (Index j = 0; j < constraints_; ++j) {
      if (const double excess = violation(j) - tolerances_[j]; excess > most) {
        most = excess;
        worst = j;
      }
    }
    return worst;
  }

  /// Fills the next column of the QR factors of the active normals with normal j, and returns the
  /// length of its new part. Gram-Schmidt needs two passes to stay orthogonal.
  double orthogonalize(Index j) {
    const Index next = rank();
    column(next) = normal(j);
    triangle_.col(next).head(next).setZero();
    for (int pass = 0; pass < 2; ++pass) {
      for (Index k = 0; k < next; ++k) {
        const double along = column(k).dot(column(next));
        triangle_(k, next) += along;
        column(next) -= along * column(k);
      }
    }
    const double length = triangle_(next, next) = column(next).norm();
    column(next) *= length > dependent ? 1 / length : 0;
    return length;
  }

  /// Raises the multiplier of j until it holds, releasing constraints whose own falls to 0.
  bool enforce(Index j) {
    for (double multiplier = 0;;) {
      const Index next = rank();
      const double length = orthogonalize(j);
      double step = length > dependent ? violation(j) / (length * length) : infinity;
      Index released = -1;
      exchange_.head(next) = triangle_.col(next).head(next);
      for (Index k = next - 1; k >= 0; --k) {
        exchange_[k] /= triangle_(k, k);
        exchange_.head(k) -= exchange_[k] * triangle_.col(k).head(k);
        if (exchange_[k] > dependent && multipliers_[k] < step * exchange_[k]) {
          step = multipliers_[k] / exchange_[k];
          released = k;
        }
      }
      if (step == infinity) {
        return false;
      }
      solution() -= step * length * column(next);
      multipliers_.head(next) -= step * exchange_.head(next);
      multiplier += step;
      if (released < 0) {
        multipliers_[next] = multiplier;
        active_.push_back(j);
        return true;
      }
      release(released);
    }
  }

  /// Drops an active constraint, and restores the triangle by Givens rotations.
  void release(Index position) {
    active_.erase(active_.begin() + position);
    for (Index k = position; k < rank(); ++k) {
      multipliers_[k] = multipliers_[k + 1];
      triangle_.col(k) = triangle_.col(k + 1);
    }
    for (Index k = position; k < rank(); ++k) {
      const double length = std::hypot(triangle_(k, k), triangle_(k + 1, k));
      const double cosine = triangle_(k, k) / length;
      const double sine = triangle_(k + 1, k) / length;
      const auto rotate = [&](double& first, double& second) {
        const double turned = cosine * first + sine * second;
        second = cosine * second - sine * first;
        first = turned;
      };
      for (Index later = k; later < rank(); ++later) {
        rotate(triangle_(k, later), triangle_(k + 1, later));
      }
      for (Index row = 0; row < dimension_; ++row) {
        rotate(basis_(row, k), basis_(row, k + 1));
      }
    }
  }

  Index dimension_ = 0;
  Index constraints_ = 0;
  Matrix normals_;
  Vector limits_;
  Vector tolerances_;
  Vector solution_;
  std::vector<Index> active_;
  Matrix basis_;
  Matrix triangle_;
  Vector multipliers_;
  Vector exchange_;
};

}  // namespace nashkit::detail

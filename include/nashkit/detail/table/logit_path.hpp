#pragma once

#include <Eigen/LU>
#include <algorithm>
#include <array>
#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/strategy_index.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/numerics/deviation_costs.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Finds a mixed equilibrium of a table as the end of the principal branch of logit equilibria
/// [Turocy2005]. The branch solves z + lambda u(softmax z) = 0, where u stacks each action's
/// expected cost. It is followed by pseudo-arclength continuation in (z, lambda).
class LogitPath {
 public:
  /// Each column of `table` must range over about 0 to 1. It refers to `index`.
  LogitPath(const StrategyIndex& index, Matrix table)
      : index_{&index}, table_{std::move(table)}, offsets_{0} {
    for (Index player = 0; player < index.players(); ++player) {
      offsets_.push_back(offsets_.back() + index.count(player));
    }
    // Symmetric games have bifurcations, which a tiny perturbation removes.
    Random random{0};
    for (Index entry = 0; entry < table_.size(); ++entry) {
      table_.data()[entry] += perturbation * random.uniform();
    }
  }

  /// The strategies on the path whose largest deviation gain is smallest.
  [[nodiscard]] std::vector<Vector> solve() const {
    const Index size = offsets_.back();
    Vector point = Vector::Zero(size + 1);
    Vector tangent = Vector::Unit(size + 1, size);
    std::vector<Vector> best = compute_strategies(point);
    double best_gain = infinity;
    double step = 1;
    for (Index count = 0; count < max_steps && best_gain > tolerance && step > min_step; ++count) {
      const Index iteration_count = advance(point, tangent, count == 0 ? 0 : step);
      step *= step_factors.at(iteration_count);
      std::vector<Vector> strategies = compute_strategies(point);
      if (const double gain = compute_deviation_gains(
                                  *index_, table_, compute_joint_probabilities(*index_, strategies))
                                  .maxCoeff();
          gain < best_gain) {
        best_gain = gain;
        best = std::move(strategies);
      }
    }
    return best;
  }

 private:
  static constexpr double perturbation = 1e-7;
  static constexpr double tolerance = 1e-5;
  static constexpr double min_step = 1e-6;
  static constexpr Index max_steps = 3000;
  static constexpr Index max_corrections = 4;
  static constexpr double min_logit = -200;  // keeps every probability positive and normal
  /// The factor on the step, by the number of corrections that the last step took.
  static constexpr std::array step_factors{2.0, 2.0, 1.5, 1.0, 0.7, 0.4};

  [[nodiscard]] std::vector<Vector> compute_strategies(const Vector& point) const {
    std::vector<Vector> strategies;
    for (Index player = 0; player < index_->players(); ++player) {
      const auto logits = point.segment(offsets_[player], index_->count(player)).array();
      const Vector weights = (logits - logits.maxCoeff()).max(min_logit).exp();
      strategies.emplace_back(weights / weights.sum());
    }
    return strategies;
  }

  /// Writes the residual, and the Jacobian with an empty last row.
  void linearize(const Vector& point, Vector& residual, Matrix& jacobian) const {
    const Index size = offsets_.back();
    const std::vector<Vector> strategies = compute_strategies(point);
    const Vector joint = compute_joint_probabilities(*index_, strategies);
    Vector costs = Vector::Zero(size);
    jacobian.setZero(size + 1, size + 1);
    for_each_joint_action(*index_, [&](Index row, const std::vector<Index>& actions) {
      for (Index i = 0; i < index_->players(); ++i) {
        const double term = joint[row] / strategies[i][actions[i]] * table_(row, i);
        costs[offsets_[i] + actions[i]] += term;
        for (Index j = 0; j < index_->players(); ++j) {
          jacobian(offsets_[i] + actions[i], offsets_[j] + actions[j]) +=
              j == i ? 0 : point[size] * term;
        }
      }
    });
    for (Index i = 0; i < index_->players(); ++i) {
      const auto own_costs = costs.segment(offsets_[i], index_->count(i));
      for (Index j = 0; j < index_->players(); ++j) {
        for (Index action = 0; action < index_->count(j) && j != i; ++action) {
          jacobian.col(offsets_[j] + action).segment(offsets_[i], index_->count(i)) -=
              point[size] * strategies[j][action] * own_costs;
        }
      }
    }
    jacobian.diagonal().head(size).setOnes();
    jacobian.col(size).head(size) = costs;
    residual.setZero(size + 1);
    residual.head(size) = point.head(size) + point[size] * costs;
  }

  /// One step of the predictor and the corrector. Returns the number of corrections. If it exceeds
  /// `max_corrections`, `point` and `tangent` are unchanged.
  Index advance(Vector& point, Vector& tangent, double step) const {
    constexpr double precision = 1e-5;
    constexpr double min_cosine = 0.9;
    const Index size = offsets_.back();
    Vector next = point + step * tangent;
    Vector residual;
    Matrix jacobian;
    for (Index iteration = 0; iteration <= max_corrections && next[size] >= 0; ++iteration) {
      linearize(next, residual, jacobian);
      jacobian.row(size) = tangent;
      const double error = residual.cwiseAbs().maxCoeff();
      const Eigen::PartialPivLU<Matrix> factors{jacobian};
      const Vector correction = factors.solve(residual);
      if (!all_finite(correction)) {
        break;
      }
      next -= correction;
      if (error < precision) {
        const Vector direction = factors.solve(Vector{Vector::Unit(size + 1, size)});
        const double cosine = 1 / direction.norm();
        // The determinant is positive along the whole path, and negative after a jump to a nearby
        // part that runs the other way.
        const double sign = static_cast<double>(factors.permutationP().determinant()) *
                            factors.matrixLU().diagonal().cwiseSign().prod();
        if (!((cosine > min_cosine && sign > 0) || step == 0)) {
          break;
        }
        point = next;
        tangent = cosine * direction;
        return iteration;
      }
    }
    return max_corrections + 1;
  }

  const StrategyIndex* index_;
  Matrix table_;
  std::vector<Index> offsets_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/numerics/affine_vi/problem.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

struct InteriorPointParameters {
  Index max_iterations = 60;
  /// A step goes this fraction of the way to the boundary.
  double boundary_fraction = 0.995;
  /// It regularises directions without curvature.
  double shift = 1e-8;
  /// A warm start is this far from the boundary, relative to the rows' scales, and leaves out rows
  /// with more slack than `warm_margin`.
  double warm_distance = 0.1;
  double warm_margin = 0.2;
  double equality_penalty = 1e7;
  /// If the complementarity grows by this factor, the rows seem infeasible.
  double max_complementarity = 1e12;
};

/// Mehrotra's predictor-corrector method [Mehrotra1992] for an affine variational inequality, from
/// an infeasible start. The central path is weighted by the squared scales of the rows.
class InteriorPointMethod {
 public:
  /// A warm start takes `multipliers` of a nearby problem, and leaves out the rows that are far
  /// from their bounds. Otherwise they are empty.
  InteriorPointMethod(const AffineVi& problem, const Vector& multipliers,
                      const InteriorPointParameters& parameters = {})
      : problem_{problem},
        parameters_{parameters},
        point_{.x = Vector::Zero(problem.constant.size()),
               .y = Vector::Zero(problem.scales.size())} {
    const bool is_warm = multipliers.size() > 0;
    const double magnitude =
        is_warm ? parameters.warm_distance
                : std::max(1.0, problem.compute_residual(problem.constant, point_.y, point_.y));
    infeasibility_ = is_warm ? magnitude * magnitude : 1;
    for (Index row = 0; row < point_.y.size(); ++row) {
      const double multiplier = is_warm ? multipliers[row] : 0;
      const double scale = magnitude * problem.scales[row];
      const bool is_optional = is_warm && row < point_.y.size() - point_.x.size();
      point_.y[row] = is_equality(row) ? multiplier : 0;
      for (const auto& [sign, limit] :
           {std::pair{1.0, problem.upper[row]}, {-1.0, -problem.lower[row]}}) {
        if (limit < (is_optional ? parameters.warm_margin * problem.scales[row] : infinity) &&
            !is_equality(row)) {
          const double slack = std::max(limit, scale);
          sides_.push_back({.row = row,
                            .sign = sign,
                            .limit = limit,
                            .weight = scale * scale / infeasibility_,
                            .slack = slack,
                            .dual = std::max(scale * scale / slack, sign * multiplier)});
          point_.y[row] += sign * sides_.back().dual;
        }
      }
    }
  }

  /// Iterates until the mean complementarity and the infeasibility have fallen by `reduction`.
  /// Returns false if they cannot.
  [[nodiscard]] bool reduce(double reduction) {
    while (std::max(compute_complementarity(0), infeasibility_) > reduction) {
      if (++iteration_count_ > parameters_.max_iterations || !take_step() ||
          !(compute_complementarity(0) < parameters_.max_complementarity)) {
        return false;
      }
    }
    return true;
  }

  /// The iterate, with zero multipliers for the rows that seem inactive.
  [[nodiscard]] AffinePoint get_point() const {
    AffinePoint point = point_;
    for (const Side& side : sides_) {
      point.y[side.row] = 0;
    }
    for (const Side& side : sides_) {
      point.y[side.row] += side.dual > side.slack ? side.sign * side.dual : 0;
    }
    return point;
  }

 private:
  /// The inequality sign (A x)[row] + slack = limit, with its multiplier and their steps.
  struct Side {
    Index row;
    double sign;
    double limit;
    double weight;
    double slack;
    double dual;
    double slack_step = 0;
    double dual_step = 0;
  };

  [[nodiscard]] bool is_equality(Index row) const {
    return problem_.lower[row] == problem_.upper[row];
  }

  /// The mean of slack * dual / weight after a step of this length.
  [[nodiscard]] double compute_complementarity(double length) const {
    double sum = 0;
    for (const Side& side : sides_) {
      sum += (side.slack + length * side.slack_step) * (side.dual + length * side.dual_step) /
             side.weight;
    }
    return sum / std::max<double>(sides_.size(), 1);
  }

  [[nodiscard]] double find_max_length() const {
    double inverse = 0;
    for (const Side& side : sides_) {
      inverse = std::max({inverse, -side.slack_step / side.slack, -side.dual_step / side.dual});
    }
    return 1 / inverse;
  }

  bool take_step() {
    weights_.setZero(point_.y.size());
    for (Index row = 0; row < weights_.size(); ++row) {
      weights_[row] = is_equality(row) ? parameters_.equality_penalty : 0;
    }
    for (Side& side : sides_) {
      weights_[side.row] += side.dual / side.slack;
      side.slack_step = side.dual_step = 0;
    }
    if (!problem_.operators.update_factorization(problem_.shift + parameters_.shift, weights_)) {
      return false;
    }
    values_ = problem_.operators.multiply_rows(point_.x, false);
    stationarity_ = problem_.compute_stationarity(point_);
    const double complementarity = compute_complementarity(0);
    AffinePoint step = find_direction(0);
    if (!sides_.empty()) {
      const double ratio =
          compute_complementarity(std::min(1.0, find_max_length())) / complementarity;
      step = find_direction(std::min(1.0, ratio * ratio * ratio) * complementarity);
    }
    const double length = std::min(1.0, parameters_.boundary_fraction * find_max_length());
    if (!all_finite(step.x) || !(length > 0)) {
      return false;
    }
    point_.x += length * step.x;
    point_.y += length * step.y;
    for (Side& side : sides_) {
      side.slack += length * side.slack_step;
      side.dual += length * side.dual_step;
    }
    infeasibility_ *= 1 - length;
    return true;
  }

  /// Newton's step toward slack * dual = target * weight, with the second-order term of the last
  /// step. Eliminating the sides leaves dy = weights * (A dx) + offsets.
  AffinePoint find_direction(double target) {
    Vector offsets = Vector::Zero(weights_.size());
    for (Index row = 0; row < offsets.size(); ++row) {
      offsets[row] = is_equality(row) ? weights_[row] * (values_[row] - problem_.upper[row]) : 0;
    }
    for (Side& side : sides_) {
      const double centering =
          target * side.weight - side.slack * side.dual - side.slack_step * side.dual_step;
      side.slack_step = side.limit - side.sign * values_[side.row] - side.slack;
      side.dual_step = (centering - side.dual * side.slack_step) / side.slack;
      offsets[side.row] += side.sign * side.dual_step;
    }
    AffinePoint step{
        .x = problem_.operators.solve(-stationarity_ - problem_.operators.multiply_prices(offsets)),
        .y = {}};
    const Vector changes = problem_.operators.multiply_rows(step.x, false);
    step.y = weights_.cwiseProduct(changes) + offsets;
    for (Side& side : sides_) {
      side.slack_step -= side.sign * changes[side.row];
      side.dual_step += side.dual / side.slack * side.sign * changes[side.row];
    }
    return step;
  }

  const AffineVi& problem_;
  InteriorPointParameters parameters_;
  AffinePoint point_;
  std::vector<Side> sides_;
  Vector weights_;
  Vector values_;
  Vector stationarity_;
  double infeasibility_ = 1;  // the fraction of the starting residual that is left
  Index iteration_count_ = 0;
};

}  // namespace nashkit::detail

#pragma once

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>
#include <nashkit/analysis/monotonicity.hpp>  // IWYU pragma: keep
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/entry_points.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/check/entry_points.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/game/problem/jacobian.hpp>
#include <nashkit/detail/game/problem/natural_residual.hpp>
#include <nashkit/detail/game/response/deviations.hpp>
#include <nashkit/detail/game/response/noise.hpp>
#include <nashkit/detail/game/response/player_problem.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/cost_error.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <utility>

namespace nashkit::detail {

struct MonotonicityParameters {
  Index max_dimension = 500;
  /// The spacing of the differences of the map, in lengths.
  double spacing = 5e-4;
  /// An eigenvalue or a skew part below this fraction of the Jacobian's norm counts as 0.
  double tolerance = 1e-4;
  /// An entry of the Jacobian, and a witness, must exceed these multiples of the map's error.
  double min_entry_ratio = 8;
  double min_witness_ratio = 64;
  /// An unbounded coordinate is sampled from an interval of so many opening lengths.
  double unbounded_width = 4;
};

inline constexpr MonotonicityParameters monotonicity_parameters;

/// The Jacobian of the game map along the sets, in coordinates that give each row a similar norm.
/// Such a change of coordinates keeps both symmetry and the signs of the eigenvalues.
class ScaledJacobian {
 public:
  ScaledJacobian(GameMap& map, Vector point) : map_{map} {
    const ErasedGame& game = map.game();
    const Index size = point.size();
    // Twice the spacing leaves room for the map's own central differences, whose error is then the
    // same everywhere.
    Vector room = 2 * parameters.spacing * compute_lengths(point, game.widths, map.units());
    fit_probe_in_set(game.sets, game.widths, point, room);
    const JacobianEstimator estimator{game, point, room / 2};
    point_ = estimator.base();
    steps_ = estimator.steps().cwiseAbs();
    evaluate_map(point_);
    Vector noise = parameters.min_entry_ratio * map.compute_uncertainty();
    for (Index player = 0; player < game.layout().parts(); ++player) {
      VectorRef own = game.layout().slice(noise, player);
      own.setConstant(own.maxCoeff());
    }
    const auto difference = [this](const Vector& profile) -> Vector {
      return compute_central_change(profile - point_) / 2;
    };
    matrix_.setZero(size, size);
    for (const RowEntry& entry :
         estimator.estimate_columns(difference, noise).value_or(Jacobian{}).entries) {
      matrix_(entry.row, entry.column) = steps_[entry.row] * entry.value * steps_[entry.column];
    }
    scales_ = invert_positive(
        matrix_.rowwise().norm().cwiseMax(matrix_.colwise().norm().transpose()).cwiseSqrt());
    matrix_ = scales_.asDiagonal() * matrix_ * scales_.asDiagonal();
  }

  [[nodiscard]] const Matrix& matrix() const { return matrix_; }

  /// The number of directions in which the sets allow no move. Each gives an eigenvalue of 0.
  [[nodiscard]] Index count_fixed_directions() const {
    double rank = 0;  // the trace of the projection onto the affine hull
    for (Index k = 0; k < steps_.size(); ++k) {
      Vector direction = Vector::Unit(steps_.size(), k);
      map_.game().sets.flatten(direction, steps_);
      rank += steps_[k] > 0 ? direction[k] : 0;
    }
    return steps_.size() - std::lround(rank);
  }

  /// Two profiles along a direction in the scaled coordinates. The product is 0 unless it is
  /// negative beyond the error of the differences.
  [[nodiscard]] Witness make_witness(const Vector& direction) {
    Vector step = steps_.cwiseProduct(scales_).cwiseProduct(direction);
    map_.game().sets.flatten(step, steps_);
    step /= compute_relative_norm(step, steps_);
    const double product = 2 * compute_central_change(step).dot(step);
    const double error =
        parameters.min_witness_ratio * map_.compute_uncertainty().dot(step.cwiseAbs());
    return {
        .first = point_ + step, .second = point_ - step, .product = product < -error ? product : 0};
  }

 private:
  static constexpr const MonotonicityParameters& parameters = monotonicity_parameters;

  Vector evaluate_map(const Vector& profile) {
    if (!map_.evaluate_precisely(profile)) {
      throw CostError{0,
                      {},
                      profile,
                      "a cost is not finite at or near this profile; monotonicity samples the "
                      "whole of each set"};
    }
    return map_.map();
  }

  /// M(point + step) - M(point - step).
  Vector compute_central_change(const Vector& step) {
    const Vector forward = evaluate_map(point_ + step);
    return forward - evaluate_map(point_ - step);
  }

  GameMap& map_;
  Vector point_;
  Vector steps_;
  Vector scales_;
  Matrix matrix_;
};

/// A point anywhere in a bounded set, and near the centre of an unbounded one.
inline Vector sample_profile(const ErasedGame& game, const Vector& units, Random random) {
  const Vector center = game.sets.center();
  Vector point = center;
  for (Index k = 0; k < point.size(); ++k) {
    point[k] += (game.widths[k] < infinity ? game.widths[k]
                                           : monotonicity_parameters.unbounded_width *
                                                 opening_length(point[k], infinity, units[k])) *
                random.uniform(-0.5, 0.5);
  }
  game.sets.project(point);
  return point;
}

/// The standard deviation of each player's cost near a profile, or 0 if it is exact.
inline Vector measure_noise(GameOracle& oracle, const Vector& profile, const Vector& units) {
  Vector noise = Vector::Zero(oracle.game().layout().parts());
  Deviations deviations{oracle, profile, {}, units};
  for (Index player = 0; player < noise.size() && !oracle.game().gradient; ++player) {
    PlayerProblem problem = deviations.make_problem(player);
    noise[player] = measure_jumps(problem) / jump_per_deviation;
  }
  return noise;
}

NASHKIT_INLINE MonotonicityReport classify_monotonicity(const ErasedGame& game,
                                                        const MonotonicityOptions& options) {
  const SharedConstraints no_constraints;
  const ErasedGame problem{game.sets, no_constraints, game.costs, game.gradient};
  const Index size = problem.layout().dimension();
  require(options.samples >= 1, "samples is {}; it must be at least 1", options.samples);
  require(size <= monotonicity_parameters.max_dimension,
          "a profile has {} coordinates; monotonicity can check at most {}", size,
          monotonicity_parameters.max_dimension);
  constexpr double tolerance = monotonicity_parameters.tolerance;
  MonotonicityReport report;
  GameOracle oracle{problem};
  GameMap map{oracle, estimate_units(oracle, problem.sets.center())};
  for (Index sample = 0; sample < options.samples; ++sample) {
    const Vector point = sample_profile(problem, map.units(), Random{options.seed, sample});
    map.restart(map.units(), measure_noise(oracle, point, map.units()));
    ScaledJacobian jacobian{map, point};
    const Matrix symmetric = (jacobian.matrix() + jacobian.matrix().transpose()) / 2;
    const Eigen::SelfAdjointEigenSolver<Matrix> spectrum{symmetric};
    const Vector& values = spectrum.eigenvalues();
    report.skew = std::max(report.skew, (jacobian.matrix() - symmetric).norm() / std::sqrt(size));
    if (values[0] < -tolerance) {
      if (Witness witness = jacobian.make_witness(spectrum.eigenvectors().col(0));
          witness.product < 0) {
        report.witness = std::move(witness);
      }
      report.least_eigenvalue = std::min(report.least_eigenvalue, values[0]);
    } else if (const Index fixed_count = jacobian.count_fixed_directions(); fixed_count < size) {
      report.least_eigenvalue = std::min(report.least_eigenvalue, values[fixed_count]);
    }
  }
  report.potential = report.skew <= tolerance;
  if (report.least_eigenvalue <= tolerance) {
    report.monotonicity = report.witness ? Monotonicity::none : Monotonicity::mere;
  }
  return report;
}

}  // namespace nashkit::detail

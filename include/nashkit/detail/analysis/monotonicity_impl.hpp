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
#include <nashkit/detail/game/differences/game_map.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/noise_estimator.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/cost_error.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <utility>

namespace nashkit::detail {

/// The Jacobian of the game map along the sets, in coordinates that give each row a like size.
/// Such a change of coordinates keeps both symmetry and the signs of the eigenvalues.
class LocalJacobian {
 public:
  LocalJacobian(const ErasedGame& game, GameMap& map, Vector point)
      : map_{map}, point_{std::move(point)}, steps_{Matrix::Zero(point_.size(), point_.size())} {
    const Index size = point_.size();
    Vector probe = 1e-3 * compute_lengths(point_, game.widths, map.units());
    fit_probe_in_set(game.sets, game.widths, point_, probe);
    probe /= 2;  // leaves room for the central differences of the map, whose error is then the same
                 // everywhere
    Matrix changes = steps_;
    for (Index k = 0; k < size; ++k) {
      if (probe[k] > 0) {
        steps_(k, k) = probe[k];
        game.sets.flatten(steps_.col(k), probe);
        freedom_ += steps_(k, k) / probe[k];
        changes.col(k) = change_along(steps_.col(k));
      }
    }
    matrix_ = steps_.transpose().lazyProduct(changes);
    // What cannot be told from the error of the differences is 0.
    const Vector noise = 4 * map.compute_uncertainty().cwiseProduct(probe);
    for (Index player = 0; player < game.layout().parts(); ++player) {
      auto rows = matrix_.middleRows(game.layout().offset(player), game.layout().size(player));
      rows =
          (rows.array().abs() > 4 * game.layout().view(noise, player).maxCoeff()).select(rows, 0.0);
    }
    Vector scales(size);
    for (Index k = 0; k < size; ++k) {
      const double length = std::max(matrix_.row(k).norm(), matrix_.col(k).norm());
      scales[k] = length > 0 ? 1 / std::sqrt(length) : 0;
    }
    matrix_ = scales.asDiagonal() * matrix_ * scales.asDiagonal();
    steps_ = steps_ * scales.asDiagonal();
    probe_ = probe;
  }

  [[nodiscard]] const Matrix& matrix() const { return matrix_; }

  /// The number of directions in which the sets allow no move. Each gives an eigenvalue of 0.
  [[nodiscard]] Index fixed() const { return point_.size() - std::lround(freedom_); }

  [[nodiscard]] Witness witness(const Vector& direction) {
    Vector step = steps_.lazyProduct(direction);
    step /= (probe_.array() > 0).select(step.cwiseAbs().cwiseQuotient(probe_), 0.0).maxCoeff();
    const double product = 2 * change_along(step).dot(step);
    const double error = 64 * map_.compute_uncertainty().dot(step.cwiseAbs());
    return {
        .first = point_ + step, .second = point_ - step, .product = product < -error ? product : 0};
  }

 private:
  Vector compute_map(const Vector& profile) {
    if (!map_.evaluate_precisely(profile)) {
      throw CostError{0,
                      {},
                      profile,
                      "a cost is not finite at or near this profile; monotonicity samples the "
                      "whole of each set"};
    }
    return map_.map();
  }

  Vector change_along(const Vector& step) {
    const Vector ahead = compute_map(point_ + step);
    return ahead - compute_map(point_ - step);
  }

  GameMap& map_;
  Vector point_;
  Vector probe_;
  Matrix steps_;
  Matrix matrix_;
  double freedom_ = 0;
};

/// A point anywhere in a bounded set, and near the centre of an unbounded one.
inline Vector sample_profile(const ErasedGame& game, const Vector& units, Random random) {
  const Vector center = game.sets.center();
  Vector point = center;
  for (Index k = 0; k < point.size(); ++k) {
    point[k] += (game.widths[k] < infinity ? game.widths[k]
                                           : 4 * opening_length(point[k], infinity, units[k])) *
                random.uniform(-0.5, 0.5);
  }
  game.sets.project(point);
  return point;
}

/// The deviation of each player's cost near a profile, or 0 if all are exact.
inline Vector measure_noise(GameOracle& oracle, const Vector& point, const Vector& units) {
  const ErasedGame& game = oracle.game();
  NoiseEstimator estimator{game.layout()};
  estimator.set_probe_line(game.sets, game.widths, units, 0, point, Random{oracle.rounds()});
  Vector profile = point;
  for (estimator.start_measurement(); !game.gradient && estimator.active();) {
    estimator.play(profile);
    estimator.record(oracle.play_all(profile));
  }
  return !game.gradient && estimator.level() > 0 ? estimator.deviations()
                                                 : Vector{Vector::Zero(game.layout().parts())};
}

inline constexpr Index max_monotonicity_dimension = 500;

NASHKIT_INLINE MonotonicityReport classify_monotonicity(const ErasedGame& game,
                                                        const MonotonicityOptions& options) {
  const SharedConstraints no_constraints;
  const ErasedGame problem{game.sets, no_constraints, game.costs, game.gradient};
  const Index size = problem.layout().dimension();
  require(options.samples >= 1, "samples is {}; it must be at least 1", options.samples);
  require(size <= max_monotonicity_dimension,
          "a profile has {} coordinates; monotonicity can check at most {}", size,
          max_monotonicity_dimension);
  constexpr double tolerance = 1e-4;
  MonotonicityReport report;
  GameOracle oracle{problem};
  GameMap map{oracle, estimate_units(oracle, problem.sets.center(), false)};
  for (Index sample = 0; sample < options.samples; ++sample) {
    const Vector point = sample_profile(problem, map.units(), Random{options.seed, sample});
    map.restart(map.units(), measure_noise(oracle, point, map.units()));
    LocalJacobian jacobian{problem, map, point};
    const Matrix symmetric = (jacobian.matrix() + jacobian.matrix().transpose()) / 2;
    const Eigen::SelfAdjointEigenSolver<Matrix> spectrum{symmetric};
    const Vector& values = spectrum.eigenvalues();
    report.skew = std::max(report.skew, (jacobian.matrix() - symmetric).norm() / std::sqrt(size));
    if (values[0] < -tolerance) {
      if (Witness witness = jacobian.witness(spectrum.eigenvectors().col(0)); witness.product < 0) {
        report.witness = std::move(witness);
      }
      report.least_eigenvalue = std::min(report.least_eigenvalue, values[0]);
    } else if (jacobian.fixed() < size) {
      report.least_eigenvalue = std::min(report.least_eigenvalue, values[jacobian.fixed()]);
    }
  }
  report.potential = report.skew <= tolerance;
  if (report.least_eigenvalue <= tolerance) {
    report.monotonicity = report.witness ? Monotonicity::none : Monotonicity::mere;
  }
  return report;
}

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <memory>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/game/problem/jacobian.hpp>
#include <nashkit/detail/numerics/affine_vi/dense_operators.hpp>
#include <nashkit/detail/numerics/affine_vi/operators.hpp>
#include <nashkit/detail/numerics/affine_vi/problem.hpp>
#include <nashkit/detail/numerics/affine_vi/solve_affine_vi.hpp>
#include <nashkit/detail/numerics/affine_vi/sparse_operators.hpp>
#include <nashkit/detail/sets/polyhedron.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

struct LinearizationParameters {
  /// A coordinate without curvature is scaled by this fraction of its gradient.
  double gradient_weight = 0.1;
  /// A coordinate near 0 is scaled by this fraction of its width, up to `max_length_growth`
  /// lengths.
  double width_fraction = 0.25;
  double max_length_growth = 1e3;
  /// A smaller variation of a cost counts as 0, since its inverse could overflow.
  double underflow = 1e-200;
  /// A row of a set with less slack, in typical values, starts with a multiplier of
  /// `active_multiplier` typical values. An interior-point method recovers sooner from one that is
  /// too large.
  double active_slack = 1e-10;
  double active_multiplier = 3;
  /// Dense matrices are faster up to this dimension, and above this density.
  Index max_small_dimension = 48;
  double min_density = 0.15;
  /// A solve reduces its residual by at most this factor.
  double relative_tolerance = 1e-9;
  SparseOperatorParameters sparse = {};
};

struct LinearizedSolution {
  Vector z;
  double step_norm = 0;  ///< The norm of the scaled step in the actions.
  bool is_solved = true;
  bool is_start = false;  ///< Whether the iterate met the tolerance without a step.
};

/// The KKT conditions linearised at one point, with the shared rows, the rows of the sets and the
/// bounds together. Variables and rows are scaled so that the matrices have norms near 1.
class LinearizedKktSystem {
 public:
  /// `sets` describes all sets, and `map` must hold the evaluation of `at`.
  LinearizedKktSystem(const GameMap& map, const Polyhedron& sets, const Iterate& at,
                      Jacobian jacobian, const LinearizationParameters& parameters = {})
      : constraints_{map.game().constraints},
        sets_{sets},
        parameters_{parameters},
        dimension_{map.units().size()},
        row_count_{constraints_.size() + std::ssize(sets.rows)} {
    scale_columns(map, at, jacobian);
    std::vector<RowEntry> entries;
    entries.reserve(constraints_.entries().size());
    map.for_each_entry([&](const SharedConstraints::Entry& entry) {
      entries.push_back({.row = entry.row,
                         .column = entry.column,
                         .value = entry.value,
                         .priced_value = entry.is_binding ? entry.value : 0});
    });
    for (Index row = constraints_.size(); const Polyhedron::Row& set_row : sets.rows) {
      for (const auto [column, value] : set_row.terms) {
        entries.push_back({.row = row, .column = column, .value = value, .priced_value = value});
      }
      ++row;
    }
    scale_rows(entries);
    const auto size = static_cast<double>(dimension_);
    const bool is_dense = dimension_ <= parameters_.max_small_dimension ||
                          static_cast<double>(jacobian.entries.size() + entries.size()) >
                              parameters_.min_density * size * std::max<double>(size, row_count_);
    if (is_dense) {
      Matrix dense = Matrix::Zero(dimension_, dimension_);
      for (const RowEntry& entry : jacobian.entries) {
        dense(entry.row, entry.column) = entry.value;
      }
      operators_ = std::make_unique<DenseOperators>(std::move(dense), row_count_, entries);
    } else {
      operators_ =
          std::make_unique<SparseOperators<>>(dimension_, std::move(jacobian.entries), row_count_,
                                              std::move(entries), parameters_.sparse);
    }
  }

  /// The inverse squares of the scales of the actions.
  [[nodiscard]] Vector compute_curvature() const {
    return column_scales_.cwiseAbs2().cwiseInverse();
  }

  /// A change of the actions, in the model's scaling.
  [[nodiscard]] Vector scale(const Vector& change) const {
    return change.head(dimension_).cwiseQuotient(column_scales_);
  }

  /// The scaled change of the field between two iterates that the model does not predict.
  [[nodiscard]] double measure_model_error(const Iterate& from, const Iterate& to) const {
    return (compute_constant(to) - compute_constant(from) -
            operators_->multiply_jacobian(scale(to.z - from.z)))
        .norm();
  }

  /// Solves with `shift` times the identity added to the scaled Jacobian. `multipliers` has one for
  /// each row and bound, or is empty; it starts the solve, and receives the result.
  [[nodiscard]] LinearizedSolution solve(const Iterate& at, Vector& multipliers, double shift,
                                         StartQuality quality, double tolerance) {
    const Index shared_count = constraints_.size();
    AffineVi problem{.operators = *operators_,
                     .constant = compute_constant(at),
                     .lower = Vector(row_scales_.size()),
                     .upper = Vector(row_scales_.size()),
                     .scales = typical_values_,
                     .shift = shift};
    const Vector profile = at.z.head(dimension_);
    const auto set_limits = [&](Index row, double lower, double value, double upper) {
      problem.lower[row] = (lower - value) * row_scales_[row];
      problem.upper[row] = (upper - value) * row_scales_[row];
    };
    for (Index row = 0; row < shared_count; ++row) {
      set_limits(row, constraints_.lower()[row], -at.field[dimension_ + row],
                 constraints_.upper()[row]);
    }
    for (Index row = shared_count; const Polyhedron::Row& set_row : sets_.rows) {
      set_limits(row++, set_row.lower, set_row.evaluate(profile), set_row.upper);
    }
    for (Index k = 0; k < dimension_; ++k) {
      set_limits(row_count_ + k, sets_.lower[k], profile[k], sets_.upper[k]);
    }
    AffinePoint point{.x = Vector::Zero(dimension_),
                      .y = multipliers.size() > 0 ? Vector{multipliers.cwiseQuotient(row_scales_)}
                                                  : guess_multipliers(problem, at)};
    const double residual = problem.compute_residual(problem.compute_stationarity(point),
                                                     Vector::Zero(point.y.size()), point.y);
    LinearizedSolution solution{.z = {}, .is_start = residual <= tolerance};
    solution.is_solved =
        solution.is_start ||
        solve_affine_vi(problem, point, quality,
                        std::max(tolerance / 2, parameters_.relative_tolerance * residual));
    multipliers = point.y.cwiseProduct(row_scales_);
    solution.z =
        concatenate(profile + point.x.cwiseProduct(column_scales_), multipliers.head(shared_count));
    solution.step_norm = point.x.norm();
    return solution;
  }

  /// The largest error of the field, relative to the typical values.
  [[nodiscard]] double measure_uncertainty(const Vector& uncertainty) const {
    return compute_relative_norm(uncertainty.cwiseProduct(column_scales_),
                                 typical_values_.tail(dimension_));
  }

 private:
  /// Each coordinate is scaled by the root of the change of its player's cost over one length.
  void scale_columns(const GameMap& map, const Iterate& at, Jacobian& jacobian) {
    Vector lengths = compute_lengths(at.z.head(dimension_), map.game().widths, map.units());
    for (Index k = 0; k < dimension_; ++k) {
      const double width = map.game().widths[k];
      const bool is_near_zero = std::abs(at.z[k]) < lengths[k];
      lengths[k] = is_near_zero && width < infinity
                       ? std::clamp(parameters_.width_fraction * width, lengths[k],
                                    parameters_.max_length_growth * lengths[k])
                       : lengths[k];
    }
    Vector squares = (parameters_.gradient_weight *
                      map.map().cwiseAbs().cwiseMax(at.field.head(dimension_).cwiseAbs()))
                         .cwiseAbs2();
    for (const RowEntry& entry : jacobian.entries) {
      squares[entry.row] +=
          entry.value * entry.value * lengths[entry.column] * lengths[entry.column];
    }
    Vector variations = squares.cwiseSqrt().cwiseProduct(lengths);
    const double default_variation =
        variations.maxCoeff() > parameters_.underflow ? variations.mean() : 1;
    for (Index k = 0; k < dimension_; ++k) {
      variations[k] = variations[k] > parameters_.underflow ? variations[k] : default_variation;
      lengths[k] = lengths[k] > 0 ? lengths[k] : std::max(std::abs(at.z[k]), 1.0);
    }
    typical_values_ = concatenate(Vector::Zero(row_count_), variations.cwiseSqrt());
    column_scales_ = lengths.cwiseQuotient(typical_values_.tail(dimension_));
    for (RowEntry& entry : jacobian.entries) {
      entry.value *= column_scales_[entry.row] * column_scales_[entry.column];
    }
  }

  void scale_rows(std::vector<RowEntry>& entries) {
    Vector norms = Vector::Zero(row_count_);
    for (const RowEntry& entry : entries) {
      const double value = entry.value * column_scales_[entry.column];
      norms[entry.row] += value * value;
      const double term = value * typical_values_[row_count_ + entry.column];
      typical_values_[entry.row] += term * term;
    }
    row_scales_ = concatenate(norms, column_scales_.cwiseInverse());
    for (Index row = 0; row < row_count_; ++row) {
      row_scales_[row] = norms[row] > 0 ? 1 / std::sqrt(norms[row]) : 1;
      typical_values_[row] =
          norms[row] > 0 ? std::sqrt(typical_values_[row]) * row_scales_[row] : 1;
    }
    for (RowEntry& entry : entries) {
      entry.value *= row_scales_[entry.row] * column_scales_[entry.column];
      entry.priced_value *= row_scales_[entry.row] * column_scales_[entry.column];
    }
  }

  /// The scaled field without the prices that the model's own rows account for. The solution is
  /// then exact at a fixed point, even if the slopes of convex rows are stale.
  [[nodiscard]] Vector compute_constant(const Iterate& at) const {
    Vector y = Vector::Zero(row_scales_.size());
    y.head(constraints_.size()) =
        at.z.tail(constraints_.size()).cwiseQuotient(row_scales_.head(constraints_.size()));
    return at.field.head(dimension_).cwiseProduct(column_scales_) - operators_->multiply_prices(y);
  }

  /// The iterate's multipliers, and guesses for the sets' active rows.
  [[nodiscard]] Vector guess_multipliers(const AffineVi& problem, const Iterate& at) const {
    Vector y(row_scales_.size());
    for (Index row = 0; row < y.size(); ++row) {
      const double margin = parameters_.active_slack * typical_values_[row];
      const double sign =
          (problem.upper[row] < margin ? 1 : 0) - (problem.lower[row] > -margin ? 1 : 0);
      y[row] = row < constraints_.size()
                   ? at.z[dimension_ + row] / row_scales_[row]
                   : parameters_.active_multiplier * sign * typical_values_[row];
    }
    return y;
  }

  const SharedConstraints& constraints_;
  const Polyhedron& sets_;
  LinearizationParameters parameters_;
  Index dimension_;
  Index row_count_;
  Vector column_scales_;
  Vector row_scales_;      // of the rows, then the bounds
  Vector typical_values_;  // of the scaled rows, then the scaled coordinates
  std::unique_ptr<AffineOperators> operators_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/numerics/update_multiplier.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/shared_constraints.hpp>

namespace nashkit::detail {

/// The inverse of each positive entry, and 0 for the others.
inline Vector invert_positive(Vector values) {
  for (double& value : values) {
    value = value > 0 ? 1 / value : 0;
  }
  return values;
}

/// The residual z - Prox[z - W F(z)], which is 0 exactly at the variational equilibria, for any
/// positive diagonal W [Facchinei2003]. Prox projects the actions, and soft-thresholds the
/// multipliers by the bounds of their rows.
class NaturalResidual {
 public:
  explicit NaturalResidual(const ErasedGame& game)
      : game_{game},
        dimension_{game.layout().dimension()},
        weights_{Vector::Zero(dimension_ + game.constraints.size())},
        inverse_roots_{weights_},
        sizes_{weights_} {}

  /// The diagonal of W.
  [[nodiscard]] const Vector& weights() const { return weights_; }
  /// The typical size of each coordinate of z.
  [[nodiscard]] const Vector& sizes() const { return sizes_; }

  /// Sets the actions' weights and sizes. A multiplier's weight is then the inverse of its row's
  /// diagonal entry in Dg W Dg', and its size has the actions' mean square in the metric.
  void set_weights(const Vector& weights, const Vector& sizes, const GameMap& map) {
    double mean_square = 0;
    for (Index k = 0; k < dimension_; ++k) {
      weights_[k] = weights[k];
      sizes_[k] = sizes[k];
      mean_square +=
          weights[k] > 0 ? sizes[k] * sizes[k] / (weights[k] * static_cast<double>(dimension_)) : 0;
    }
    mean_square = std::max(mean_square, std::numeric_limits<double>::min());
    Vector diagonal = Vector::Zero(weights_.size() - dimension_);
    map.for_each_entry([&](const SharedConstraints::Entry& entry) {
      diagonal[entry.row] += entry.value * entry.value * weights[entry.column];
    });
    for (Index row = 0; row < diagonal.size(); ++row) {
      double& weight = weights_[dimension_ + row];
      weight = diagonal[row] > 0 ? 1 / diagonal[row] : std::max(weight, 1.0);
      sizes_[dimension_ + row] = std::sqrt(weight) * std::sqrt(mean_square);
    }
    for (Index k = 0; k < weights_.size(); ++k) {
      inverse_roots_[k] = weights_[k] > 0 ? 1 / std::sqrt(weights_[k]) : 0;
    }
  }

  /// W^-1/2 change, whose Euclidean norm is the norm of the change in the metric.
  [[nodiscard]] Vector scale(const Vector& change) const {
    return change.cwiseProduct(inverse_roots_);
  }

  [[nodiscard]] double compute_norm(const Vector& change) const { return scale(change).norm(); }

  /// The largest change in a coordinate, relative to its size.
  [[nodiscard]] double measure(const Vector& change) const {
    return compute_relative_norm(change, sizes_);
  }

  [[nodiscard]] Vector apply_prox(Vector z, const Vector& weights) const {
    game_.sets.project(z.head(dimension_), weights.head(dimension_));
    for (Index k = dimension_; k < z.size(); ++k) {
      z[k] = update_multiplier(z[k], weights[k], 0, game_.constraints.lower()[k - dimension_],
                               game_.constraints.upper()[k - dimension_]);
    }
    return z;
  }

  /// z - W field.
  [[nodiscard]] Vector take_free_step(const Vector& z, const Vector& field) const {
    return z - weights_.cwiseProduct(field);
  }

  /// Prox[z - W field].
  [[nodiscard]] Vector take_step(const Vector& z, const Vector& field) const {
    return apply_prox(take_free_step(z, field), weights_);
  }

  [[nodiscard]] Vector compute(const Iterate& at) const { return at.z - take_step(at.z, at.field); }

  /// How far an error of `uncertainty` in the map can move each coordinate of the residual.
  [[nodiscard]] Vector compute_error(const Iterate& at, const Vector& uncertainty) const {
    const Vector center = take_step(at.z, at.field);
    Vector error = Vector::Zero(center.size());
    for (const double sign : {1.0, -1.0}) {
      Vector field = at.field;
      // The signs alternate, because equal errors would cancel on a simplex.
      for (Index k = 0; k < dimension_; ++k) {
        field[k] += (k % 2 == 0 ? sign : -sign) * uncertainty[k];
      }
      error += (take_step(at.z, field) - center).cwiseAbs();
    }
    return error;
  }

 private:
  const ErasedGame& game_;
  Index dimension_;
  Vector weights_;
  Vector inverse_roots_;
  Vector sizes_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/game/problem/natural_residual.hpp>
#include <nashkit/detail/sets/probing.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <utility>

namespace nashkit::detail {

struct KktSystemParameters {
  /// The spacing of the differences is this multiple of the default, so that their errors differ
  /// from those of the method that found the candidate.
  double spacing_factor = 1.4;
  /// The relative move that measures how the map depends on the other players.
  double coupling_distance = 1e-2;
  /// That dependence is not measured if the residual is below this fraction of the tolerance.
  double negligible_residual = 1e-2;
  /// A gradient's variation counts as at least this fraction of the gradient.
  double min_variation = 1e-3;
  /// A row's scale includes this fraction of its terms, which covers their rounding.
  double row_term_weight = 1e-6;
  /// A smaller variation counts as 0, since its inverse could overflow.
  double underflow = 1e-250;
};

struct Violation {
  Index row = 0;
  double excess = 0;
  double relative_excess = 0;
};

/// The KKT conditions of a game, evaluated at one candidate from new plays: the field, a metric
/// that removes the user's units, the natural residual and its rounding error.
class KktSystem {
 public:
  /// A row with more relative slack than `tolerance` loses its multiplier.
  KktSystem(GameOracle& oracle, Candidate candidate, const Vector& units, double tolerance,
            const KktSystemParameters& parameters = {})
      : game_{oracle.game()},
        parameters_{parameters},
        tolerance_{tolerance},
        candidate_{std::move(candidate)},
        map_{oracle, units, scale_spacing(parameters.spacing_factor)},
        metric_{game_},
        sizes_{game_.compute_sizes(candidate_.profile, units)},
        has_finite_slopes_{map_.evaluate_precisely(candidate_.profile)},
        has_finite_values_{all_finite(map_.costs()) && all_finite(map_.values()) &&
                           (has_finite_slopes_ || !game_.gradient)} {
    if (has_finite_values_) {
      evaluate_constraints();
    }
    if (has_finite_slopes_) {
      iterate_ = map_.make_iterate(concatenate(candidate_.profile, candidate_.multipliers));
      evaluate_stationarity();
    }
  }

  /// Whether the user's functions are finite at the profile.
  [[nodiscard]] bool has_finite_values() const { return has_finite_values_; }
  [[nodiscard]] bool has_finite_slopes() const { return has_finite_slopes_; }
  [[nodiscard]] double tolerance() const { return tolerance_; }
  [[nodiscard]] const Candidate& candidate() const { return candidate_; }
  [[nodiscard]] const GameMap& map() const { return map_; }
  /// The size of each coordinate, to which the tolerance refers.
  [[nodiscard]] const Vector& sizes() const { return sizes_; }
  [[nodiscard]] const Violation& largest_violation() const { return violation_; }

  // The following need finite slopes.
  [[nodiscard]] const Iterate& iterate() const { return iterate_; }
  [[nodiscard]] const NaturalResidual& metric() const { return metric_; }
  /// How much each gradient changes when the actions and the prices change by their own size.
  [[nodiscard]] const Vector& variations() const { return variations_; }
  /// The inverse weights of the actions in the metric.
  [[nodiscard]] const Vector& curvature() const { return curvature_; }
  /// The rounding error of the natural residual, for each coordinate of z.
  [[nodiscard]] const Vector& residual_error() const { return residual_error_; }
  /// The absolute residual of each action's coordinate plus its error; infinite on a plateau.
  [[nodiscard]] const Vector& residual_bounds() const { return residual_bounds_; }

 private:
  static DifferenceParameters scale_spacing(double factor) {
    DifferenceParameters parameters;
    parameters.initial_spacing *= factor;
    parameters.exact_factor *= factor;
    return parameters;
  }

  void evaluate_constraints() {
    const Vector& values = map_.values();
    Vector scales = Vector::Zero(values.size());
    map_.for_each_entry([&](const SharedConstraints::Entry& entry) {
      const double magnitude = std::abs(candidate_.profile[entry.column]);
      scales[entry.row] +=
          std::abs(entry.value) * (sizes_[entry.column] + parameters_.row_term_weight * magnitude);
    });
    for (Index row = 0; row < values.size(); ++row) {
      const double above = values[row] - game_.constraints.upper()[row];
      const double below = game_.constraints.lower()[row] - values[row];
      double& multiplier = candidate_.multipliers[row];
      multiplier = (multiplier > 0 ? above : below) < -tolerance_ * scales[row] ? 0 : multiplier;
      if (const double excess = std::max(above, below);
          excess > violation_.relative_excess * scales[row]) {
        violation_ = {.row = row, .excess = excess, .relative_excess = excess / scales[row]};
      }
    }
  }

  /// The effect of the other players on the variations is measured only if the residual needs it.
  void evaluate_stationarity() {
    const Vector lengths = compute_lengths(candidate_.profile, game_.widths, map_.units());
    const Vector own_curvature = map_.compute_curvature(candidate_.multipliers);
    variations_ = own_curvature.cwiseProduct(lengths);
    map_.for_each_entry([&](const SharedConstraints::Entry& entry) {
      variations_[entry.column] +=
          entry.is_binding ? std::abs(entry.value * candidate_.multipliers[entry.row]) : 0;
    });
    Random random{3};
    for (const double fraction : {parameters_.negligible_residual, 1.0}) {
      if (!game_.gradient && update_residual(lengths) <= fraction * tolerance_) {
        return;
      }
      raise_variations(variations_, map_, candidate_, parameters_.coupling_distance, random);
    }
    update_residual(lengths);
  }

  /// Sets the metric from the variations. Returns the largest relative residual bound.
  double update_residual(const Vector& lengths) {
    const Index dimension = lengths.size();
    const Vector uncertainty = map_.compute_uncertainty();
    const Vector& field = iterate_.field;
    curvature_.resize(dimension);
    for (Index k = 0; k < dimension; ++k) {
      const double variation =
          std::max(variations_[k], parameters_.min_variation * std::abs(field[k]) + uncertainty[k]);
      curvature_[k] =
          lengths[k] > 0 ? (variation > parameters_.underflow ? variation : 1) / lengths[k] : 0;
    }
    game_.sets.equalize(curvature_);
    metric_.set_weights(invert_positive(curvature_), sizes_, map_);
    residual_error_ = game_.gradient ? Vector{relative_rounding * metric_.sizes()}
                                     : metric_.compute_error(iterate_, uncertainty);
    const Vector residual = metric_.compute(iterate_);
    residual_bounds_.resize(dimension);
    for (Index k = 0; k < dimension; ++k) {
      const bool is_plateau = !game_.gradient && game_.widths[k] > 0 && !is_fixed(k) &&
                              std::max(variations_[k], std::abs(field[k])) <=
                                  std::max(uncertainty[k], parameters_.underflow);
      residual_bounds_[k] = is_plateau ? infinity : std::abs(residual[k]) + residual_error_[k] / 2;
    }
    return compute_relative_norm(residual_bounds_, sizes_);
  }

  /// Whether the set allows no difference along coordinate k.
  [[nodiscard]] bool is_fixed(Index k) const {
    const Index player = game_.layout().owner(k);
    return map_.get_stencil(player).get_step(k - game_.layout().offset(player)) == 0;
  }

  const ErasedGame& game_;
  KktSystemParameters parameters_;
  double tolerance_;
  Candidate candidate_;
  GameMap map_;
  NaturalResidual metric_;
  Vector sizes_;
  bool has_finite_slopes_;
  bool has_finite_values_;
  Violation violation_;
  Iterate iterate_;
  Vector variations_;
  Vector curvature_;
  Vector residual_error_;
  Vector residual_bounds_;
};

}  // namespace nashkit::detail

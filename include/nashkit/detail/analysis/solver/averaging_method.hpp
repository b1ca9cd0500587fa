#pragma once

#include <cmath>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/solver/extragradient.hpp>
#include <nashkit/detail/analysis/solver/solver_context.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/game/problem/natural_residual.hpp>
#include <optional>

namespace nashkit::detail {

struct AveragingParameters {
  Index step_count = 60;
  /// Step k has the weight k to this power.
  double weight_exponent = 3;
  /// The weights W are this fraction of the inverse Lipschitz constants.
  double safety = 0.4;
  /// Those are measured by `secant_count` secants of this many lengths.
  double secant_length = 0.2;
  Index secant_count = 4;
  /// The range of the random factor on the spacing.
  double min_spacing_factor = 0.6;
  double max_spacing_factor = 1.2;
  ExtragradientParameters extragradient = {
      .initial_rate = 1, .rate_growth = 1, .max_contraction = 0.8, .min_tested_move = 0.05};
};

/// Averages extragradient steps of constant length [Polyak1992], for noisy or rounded costs. The
/// spacing of the differences varies at random, which turns the rounding of a cost from a bias into
/// noise. `curvature` is as for `GameMap::evaluate`.
inline Candidate run_averaging_method(SolverContext& context, const Candidate& start,
                                      const Vector& curvature,
                                      const AveragingParameters& parameters = {}) {
  const Index dimension = context.dimension();
  const std::optional<Iterate> first =
      context.evaluate(concatenate(start.profile, start.multipliers), curvature, true);
  if (!first) {
    return start;
  }
  Random random{6};
  Vector variations = Vector::Zero(dimension);
  for (Index secant = 0; secant < parameters.secant_count; ++secant) {
    raise_variations(variations, context.map(), start, parameters.secant_length, random);
  }
  const Vector lengths = context.compute_lengths(start.profile);
  Vector weights = parameters.safety * lengths.cwiseProduct(invert_positive(variations));
  context.game().sets.equalize(weights);
  GameMap map{context.map()};
  NaturalResidual metric{context.game()};
  metric.set_weights(weights, lengths, map);
  const Extragradient::Move move = [&](const Iterate& from, const Vector& z) {
    const double factor =
        random.uniform(parameters.min_spacing_factor, parameters.max_spacing_factor);
    const bool is_finite =
        map.evaluate_with_spacing(z.head(dimension), factor * context.map().spacing()) &&
        map.correct();
    return is_finite ? map.make_iterate(z) : from;
  };
  Extragradient extragradient{metric, parameters.extragradient};
  Iterate at = *first;
  Vector mean = at.z;
  double total_weight = 0;
  for (Index step = 1; step <= parameters.step_count; ++step) {
    at = extragradient.take_step(at, move);
    const double weight = std::pow(step, parameters.weight_exponent);
    total_weight += weight;
    mean += weight / total_weight * (at.z - mean);
  }
  context.game().sets.project(mean.head(dimension));
  return context.make_candidate(mean);
}

}  // namespace nashkit::detail

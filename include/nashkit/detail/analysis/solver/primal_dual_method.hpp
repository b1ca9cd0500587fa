#pragma once

#include <algorithm>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/solver/diagonal_preconditioner.hpp>
#include <nashkit/detail/analysis/solver/solver_context.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/failure_status.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/game/problem/natural_residual.hpp>
#include <nashkit/game/shared_constraints.hpp>

namespace nashkit::detail {

struct PrimalDualParameters {
  double spacing = 1e-7;  ///< Of the differences, in lengths.
  /// While a gradient is steady its rate grows by this over the step count, so that it ends up
  /// shrinking at a kink with very unequal slopes too.
  double growth = 10;
  double dual_safety = 0.7;
  double max_dual_growth =
      1e3;  ///< Of a multiplier's weight, as the rates of its row's coordinates fall.
  Index max_steps = 3000;
};

/// The primal-dual hybrid gradient method [Chambolle2011], in which a coordinate's rate halves
/// whenever its gradient jumps. That closes in on kinks along the axes, in any dimension.
inline Candidate run_primal_dual_method(SolverContext& context, const Candidate& start,
                                        const PrimalDualParameters& parameters = {}) {
  const ErasedGame& game = context.game();
  const Index dimension = context.dimension();
  const Index row_count = start.multipliers.size();
  GameMap map{context.map()};
  const auto evaluate = [&](const Vector& profile) {
    return map.evaluate_with_spacing(profile,
                                     parameters.spacing * context.compute_lengths(profile));
  };
  if (!evaluate(start.profile)) {
    return start;
  }
  Iterate at{.z = concatenate(start.profile, start.multipliers),
             .field = map.compute_field(start.multipliers)};
  Vector gradient = map.map();
  const DiagonalPreconditioner initial{
      map,
      {.z = at.z,
       .field = concatenate(gradient.cwiseAbs().cwiseMax(at.field.head(dimension).cwiseAbs()),
                            at.field.tail(row_count))}};
  double rows_per_coordinate = 0;
  map.for_each_entry([&](const SharedConstraints::Entry& /*entry*/) {
    rows_per_coordinate += 1 / static_cast<double>(dimension);
  });
  NaturalResidual metric{game};
  Vector rates = Vector::Ones(dimension);
  for (Index step = 0; step < parameters.max_steps; ++step) {
    metric.set_weights(initial.weights().head(dimension).cwiseProduct(rates),
                       initial.sizes().head(dimension), map);
    Vector weights = metric.weights().cwiseMin(parameters.max_dual_growth * initial.weights());
    weights.tail(row_count) *= parameters.dual_safety / std::max(1.0, rows_per_coordinate);
    const Vector profile = metric.take_step(at.z, at.field).head(dimension);
    if (!evaluate(profile)) {
      rates /= 2;
      continue;
    }
    const Vector extrapolated = 2 * map.values() + at.field.tail(row_count);
    const Vector z = metric.apply_prox(
        concatenate(profile,
                    at.z.tail(row_count) + weights.tail(row_count).cwiseProduct(extrapolated)),
        weights);
    const Vector move = z - at.z;
    for (Index k = 0; k < dimension; ++k) {
      const bool has_jumped =
          move[k] != 0 && weights[k] * (map.map()[k] - gradient[k]) / move[k] > 1;
      rates[k] =
          has_jumped
              ? rates[k] / 2
              : std::min((1 + parameters.growth / static_cast<double>(step + 100)) * rates[k], 1.0);
    }
    game.sets.equalize(rates);
    gradient = map.map();
    at = {.z = z, .field = map.compute_field(z.tail(row_count))};
    if (initial.measure(move) < 1e-2 * parameters.spacing ||
        has_diverged(profile.norm(), z.norm())) {
      break;
    }
  }
  return context.make_candidate(at.z);
}

}  // namespace nashkit::detail

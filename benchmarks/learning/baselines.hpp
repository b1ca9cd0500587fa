#pragma once

#include <algorithm>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/learn.hpp>
#include <vector>

#include "benchmarks/support/measure.hpp"
#include "tests/support/games.hpp"

// The methods that ours are held against, each tuned for each game on a grid of schedules. Like
// ours, they charge each player for its own share of a shared constraint only.

namespace baselines {

namespace nk = nashkit;
using games::Known;
using nk::Index;
using nk::Vector;

struct Trial {
  Index rounds = 100'000;
  Index seeds = 9;
  double noise = 0;
};

/// The median error over the seeds. A run that fails counts as infinitely wrong.
template <nk::Method Method>
double median_error(const Known& known, const Method& method, const Trial& trial) {
  std::vector<double> errors;
  for (Index seed = 0; seed < trial.seeds; ++seed) {
    const games::Game game =
        trial.noise > 0 ? games::noisy(known.game, trial.noise, seed) : known.game;
    try {
      const nk::LearnOptions options{
          .rounds = trial.rounds, .seed = static_cast<std::uint64_t>(seed), .start = known.start};
      errors.push_back(known.error(nk::learn(game, method, options).profile));
    } catch (const nk::CostError&) {
      errors.push_back(nk::infinity);
    }
  }
  return support::median(errors);
}

/// Screens the candidates on one seed, and gives the best median among the leading three.
template <nk::Method Method>
double tuned_error(const Known& known, const std::vector<Method>& candidates, const Trial& trial) {
  std::vector<std::pair<double, const Method*>> screened;
  screened.reserve(candidates.size());
  for (const Method& method : candidates) {
    screened.emplace_back(median_error(known, method, {trial.rounds, 1, trial.noise}), &method);
  }
  std::ranges::sort(screened);
  double best = nk::infinity;
  for (std::size_t k = 0; k < 3; ++k) {
    best = std::min(best, median_error(known, *screened[k].second, trial));
  }
  return best;
}

inline double tuned_one_point(Known known, const Trial& trial) {
  if (known.name == "cournot5") {  // its cost is undefined for a negative quantity
    known.game.costs() = [inner = known.game.costs()](nk::VectorView a, nk::VectorRef costs) {
      inner(a.cwiseMax(1e-3), costs);
    };
  }
  const bool zero_sum = known.game.players() == 2;
  std::vector<nk::OnePoint::Parts> candidates;
  for (const double step : {0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0}) {
    for (const double probe : {1.0, 3.0, 10.0, 30.0, 100.0, 300.0}) {
      for (const double pull : zero_sum ? std::vector{0.3, 1.0, 3.0} : std::vector{0.0}) {
        nk::OnePoint method{.step = {step, 0.76}, .probe = {probe, 0.25}};
        if (zero_sum) {
          method.tikhonov = nk::PowerLaw{pull, 0.19};
        }
        candidates.push_back(method.assemble());
      }
    }
  }
  return tuned_error(known, candidates, trial);
}

inline double tuned_residual_feedback(const Known& known, const Trial& trial) {
  std::vector<nk::ResidualFeedback> candidates;
  for (const double step : {0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0}) {
    for (const double decay : {0.5, 0.75}) {
      for (const nk::PowerLaw probe : {nk::PowerLaw{0.3, 0.25}, {1, 0.25}, {1, 0.5}, {5, 0.5}}) {
        candidates.push_back({.step = {step, decay}, .probe = probe});
      }
    }
  }
  return tuned_error(known, candidates, trial);
}

/// Steps until the error is 1e-6, or `most`, for constant step sizes on precise gradients.
inline Index gradient_steps(const Known& known, double step, double dual_step, double optimism,
                            Index most) {
  const nk::detail::ErasedGame problem = nk::detail::erase_game(known.game);
  nk::detail::GameOracle oracle{problem};
  nk::detail::GameMap map{oracle, problem.default_units};
  Vector x = known.start.size() > 0 ? known.start : problem.sets.center();
  Vector prices = Vector::Zero(problem.constraints.size());
  Vector base = x;
  Vector base_prices = prices;
  Vector slope = x;
  Index steps = 0;
  for (; steps < most && known.error(x) > 1e-6; ++steps) {
    if (!map.evaluate_precisely(x)) {
      return most;
    }
    const Vector excess = map.values() - problem.constraints.upper();
    problem.constraints.compute_unit_prices(prices, slope);
    slope += map.map();
    problem.sets.project(base -= step * slope);
    problem.sets.project(x = base - optimism * step * slope);
    base_prices = (base_prices + dual_step * excess).cwiseMax(0.0);
    prices = (base_prices + optimism * dual_step * excess).cwiseMax(0.0);
  }
  return steps;
}

/// Projected or optimistic steps, each charged one round more than the joint dimension.
inline Index tuned_finite_differences(const Known& known) {
  Index best = 300;
  const bool constrained = known.game.constraints().size() > 0;
  for (const double optimism : {0.0, 1.0}) {
    for (double step = 32; step > 0.03; step /= 1.3) {
      for (double dual = 8; dual > (constrained ? 1e-3 : 7); dual /= 2) {
        best = gradient_steps(known, step, dual, optimism, best);
      }
    }
  }
  return best * (known.game.dimension() + 1);
}

/// The rounds from which extremum seeking stays within 1e-6, for the best gain, decay of the
/// amplitude and filter. It is `most` if no setting gets there.
inline Index tuned_extremum_seeking(const Known& known, Index most) {
  Index best = most;
  for (double decay = 0.1; decay * static_cast<double>(best) > 5; decay /= 2) {
    for (double gain = 3; gain > 1e-4; gain /= 2) {
      for (const auto& [washout, max_step] :
           {std::pair{0.1, 0.25}, {0.5, 0.25}, {0.1, 1e300}, {0.5, 1e300}}) {
        Index arrival = 0;
        const auto observe = [&](const nk::Progress& now) {
          const double error = now.round % 10 == 0 ? known.error(now.result().profile) : -1;
          arrival = error > 1e-6 ? now.round + 10 : arrival;
          // Once the amplitude is at its least, a run that is still far off has failed.
          return arrival < best && !(decay * static_cast<double>(now.round) > 15 && error > 1e-3);
        };
        try {
          const nk::Outcome outcome =
              nk::learn(known.game,
                        nk::ExtremumSeeking{
                            .gain = gain, .decay = decay, .washout = washout, .max_step = max_step},
                        {.rounds = best + best / 4, .start = known.start}, observe);
          best = outcome.status == nk::Status::out_of_budget ? std::min(best, arrival) : best;
        } catch (const nk::CostError&) {
          continue;
        }
      }
    }
  }
  return best;
}

}  // namespace baselines

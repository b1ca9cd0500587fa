#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <nashkit/bandit/learning.hpp>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/game/outcome.hpp>
#include <type_traits>
#include <vector>

namespace nashkit {

/// The options of `replicate`.
struct ReplicateOptions {
  Index rounds = 100'000;  ///< The maximum number of rounds of each run.
  std::uint64_t seed = 0;  ///< Run k has the seed `seed + k`.
  Vector start = {};       ///< The initial profile of every run; if empty, the sets' centres.
  Index runs = 20;         ///< The number of runs, at least 1.
  /// With more than 1, copies of the game and `measure` are called concurrently.
  Index threads = 1;
  std::vector<double> quantiles = {0.1, 0.5, 0.9};  ///< The probability levels, from 0 to 1.
};

/// Quantiles over runs of some measure, against the rounds.
struct Curves {
  std::vector<Index> rounds;      ///< Ten to a decade, up to the budget.
  std::vector<double> quantiles;  ///< A copy of `ReplicateOptions::quantiles`.
  Matrix values;  ///< A row for each of `rounds`, and a column for each of `quantiles`.
};

/// Runs `learn` with many seeds, and follows `measure(answer so far)` in each.
template <ConvexGame Model, Method Options, class Measure>
  requires std::copy_constructible<Model> &&
           std::convertible_to<std::invoke_result_t<Measure&, const Outcome&>, double>
/// Runs `learn` with `options.runs` seeds, and records `measure(outcome)` at logarithmically spaced
/// rounds. A measure of NaN counts as infinity.
[[nodiscard]] Curves replicate(const Model& game, const Options& method, Measure measure,
                               const ReplicateOptions& options = {}) {
  detail::require(options.runs >= 1, "runs is {}; it must be at least 1", options.runs);
  for (const double quantile : options.quantiles) {
    detail::require(quantile >= 0 && quantile <= 1, "a quantile is {}; it must be from 0 to 1",
                    quantile);
  }
  Curves curves{.rounds = {}, .quantiles = options.quantiles, .values = {}};
  for (double tenths = 10; std::round(std::pow(10, tenths / 10)) < options.rounds; ++tenths) {
    curves.rounds.push_back(std::lround(std::pow(10, tenths / 10)));
  }
  curves.rounds.push_back(options.rounds);

  Matrix measures(options.runs, std::ssize(curves.rounds));
  detail::ThreadPool{options.threads}.for_each(options.runs, [&](Index run, Index /*worker*/) {
    // An oracle may have state. NOLINTNEXTLINE(performance-unnecessary-copy-initialization)
    const Model own = game;
    const std::uint64_t seed = options.seed + static_cast<std::uint64_t>(run);
    Learning learning{
        own, method, {.rounds = options.rounds, .seed = seed, .start = options.start}};
    for (Index point = 0; point < measures.cols(); ++point) {
      learning.advance(curves.rounds[point] - (point > 0 ? curves.rounds[point - 1] : 0));
      const double value = measure(learning.result());
      measures(run, point) = std::isnan(value) ? infinity : value;
    }
  });

  curves.values.resize(measures.cols(), std::ssize(curves.quantiles));
  for (Index point = 0; point < measures.cols(); ++point) {
    double* sorted = measures.col(point).data();
    std::sort(sorted, sorted + options.runs);
    for (Index k = 0; k < curves.values.cols(); ++k) {
      const double position = curves.quantiles[k] * static_cast<double>(options.runs - 1);
      const double below = sorted[static_cast<Index>(position)];
      const double above = sorted[static_cast<Index>(std::ceil(position))];
      curves.values(point, k) =
          below == above ? below : std::lerp(below, above, position - std::floor(position));
    }
  }
  return curves;
}

}  // namespace nashkit

#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <iterator>
#include <nashkit/bandit/learn_options.hpp>
#include <nashkit/bandit/replicate.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/learning_run.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/thread_pool.hpp>

namespace nashkit::detail {

NASHKIT_INLINE Curves replicate_runs(const std::function<SharedGame(std::uint64_t)>& copy_game,
                                     const SharedMethod& method,
                                     const std::function<double(const Outcome&)>& measure,
                                     const ReplicateOptions& options) {
  require(options.runs >= 1, "runs is {}; it must be at least 1", options.runs);
  for (const double quantile : options.quantiles) {
    require(quantile >= 0 && quantile <= 1, "a quantile is {}; it must be from 0 to 1", quantile);
  }
  Curves curves{.rounds = {}, .quantiles = options.quantiles, .values = {}};
  for (double tenths = 10; std::round(std::pow(10, tenths / 10)) < options.rounds; ++tenths) {
    curves.rounds.push_back(std::lround(std::pow(10, tenths / 10)));
  }
  curves.rounds.push_back(options.rounds);
  Matrix measures(options.runs, std::ssize(curves.rounds));
  ThreadPool{options.threads}.for_each(options.runs, [&](Index index, Index /*worker*/) {
    const std::uint64_t seed = options.seed + static_cast<std::uint64_t>(index);
    LearningRun run{
        copy_game(seed), method, {.rounds = options.rounds, .seed = seed, .start = options.start}};
    for (Index point = 0; point < measures.cols(); ++point) {
      run.advance(curves.rounds[point] - (point > 0 ? curves.rounds[point - 1] : 0), {});
      const double value = measure(run.compute_result());
      measures(index, point) = std::isnan(value) ? infinity : value;
    }
  });
  curves.values.resize(measures.cols(), std::ssize(curves.quantiles));
  for (Index point = 0; point < measures.cols(); ++point) {
    double* const sorted = measures.col(point).data();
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

}  // namespace nashkit::detail

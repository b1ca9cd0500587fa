#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/erased_method.hpp>
#include <nashkit/detail/bandit/learning_game.hpp>
#include <nashkit/detail/bandit/learning_run.hpp>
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

/// Runs `learn` with `options.runs` seeds, and records `measure(outcome)` at logarithmically spaced
/// rounds. A measure of NaN counts as infinity.
template <ConvexGame Model, Method Options, class Measure>
  requires std::copy_constructible<Model> &&
           std::convertible_to<std::invoke_result_t<Measure&, const Outcome&>, double>
[[nodiscard]] Curves replicate(const Model& game, const Options& method, Measure measure,
                               const ReplicateOptions& options = {}) {
  const auto copy_game = [&](std::uint64_t seed) {
    const auto copy = std::make_shared<const Model>(game);  // an oracle may have state
    return detail::erase_learning_game(*copy, seed, copy);
  };
  return detail::replicate_runs(copy_game, detail::erase_method<SetOf<Model>>(method),
                                std::ref(measure), options);
}

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/bandit/replicate_impl.hpp>
#endif

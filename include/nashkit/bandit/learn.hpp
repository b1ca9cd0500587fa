#pragma once

#include <concepts>
#include <nashkit/bandit/finite/finite_actions.hpp>
#include <nashkit/bandit/learning.hpp>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/methods/coordinated.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/game/outcome.hpp>

namespace nashkit {

/// Lets the players of `game` learn by `method`, each from its own costs alone.
template <ConvexGame Model, Method Options, Observer Callback = detail::NoObserver>
Outcome learn(const Model& game, const Options& method, const LearnOptions& options = {},
              Callback&& observer = {}) {
  Learning<Model, Options> run{game, method, options};
  run.advance(options.rounds, observer);
  return run.result();
}

/// The same with `Coordinated`, or with `Independent` if the budget is too small for the dimension.
template <ConvexGame Model, Observer Callback = detail::NoObserver>
Outcome learn(const Model& game, const LearnOptions& options = {}, Callback&& observer = {}) {
  return learn(game, Coordinated{.budget = options.rounds}, options, observer);
}

/// \cond
// These overloads report the cause of a mistake. GCC 16 and clang 22 accept a reason in C++23 too.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wc++26-extensions"
// clang-format off
template <ConvexGame Model, class Callback> requires(!Observer<Callback>)
Outcome learn(const Model&, const LearnOptions&, Callback&&) =
    delete("nashkit: an observer must take const Progress& and return void or bool");

template <ConvexGame Model, Method Options, class Callback> requires(!Observer<Callback>)
Outcome learn(const Model&, const Options&, const LearnOptions&, Callback&&) =
    delete("nashkit: an observer must take const Progress& and return void or bool");

template <ConvexGame Model, class Options>
  requires(!Method<Options> && !FiniteMethod<Options> && !std::same_as<Options, LearnOptions>)
Outcome learn(const Model&, const Options&, const LearnOptions& = {}) =
    delete("nashkit: the second argument must be a method or LearnOptions");
// clang-format on
#pragma GCC diagnostic pop
/// \endcond

}  // namespace nashkit

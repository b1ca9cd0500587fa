#pragma once

#include <nashkit/bandit/learn_options.hpp>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/methods/coordinated.hpp>
#include <nashkit/detail/bandit/erased_method.hpp>
#include <nashkit/detail/bandit/learning_game.hpp>
#include <nashkit/detail/bandit/learning_run.hpp>
#include <nashkit/detail/bandit/round_loop.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/game/outcome.hpp>
#include <string>

namespace nashkit {

/// `learn` for long runs. The state is kept in the file `path`: every ten seconds, when a cost
/// fails, and at the end. The same call resumes from it, also with more rounds.
template <ConvexGame Model, Method Options, Observer Callback = detail::NoObserver>
Outcome learn_with_checkpoint(const std::string& path, const Model& game, const Options& method,
                              const LearnOptions& options = {}, Callback&& observer = {}) {
  return detail::run_with_checkpoint(path,
                                     {detail::erase_learning_game(game, options.seed),
                                      detail::erase_method<SetOf<Model>>(method), options},
                                     options.rounds, detail::erase_optional_observer(observer));
}

/// The same with the method that `learn` would choose for the rounds of the first call.
template <ConvexGame Model, Observer Callback = detail::NoObserver>
Outcome learn_with_checkpoint(const std::string& path, const Model& game,
                              const LearnOptions& options = {}, Callback&& observer = {}) {
  return learn_with_checkpoint(path, game, Coordinated{.budget = options.rounds}, options,
                               observer);
}

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/bandit/checkpoint_impl.hpp>
#endif

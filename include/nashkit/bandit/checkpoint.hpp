#pragma once

#include <chrono>
#include <nashkit/bandit/learning.hpp>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/methods/coordinated.hpp>
#include <nashkit/core/error.hpp>
#include <nashkit/detail/core/file.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/game/cost_error.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/game/outcome.hpp>
#include <sstream>
#include <string>

namespace nashkit {

/// `learn` for long runs. The state is kept in the file `path`: every ten seconds, when a cost
/// fails, and at the end. The same call resumes from it, also with more rounds.
template <ConvexGame Model, Method Options, Observer Callback = detail::NoObserver>
Outcome learn_with_checkpoint(const std::string& path, const Model& game, const Options& method,
                              const LearnOptions& options = {}, Callback&& observer = {}) {
  using Timer = std::chrono::steady_clock;
  Learning<Model, Options> run{game, method, options};
  Timer::time_point saved;
  auto file = detail::File<InvalidArgument>::open_locked(
      "checkpoint", path, 0, "wait for that run to end, or name another file");
  const auto save = [&] {
    std::ostringstream stream;
    run.save(stream);
    file.replace(stream.view());
    saved = Timer::now();
  };
  if (std::istringstream stream{file.read()}; !stream.view().empty()) {
    run.load(stream);
  }
  save();
  try {
    run.advance(options.rounds, [&](const Progress& progress) {
      if (Timer::now() - saved > std::chrono::seconds{10}) {
        save();
      }
      return detail::notify_observer<Progress>(observer, progress);
    });
  } catch (const CostError&) {
    save();
    throw;
  }
  save();
  return run.result();
}

/// The same with the method that `learn` would choose for the rounds of the first call.
template <ConvexGame Model, Observer Callback = detail::NoObserver>
Outcome learn_with_checkpoint(const std::string& path, const Model& game,
                              const LearnOptions& options = {}, Callback&& observer = {}) {
  return learn_with_checkpoint(path, game, Coordinated{.budget = options.rounds}, options,
                               observer);
}

}  // namespace nashkit

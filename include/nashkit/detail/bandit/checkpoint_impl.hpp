#pragma once

#include <chrono>
#include <nashkit/core/error.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/learning_run.hpp>
#include <nashkit/detail/bandit/player_support.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/file.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/game/cost_error.hpp>
#include <nashkit/game/outcome.hpp>
#include <sstream>
#include <string>

namespace nashkit::detail {

NASHKIT_INLINE Outcome run_with_checkpoint(const std::string& path, LearningRun run, Index rounds,
                                           const ErasedObserver<Progress>& observer) {
  using Timer = std::chrono::steady_clock;
  constexpr std::chrono::seconds save_interval{10};
  Timer::time_point save_time;
  auto file = File<InvalidArgument>::open_locked("checkpoint", path, 0,
                                                 "wait for that run to end, or name another file");
  const auto save = [&] {
    std::ostringstream stream;
    save_state(run, stream);
    file.replace(stream.view());
    save_time = Timer::now();
  };
  if (std::istringstream stream{file.read()}; !stream.view().empty()) {
    load_state(run, stream);
  }
  save();
  try {
    run.advance(rounds, [&](const Progress& progress) {
      if (Timer::now() - save_time > save_interval) {
        save();
      }
      return !observer || observer(progress);
    });
  } catch (const CostError&) {
    save();
    throw;
  }
  save();
  return run.compute_result();
}

}  // namespace nashkit::detail

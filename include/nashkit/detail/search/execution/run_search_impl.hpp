#pragma once

#include <exception>
#include <memory>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/search/execution/command_runner.hpp>
#include <nashkit/detail/search/execution/executor.hpp>
#include <nashkit/detail/search/execution/run_search.hpp>  // IWYU pragma: keep
#include <nashkit/detail/search/execution/search_loop.hpp>
#include <nashkit/detail/search/execution/trial_runner.hpp>
#include <nashkit/detail/search/journal/layout.hpp>
#include <nashkit/detail/search/space/factors.hpp>
#include <nashkit/detail/search/trial_store.hpp>
#include <nashkit/search/execution/command.hpp>
#include <nashkit/search/options.hpp>
#include <nashkit/search/result.hpp>
#include <nashkit/search/search.hpp>
#include <nashkit/search/space/spaces.hpp>
#include <string>
#include <utility>

namespace nashkit::detail {

NASHKIT_INLINE TrialRunner attach_command(const Command& command, Search& search) {
  const SearchOptions& options = search.options();
  const auto runner = std::make_shared<const CommandRunner>(
      command, search.get_store().get_layout(), options.journal);
  if (options.simulator_version.empty() && !options.journal.empty()) {
    search.get_store().adopt_version(runner->compute_version());
  }
  return [runner](const Trial& trial) { return runner->run(trial); };
}

NASHKIT_INLINE TrialRunner make_command_runner(const Command& command, const Space& space,
                                               const SearchOptions& options) {
  try {
    const auto runner = std::make_shared<const CommandRunner>(
        command, JournalLayout::describe(Factors{space}, options.objectives), options.journal);
    return [runner](const Trial& trial) { return runner->run(trial); };
  } catch (const std::exception& error) {
    return [reason = std::string{error.what()}](const Trial& trial) {
      return TrialOutcome{
          .id = trial.id, .event = TrialEvent::failed, .reason = reason, .is_setup_error = true};
    };
  }
}

NASHKIT_INLINE SearchResult run_search(Search& search, Executor& executor,
                                       ErasedObserver<Search> observer) {
  return SearchLoop{search, executor.get_worker_count(), std::move(observer)}.run(executor);
}

NASHKIT_INLINE SearchResult run_search(Search& search, TrialRunner run_trial,
                                       ErasedObserver<Search> observer) {
  const Index worker_count = search.options().workers;
  SearchLoop loop{search, worker_count, std::move(observer)};
  const TrialRunner run_and_save = [&](const Trial& trial) {
    TrialOutcome outcome = run_trial(trial);
    loop.save_to_recovery(trial, outcome);
    return outcome;
  };
  if (worker_count == 1) {
    SerialExecutor executor{run_and_save};
    return loop.run(executor);
  }
  ThreadExecutor executor{run_and_save, worker_count};
  return loop.run(executor);
}

}  // namespace nashkit::detail

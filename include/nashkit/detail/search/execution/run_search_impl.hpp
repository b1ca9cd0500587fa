#pragma once

#include <fmt/format.h>

#include <exception>
#include <memory>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/execution/command_runner.hpp>
#include <nashkit/detail/search/execution/executor.hpp>
#include <nashkit/detail/search/execution/point_rounding.hpp>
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
#include <optional>
#include <string>
#include <utility>

namespace nashkit::detail {

/// Records the results of trials whose output can now be read. Throws `JournalError` if new anchors
/// do not confirm a result that the journal holds.
inline void read_kept_outputs(const CommandRunner& runner, TrialStore& store) {
  const Rows ids = store.get_history().get_finished_ids();
  for (const Index id : ids) {
    const JournalEntry& entry = store.get_entry(id);
    if (entry.event == TrialEvent::done && runner.reads_differently(entry)) {
      throw JournalError{
          fmt::format("the journal's trial {} was {}, and its output gives no values or other "
                      "values with the present anchors; restore the earlier anchors, delete the "
                      "trial's done line to run it again, clear that line's note to keep its "
                      "result, or name a new journal",
                      id, entry.note)};
    }
  }
  for (const Index id : ids) {
    const JournalEntry& entry = store.get_entry(id);
    if (const std::optional<TrialOutcome> outcome =
            entry.event == TrialEvent::failed ? runner.read_again(entry) : std::nullopt) {
      const JournalEntry result =
          store.complete_entry(entry, outcome->measurement.outputs, {}, outcome->note);
      store.record({&result, 1});
    }
  }
}

NASHKIT_INLINE TrialRunner attach_command(const Command& command, Search& search) {
  const SearchOptions& options = search.options();
  TrialStore& store = search.get_store();
  const auto runner =
      std::make_shared<const CommandRunner>(command, store.get_layout(), options.journal);
  const PointRounding rounding{store.get_space(), runner->list_formats()};
  if (options.simulator_version.empty() && !options.journal.empty()) {
    store.adopt_version(runner->compute_version());
  }
  store.set_point_rounding(rounding.is_identity() ? nullptr : TrialStore::PointMap{rounding});
  read_kept_outputs(*runner, store);
  return [runner](const Trial& trial) { return runner->run(trial); };
}

NASHKIT_INLINE void declare_stochastic(Search& search) { search.get_store().declare_stochastic(); }

NASHKIT_INLINE TrialRunner make_command_runner(const Command& command, const Space& space,
                                               const SearchOptions& options) {
  try {
    const auto runner = std::make_shared<const CommandRunner>(
        command, JournalLayout::describe(Factors{space}, options.objectives), options.journal);
    return [runner](const Trial& trial) { return runner->run(trial); };
  } catch (const std::exception& error) {
    return [reason = std::string{error.what()}](const Trial& trial) {
      return TrialOutcome{.id = trial.id,
                          .event = TrialEvent::failed,
                          .note = reason,
                          .cause = FailureCause::setup};
    };
  }
}

NASHKIT_INLINE SearchResult run_search(Search& search, Executor& executor,
                                       ErasedObserver<Search> observer) {
  return SearchLoop{search, executor.get_worker_count(), std::move(observer),
                    /*is_distributed=*/true}
      .run(executor);
}

NASHKIT_INLINE SearchResult run_search(Search& search, TrialRunner run_trial,
                                       ErasedObserver<Search> observer) {
  const Index worker_count = search.options().workers;
  SearchLoop loop{search, worker_count, std::move(observer), /*is_distributed=*/false};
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

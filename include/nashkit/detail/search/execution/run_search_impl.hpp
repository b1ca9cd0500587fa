#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/search/execution/executor.hpp>
#include <nashkit/detail/search/execution/run_search.hpp>  // IWYU pragma: keep
#include <nashkit/detail/search/execution/search_loop.hpp>
#include <nashkit/detail/search/execution/serial_executor.hpp>
#include <nashkit/detail/search/execution/thread_executor.hpp>
#include <nashkit/detail/search/execution/trial_runner.hpp>
#include <nashkit/search/result.hpp>
#include <nashkit/search/search.hpp>
#include <utility>

namespace nashkit::detail {

NASHKIT_INLINE SearchResult run_search(Search& search, Executor& executor,
                                       ErasedObserver<Search> observer) {
  return SearchLoop{search, executor.size(), std::move(observer)}.run(executor);
}

NASHKIT_INLINE SearchResult run_search(Search& search, TrialRunner run_trial,
                                       ErasedObserver<Search> observer) {
  const Index worker_count = search.options().workers;
  SearchLoop loop{search, worker_count, std::move(observer)};
  const TrialRunner run_and_hold = [&](const Trial& trial) {
    TrialOutcome outcome = run_trial(trial);
    loop.hold_result(trial, outcome);
    return outcome;
  };
  if (worker_count == 1) {
    SerialExecutor executor{run_and_hold};
    return loop.run(executor);
  }
  ThreadExecutor executor{run_and_hold, worker_count};
  return loop.run(executor);
}

}  // namespace nashkit::detail

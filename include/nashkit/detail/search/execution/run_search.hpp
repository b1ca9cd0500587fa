#pragma once

#include <concepts>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/search/execution/executor.hpp>
#include <nashkit/detail/search/execution/trial_runner.hpp>
#include <nashkit/search/execution/command.hpp>
#include <nashkit/search/execution/simulator.hpp>
#include <nashkit/search/options.hpp>
#include <nashkit/search/result.hpp>
#include <nashkit/search/search.hpp>
#include <nashkit/search/space/spaces.hpp>
#include <type_traits>

namespace nashkit::detail {

/// Checks the command, and that the search's journal holds no results of another simulator version.
/// Reads the kept outputs of trials that failed only because they could not be read.
TrialRunner attach_command(const Command& command, Search& search);

/// For a process that has no `Search`. An error in the arguments becomes each trial's failure.
TrialRunner make_command_runner(const Command& command, const Space& space,
                                const SearchOptions& options);

/// Tells the search that its simulator takes a seed.
void declare_stochastic(Search& search);

/// The runner of a search's trials. The simulator must outlive it.
template <Simulator F>
TrialRunner attach_simulator(F& simulator, Search& search) {
  if constexpr (std::same_as<std::remove_cv_t<F>, Command>) {
    return attach_command(simulator, search);
  } else {
    if constexpr (TakesSeed<F>) {
      declare_stochastic(search);
    }
    return make_trial_runner(simulator);
  }
}

/// The same for a worker in another process.
template <Simulator F>
TrialRunner make_worker_runner(F& simulator, const Space& space, const SearchOptions& options) {
  if constexpr (std::same_as<std::remove_cv_t<F>, Command>) {
    return make_command_runner(simulator, space, options);
  } else {
    return make_trial_runner(simulator);
  }
}

/// Runs the search's trials on an executor whose workers are other processes, until it is done.
SearchResult run_search(Search& search, Executor& executor, ErasedObserver<Search> observer);

/// The same on the calling thread, or on `options().workers` threads.
SearchResult run_search(Search& search, TrialRunner run_trial, ErasedObserver<Search> observer);

}  // namespace nashkit::detail

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/search/execution/run_search_impl.hpp>
#include <nashkit/detail/search/execution/simulator_forms.hpp>
#endif

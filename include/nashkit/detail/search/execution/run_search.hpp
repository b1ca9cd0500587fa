#pragma once

#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/search/execution/executor.hpp>
#include <nashkit/detail/search/execution/trial_runner.hpp>
#include <nashkit/search/result.hpp>
#include <nashkit/search/search.hpp>

namespace nashkit::detail {

/// Runs the search's trials on the executor until it is done.
SearchResult run_search(Search& search, Executor& executor, ErasedObserver<Search> observer);

/// The same on the calling thread, or on `options().workers` threads.
SearchResult run_search(Search& search, TrialRunner run_trial, ErasedObserver<Search> observer);

}  // namespace nashkit::detail

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/search/execution/run_search_impl.hpp>
#endif

#pragma once

#include <mpi.h>

#include <algorithm>
#include <nashkit/detail/search/execution/mpi_executor.hpp>
#include <nashkit/detail/search/execution/run_search.hpp>
#include <nashkit/search.hpp>
#include <optional>
#include <utility>

/// Searches that run on several MPI ranks.
namespace nashkit::mpi {

/// `nashkit::search` with MPI ranks as the workers. Every rank of the communicator must call it.
///
/// Rank 0 chooses the points, keeps the journal, and alone gets the result or an exception. The
/// others run the simulator and return nothing when the search ends. With one rank it equals
/// `nashkit::search`.
template <Simulator F, SearchObserver Callback = detail::NoObserver>
std::optional<SearchResult> search(MPI_Comm communicator, F&& simulator, const Space& space,
                                   Solution solution, SearchOptions options = {},
                                   Callback&& observer = {}) {
  const detail::MpiChannel channel{communicator};
  if (channel.size() == 1) {
    detail::MpiChannel::check_thread_level(std::max(options.threads, options.workers));
    return nashkit::search(simulator, space, std::move(solution), std::move(options), observer);
  }
  if (channel.rank() > 0) {
    detail::MpiExecutor::run_worker(channel, detail::make_worker_runner(simulator, space, options));
    return std::nullopt;
  }
  detail::MpiExecutor workers{channel};
  detail::MpiChannel::check_thread_level(options.threads);
  Search state{space, std::move(solution), std::move(options)};
  detail::attach_simulator(simulator, state);
  return detail::run_search(state, workers, detail::erase_observer<Search>(observer));
}

}  // namespace nashkit::mpi

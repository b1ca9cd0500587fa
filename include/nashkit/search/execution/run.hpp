#pragma once

#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/search/execution/run_search.hpp>
#include <nashkit/detail/search/execution/simulator_forms.hpp>
#include <nashkit/search/execution/simulator.hpp>
#include <nashkit/search/options.hpp>
#include <nashkit/search/result.hpp>
#include <nashkit/search/search.hpp>
#include <nashkit/search/solution.hpp>
#include <nashkit/search/space/spaces.hpp>
#include <utility>

namespace nashkit {

/// A callback that receives the search after each result is recorded (with several workers, after
/// all that have arrived). It returns nothing, or false to stop the search.
template <class F>
concept SearchObserver = detail::ObserverOf<F, Search>;

/// Runs the simulator for a search that you have set up, for instance by telling it earlier
/// results.
template <Simulator F, SearchObserver Callback = detail::NoObserver>
SearchResult search(F&& simulator, Search& state, Callback&& observer = {}) {
  return detail::run_search(state, detail::attach_simulator(simulator, state),
                            detail::erase_observer<Search>(observer));
}

/// Finds the solution of a slow simulator in at most `options.evaluations` calls.
///
/// A call that throws or returns NaN is recorded as a failure, and the search goes on. With a
/// journal, the same call resumes where the last one ended. The simulator runs on the caller's
/// thread unless `options.workers` is above 1; then it must be safe to call from several threads at
/// once.
template <Simulator F, SearchObserver Callback = detail::NoObserver>
SearchResult search(F&& simulator, const Space& space, Solution solution,
                    SearchOptions options = {}, Callback&& observer = {}) {
  Search state{space, std::move(solution), std::move(options)};
  return nashkit::search(simulator, state, observer);
}

/// \cond
// These overloads report the cause of a mistake.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wc++26-extensions"
// clang-format off
template <detail::ReturnsExpression F, class Callback = detail::NoObserver>
SearchResult search(F&&, Search&, Callback&& = {}) =
    delete("nashkit: the simulator returns an Eigen expression, which refers to its locals; declare it -> nashkit::Vector");

template <detail::ReturnsExpression F, class Callback = detail::NoObserver>
SearchResult search(F&&, const Space&, Solution, SearchOptions = {}, Callback&& = {}) =
    delete("nashkit: the simulator returns an Eigen expression, which refers to its locals; declare it -> nashkit::Vector");
// clang-format on
#pragma GCC diagnostic pop
/// \endcond

}  // namespace nashkit

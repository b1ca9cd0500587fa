#pragma once

#include <memory>
#include <nashkit/detail/search/declarations.hpp>                        // IWYU pragma: keep
#include <nashkit/detail/search/solutions/copula_kalai_smorodinsky.hpp>  // IWYU pragma: keep
#include <nashkit/detail/search/solutions/kalai_smorodinsky.hpp>         // IWYU pragma: keep
#include <nashkit/detail/search/solutions/mixed_nash.hpp>
#include <nashkit/detail/search/solutions/nash.hpp>                    // IWYU pragma: keep
#include <nashkit/detail/search/solutions/nash_kalai_smorodinsky.hpp>  // IWYU pragma: keep
#include <nashkit/detail/search/solutions/solution_strategy.hpp>
#include <nashkit/table/solutions.hpp>
#include <utility>

namespace nashkit::detail {

template <SolutionConcept Concept>
std::shared_ptr<const SolutionStrategy> make_solution_strategy(Concept solution) {
  return std::make_shared<const StrategyFor<Concept>>(std::move(solution));
}

}  // namespace nashkit::detail

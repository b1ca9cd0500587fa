#pragma once

#include <memory>
#include <nashkit/table/solutions.hpp>

namespace nashkit::detail {

// What the search's public headers name without defining, so that they compile quickly.

class SolutionStrategy;
class TrialStore;
struct AcquisitionState;
struct SearchParameters;

template <SolutionConcept Concept>
std::shared_ptr<const SolutionStrategy> make_solution_strategy(Concept solution);

}  // namespace nashkit::detail

// A translation unit of the target nashkit::compiled.

#include <nashkit/detail/search/acquisition/context_impl.hpp>
#include <nashkit/detail/search/acquisition/knowledge_gradient_impl.hpp>
#include <nashkit/detail/search/acquisition/probability_of_equilibrium_impl.hpp>
#include <nashkit/detail/search/acquisition/sur_impl.hpp>
#include <nashkit/detail/search/execution/run_search_impl.hpp>
#include <nashkit/detail/search/journal/read_journal_impl.hpp>
#include <nashkit/detail/search/model_checks_impl.hpp>
#include <nashkit/detail/search/result_impl.hpp>
#include <nashkit/detail/search/search_impl.hpp>
#include <nashkit/detail/search/solutions/solution_impl.hpp>

namespace nashkit::detail {

template std::shared_ptr<const SolutionStrategy> make_solution_strategy(Nash);
template std::shared_ptr<const SolutionStrategy> make_solution_strategy(MixedNash);
template std::shared_ptr<const SolutionStrategy> make_solution_strategy(KalaiSmorodinsky);
template std::shared_ptr<const SolutionStrategy> make_solution_strategy(CopulaKalaiSmorodinsky);
template std::shared_ptr<const SolutionStrategy> make_solution_strategy(NashKalaiSmorodinsky);

}  // namespace nashkit::detail

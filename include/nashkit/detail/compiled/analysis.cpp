// A translation unit of the target nashkit::compiled.

#include <nashkit/detail/analysis/gap_impl.hpp>
#include <nashkit/detail/analysis/monotonicity_impl.hpp>
#include <nashkit/detail/analysis/regret_impl.hpp>
#include <nashkit/detail/analysis/solve_impl.hpp>

// A translation unit of the target nashkit::compiled.

#include <nashkit/detail/analysis/stochastic/gap_impl.hpp>
#include <nashkit/detail/analysis/stochastic/solve_impl.hpp>

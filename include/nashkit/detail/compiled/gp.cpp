// A translation unit of the target nashkit::compiled.

#include <nashkit/detail/gp/fit_impl.hpp>
#include <nashkit/detail/gp/paths_impl.hpp>
#include <nashkit/detail/gp/process_impl.hpp>
#include <nashkit/detail/table/solve_table_impl.hpp>

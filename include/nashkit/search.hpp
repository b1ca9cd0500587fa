#pragma once

// Bayesian optimization for equilibria and bargaining solutions of an expensive simulator.

#include <nashkit/gp/fit.hpp>
#include <nashkit/gp/paths.hpp>
#include <nashkit/search/acquisition/probability_of_equilibrium.hpp>
#include <nashkit/search/acquisition/sur.hpp>
#include <nashkit/search/execution/run.hpp>
#include <nashkit/search/journal/read_journal.hpp>
#include <nashkit/search/search.hpp>
#include <nashkit/table/solve_table.hpp>

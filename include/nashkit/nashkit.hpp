#pragma once

// Everything but MPI.

#include <nashkit/analysis/monotonicity.hpp>
#include <nashkit/learn.hpp>
#include <nashkit/search.hpp>

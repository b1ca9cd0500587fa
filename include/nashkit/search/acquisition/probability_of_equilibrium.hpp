#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/search/acquisition/context.hpp>
#include <nashkit/search/acquisition/sampling_sizes.hpp>
#include <nashkit/search/solution.hpp>
#include <nashkit/table/solutions.hpp>

namespace nashkit {

/// For `Nash` only: evaluates the point that is most probably an equilibrium [Picheny2019].
struct ProbabilityOfEquilibrium {
  Index points = SamplingSizes{}.points;  ///< The size of the candidate set.
  Index paths = SamplingSizes{}.paths;    ///< The number of sample paths.

  /// The sizes of the posterior sample.
  [[nodiscard]] SamplingSizes get_sizes() const { return {.points = points, .paths = paths}; }
  /// Throws `InvalidArgument` unless the solution is `Nash`.
  static void validate(const Solution& solution) {
    detail::require(solution.get_name() == Nash::name,
                    "criterion is ProbabilityOfEquilibrium; it needs the solution to be Nash");
  }
  /// The score of each candidate.
  [[nodiscard]] static Vector score(const AcquisitionContext& context);
};

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/search/acquisition/probability_of_equilibrium_impl.hpp>
#endif

#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/search/limits.hpp>
#include <nashkit/search/acquisition/context.hpp>
#include <nashkit/search/acquisition/sampling_sizes.hpp>
#include <nashkit/search/solution.hpp>

namespace nashkit {

/// Stepwise uncertainty reduction [Picheny2019], [Binois2020]: evaluates where an observation most
/// reduces the spread of the sample paths' solutions.
struct Sur {
  Index points = SamplingSizes{}.points;  ///< The size of the candidate set.
  Index candidates = 64;                  ///< How many of the points are scored.
  Index paths = 64;                       ///< The sample paths that are updated for each candidate.
  Index draws = 8;                        ///< Simulated observations at each candidate.

  /// The answer and its uncertainty are estimated from a sample of these sizes too.
  [[nodiscard]] SamplingSizes get_sizes() const { return {.points = points, .paths = paths}; }

  /// Throws `InvalidArgument` if a size is out of range.
  void validate(const Solution& /*solution*/) const {
    detail::check_range("criterion.paths", paths, 4, detail::max_paths);
    detail::check_range("criterion.candidates", candidates, 1, detail::max_candidate_points);
    detail::check_range("criterion.draws", draws, 1, detail::max_draws);
  }
  /// The score of each candidate. If all are alike, those of `KnowledgeGradient`.
  [[nodiscard]] Vector score(const AcquisitionContext& context) const;
};

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/search/acquisition/sur_impl.hpp>
#endif

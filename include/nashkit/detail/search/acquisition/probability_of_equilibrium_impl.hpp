#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/search/acquisition/context_impl.hpp>  // IWYU pragma: keep
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/search/acquisition/context.hpp>
#include <nashkit/search/acquisition/probability_of_equilibrium.hpp>  // IWYU pragma: keep

namespace nashkit {

NASHKIT_INLINE Vector ProbabilityOfEquilibrium::score(const AcquisitionContext& context) {
  const detail::SolutionPosterior& posterior = context.get_state().estimate.get_posterior();
  Vector scores = Vector::Zero(posterior.set.size());
  for (Index k = 0; k < posterior.probability.size(); ++k) {
    // The expected loss, which is below 2, breaks ties.
    scores[posterior.set.solution_candidate_rows[k]] =
        posterior.probability[k] + 1e-4 * (2 - posterior.expected_loss[k]);
  }
  return scores;
}

}  // namespace nashkit

#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/numerics/blocks.hpp>
#include <nashkit/detail/numerics/elementwise.hpp>
#include <nashkit/detail/search/acquisition/acquisition_state.hpp>  // IWYU pragma: keep
#include <nashkit/detail/search/acquisition/knowledge_gradient_scores.hpp>
#include <nashkit/detail/search/acquisition/sur_scorer.hpp>
#include <nashkit/detail/search/candidates/candidate_set.hpp>
#include <nashkit/detail/search/posterior/posterior_samples.hpp>
#include <nashkit/search/acquisition/context.hpp>
#include <nashkit/search/acquisition/sur.hpp>  // IWYU pragma: keep

namespace nashkit {

NASHKIT_INLINE Vector Sur::score(const AcquisitionContext& context) const {
  detail::AcquisitionState& state = context.get_state();
  const detail::CandidateSet& set = state.estimate.get_candidates();
  detail::Rows rows = state.eligible_rows;
  rows.resize(std::min(std::ssize(rows), candidates));
  const detail::PosteriorSamples samples{state.surrogate, set, paths, state.random, state.threads};
  const Vector log_volumes =
      detail::SurScorer{state.surrogate, samples, *set.solver, draws, state.random}
          .compute_log_volumes(rows, state.threads);
  const double largest = detail::find_maximum(log_volumes);
  if (rows.size() > 1 && largest - detail::find_minimum(log_volumes) < 1e-3) {
    return detail::score_knowledge_gradient(state.surrogate, state.estimate.get_posterior());
  }
  Vector scores = detail::make_vector(set.size(), -infinity);
  for (Index k = 0; k < log_volumes.size(); ++k) {
    scores[rows[k]] = largest - log_volumes[k];
  }
  return scores;
}

}  // namespace nashkit

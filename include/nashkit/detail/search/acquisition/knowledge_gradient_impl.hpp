#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/search/acquisition/acquisition_state.hpp>  // IWYU pragma: keep
#include <nashkit/detail/search/acquisition/knowledge_gradient_scores.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/posterior/solution_posterior.hpp>
#include <nashkit/search/acquisition/context.hpp>
#include <nashkit/search/acquisition/knowledge_gradient.hpp>  // IWYU pragma: keep

namespace nashkit {

NASHKIT_INLINE Vector KnowledgeGradient::score(const AcquisitionContext& context) {
  const detail::SurrogateModel& surrogate = context.get_state().surrogate;
  const detail::SolutionPosterior& posterior = context.get_state().estimate.get_posterior();
  return detail::score_knowledge_gradient(surrogate, posterior);
}

}  // namespace nashkit

#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/search/acquisition/context.hpp>
#include <nashkit/search/acquisition/sampling_sizes.hpp>

namespace nashkit {

/// The default. It evaluates where a reading best settles whether a challenger beats the answer:
/// the score is the sum over the challengers of their expected improvement, times the share of the
/// doubt about it that the reading would remove, by linear regression over the sample paths. It has
/// the aim of the knowledge gradient [Frazier2009], but is not that algorithm: it does not compute
/// the expected maximum of the updated means.
struct KnowledgeGradient {
  Index points = SamplingSizes{}.points;  ///< The size of the candidate set.
  Index paths = SamplingSizes{}.paths;    ///< The number of sample paths.

  /// The sizes of the posterior sample.
  [[nodiscard]] SamplingSizes get_sizes() const { return {.points = points, .paths = paths}; }
  /// The score of each candidate.
  [[nodiscard]] static Vector score(const AcquisitionContext& context);
};

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/search/acquisition/knowledge_gradient_impl.hpp>
#endif

#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/exponential_weights.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/gp_learn/gp_rule.hpp>
#include <nashkit/learn.hpp>
#include <optional>
#include <string_view>

namespace nashkit {

/// GP-MW [Sessa2019], for a finite player that also sees the others' actions or a summary of them:
/// `observe(cost, others)`. It models its cost as a smooth function of its own action's features,
/// of `others` and of any context given to `act(context)`, and so learns from every round what all
/// its actions would have cost.
struct GpMultiplicativeWeights {
  static constexpr std::string_view name = "GpMultiplicativeWeights";  ///< The display name.

  /// A row for each action, such that actions with close rows have close costs. By default the
  /// action's index.
  Matrix features = {};
  /// As `NoRegret::memory`.
  std::optional<Index> memory = {};

  /// Validates the options and builds the rule.
  [[nodiscard]] detail::GpRule make_rule(Index count) const {
    detail::require(
        features.size() == 0 || (features.rows() == count && detail::all_finite(features)),
        "features has {} rows; it needs a finite one for each of {} actions", features.rows(),
        count);
    return {features.size() > 0
                ? features
                : Matrix{Vector::LinSpaced(count, 0, static_cast<double>(count - 1))},
            detail::compute_retention(memory)};
  }
};

}  // namespace nashkit

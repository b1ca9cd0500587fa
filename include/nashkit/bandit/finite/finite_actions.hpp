#pragma once

#include <concepts>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>

namespace nashkit {

/// A player's actions 0, ..., count - 1.
struct FiniteActions {
  Index count = 0;  ///< At least 1.
};

/// What a finite player learns by. `get_probabilities()` is its mixed strategy for the next round.
template <class Rule>
concept FiniteRule = std::copyable<Rule> && requires(Rule& rule, Archive& archive) {
  { rule.get_probabilities() } -> std::convertible_to<const Vector&>;
  rule.serialize(archive);
};

/// A struct of options whose `make_rule(count)` checks them and makes a `FiniteRule`. Its `memory`,
/// if it has one, also limits the average strategy.
template <class Options>
concept FiniteMethod = requires(const Options& method, Index count) {
  { method.make_rule(count) } -> FiniteRule;
};

}  // namespace nashkit

#pragma once

#include <nashkit/core/types.hpp>

namespace nashkit::detail {

/// What `learn` must know about a method beyond its policies. A method declares them in
/// `get_traits()`.
struct MethodTraits {
  double tolerance = 0;           ///< The relative error at which players settle, or 0 for never.
  double max_probe = infinity;    ///< The limit on the distance of any play from the point.
  bool may_jump = false;          ///< Whether `learn` may move the players to an improved answer.
  bool uses_units = false;        ///< Whether it gains from an estimate of each coordinate's unit.
  bool has_unknown_bias = false;  ///< Whether its error cannot be estimated from its iterates.
  /// Whether each player pays all of lambda' g(a), instead of its own share.
  bool pays_full_penalty = false;
};

}  // namespace nashkit::detail

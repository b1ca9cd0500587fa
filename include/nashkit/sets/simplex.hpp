#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/sets/box.hpp>
#include <nashkit/sets/budget.hpp>

namespace nashkit {

/// The probability distributions on `actions` actions.
class Simplex : public Budget {
 public:
  /// {x : x >= 0, sum x = 1} with `actions` coordinates, at least 1.
  explicit Simplex(Index actions) : Budget(nonnegative(actions), 1.0) {}

 private:
  static Box nonnegative(Index actions) {
    detail::require(actions >= 1, "Simplex has {} actions; it needs at least 1", actions);
    return Box{Vector::Zero(actions), Vector::Constant(actions, infinity)};
  }
};

}  // namespace nashkit

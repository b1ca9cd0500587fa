#pragma once

#include <concepts>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/game/convex_constraints.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <nashkit/sets/concepts.hpp>
#include <nashkit/sets/layout.hpp>
#include <nashkit/sets/linear_constraints.hpp>
#include <utility>
#include <vector>

namespace nashkit {

/// The action sets and shared constraints of a `Game` or a `VariationalInequality`.
template <ConvexSet Set>
class ConstrainedProblem {
 public:
  /// One set for each player.
  explicit ConstrainedProblem(std::vector<Set> sets) : sets_{std::move(sets)}, layout_{sets_} {
    detail::require(!sets_.empty(), "the game has no players; it needs one action set for each");
  }

  /// The number of players.
  [[nodiscard]] Index players() const { return layout_.parts(); }
  /// The number of coordinates of a profile.
  [[nodiscard]] Index dimension() const { return layout_.dimension(); }
  /// Where each action lies in a profile.
  [[nodiscard]] const Layout& layout() const { return layout_; }
  /// The action sets.
  [[nodiscard]] const std::vector<Set>& sets() const { return sets_; }
  /// The constraints added so far.
  [[nodiscard]] const SharedConstraints& constraints() const { return constraints_; }

  /// A copy with further linear constraints.
  template <std::copy_constructible Self>
  [[nodiscard]] Self subject_to(this const Self& self, const LinearConstraints& constraints) {
    Self copy = self;
    copy.constraints_.add(constraints, copy.layout_);
    return copy;
  }

  /// A copy with further convex constraints.
  template <std::copy_constructible Self>
  [[nodiscard]] Self subject_to(this const Self& self, ConvexConstraints constraints) {
    Self copy = self;
    copy.constraints_.add(std::move(constraints), copy.layout_);
    return copy;
  }

  /// A copy with the further constraints `matrix * profile <= limits`.
  template <std::copy_constructible Self>
  [[nodiscard]] Self subject_to(this const Self& self, ConstraintMatrix matrix, VectorView limits) {
    return self.subject_to(LinearConstraints{.matrix = std::move(matrix), .upper = limits});
  }

  /// A copy with `count` further convex constraints `function(profile) <= 0`.
  template <std::copy_constructible Self>
  [[nodiscard]] Self subject_to(this const Self& self, Index count, ProfileFunction function) {
    return self.subject_to(ConvexConstraints{.count = count, .function = std::move(function)});
  }

 private:
  std::vector<Set> sets_;
  Layout layout_;
  SharedConstraints constraints_;
};

}  // namespace nashkit

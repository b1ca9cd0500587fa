#pragma once

#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/sets/concepts.hpp>

namespace nashkit {

/// base <- Proj[base - beta g], then mu <- Proj[base - beta g] [Popov1980]. The extrapolation damps
/// the rotation that makes plain gradient steps cycle in zero-sum games.
class OptimisticStep {
 public:
  /// Sets the base to `state.point`.
  template <ConvexSet Set>
  void start(const Set& /*set*/, const LearnerState& state) {
    base_ = state.point;
  }

  /// Takes one step with beta = `round.step`.
  template <ConvexSet Set>
  void move(const Set& set, const Round& round, LearnerState& state) {
    base_ -= round.step * state.gradient;
    set.project(base_);
    state.point = base_ - round.step * state.gradient;
    set.project(state.point);
  }

  /// Saves or loads the base.
  void serialize(Archive& archive) {
    archive.record("OptimisticStep", [this](Archive& record) { record.field("base", base_); });
  }

 private:
  Vector base_;
};

}  // namespace nashkit

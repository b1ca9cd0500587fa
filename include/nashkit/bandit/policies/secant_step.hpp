#pragma once

#include <cstdint>
#include <nashkit/bandit/policies/adaptive_step.hpp>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/secant_rule.hpp>
#include <nashkit/sets/concepts.hpp>

namespace nashkit {

/// A step for exact gradients. Each coordinate's step size is a fraction of |change in action| /
/// |change in gradient|, a local estimate of 1 / Lipschitz constant, so convergence is geometric.
///
/// If the two changes are aligned, the player's problem resembles a minimisation, and a long
/// gradient step is fastest. Otherwise the field is rotational, and the step is short and
/// optimistic. While gradients are not exact, it is an `AdaptiveStep`.
class SecantStep {
 public:
  /// `state.settled` is set at the relative error `tolerance`, or never if that is 0. No step
  /// changes a coordinate by more than `max_move`.
  SecantStep(double tolerance, double max_move)
      : secant_{tolerance, max_move}, adaptive_{max_move} {}

  /// Initialises the state's scales.
  template <ShapedSet Set>
  void start(const Set& set, LearnerState& state) {
    state.start_scales(set);
    set.equalize(state.scale);
    dimension_ = set.dimension();
    player_count_ = state.players.size();
  }

  /// Updates the step sizes, takes one step and tests for convergence.
  template <ShapedSet Set>
  void move(const Set& set, const Round& round, LearnerState& state) {
    if (const Rule rule = round.has_exact_gradients() ? Rule::secant : Rule::adaptive;
        rule != rule_) {
      select_rule(rule, state.point);
      state.settled = false;
    }
    if (round.has_exact_gradients()) {
      secant_.move(set, round, state);
    } else {
      adaptive_.move(set, round, state);
    }
  }

  /// Removes `max_move`, which is in the units of actions and so does not apply to multipliers.
  void remove_step_limit() {
    secant_.remove_step_limit();
    adaptive_.remove_step_limit();
  }

  /// Saves or loads the state of the rule in use.
  void serialize(Archive& archive) {
    archive.record("SecantStep", [this](Archive& record) {
      record.expect("tolerance", secant_.get_tolerance());
      record.expect("move limit", secant_.get_limit());
      record.field("rule", rule_);
      if (record.is_loading()) {
        select_rule(rule_, Vector::Zero(dimension_));
      }
      if (rule_ == Rule::secant) {
        record.field("secant", secant_);
      } else if (rule_ == Rule::adaptive) {
        record.field("adaptive", adaptive_);
      }
    });
  }

 private:
  enum class Rule : std::uint8_t { none, secant, adaptive };

  /// Only the rule in use holds memory.
  void select_rule(Rule rule, const Vector& point) {
    rule_ = rule;
    secant_.allocate(rule == Rule::secant ? point : Vector{}, player_count_);
    adaptive_.allocate(rule == Rule::adaptive ? point : Vector{});
  }

  detail::SecantRule secant_;
  AdaptiveStep adaptive_;
  Rule rule_ = Rule::none;
  Index dimension_ = 0;
  Index player_count_ = 0;
};

}  // namespace nashkit

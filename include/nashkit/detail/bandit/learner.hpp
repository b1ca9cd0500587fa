#pragma once

#include <cstdint>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/policies/concepts.hpp>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/batch_policy.hpp>
#include <nashkit/detail/core/migrations/expectations.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/sets/centered_adapter.hpp>
#include <nashkit/detail/sets/expect_set.hpp>
#include <nashkit/sets/concepts.hpp>
#include <string_view>
#include <type_traits>
#include <utility>

namespace nashkit::detail {

template <Method Options>
using AssemblyOf = decltype(std::declval<const Options&>().assemble());

/// A policy with state but no `serialize` may be used, as long as it is never saved.
template <class Policy>
void serialize_policy([[maybe_unused]] Archive& archive, std::string_view name,
                      [[maybe_unused]] Policy& policy) {
  if constexpr (requires { policy.serialize(archive); }) {
    archive.field(name, policy);
  } else {
    require(std::is_empty_v<Policy>,
            "the method's {} has state; to be saved, it needs `void serialize(Archive&)`", name);
  }
}

template <ConvexSet Set, Method Policies>
constexpr bool check_policies() {
  static_assert(ProbePolicy<decltype(Policies::probe), Shaped<Set>> &&
                    StepPolicy<decltype(Policies::step), Shaped<Set>>,
                "nashkit: this method keeps every play inside the set, so the set needs center() "
                "and inner_radius(); only OnePoint works with a projection alone");
  return true;
}

/// The policies and state of one player, or of a batch whose set is the product of theirs.
/// `Player`, `DualPlayer` and `learn` all run this.
template <ConvexSet Set, Method Policies>
class Learner {
  static_assert(check_policies<Set, Policies>());

 public:
  /// One player. An empty `start` stands for the centre of the set.
  Learner(Set set, Policies policies, const VectorView& start, Random random)
      : set_{std::move(set)},
        state_{start.size() > 0 ? Vector{start} : get_center(set_), random},
        policies_{std::move(policies)} {
    start_policies();
  }

  /// `scale_factor` shortens the first steps.
  Learner(Shaped<Set> set, Policies&& policies, LearnerState&& state, double scale_factor)
      : set_{std::move(set)}, state_{std::move(state)}, policies_{std::move(policies)} {
    start_policies();
    state_.scale *= scale_factor;
  }

  [[nodiscard]] const LearnerState& get_state() const { return state_; }

  void write_strategy(VectorRef& strategy) const {
    policies_.answer.write(state_, strategy);
    set_.project(strategy);  // an average can be outside by a rounding error
  }

  void act(const Round& round, VectorRef& action) {
    policies_.probe.play(set_, round, state_, action);
  }

  /// A cost for each player. For a lone one, NaN stands for a lost reading.
  void observe(const Round& round, const double* costs) {
    if (estimate(round, costs)) {
      policies_.regularizer.apply(round, state_);
      update(round);
    }
  }

  /// For a player who sees its gradient, as the dual player does. The others' probes bias that too.
  void descend(const Round& round, const Vector& gradient) {
    state_.gradient = gradient;
    state_.delta.setConstant(state_.delta.size(), round.is_outer_block() ? 1 : 0.5);
    state_.correct_probe_bias(round);
    update(round);
  }

  void serialize(Archive& archive) {
    archive.record("Method", [this](Archive& record) { record.expect("method", policies_.name); });
    if (!migrations::expect_set_vectors(archive, get_center(set_), state_.widths)) {
      expect_set(archive, set_);
    }
    archive.field("state", state_);
    for_each_policy(
        [&](std::string_view name, auto& policy) { serialize_policy(archive, name, policy); });
  }

 private:
  void start_policies() {
    set_.project(state_.point);
    for_each_policy([this](std::string_view /*name*/, auto& policy) {
      if constexpr (requires { policy.start(set_, state_); }) {
        policy.start(set_, state_);
      }
    });
  }

  bool estimate(const Round& round, const double* costs) {
    if constexpr (BatchPolicy<decltype(Policies::estimator)>) {
      return policies_.estimator.observe_batch(round, state_, costs);
    } else {
      return policies_.estimator.observe(round, state_, costs[0]);
    }
  }

  void update(const Round& round) {
    policies_.step.move(set_, round, state_);
    policies_.answer.add(round, state_);
  }

  template <class Visit>
  void for_each_policy(Visit visit) {
    visit("probe", policies_.probe);
    visit("estimator", policies_.estimator);
    visit("regularizer", policies_.regularizer);
    visit("step", policies_.step);
    visit("answer", policies_.answer);
  }

  Shaped<Set> set_;
  LearnerState state_;
  Policies policies_;
};

}  // namespace nashkit::detail

#pragma once

#include <cstdint>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/policies/concepts.hpp>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/player_ranges.hpp>
#include <nashkit/detail/sets/centered_adapter.hpp>
#include <nashkit/detail/sets/expect_set.hpp>
#include <nashkit/sets/concepts.hpp>
#include <utility>

namespace nashkit::detail {

template <Method Options>
using AssemblyOf = decltype(std::declval<const Options&>().assemble());

/// Whether the policies can run many players at once.
template <class Policies>
concept BatchMethod =
    BatchPolicy<decltype(Policies::probe)> && BatchPolicy<decltype(Policies::estimator)> &&
    BatchPolicy<decltype(Policies::regularizer)> && BatchPolicy<decltype(Policies::step)> &&
    BatchPolicy<decltype(Policies::answer)>;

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
  Learner(Shaped<Set> set, Policies policies, LearnerState state, double scale_factor)
      : set_{std::move(set)}, state_{std::move(state)}, policies_{std::move(policies)} {
    start_policies();
    state_.scale *= scale_factor;
  }

  [[nodiscard]] Random* get_streams() { return state_.get_streams(); }
  [[nodiscard]] const Shaped<Set>& set() const { return set_; }
  [[nodiscard]] const LearnerState& state() const { return state_; }

  void write_strategy(VectorRef strategy) const {
    policies_.answer.write(state_, strategy);
    set_.project(strategy);  // an average can be outside by a rounding error
  }

  [[nodiscard]] Vector strategy() const {
    Vector strategy(state_.point.size());
    write_strategy(strategy);
    return strategy;
  }

  void act(const Round& round, VectorRef action) {
    policies_.probe.play(set_, round, state_, action);
  }

  /// A cost for each player. For a lone one, NaN stands for a lost reading.
  void observe(const Round& round, const double* costs) {
    if (estimate(round, costs)) {
      policies_.regularizer.apply(round, state_);
      update(round);
    }
  }

  /// For a player who sees its gradient, as the dual player does.
  void descend(const Round& round, const Vector& gradient) {
    state_.gradient = gradient;
    update(round);
  }

  void serialize(Archive& archive) {
    archive.expect("method", policies_.name);
    if (archive.get_version() >= 3) {
      expect_set(archive, set_);
    } else {
      archive.expect_near("action set", get_center(set_));
      archive.expect_near("action set", state_.widths);
    }
    archive(state_);
    for_each_policy([&](auto& policy) { archive(policy); });
  }

 private:
  void start_policies() {
    set_.project(state_.point);
    for_each_policy([this](auto& policy) {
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
    visit(policies_.probe);
    visit(policies_.estimator);
    visit(policies_.regularizer);
    visit(policies_.step);
    visit(policies_.answer);
  }

  Shaped<Set> set_;
  LearnerState state_;
  Policies policies_;
};

/// Keeps the players' streams apart from those of a noisy oracle, which are keyed from 0 up.
inline Random make_player_stream(std::uint64_t seed, Index player) {
  return Random{seed, -1, player};
}

}  // namespace nashkit::detail

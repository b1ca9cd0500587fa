#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/methods/coordinated.hpp>
#include <nashkit/bandit/methods/extremum_seeking.hpp>
#include <nashkit/bandit/methods/independent.hpp>
#include <nashkit/bandit/methods/one_point.hpp>
#include <nashkit/bandit/methods/published.hpp>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/batch_policy.hpp>
#include <nashkit/detail/bandit/clock.hpp>
#include <nashkit/detail/bandit/learner.hpp>
#include <nashkit/detail/bandit/method_traits.hpp>
#include <nashkit/detail/core/polymorphic.hpp>
#include <nashkit/sets/any_set.hpp>
#include <nashkit/sets/box.hpp>
#include <nashkit/sets/concepts.hpp>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>

// A method with its types erased. Everything above this boundary is compiled once, and so are the
// stock methods below it. Only a method with a policy of the user's own is instantiated for a game.

namespace nashkit::detail {

/// The members of `Learner` that a population calls.
class LearnerInterface {
 public:
  virtual ~LearnerInterface() = default;
  [[nodiscard]] virtual const LearnerState& get_state() const = 0;
  virtual void write_strategy(VectorRef& strategy) const = 0;
  virtual void act(const Round& round, VectorRef& action) = 0;
  virtual void observe(const Round& round, const double* costs) = 0;
  virtual void descend(const Round& round, const Vector& gradient) = 0;
  virtual void serialize(Archive& archive) = 0;
};

using AnyLearner = Polymorphic<LearnerInterface>;

class ScheduleInterface {
 public:
  virtual ~ScheduleInterface() = default;
  virtual void plan(Round& round) const = 0;
  /// The name of the method in use at `round`.
  [[nodiscard]] virtual std::string get_name(const Round& round) const = 0;
  virtual void serialize(Archive& archive) = 0;
};

/// A `SchedulePolicy` of any type.
struct AnySchedule {
  void plan(Round& round) const { schedule->plan(round); }
  void serialize(Archive& archive) { schedule->serialize(archive); }

  Polymorphic<ScheduleInterface> schedule;
  std::optional<double> noise;  ///< Unset if the schedule needs it to be measured.
  Index slot_count;             ///< The number of slots of coordinated probes, or 0.
};

/// The slots that `learn` assigns: those of a batch start at `first`, of `count` in all.
struct SlotRange {
  Index first;
  Index count;
};

class ErasedMethod {
 public:
  virtual ~ErasedMethod() = default;
  [[nodiscard]] virtual MethodTraits get_traits() const = 0;
  /// Whether one learner can hold many players.
  [[nodiscard]] virtual bool is_batched() const = 0;
  /// Without `slots`, those of the method's own options apply.
  [[nodiscard]] virtual AnySchedule make_schedule(std::optional<SlotRange> slots) const = 0;
  /// `scale_factor` shortens the first steps.
  [[nodiscard]] virtual AnyLearner make_learner(SlotRange slots, const AnySet& set,
                                                LearnerState state, double scale_factor) const = 0;
  [[nodiscard]] virtual AnyLearner make_price_learner(std::optional<SlotRange> slots,
                                                      const Box& prices,
                                                      const Vector& start) const = 0;
};

template <ConvexSet Set, Method Policies>
class LearnerModel final : public LearnerInterface {
 public:
  /// Never inlined, so that players and prices share one copy of the constructor.
  [[gnu::noinline]] LearnerModel(const Shaped<Set>& set, Policies&& policies, LearnerState&& state,
                                 double scale_factor)
      : learner_{set, std::move(policies), std::move(state), scale_factor} {}

  [[nodiscard]] const LearnerState& get_state() const override { return learner_.get_state(); }
  void write_strategy(VectorRef& strategy) const override { learner_.write_strategy(strategy); }
  void act(const Round& round, VectorRef& action) override { learner_.act(round, action); }
  void observe(const Round& round, const double* costs) override { learner_.observe(round, costs); }
  void descend(const Round& round, const Vector& gradient) override {
    learner_.descend(round, gradient);
  }
  void serialize(Archive& archive) override { learner_.serialize(archive); }

 private:
  Learner<Set, Policies> learner_;
};

template <SchedulePolicy Schedule>
class ScheduleModel final : public ScheduleInterface {
 public:
  ScheduleModel(Schedule schedule, std::string name)
      : schedule_{std::move(schedule)}, name_{std::move(name)} {}

  void plan(Round& round) const override { schedule_.plan(round); }

  [[nodiscard]] std::string get_name([[maybe_unused]] const Round& round) const override {
    if constexpr (std::derived_from<Schedule, BlockSchedule>) {
      return std::string{schedule_.name(round)};
    } else {
      return name_;
    }
  }

  void serialize(Archive& archive) override { serialize_policy(archive, "schedule", schedule_); }

 private:
  Schedule schedule_;
  std::string name_;
};

/// `Set` is the type that the policies see: `AnySet` for stock ones, and else that of the game.
template <Method Options, ConvexSet Set>
class MethodModel final : public ErasedMethod {
  using Policies = AssemblyOf<Options>;

 public:
  explicit MethodModel(Options method) : method_{std::move(method)} {}

  [[nodiscard]] MethodTraits get_traits() const override {
    if constexpr (requires { method_.get_traits(); }) {
      return method_.get_traits();
    } else {
      return {};
    }
  }

  [[nodiscard]] bool is_batched() const override { return BatchMethod<Policies>; }

  [[nodiscard]] AnySchedule make_schedule(std::optional<SlotRange> slots) const override {
    const Policies policies = assemble(slots);
    Index slot_count = 0;
    if constexpr (requires { policies.schedule.slots; }) {
      slot_count = policies.schedule.slots;
    }
    return {.schedule =
                Polymorphic<ScheduleInterface>{
                    std::in_place_type<ScheduleModel<decltype(Policies::schedule)>>,
                    policies.schedule, std::string{policies.name}},
            .noise = get_declared_noise(policies.schedule),
            .slot_count = slot_count};
  }

  [[nodiscard]] AnyLearner make_learner(SlotRange slots, const AnySet& set, LearnerState state,
                                        double scale_factor) const override {
    return AnyLearner{std::in_place_type<LearnerModel<Set, Policies>>, set.get_stored<Set>(),
                      assemble(slots), std::move(state), scale_factor};
  }

  [[nodiscard]] AnyLearner make_price_learner(std::optional<SlotRange> slots, const Box& prices,
                                              const Vector& start) const override {
    Policies policies = assemble(slots);
    // A limit on moves is in the units of actions, so it does not apply to prices.
    if constexpr (requires { policies.step.remove_step_limit(); }) {
      policies.step.remove_step_limit();
    }
    using PriceSet = std::conditional_t<BatchMethod<Policies>, AnySet, Box>;
    return AnyLearner{std::in_place_type<LearnerModel<PriceSet, Policies>>, PriceSet{prices},
                      std::move(policies), LearnerState{start, Random{0}}, 1.0};
  }

 private:
  [[nodiscard, gnu::noinline]] Policies assemble(
      [[maybe_unused]] std::optional<SlotRange> slots) const {
    if constexpr (requires { method_.assign_slot_range(0, 0); }) {
      return slots ? method_.assign_slot_range(slots->first, slots->count).assemble()
                   : method_.assemble();
    } else {
      return method_.assemble();
    }
  }

  Options method_;
};

using SharedMethod = std::shared_ptr<const ErasedMethod>;

template <Method Options, ConvexSet Set>
SharedMethod make_method_model(const Options& method) {
  return std::make_shared<const MethodModel<Options, Set>>(method);
}

#ifdef NASHKIT_COMPILED
extern template SharedMethod make_method_model<Coordinated, AnySet>(const Coordinated&);
extern template SharedMethod make_method_model<Independent, AnySet>(const Independent&);
extern template SharedMethod make_method_model<OnePoint, AnySet>(const OnePoint&);
extern template SharedMethod make_method_model<SphereSampling, AnySet>(const SphereSampling&);
extern template SharedMethod make_method_model<TwoPoint, AnySet>(const TwoPoint&);
extern template SharedMethod make_method_model<ResidualFeedback, AnySet>(const ResidualFeedback&);
extern template SharedMethod make_method_model<ExtremumSeeking, AnySet>(const ExtremumSeeking&);
#endif

/// `Set` is the type of the players' sets.
template <ConvexSet Set, Method Options>
SharedMethod erase_method(const Options& method) {
  static_assert(check_policies<Set, AssemblyOf<Options>>());
  return make_method_model<Options,
                           std::conditional_t<BatchMethod<AssemblyOf<Options>>, AnySet, Set>>(
      method);
}

}  // namespace nashkit::detail

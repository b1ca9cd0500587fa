#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <iterator>
#include <memory>
#include <nashkit/bandit/learn_options.hpp>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/bandit/slots.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/constraint_sides.hpp>
#include <nashkit/detail/bandit/dual_learner.hpp>
#include <nashkit/detail/bandit/learner.hpp>
#include <nashkit/detail/bandit/player_ranges.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/evaluator.hpp>
#include <nashkit/detail/numerics/simd.hpp>
#include <nashkit/detail/sets/centered_adapter.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <nashkit/sets/any_set.hpp>
#include <nashkit/sets/box.hpp>
#include <nashkit/sets/concepts.hpp>
#include <nashkit/sets/layout.hpp>
#include <nashkit/sets/product_set.hpp>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The method's policies for the player whose coordinates start at `first`, of `total`.
template <Method Options>
auto assemble_for_slot_range(const Options& method, Index first, Index total) {
  if constexpr (requires { method.assign_slot_range(first, total); }) {
    return method.assign_slot_range(first, total).assemble();
  } else {
    return method.assemble();
  }
}

/// All the learners of a game, with the dual player and the bills that join them. Players with
/// stock policies are stored in batches that fit the cache, each as one `Learner`.
template <ConvexSet Set, Method Options>
class Population {
  static constexpr bool is_batched = BatchMethod<AssemblyOf<Options>>;
  static_assert(check_policies<Set, AssemblyOf<Options>>());

 public:
  using Batch = Learner<std::conditional_t<is_batched, AnySet, Set>, AssemblyOf<Options>>;

  /// It refers to `sets` and `constraints`.
  Population(const std::vector<Set>& sets, const SharedConstraints& constraints,
             const Options& method, const LearnOptions& options)
      : layout_{sets},
        sets_{&sets},
        constraints_{&constraints},
        method_{std::make_shared<const Options>(method)},
        seed_{options.seed} {
    const Index total = layout_.dimension();
    if (options.start.size() > 0) {
      check_profile("start", layout_, options.start);
    }
    if (!options.neighbors.empty()) {
      slots_ = assign_slots(layout_, options.neighbors);
    }
    // A convex constraint enters the bill of every player that it binds.
    if (options.neighbors.empty() || !constraints.convex_blocks().empty()) {
      slots_ = {.slot_count = total};
    }
    create_batches(options.start);
    const Vector multipliers = constraints.resolve_initial_multipliers(options.initial_multipliers);
    if (constraints.size() > 0) {
      dual_.emplace(ConstraintSides{constraints.lower(), constraints.upper()}, assemble(),
                    multipliers);
      unit_prices_ = Vector::Zero(total);
      charged_prices_ = multipliers;
    }
    if constexpr (requires { requires Options::pays_full_penalty; }) {
      pays_full_penalty_ = constraints.binds_all_players();
    }
  }

  /// Starts every player afresh from `profile`, with first steps shortened by `scale_factor`. The
  /// prices stay.
  void restart(const Vector& profile, const Vector& units, double scale_factor = 1) {
    for (Index index = 0; index < get_batch_count(); ++index) {
      Batch& batch = batches_[index];
      const Random* const streams = batch.get_streams();
      LearnerState state = make_state(index, slice(profile, index),
                                      {streams, streams + batch.state().players.size()});
      state.units = slice(units, index);
      batch = {batch.set(), assemble(first_players_[index]), std::move(state), scale_factor};
    }
  }

  /// The policies of the batch that starts with this player.
  [[nodiscard]] AssemblyOf<Options> assemble(Index player = 0) const {
    return assemble_for_slot_range(*method_, get_first_slot(player), slots_.slot_count);
  }

  void restart_prices(const Vector& multipliers) {
    if (dual_) {
      dual_->restart(multipliers);
    }
  }

  [[nodiscard]] Vector collect_units() const {
    Vector units(layout_.dimension());
    for (Index index = 0; index < get_batch_count(); ++index) {
      slice(units, index) = batches_[index].state().units;
    }
    return units;
  }

  [[nodiscard]] const std::vector<Set>& sets() const { return *sets_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const SlotAssignment& get_slots() const { return slots_; }
  [[nodiscard]] Index get_batch_count() const { return std::ssize(batches_); }
  [[nodiscard]] const Batch& get_batch(Index index) const { return batches_[index]; }

  /// The first coordinate of a batch.
  [[nodiscard]] Index get_offset(Index index) const {
    return layout_.offset(first_players_[index]);
  }

  void act(const Round& round, Vector& profile, Index index) {
    batches_[index].act(round, slice(profile, index));
  }

  /// Fixes this round's charges, given the constraint values, and then moves the prices.
  void price(const Round& round, const Vector& values) {
    if (!dual_) {
      return;
    }
    if (pays_full_penalty_) {
      penalty_ = dual_->compute_penalty(values);
    } else {
      // The others' shares would only add their probes to a player's noise.
      if (round.opens_block()) {
        constraints_->compute_unit_prices(dual_->prices(), unit_prices_);
      }
      charged_prices_ = dual_->prices();
    }
    dual_->observe(round, values);
  }

  /// Guesses the size of each price from how much the costs and the constraint change between two
  /// profiles. At a distant start that guess is too high, so it can only lower the unit.
  void estimate_price_scales(double cost_change, const Vector& from, const Vector& to) {
    if (!dual_) {
      return;
    }
    Vector near_values = Vector::Zero(constraints_->size());
    Vector far_values = near_values;
    constraints_->evaluate_convex(1, from, near_values);
    constraints_->evaluate_convex(1, to, far_values);
    Vector units = (far_values - near_values).cwiseAbs();
    for (const SharedConstraints::Entry& entry : constraints_->entries()) {
      units[entry.row] += std::abs(entry.value * (to[entry.column] - from[entry.column])) /
                          static_cast<double>(layout_.parts());
    }
    for (double& unit : units) {
      const double guess = cost_change / unit;
      unit = guess > 0 && guess < 0.1 ? guess : 1;
    }
    dual_->set_units(units);
  }

  void observe_costs(const Round& round, const Vector& profile, const Vector& costs,
                     const Vector& values, Index index) {
    const Index first = first_players_[index];
    if (!dual_) {
      batches_[index].observe(round, costs.data() + first);
      return;
    }
    const Index size = get_offset(index + 1) - get_offset(index);
    double* const bills = get_scratch(3, size);
    const double* const prices = unit_prices_.data() + get_offset(index);
    const double* const actions = profile.data() + get_offset(index);
    for_each_lane(size, [&](auto at) { at.store(bills, at(prices) * at(actions)); });
    batches_[index].state().players.sum_in_place(bills);
    for (Index player = first; player < first_players_[index + 1]; ++player) {
      double& bill = bills[player - first];
      bill = costs[player] +
             (pays_full_penalty_
                  ? penalty_
                  : constraints_->compute_convex_charge(player, charged_prices_, values) + bill);
    }
    batches_[index].observe(round, bills);
  }

  [[nodiscard]] bool settled() const {
    return std::ranges::all_of(batches_,
                               [](const Batch& batch) { return batch.state().settled; }) &&
           (!dual_ || dual_->learner().state().settled);
  }

  /// The largest size of any batch's point.
  [[nodiscard]] double largest_action() const {
    double most = 0;
    for (const Batch& batch : batches_) {
      const double size = batch.state().point.norm();
      most = size <= most || std::isnan(most) ? most : size;  // NaN counts as large
    }
    return most;
  }

  [[nodiscard]] double largest_price() const { return dual_ ? dual_->prices().norm() : 0; }

  void write_profile(Vector& profile) const {
    for (Index index = 0; index < get_batch_count(); ++index) {
      batches_[index].write_strategy(slice(profile, index));
    }
  }

  [[nodiscard]] Vector multipliers() const { return dual_ ? dual_->strategy() : Vector{}; }

  void serialize(Archive& archive) {
    // Before format 3 each player was saved alone, and such a run goes on that way.
    bool has_single_players = has_single_players_ || archive.get_version() < 3;
    archive.since(3, has_single_players);
    if (std::exchange(has_single_players_, has_single_players) != has_single_players) {
      create_batches({});
    }
    if (archive.get_version() >= 3) {
      archive.expect("list of neighbors", slots_.first_slots);
    }
    archive(batches_, unit_prices_);
    if (archive.get_version() >= 3) {
      archive.expect("shared constraint", constraints_->compute_digest());
    } else if (dual_) {
      Vector column_sums = unit_prices_;
      constraints_->compute_unit_prices(Vector::Ones(constraints_->size()), column_sums);
      archive.expect_near("shared matrix", column_sums);
      archive.expect_near("shared limit", constraints_->upper());
      if (archive.get_version() == 2) {
        archive.expect_near("shared limit", constraints_->lower());
      }
    }
    if (dual_) {
      archive(*dual_);
    }
  }

 private:
  static constexpr Index batch_dimension = 2048;  // part of the saved format

  [[nodiscard]] auto slice(auto& vector, Index index) const {
    return vector.segment(get_offset(index), get_offset(index + 1) - get_offset(index));
  }

  [[nodiscard]] Index get_first_slot(Index player) const {
    return slots_.first_slots.empty() ? layout_.offset(player) : slots_.first_slots[player];
  }

  /// The set of the players from `first` to before `last`.
  [[nodiscard]] auto stack_sets(Index first, Index last) const {
    if constexpr (!is_batched) {
      return Shaped<Set>{sets()[first]};
    } else if constexpr (std::same_as<Set, Box>) {
      Vector lower(layout_.offset(last) - layout_.offset(first));
      Vector upper(lower.size());
      for (Index player = first, k = 0; player < last; k += layout_.size(player++)) {
        std::copy_n(sets()[player].lower().data(), layout_.size(player), lower.data() + k);
        std::copy_n(sets()[player].upper().data(), layout_.size(player), upper.data() + k);
      }
      return AnySet{Box{std::move(lower), std::move(upper)}};
    } else {
      return last == first + 1 ? AnySet{sets()[first]}
                               : AnySet{ProductSet{std::vector<AnySet>(sets().begin() + first,
                                                                       sets().begin() + last)}};
    }
  }

  [[nodiscard]] LearnerState make_state(Index index, const Vector& start,
                                        std::vector<Random> streams) const {
    LearnerState state{start, streams.front()};
    std::vector<Index> offsets{0};
    for (Index player = first_players_[index]; player < first_players_[index + 1]; ++player) {
      offsets.push_back(offsets.back() + layout_.size(player));
      for (Index k = 0; k < layout_.size(player) && has_slots_; ++k) {
        state.slots.push_back(static_cast<std::int32_t>(get_first_slot(player) + k));
      }
    }
    state.set_players(PlayerRanges{std::move(offsets)}, std::move(streams));
    return state;
  }

  /// An empty `start` stands for the centres of the sets.
  void create_batches(const Vector& start) {
    if constexpr (requires { assemble().schedule.slots; }) {
      const Index slot_count = assemble().schedule.slots;
      has_slots_ = slot_count > 0;
      require(!has_slots_ || slot_count >= slots_.slot_count, "slots is {}; this game needs {}",
              slot_count, slots_.slot_count);
    }
    first_players_ = {0};
    for (Index player = 1; player <= layout_.parts(); ++player) {
      if (!is_batched || has_single_players_ || player == layout_.parts() ||
          layout_.offset(player) - layout_.offset(first_players_.back()) >= batch_dimension) {
        first_players_.push_back(player);
      }
    }
    batches_.clear();
    batches_.reserve(first_players_.size() - 1);
    for (Index index = 0; index + 1 < std::ssize(first_players_); ++index) {
      auto set = stack_sets(first_players_[index], first_players_[index + 1]);
      std::vector<Random> streams;
      streams.reserve(first_players_[index + 1] - first_players_[index]);
      for (Index player = first_players_[index]; player < first_players_[index + 1]; ++player) {
        streams.push_back(make_player_stream(seed_, player));
      }
      LearnerState state =
          make_state(index, start.size() > 0 ? Vector{slice(start, index)} : get_center(set),
                     std::move(streams));
      batches_.emplace_back(std::move(set), assemble(first_players_[index]), std::move(state), 1.0);
    }
  }

  Layout layout_;
  const std::vector<Set>* sets_;
  const SharedConstraints* constraints_;
  std::shared_ptr<const Options> method_;
  std::uint64_t seed_;
  SlotAssignment slots_;  // without `first_slots` if each coordinate has its own
  bool has_slots_ = false;
  bool has_single_players_ = false;
  std::vector<Index> first_players_;  // of each batch, and then the number of players
  std::vector<Batch> batches_;
  std::optional<DualLearner<AssemblyOf<Options>>> dual_;
  Vector unit_prices_;
  Vector charged_prices_;
  double penalty_ = 0;
  bool pays_full_penalty_ = false;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <nashkit/bandit/learn_options.hpp>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/bandit/slots.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/erased_method.hpp>
#include <nashkit/detail/bandit/learning_game.hpp>
#include <nashkit/detail/bandit/player_ranges.hpp>
#include <nashkit/detail/bandit/player_support.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/evaluator.hpp>
#include <nashkit/sets/any_set.hpp>
#include <nashkit/sets/box.hpp>
#include <nashkit/sets/product_set.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Consecutive players, whose vectors are stacked in one learner.
struct Batch {
  [[nodiscard]] VectorRef slice(Vector& profile) const {
    return profile.segment(offset, dimension);
  }

  void serialize(Archive& archive) { learner->serialize(archive); }

  Index first_player;
  Index offset;  ///< The index of the first coordinate.
  Index dimension;
  AnySet set;  ///< The product of the players' sets.
  AnyLearner learner;
};

/// The learners of all players of a game. Those with stock policies form batches that fit the
/// cache.
class Population {
 public:
  Population(SharedGame game, SharedMethod method, const LearnOptions& options)
      : game_{std::move(game)},
        method_{std::move(method)},
        seed_{options.seed},
        batch_dimension_{method_->is_batched() ? default_batch_dimension : 1} {
    const Layout& layout = game_->layout;
    if (options.start.size() > 0) {
      check_profile("start", layout, options.start);
    }
    if (!options.neighbors.empty()) {
      slots_ = assign_slots(layout, options.neighbors);
    }
    // A convex constraint enters the cost of every player that it binds.
    if (options.neighbors.empty() || !game_->constraints.convex_blocks().empty()) {
      slots_ = {.slot_count = layout.dimension()};
    }
    const Index slot_count = method_->make_schedule(get_slot_range(0)).slot_count;
    uses_slots_ = slot_count > 0;
    require(!uses_slots_ || slot_count >= slots_.slot_count, "slots is {}; this game needs {}",
            slot_count, slots_.slot_count);
    create_batches(options.start);
  }

  [[nodiscard]] std::vector<Batch>& get_batches() { return batches_; }

  [[nodiscard]] bool has_shared_slots() const { return !slots_.first_slots.empty(); }

  [[nodiscard]] SlotRange get_slot_range(Index player) const {
    return {.first = has_shared_slots() ? slots_.first_slots[player] : game_->layout.offset(player),
            .count = slots_.slot_count};
  }

  [[nodiscard]] bool is_settled() const {
    return std::ranges::all_of(
        batches_, [](const Batch& batch) { return batch.learner->get_state().settled; });
  }

  /// The Euclidean norm of all points.
  [[nodiscard]] double compute_norm() const {
    double square_sum = 0;
    for (const Batch& batch : batches_) {
      square_sum += batch.learner->get_state().point.squaredNorm();
    }
    return std::sqrt(square_sum);
  }

  void write_profile(Vector& profile) const {
    profile.resize(game_->layout.dimension());
    for (const Batch& batch : batches_) {
      VectorRef strategy = batch.slice(profile);
      batch.learner->write_strategy(strategy);
    }
  }

  [[nodiscard]] Index count_clipped_readings() const {
    Index count = 0;
    for (const Batch& batch : batches_) {
      count += batch.learner->get_state().clipped_count;
    }
    return count;
  }

  [[nodiscard]] Vector collect_units() const {
    Vector units(game_->layout.dimension());
    for (const Batch& batch : batches_) {
      batch.slice(units) = batch.learner->get_state().units;
    }
    return units;
  }

  /// Starts every player again from `profile`, with first steps shortened by `scale_factor`.
  void restart(const Vector& profile, const Vector& units, double scale_factor) {
    for (Batch& batch : batches_) {
      LearnerState state = make_state(batch.first_player, batch.learner->get_state().copy_streams(),
                                      profile.segment(batch.offset, batch.dimension));
      state.clipped_count = batch.learner->get_state().clipped_count;
      state.units = units.segment(batch.offset, batch.dimension);
      batch.learner = method_->make_learner(get_slot_range(batch.first_player), batch.set,
                                            std::move(state), scale_factor);
    }
  }

  void serialize(Archive& archive) {
    Index saved_dimension = batch_dimension_;
    archive.record("Population", [&](Archive& record) {
      record.field("batch_dimension", saved_dimension);
      record.expect("list of neighbors", slots_.first_slots);
    });
    // The batches hold statistics of their own, so a loaded run keeps its partition.
    if (method_->is_batched() &&
        std::exchange(batch_dimension_, saved_dimension) != saved_dimension) {
      create_batches({});
    }
    archive.field("learners", batches_);
  }

 private:
  static constexpr Index default_batch_dimension = 2048;

  /// The product of the sets of the players from `first` to before `last`.
  [[nodiscard]] AnySet stack_sets(Index first, Index last) const {
    if (last == first + 1) {
      return game_->get_set(first);
    }
    const Layout& layout = game_->layout;
    if (game_->boxes.empty()) {
      std::vector<AnySet> factors;
      factors.reserve(last - first);
      for (Index player = first; player < last; ++player) {
        factors.push_back(game_->get_set(player));
      }
      return ProductSet{std::move(factors)};
    }
    Vector lower(layout.offset(last) - layout.offset(first));
    Vector upper(lower.size());
    for (Index player = first, k = 0; player < last; k += layout.size(player++)) {
      lower.segment(k, layout.size(player)) = game_->boxes[player].lower();
      upper.segment(k, layout.size(player)) = game_->boxes[player].upper();
    }
    return Box{std::move(lower), std::move(upper)};
  }

  /// The state of as many players from `first` on as there are `streams`.
  [[nodiscard]] LearnerState make_state(Index first, std::vector<Random> streams,
                                        const Vector& start) const {
    LearnerState state{start, streams.front()};
    std::vector<Index> offsets{0};
    for (Index player = first; player < first + std::ssize(streams); ++player) {
      offsets.push_back(offsets.back() + game_->layout.size(player));
      for (Index k = 0; k < game_->layout.size(player) && uses_slots_; ++k) {
        state.slots.push_back(static_cast<std::int32_t>(get_slot_range(player).first + k));
      }
    }
    state.set_players(PlayerRanges{std::move(offsets)}, std::move(streams));
    return state;
  }

  /// An empty `start` stands for the centres of the sets.
  void create_batches(const Vector& start) {
    const Layout& layout = game_->layout;
    batches_.clear();
    for (Index first = 0, last = 0; first < layout.parts(); first = last) {
      const Index offset = layout.offset(first);
      std::vector<Random> streams;
      do {
        streams.push_back(make_player_stream(seed_, last++));
      } while (last < layout.parts() && layout.offset(last) - offset < batch_dimension_);
      const Index dimension = layout.offset(last) - offset;
      const AnySet set = stack_sets(first, last);
      LearnerState state =
          make_state(first, std::move(streams),
                     start.size() > 0 ? Vector{start.segment(offset, dimension)} : set.center());
      batches_.push_back(
          {.first_player = first,
           .offset = offset,
           .dimension = dimension,
           .set = set,
           .learner = method_->make_learner(get_slot_range(first), set, std::move(state), 1)});
    }
  }

  SharedGame game_;
  SharedMethod method_;
  std::uint64_t seed_;
  SlotAssignment slots_;  // it has no `first_slots` if each coordinate has its own
  bool uses_slots_ = false;
  Index batch_dimension_;  // a batch ends at the first player that reaches it
  std::vector<Batch> batches_;
};

}  // namespace nashkit::detail

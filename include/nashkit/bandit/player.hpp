#pragma once

#include <cmath>
#include <concepts>
#include <iosfwd>
#include <nashkit/bandit/finite/finite_actions.hpp>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/methods/independent.hpp>
#include <nashkit/bandit/player_options.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/format.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/clock.hpp>
#include <nashkit/detail/bandit/learner.hpp>
#include <nashkit/detail/bandit/player_support.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/call_user.hpp>
#include <nashkit/sets/concepts.hpp>
#include <utility>

namespace nashkit {

/// A `ConvexSet`, or `FiniteActions`.
template <class Set>
concept PlayerSet = ConvexSet<Set> || std::same_as<Set, FiniteActions>;

/// A `Method`, or for `FiniteActions` a `FiniteMethod`.
template <class Options>
concept PlayerMethod = Method<Options> || FiniteMethod<Options>;

/// One agent in the user's own loop. It observes only its own costs.
template <PlayerSet Set, PlayerMethod Options = Independent>
class Player {
  static_assert(Method<Options> && ConvexSet<Set>,
                "nashkit: FiniteActions go with a finite method such as NoRegret, and convex sets "
                "with the others");

 public:
  /// `index` is at least 0. With the seed it selects the random stream, so it should differ between
  /// players.
  Player(Index index, Set set, const Options& method = {}, const PlayerOptions& options = {})
      : index_{index},
        action_{Vector::Zero(set.dimension())},
        clock_{method.assemble().schedule},
        learner_{std::move(set), method.assemble(), check_start(options.start),
                 detail::make_player_stream(detail::choose_seed(options), index)} {
    if constexpr (requires { method.check_slot_range(action_.size()); }) {
      method.check_slot_range(action_.size());
    }
  }

  /// The action to play now. Follow it with `observe` or `skip`.
  [[nodiscard]] const Vector& act() {
    detail::check_may_act(is_waiting_, index_);
    clock_.start_round();
    VectorRef action = action_;
    learner_.act(clock_.get_round(), action);
    is_waiting_ = true;
    return action_;
  }

  /// Records the total cost of the last action, including prices of shared constraints. If `cost`
  /// is not finite this throws `CostError`, and the action still needs `observe` or `skip`.
  void observe(double cost) {
    if (is_waiting_ && !std::isfinite(cost)) {
      detail::throw_non_finite_cost(rounds(), index_, action_, cost);
    }
    finish_round(cost);
  }

  /// Records that the cost of the last action is missing.
  void skip() { finish_round(detail::not_a_number); }

  /// Its best estimate of its equilibrium action.
  [[nodiscard]] Vector strategy() const {
    Vector result(action_.size());
    VectorRef strategy = result;
    learner_.write_strategy(strategy);
    return result;
  }

  /// The number of calls of `act` so far.
  [[nodiscard]] Index rounds() const { return clock_.get_round().number; }

  /// How many extreme readings it has clipped.
  [[nodiscard]] Index count_clipped_readings() const { return learner_.get_state().clipped_count; }

  /// Whether it has met its tolerance. The group has converged when all its members say so.
  [[nodiscard]] bool settled() const { return learner_.get_state().settled; }

  /// Writes the whole state, to a stream opened in binary mode.
  void save(std::ostream& stream) const { detail::save_state(*this, stream); }

  /// Loads the state of a player with the same index, set and method. If it throws, the player is
  /// unchanged.
  void load(std::istream& stream) { detail::load_state(*this, stream); }

  /// Saves or loads the state as part of a larger archive.
  void serialize(Archive& archive) {
    archive.expect("player", index_);
    archive.record("Player", [this](Archive& record) {
      record.field("action", action_);
      record.field("is_waiting", is_waiting_);
    });
    archive.field("clock", clock_);
    archive.field("learner", learner_);
  }

 private:
  [[nodiscard]] Vector check_start(const Vector& start) const {
    detail::require(index_ >= 0, "the player's index is {}; it must be at least 0", index_);
    detail::require(
        start.size() == 0 || (start.size() == action_.size() && detail::all_finite(start)),
        "start of player {} is {}; it needs {} finite coordinates", index_, to_string(start),
        action_.size());
    return start;
  }

  void finish_round(double cost) {
    detail::check_may_observe(is_waiting_, index_);
    learner_.observe(clock_.get_round(), &cost);
    is_waiting_ = false;
  }

  Index index_;
  Vector action_;
  bool is_waiting_ = false;
  detail::Clock<decltype(detail::AssemblyOf<Options>::schedule)> clock_;
  detail::Learner<Set, detail::AssemblyOf<Options>> learner_;
};

}  // namespace nashkit

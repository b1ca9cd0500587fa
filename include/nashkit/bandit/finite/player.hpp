#pragma once

#include <cmath>
#include <iosfwd>
#include <nashkit/bandit/finite/finite_actions.hpp>
#include <nashkit/bandit/finite/methods.hpp>
#include <nashkit/bandit/player.hpp>
#include <nashkit/bandit/player_options.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/exponential_weights.hpp>
#include <nashkit/detail/bandit/player_support.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/call_user.hpp>
#include <utility>

namespace nashkit {

/// An agent that samples one of finitely many actions in each round.
template <FiniteMethod Options>
class Player<FiniteActions, Options> {
  using Rule = decltype(std::declval<const Options&>().make_rule(1));
  static constexpr bool sees_others =
      requires(Rule& rule, const Vector& others) { rule.update(0, 0.0, others); };

 public:
  static constexpr Index max_actions = 1'000'000;  ///< The upper limit of `FiniteActions::count`.

  /// `index` is at least 0, and with the seed selects the random stream. `options.start` must be
  /// empty.
  Player(Index index, FiniteActions actions, const Options& method = {},
         const PlayerOptions& options = {})
      : index_{index},
        rule_{method.make_rule(check_arguments(index, actions, options))},
        random_{detail::make_player_stream(detail::choose_seed(options), index)},
        strategy_sum_{Vector::Zero(actions.count)} {
    if constexpr (requires { method.memory; }) {
      retention_ = detail::compute_retention(method.memory);
    }
  }

  /// The action to play now. Follow it with `observe` or `skip`.
  [[nodiscard]] Index act() {
    if constexpr (sees_others) {
      return act(Vector{});
    } else {
      detail::check_may_act(is_waiting_, index_);
      return sample_action();
    }
  }

  /// The same, given what is known about this round, such as the weather.
  [[nodiscard]] Index act(VectorView context)
    requires sees_others
  {
    detail::check_may_act(is_waiting_, index_);
    rule_.prepare(context);
    return sample_action();
  }

  /// Records the cost of the last action. If it is not finite this throws `CostError`, and the
  /// action still needs `observe` or `skip`.
  void observe(double cost)
    requires(!sees_others)
  {
    finish_round(cost);
  }

  /// The same with the others' actions, or a summary of them of a fixed size.
  void observe(double cost, VectorView others)
    requires sees_others
  {
    finish_round(cost, others);
  }

  /// Records that the cost of the last action is missing.
  void skip() {
    detail::check_may_observe(is_waiting_, index_);
    is_waiting_ = false;
  }

  /// The mean of its mixed strategies so far, or over its memory.
  [[nodiscard]] Vector strategy() const {
    return round_count_ == 0 ? rule_.get_probabilities()
                             : Vector{strategy_sum_ / strategy_sum_.sum()};
  }

  /// The number of calls of `act` so far.
  [[nodiscard]] Index rounds() const { return round_count_; }

  /// How many extreme readings it has clipped.
  [[nodiscard]] Index count_clipped_readings() const {
    if constexpr (requires { rule_.count_clipped_readings(); }) {
      return rule_.count_clipped_readings();
    } else {
      return 0;
    }
  }

  /// Writes the whole state, to a stream opened in binary mode.
  void save(std::ostream& stream) const { detail::save_state(*this, stream); }

  /// Loads the state of a player with the same index, actions and method. If it throws, the player
  /// is unchanged.
  void load(std::istream& stream) { detail::load_state(*this, stream); }

  /// Saves or loads the state as part of a larger archive.
  void serialize(Archive& archive) {
    archive.expect("player", index_, strategy_sum_.size());
    archive.expect("method", Options::name);
    archive.field("rule", rule_);
    archive.record("FinitePlayer", [this](Archive& record) {
      record.field("random", random_);
      record.field("strategy_sum", strategy_sum_);
      record.field("round_count", round_count_);
      record.field("action", action_);
      record.field("is_waiting", is_waiting_);
    });
    detail::check_range("the saved action", action_, 0, strategy_sum_.size() - 1);
  }

 private:
  static Index check_arguments(Index index, FiniteActions actions, const PlayerOptions& options) {
    detail::require(index >= 0, "the player's index is {}; it must be at least 0", index);
    detail::check_range("the number of actions", actions.count, 1, max_actions);
    detail::require(options.start.size() == 0,
                    "start has {} entries; a finite player starts uniform, so it must be empty",
                    options.start.size());
    return actions.count;
  }

  Index sample_action() {
    const Vector& probabilities = rule_.get_probabilities();
    strategy_sum_ = retention_ * strategy_sum_ + probabilities;
    double remaining = random_.uniform();
    for (action_ = 0; action_ + 1 < probabilities.size() && remaining >= probabilities[action_];
         ++action_) {
      remaining -= probabilities[action_];
    }
    ++round_count_;
    is_waiting_ = true;
    return action_;
  }

  void finish_round(double cost, const auto&... others) {
    detail::check_may_observe(is_waiting_, index_);
    if (!std::isfinite(cost)) {
      detail::throw_non_finite_cost(round_count_, index_,
                                    Vector::Constant(1, static_cast<double>(action_)), cost);
    }
    rule_.update(action_, cost, others...);
    is_waiting_ = false;
  }

  Index index_;
  Rule rule_;
  Random random_;
  Vector strategy_sum_;
  double retention_ = 1;
  Index round_count_ = 0;
  Index action_ = 0;
  bool is_waiting_ = false;
};

/// \cond
Player(Index, FiniteActions) -> Player<FiniteActions, NoRegret>;
/// \endcond

}  // namespace nashkit

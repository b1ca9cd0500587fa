#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <nashkit/bandit/finite/finite_actions.hpp>
#include <nashkit/bandit/finite/player.hpp>
#include <nashkit/bandit/learn_options.hpp>
#include <nashkit/core/format.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/strategy_index.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/round_loop.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/text_formatter.hpp>
#include <nashkit/detail/numerics/deviation_costs.hpp>
#include <nashkit/game/finite_game.hpp>
#include <nashkit/game/outcome.hpp>
#include <string>
#include <vector>

namespace nashkit {

/// What sampled play of a finite game gave. `profile` stacks the players' average mixed strategies.
struct FiniteOutcome : Outcome {
  /// For each player, the total cost that it paid, less that of its best fixed action in hindsight.
  Vector regrets = {};
  Vector joint_play = {};  ///< The share of the rounds in which each row of the table was played.
  /// The distance of `joint_play` from a coarse correlated equilibrium: the most that a player
  /// gains in a round by a fixed action.
  double correlated_gap = 0;
  /// The distance of `profile` from a Nash equilibrium: the most that a player gains by deviating.
  double exploitability = 0;
};

/// The text that fmt prints for it.
[[nodiscard]] inline std::string to_string(const FiniteOutcome& outcome) {
  return fmt::format(
      "{}: {} rounds\n  profile         {}\n  regrets         {}\n  correlated gap  {:.3g}\n  "
      "exploitability  {:.3g}",
      outcome.method, outcome.rounds, to_string(outcome.profile), to_string(outcome.regrets),
      outcome.correlated_gap, outcome.exploitability);
}

/// Lets the players of a finite game sample actions, each learning from its own realised cost. An
/// observer sees each player's action as a pure strategy. Of the options, it takes `rounds` and
/// `seed`.
template <FiniteMethod Options, Observer Callback = detail::NoObserver>
FiniteOutcome learn(const MixedGame& game, const Options& method, const LearnOptions& options = {},
                    Callback&& observer = {}) {
  detail::RunProgress progress{options.rounds};
  detail::require(game.constraints().size() == 0,
                  "the game has {} shared constraints; sampled play takes none",
                  game.constraints().size());
  const StrategyIndex index{game.costs().get_actions()};
  const Matrix& table = game.costs().get_table();
  std::vector<Player<FiniteActions, Options>> players;
  players.reserve(index.players());
  for (Index i = 0; i < index.players(); ++i) {
    players.emplace_back(i, FiniteActions{index.count(i)}, method,
                         PlayerOptions{.seed = options.seed, .start = options.start});
  }
  Vector counts = Vector::Zero(index.size());
  const auto summarize = [&] {
    FiniteOutcome outcome{{.profile = Vector(game.dimension()),
                           .rounds = players[0].rounds(),
                           .status = progress.get_status(),
                           .method = std::string{Options::name}}};
    std::vector<Vector> strategies;
    for (Index i = 0; i < index.players(); ++i) {
      game.layout().slice(outcome.profile, i) = strategies.emplace_back(players[i].strategy());
      outcome.clipped_readings += players[i].count_clipped_readings();
    }
    outcome.regrets = detail::compute_deviation_gains(index, table, counts);
    outcome.joint_play = counts / static_cast<double>(outcome.rounds);
    outcome.correlated_gap =
        std::max(outcome.regrets.maxCoeff() / static_cast<double>(outcome.rounds), 0.0);
    outcome.exploitability =
        detail::compute_deviation_gains(index, table,
                                        detail::compute_joint_probabilities(index, strategies))
            .maxCoeff();
    outcome.message =
        "The joint play is within correlated_gap of a coarse correlated equilibrium; the profile "
        "is a Nash equilibrium only to within exploitability.";
    return outcome;
  };
  std::vector<Index> actions(index.players());
  Vector pure = Vector::Zero(game.dimension());
  Vector costs(index.players());
  Vector others(index.players() - 1);
  detail::RoundLoop loop{progress,
                         options.rounds,
                         {.callback = detail::erase_optional_observer(observer),
                          .action = pure,
                          .costs = costs,
                          .get_result = summarize}};
  while (loop.request_round()) {
    for (Index i = 0; i < index.players(); ++i) {
      pure[game.layout().offset(i) + actions[i]] = 0;
      actions[i] = players[i].act();
      pure[game.layout().offset(i) + actions[i]] = 1;
    }
    const Index row = index.row(actions);
    ++counts[row];
    for (Index i = 0; i < index.players(); ++i) {
      costs[i] = table(row, i);
      if constexpr (requires { players[i].observe(0.0); }) {
        players[i].observe(costs[i]);
      } else {
        std::copy(actions.begin() + i + 1, actions.end(),
                  std::copy_n(actions.begin(), i, others.begin()));
        players[i].observe(costs[i], others);
      }
    }
    loop.finish_round();
  }
  return summarize();
}

}  // namespace nashkit

template <>
struct fmt::formatter<nashkit::FiniteOutcome>
    : nashkit::detail::TextFormatter<nashkit::FiniteOutcome> {};

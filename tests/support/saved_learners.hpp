#pragma once

#include <functional>
#include <memory>
#include <nashkit/gp_learn.hpp>
#include <string>
#include <vector>

#include "tests/support/live_game.hpp"

/// The learners whose states the released versions wrote to tests/data/saved/learners. A file
/// NAME-VERSION.bin holds the state after `round_count` rounds. NAME-VERSION.txt holds the answer
/// then, and the answer of that version after `further_round_count` more.
namespace saved_learners {

namespace nk = nashkit;
using nk::Index;
using nk::Vector;

inline constexpr Index further_round_count = 60;

struct SavedLearner {
  std::string name;
  int first_version;
  Index round_count;
  bool has_fixed_algorithm;  ///< Whether every version continues in the same way.
  std::function<void(Index)> play;
  std::function<void(std::ostream&)> save;
  std::function<void(std::istream&)> load;
  std::function<Vector()> get_answer;
};

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): policies have no virtual members
/// A user's policy with positional state, part of which is a stock policy.
struct SmoothedEstimator : nk::DifferenceEstimator {
  bool observe(const nk::Round& round, nk::LearnerState& state, double cost) {
    mean += 0.9 * (cost - mean);
    return DifferenceEstimator::observe(round, state, mean);
  }

  void serialize(nk::Archive& archive) {
    archive(mean);
    DifferenceEstimator::serialize(archive);
  }

  double mean = 0;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

inline auto make_custom_method() {
  return nk::Assembly{"smoothed",          nk::PowerSchedule{{0.1, 0.76}, {1, 0.25}},
                      nk::GaussianProbe{}, SmoothedEstimator{},
                      nk::NoRegularizer{}, nk::OptimisticStep{},
                      nk::TailAverage{}};
}

/// Three kinds of set under one shared row. The noise is a function of the profile, so that it has
/// no state.
inline games::Game make_game(double noise = 0) {
  const games::Sets sets{nk::Box{{0.0, 0.0}, {1.0, 2.0}}, nk::Simplex{3}, nk::Ball{{0.0}, 2}};
  const auto cost = [noise](Index i, nk::VectorView a) {
    const Vector offset = a - Vector::LinSpaced(6, 0.2, 0.7);
    nk::Random random{std::bit_cast<std::uint64_t>(a.sum()), i};
    return offset.squaredNorm() + 0.2 * offset[i] * offset[5 - i] + noise * random.normal();
  };
  return games::with_sum_at_most(games::from_player_costs(sets, cost), 2);
}

inline Vector concatenate(const Vector& first, const Vector& second) {
  return (Vector(first.size() + second.size()) << first, second).finished();
}

template <nk::Method Method>
void attach_run(SavedLearner& learner, const games::Game& game, const Method& method,
                const nk::LearnOptions& options = {}) {
  const auto owned_game = std::make_shared<const games::Game>(game);
  const auto run =
      std::make_shared<nk::Learning<games::Game, Method>>(*owned_game, method, options);
  learner.play = [owned_game, run](Index rounds) { run->advance(rounds); };
  learner.save = [run](std::ostream& stream) { run->save(stream); };
  learner.load = [run](std::istream& stream) { run->load(stream); };
  learner.get_answer = [run] {
    return concatenate(run->result().profile, run->result().multipliers);
  };
}

/// The file holds each player and then the dual player.
template <nk::Method Method>
void attach_players(SavedLearner& learner, const games::Game& game, const Method& method) {
  const auto group = std::make_shared<games::Live<Method>>(game, method, 1);
  learner.play = [group](Index rounds) { group->play(rounds); };
  learner.save = [group](std::ostream& stream) {
    for (const auto& player : group->players) {
      player.save(stream);
    }
    group->dual_player().save(stream);
  };
  learner.load = [group](std::istream& stream) {
    for (auto& player : group->players) {
      player.load(stream);
    }
    group->dual_player().load(stream);
  };
  learner.get_answer = [group] {
    return concatenate(group->profile(), group->dual_player().strategy());
  };
}

template <nk::FiniteMethod Method>
void attach_finite_player(SavedLearner& learner, const Method& method) {
  const auto player = std::make_shared<nk::Player<nk::FiniteActions, Method>>(
      0, nk::FiniteActions{4}, method, nk::PlayerOptions{.seed = 1});
  learner.play = [player](Index rounds) {
    for (Index round = 0; round < rounds; ++round) {
      const double other = nk::Random{player->rounds()}.uniform();
      const double cost = std::pow(static_cast<double>(player->act()) / 3 - other, 2);
      if constexpr (requires { player->observe(cost); }) {
        player->observe(cost);
      } else {
        player->observe(cost, Vector::Constant(1, other));
      }
    }
  };
  learner.save = [player](std::ostream& stream) { player->save(stream); };
  learner.load = [player](std::istream& stream) { player->load(stream); };
  learner.get_answer = [player] { return player->strategy(); };
}

inline std::vector<SavedLearner> make_learners() {
  std::vector<SavedLearner> learners;
  const auto add = [&](std::string name, int first_version, Index round_count,
                       bool has_fixed_algorithm) -> SavedLearner& {
    learners.push_back(
        {std::move(name), first_version, round_count, has_fixed_algorithm, {}, {}, {}, {}});
    return learners.back();
  };
  const games::Game game = make_game();
  const nk::OnePoint one_point{.step = {0.1, 0.76}, .tikhonov = nk::PowerLaw{1, 0.19}};
  attach_run(add("run-one-point", 1, 50, true), game, one_point);
  attach_run(add("run-sphere", 1, 50, true), game, nk::SphereSampling{.step = {0.1, 1}});
  attach_run(add("run-two-point", 1, 50, true), game, nk::TwoPoint{});
  attach_run(add("run-residual", 1, 50, true), game, nk::ResidualFeedback{});
  attach_run(add("run-custom", 1, 50, true), game, make_custom_method());
  attach_run(add("run-independent", 1, 1003, false), game, nk::Independent{});
  attach_run(add("run-measuring-noise", 1, 3, false), game, nk::Independent{});
  attach_run(add("run-limited", 1, 1003, false), game,
             nk::Independent{.memory = 500, .max_probe = 0.1, .max_move = 0.1});
  attach_run(add("run-coordinated", 1, 101, false), game, nk::Coordinated{.budget = 100'000});
  attach_run(add("run-noisy", 1, 1003, false), make_game(0.01), nk::Coordinated{});
  attach_run(add("run-converged", 1, 100'000, false), game, nk::Coordinated{});
  attach_players(add("players-one-point", 1, 50, true), game, one_point);
  attach_players(add("players-residual", 1, 50, true), game, nk::ResidualFeedback{});
  attach_players(add("players-independent", 1, 1003, false), game, nk::Independent{});
  attach_players(add("players-coordinated", 1, 101, false), game, nk::Coordinated{.noise = 0});
  attach_run(add("run-estimating-units", 3, 3, false), game, nk::Coordinated{});
  attach_run(add("run-neighbors", 3, 101, false), game, nk::Coordinated{},
             {.neighbors = {{1, 2}, {0, 2}, {0, 1}}});
  attach_run(add("run-extremum", 3, 50, true), game, nk::ExtremumSeeking{});
  attach_players(add("players-extremum", 3, 50, true), game, nk::ExtremumSeeking{});
  attach_finite_player(add("finite-exp3", 3, 200, true), nk::Exp3{});
  attach_finite_player(add("finite-no-regret", 3, 200, false), nk::NoRegret{.memory = 150});
  attach_finite_player(add("finite-gp", 3, 30, false), nk::GpMultiplicativeWeights{});
  return learners;
}

}  // namespace saved_learners

#pragma once

#include <functional>
#include <nashkit/bandit/dual_player.hpp>
#include <nashkit/bandit/player.hpp>
#include <optional>

#include "tests/support/games.hpp"

namespace games {

/// A game played by separate `Player`s, as in a user's own loop. Its constraints must be A a <= b.
template <nashkit::Method Method>
struct Live {
  Live(Game played, const Method& method, std::uint64_t seed)
      : game{std::move(played)}, action(game.dimension()), costs(game.players()) {
    const auto assign_slots = [&](Index first) {
      if constexpr (requires { method.assign_slot_range(0, 0); }) {
        return method.assign_slot_range(first, game.dimension());
      } else {
        return method;
      }
    };
    for (Index i = 0; i < game.players(); ++i) {
      players.emplace_back(i, game.sets()[i], assign_slots(game.layout().offset(i)),
                           nashkit::PlayerOptions{.seed = seed});
    }
    if (game.constraints().size() > 0) {
      dual.emplace(game.constraints().size(), assign_slots(0));
    }
  }

  void play(Index rounds) {
    Vector charges = Vector::Zero(game.dimension());
    Vector values(game.constraints().size());
    for (Index round = 0; round < rounds; ++round) {
      for (Index i = 0; i < game.players(); ++i) {
        game.layout().slice(action, i) = players[i].act();
      }
      game.costs()(action, costs);
      if (dual) {
        game.constraints().compute_unit_prices(dual->prices(), charges);
        game.constraints().evaluate(round, action, values);
        values -= game.constraints().upper();
        dual->observe(values);
      }
      for (Index i = 0; i < game.players(); ++i) {
        const double lagrangian_cost =
            costs[i] + game.layout().view(charges, i).dot(game.layout().view(action, i));
        std::isnan(lagrangian_cost) ? players[i].skip() : players[i].observe(lagrangian_cost);
      }
    }
  }

  nashkit::DualPlayer<Method>& dual_player() {
    return dual ? *dual : throw std::logic_error{"the game has no shared constraints"};
  }

  [[nodiscard]] Vector profile() const {
    Vector profile(game.dimension());
    for (Index i = 0; i < game.players(); ++i) {
      game.layout().slice(profile, i) = players[i].strategy();
    }
    return profile;
  }

  Game game;
  Vector action;
  Vector costs;
  std::vector<nashkit::Player<AnySet, Method>> players;
  std::optional<nashkit::DualPlayer<Method>> dual;
};

/// Two firms that each make 16/3 at the equilibrium, and 4 as a cartel.
inline Known duopoly() {
  return {"duopoly",
          from_player_costs(Sets(2, Box{0, 10}),
                            [](Index i, VectorView a) { return a[i] * (a.sum() - 16); }),
          Vector::Constant(2, 16.0 / 3)};
}

}  // namespace games

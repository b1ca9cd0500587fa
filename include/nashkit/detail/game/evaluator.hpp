#pragma once

#include <cmath>
#include <cstdint>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/call_user.hpp>
#include <nashkit/detail/game/oracle_forms.hpp>
#include <nashkit/detail/game/play_key.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/game/map_function.hpp>
#include <nashkit/game/oracle.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <nashkit/sets/layout.hpp>
#include <string_view>
#include <type_traits>
#include <utility>

namespace nashkit::detail {

/// Calls a game's oracle in whichever form it has. A cost that is left unwritten is NaN.
template <ConvexGame Model>
class Evaluator {
  using Costs = std::remove_reference_t<decltype(std::declval<const Model&>().costs())>;

 public:
  /// Whether one player's cost is cheaper than everyone's.
  static constexpr bool separate = PlayerOracle<Costs>;

  Evaluator(const Model& game, std::uint64_t seed) : game_{&game}, seed_{seed} {}

  [[nodiscard]] const SharedConstraints& constraints() const {
    if constexpr (requires { game_->constraints(); }) {
      return game_->constraints();
    } else {
      static const SharedConstraints none;
      return none;
    }
  }

  [[nodiscard]] MapFunction gradient() const {
    if constexpr (requires { game_->gradient(); }) {
      return game_->gradient();
    } else {
      return {};
    }
  }

  /// Writes the costs of the players from `first` to before `last`; a joint oracle writes all.
  /// Returns whether a cost drew from its stream.
  bool operator()(PlayKey key, const VectorView& profile, VectorRef costs, Index first,
                  Index last) const {
    auto&& oracle = game_->costs();
    bool has_drawn = false;
    if constexpr (separate) {
      for (Index player = first; player < last; ++player) {
        call_with_stream(key, player, has_drawn, [&](auto&... random) {
          call_user(key.round, player, profile,
                    [&] { costs[player] = oracle(player, profile, random...); });
        });
      }
    } else {
      costs.setConstant(not_a_number);
      call_with_stream(key, 0, has_drawn, [&](auto&... random) {
        call_user(key.round, {}, profile, [&] { oracle(profile, costs, random...); });
      });
    }
    return has_drawn;
  }

 private:
  /// Calls `play` with the player's stream if the oracle takes one, and else with no argument.
  template <class Play>
  void call_with_stream(PlayKey key, Index player, bool& has_drawn, Play play) const {
    if constexpr (OnePlayerForm<Costs> || AllPlayersForm<Costs>) {
      play();
    } else {
      const Random initial = key.make_stream(seed_, player);
      Random random = initial;
      play(random);
      has_drawn = has_drawn || random != initial;
    }
  }

  const Model* game_;
  std::uint64_t seed_;
};

/// Refuses a profile of the wrong size or with a coordinate that is not finite.
inline void check_profile(std::string_view name, const Layout& layout, const VectorView& profile) {
  require(profile.size() == layout.dimension(),
          "{} has {} coordinates; the actions of the {} players have {} in all", name,
          profile.size(), layout.parts(), layout.dimension());
  for (Index k = 0; k < profile.size(); ++k) {
    if (!std::isfinite(profile[k])) {
      const Index player = layout.owner(k);
      require(false, "{} is {} in coordinate {} of player {}; it must be finite", name, profile[k],
              k - layout.offset(player), player);
    }
  }
}

}  // namespace nashkit::detail

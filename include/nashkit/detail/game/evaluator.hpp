#pragma once

#include <cmath>
#include <cstdint>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/call_user.hpp>
#include <nashkit/detail/game/oracle_forms.hpp>
#include <nashkit/game/convex_constraints.hpp>
#include <nashkit/game/game.hpp>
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

  [[nodiscard]] ProfileFunction gradient() const {
    if constexpr (requires { game_->gradient(); }) {
      return game_->gradient();
    } else {
      return {};
    }
  }

  /// Writes the costs of the players from `first` to before `last`; a joint oracle writes all.
  void operator()(Index round, const VectorView& profile, VectorRef costs, Index first,
                  Index last) const {
    auto&& oracle = game_->costs();
    if constexpr (separate) {
      for (Index player = first; player < last; ++player) {
        call_user(round, player, profile,
                  [&] { costs[player] = call(oracle, round, player, player, profile); });
      }
    } else {
      costs.setConstant(not_a_number);
      call_user(round, {}, profile, [&] { call(oracle, round, 0, profile, costs); });
    }
  }

 private:
  template <class Oracle, class... Arguments>
  decltype(auto) call(Oracle& oracle, Index round, Index key, Arguments&... arguments) const {
    if constexpr (OnePlayerForm<Costs> || AllPlayersForm<Costs>) {
      return oracle(arguments...);
    } else {
      Random random{seed_, key, round};
      return oracle(arguments..., random);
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

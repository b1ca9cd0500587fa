#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/game/evaluator.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <nashkit/sets/any_set.hpp>
#include <nashkit/sets/box.hpp>
#include <nashkit/sets/concepts.hpp>
#include <nashkit/sets/layout.hpp>
#include <nashkit/sets/product_set.hpp>
#include <span>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// A game with its type erased, as `learn` needs it. Unlike `ErasedGame` it copies no set, so it
/// takes constant memory for each player.
class LearningGame {
 public:
  virtual ~LearningGame() = default;

  /// Writes the costs of the players from `first` to before `last`; a joint oracle writes all. The
  /// user's cost is inlined in this loop. Returns whether a cost drew from its stream.
  [[nodiscard]] virtual bool read_costs(Index round, const VectorView& profile, VectorRef costs,
                                        Index first, Index last) const = 0;
  [[nodiscard]] virtual AnySet get_set(Index player) const = 0;
  virtual void project(Index player, VectorRef& action) const = 0;

  [[nodiscard]] ProductSet copy_sets() const {
    std::vector<AnySet> sets;
    sets.reserve(layout.parts());
    for (Index player = 0; player < layout.parts(); ++player) {
      sets.push_back(get_set(player));
    }
    return ProductSet{std::move(sets)};
  }

  Layout layout;
  const SharedConstraints& constraints;
  bool has_separate_costs;     ///< Whether one player's cost is cheaper than everyone's.
  bool is_probeable;           ///< Whether the sets allow feasible probes, and so a check.
  std::span<const Box> boxes;  ///< The sets if their type is `Box`, and else empty.

 protected:
  template <ConvexSet Set>
  LearningGame(const std::vector<Set>& sets, const SharedConstraints& shared, bool is_separate)
      : layout{sets},
        constraints{shared},
        has_separate_costs{is_separate},
        is_probeable{ProbeableSet<Set>} {}
};

/// It refers to the game, and owns the sets only if the game returns them by value.
template <ConvexGame Model>
class LearningGameModel final : public LearningGame {
  using Sets = decltype(std::declval<const Model&>().sets());

 public:
  LearningGameModel(const Evaluator<Model>& evaluator, Sets sets, std::shared_ptr<const void> owner)
      : LearningGame{sets, evaluator.constraints(), Evaluator<Model>::separate},
        owner_{std::move(owner)},
        evaluator_{evaluator},
        sets_{std::forward<Sets>(sets)} {
    if constexpr (std::same_as<SetOf<Model>, Box>) {
      boxes = sets_;
    }
  }

  [[nodiscard]] bool read_costs(Index round, const VectorView& profile, VectorRef costs,
                                Index first, Index last) const override {
    return evaluator_({round}, profile, costs, first, last);
  }

  [[nodiscard]] AnySet get_set(Index player) const override { return sets_[player]; }

  void project(Index player, VectorRef& action) const override { sets_[player].project(action); }

 private:
  std::shared_ptr<const void> owner_;
  Evaluator<Model> evaluator_;
  Sets sets_;
};

using SharedGame = std::shared_ptr<const LearningGame>;

/// `seed` keys the stream of a noisy oracle. The result keeps `owner` alive.
template <ConvexGame Model>
SharedGame erase_learning_game(const Model& game, std::uint64_t seed,
                               std::shared_ptr<const void> owner = {}) {
  return std::make_shared<const LearningGameModel<Model>>(Evaluator<Model>{game, seed}, game.sets(),
                                                          std::move(owner));
}

}  // namespace nashkit::detail

#pragma once

#include <functional>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/phases/run_state.hpp>
#include <nashkit/detail/bandit/round_loop.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/play_key.hpp>
#include <vector>

namespace nashkit::detail {

/// Runs a deterministic procedure that plays the game, such as the equilibrium check, over several
/// calls of `advance`. It records the costs, and a later call gets them back without playing. Once
/// the loop allows no more rounds, every play costs infinity, which soon ends any such procedure.
class ResumableProcedure {
 public:
  /// Returns whether `procedure` got all its plays; if not, its result is meaningless. A profile
  /// further than the method's `max_probe` from `center` is not played, and costs infinity.
  bool run(RunState& state, RoundLoop& loop, const Vector& center,
           const std::function<void(GameOracle&)>& procedure) {
    std::size_t position = 0;
    bool is_paused = false;
    const auto read_costs = [&](PlayKey /*key*/, const VectorView& profile, VectorRef costs,
                                Index first, Index last) {
      const bool is_allowed = state.traits.max_probe == infinity ||
                              (profile - center).cwiseAbs().maxCoeff() <= state.traits.max_probe;
      if (is_allowed && position == readings_.size()) {
        is_paused = is_paused || !loop.request_round();
        if (!is_paused) {
          state.action = profile;
          state.read_costs(loop.get_next_round());
          loop.finish_round();
          readings_.insert(readings_.end(), state.costs.data() + first, state.costs.data() + last);
        }
      }
      for (Index player = first; player < last; ++player) {
        costs[player] = is_allowed && !is_paused ? readings_[position++] : infinity;
      }
      return false;
    };
    const ErasedGame game{state.game->copy_sets(), state.game->constraints, read_costs, {}};
    GameOracle oracle{game};
    procedure(oracle);
    return !is_paused;
  }

 private:
  std::vector<double> readings_;
};

}  // namespace nashkit::detail

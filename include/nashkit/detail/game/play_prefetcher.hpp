#pragma once

#include <cstddef>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/sets/layout.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Runs announced plays in parallel, and hands out their costs in order. The caller stays a serial
/// loop, so its result does not depend on the number of threads.
class PlayPrefetcher {
 public:
  /// One player deviates from a profile.
  struct Play {
    Index player;
    Vector action;
    std::optional<double> cost = {};
  };

  PlayPrefetcher(const ErasedGame& game, Index thread_count) : game_{game}, pool_{thread_count} {}

  [[nodiscard]] bool is_parallel() const { return pool_.size() > 1; }

  /// A play that throws or draws gets no cost, so that the serial loop repeats it and sees that.
  void run(Index first_round, const Vector& profile, std::vector<Play> plays) {
    const Layout& layout = game_.layout();
    profile_ = profile;
    plays_ = std::move(plays);
    next_index_ = 0;
    std::vector<Vector> profiles(pool_.size(), profile);
    std::vector<Vector> costs(pool_.size(), Vector(layout.parts()));
    pool_.for_each(std::ssize(plays_), [&](Index index, Index worker) {
      Play& play = plays_[index];
      layout.slice(profiles[worker], play.player) = play.action;
      try {
        if (!game_.costs({first_round + index}, profiles[worker], costs[worker], play.player,
                         play.player + 1)) {
          play.cost = costs[worker][play.player];
        }
      } catch (...) {
        play.cost.reset();
      }
      layout.slice(profiles[worker], play.player) = layout.view(profile, play.player);
    });
  }

  /// Writes `cost` if this is the next announced play. Any other play cancels the rest.
  [[nodiscard]] bool take(Index player, const Vector& profile, double& cost) {
    if (next_index_ == plays_.size()) {
      return false;
    }
    const Play& play = plays_[next_index_++];
    Vector expected = profile_;
    game_.layout().slice(expected, play.player) = play.action;
    if (play.player != player || expected != profile || !play.cost) {
      next_index_ = plays_.size();
      return false;
    }
    cost = *play.cost;
    return true;
  }

 private:
  const ErasedGame& game_;
  ThreadPool pool_;
  Vector profile_;
  std::vector<Play> plays_;
  std::size_t next_index_ = 0;
};

}  // namespace nashkit::detail

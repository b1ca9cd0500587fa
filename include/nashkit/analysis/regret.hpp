#pragma once

#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/entry_points.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/game/outcome.hpp>
#include <vector>

namespace nashkit {

/// An observer that keeps every joint play of a run.
class PlayLog {
 public:
  /// Appends the round's profile.
  void operator()(const Progress& progress) {
    dimension_ = progress.action.size();
    plays_.insert(plays_.end(), progress.action.begin(), progress.action.end());
  }

  /// One column for each round.
  [[nodiscard]] Eigen::Map<const Matrix> plays() const {
    return {plays_.data(), dimension_, std::ssize(plays_) / dimension_};
  }

 private:
  Index dimension_ = 1;
  std::vector<double> plays_;
};

/// What each player paid over `plays`, which has a column for each round, less what its best fixed
/// action would have paid against the same plays of the others. Prices are left out.
template <ConvexGame Model>
[[nodiscard]] Vector regret(const Model& game, MatrixView plays) {
  return detail::measure_regret(detail::erase_game(game), plays);
}

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/analysis/regret_impl.hpp>
#endif

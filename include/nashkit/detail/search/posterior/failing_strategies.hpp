#pragma once

#include <algorithm>
#include <nashkit/core/strategy_index.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/models/surrogate_model.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <vector>

namespace nashkit::detail {

/// The strategies of a finite game that have failed and never succeeded.
class FailingStrategies {
 public:
  /// `training_rows` has the training row of each joint strategy, or -1.
  FailingStrategies(const SurrogateModel& surrogate, const StrategyIndex& index,
                    const Rows& training_rows) {
    Rows failed_rows = make_row_range(index.size());
    erase_rows_if(failed_rows, [&](Index row) {
      return training_rows[row] >= 0 ||
             !surrogate.has_failed_at(compute_row_key(surrogate.get_space().get_sample(), row));
    });
    Rows successful_rows = make_row_range(index.size());
    erase_rows_if(successful_rows, [&](Index row) { return training_rows[row] < 0; });
    const auto flag_failing = [&](Index player, Index least_count) {
      Eigen::ArrayX<Index> counts = Eigen::ArrayX<Index>::Zero(index.count(player));
      for (const Index row : failed_rows) {
        ++counts[index.strategy(row, player)];
      }
      for (const Index row : successful_rows) {
        counts[index.strategy(row, player)] = 0;
      }
      return Eigen::ArrayX<bool>{counts >=
                                 std::min(least_count, index.size() / index.count(player))};
    };
    for (Index player = 0; player < index.players(); ++player) {
      is_excluded_.push_back(
          flag_failing(player, surrogate.get_parameters().mixed.conclusive_failure_count));
    }
    // A failure against an excluded strategy says nothing of the others in that trial.
    erase_rows_if(failed_rows, [&](Index row) {
      return std::ranges::any_of(make_row_range(index.players()), [&](Index player) {
        return is_excluded(player, index.strategy(row, player));
      });
    });
    for (Index player = 0; player < index.players(); ++player) {
      is_unplayable_.emplace_back(is_excluded_[player] || flag_failing(player, 1));
    }
  }

  /// Whether the strategy has failed so often that it is no deviation either.
  [[nodiscard]] bool is_excluded(Index player, Index strategy) const {
    return is_excluded_[player][strategy];
  }

  /// Whether the answer must give the strategy probability 0.
  [[nodiscard]] bool is_unplayable(Index player, Index strategy) const {
    return is_unplayable_[player][strategy];
  }

 private:
  std::vector<Eigen::ArrayX<bool>> is_excluded_;
  std::vector<Eigen::ArrayX<bool>> is_unplayable_;
};

}  // namespace nashkit::detail

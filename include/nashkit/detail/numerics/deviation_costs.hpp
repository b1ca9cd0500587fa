#pragma once

#include <algorithm>
#include <nashkit/core/strategy_index.hpp>
#include <nashkit/core/types.hpp>
#include <vector>

namespace nashkit::detail {

/// Calls `visit(row, actions)` for each joint action of a finite game, in the order of its rows.
template <class Visit>
void for_each_joint_action(const StrategyIndex& index, Visit visit) {
  std::vector<Index> actions(index.players());
  for (Index row = 0; row < index.size(); ++row) {
    visit(row, actions);
    for (Index player = 0; player < index.players() && ++actions[player] == index.count(player);
         ++player) {
      actions[player] = 0;
    }
  }
}

/// The probability of each row under independent mixed strategies.
inline Vector compute_joint_probabilities(const StrategyIndex& index,
                                          const std::vector<Vector>& strategies) {
  Vector joint(index.size());
  for_each_joint_action(index, [&](Index row, const std::vector<Index>& actions) {
    joint[row] = 1;
    for (Index player = 0; player < index.players(); ++player) {
      joint[row] *= strategies[player][actions[player]];
    }
  });
  return joint;
}

/// For each player, its expected cost under a distribution over the rows, less that of its best
/// fixed action.
inline Vector compute_deviation_gains(const StrategyIndex& index, const Matrix& table,
                                      const Vector& joint) {
  Vector gains(index.players());
  for (Index player = 0; player < index.players(); ++player) {
    const Index stride = index.stride(player);
    const Index count = index.count(player);
    std::vector<double> differences(count);
    for (Index first = 0; first < index.size();
         first += (first + 1) % stride == 0 ? (count - 1) * stride + 1 : 1) {
      double weight = 0;
      double paid = 0;
      for (Index row = first; row < first + count * stride; row += stride) {
        weight += joint[row];
        paid += joint[row] * (table(row, player) - table(first, player));
      }
      for (Index action = 0; action < count; ++action) {
        differences[action] +=
            paid - weight * (table(first + action * stride, player) - table(first, player));
      }
    }
    gains[player] = std::ranges::max(differences);
  }
  return gains;
}

}  // namespace nashkit::detail

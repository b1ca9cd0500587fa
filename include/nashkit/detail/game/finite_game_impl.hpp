#pragma once

#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/game/finite_game.hpp>
#include <utility>
#include <vector>

namespace nashkit {

NASHKIT_INLINE detail::ExpectedCosts::ExpectedCosts(std::vector<Index> actions, Matrix table)
    : actions_{std::move(actions)}, table_{std::move(table)} {
  double outcomes = 1;
  for (const Index count : actions_) {
    outcomes *= static_cast<double>(count);
    dimension_ += count;
  }
  require(static_cast<double>(table_.rows()) == outcomes && table_.cols() == std::ssize(actions_),
          "the table of costs or payoffs is {} x {}; it needs a row for each of the {} outcomes "
          "and a column for each of the {} players",
          table_.rows(), table_.cols(), outcomes, actions_.size());
  require(detail::all_finite(table_), "the table of costs has an entry that is not finite");
}

NASHKIT_INLINE double detail::ExpectedCosts::operator()(Index player, VectorView profile) const {
  return compute_expectation(table_.col(player), std::ssize(actions_) - 1,
                             profile.head(dimension_));
}

NASHKIT_INLINE double detail::ExpectedCosts::compute_expectation(VectorView costs, Index player,
                                                                 VectorView profile) const {
  if (player == 0) {
    return costs.dot(profile);
  }
  const Index count = actions_[player];
  const Index rest = profile.size() - count;
  const Index stride = costs.size() / count;
  double sum = 0;
  for (Index action = 0; action < count; ++action) {
    sum += profile[rest + action] * compute_expectation(costs.segment(action * stride, stride),
                                                        player - 1, profile.head(rest));
  }
  return sum;
}

NASHKIT_INLINE MixedGame mixed_extension(const std::vector<Index>& actions, Matrix table) {
  detail::ExpectedCosts costs{actions, std::move(table)};
  return MixedGame{std::vector<Simplex>(actions.begin(), actions.end()), std::move(costs)};
}

NASHKIT_INLINE MixedGame bimatrix_game(const Matrix& first, const Matrix& second) {
  detail::require(first.rows() == second.rows() && first.cols() == second.cols(),
                  "the cost matrices are {} x {} and {} x {}; they must have one shape",
                  first.rows(), first.cols(), second.rows(), second.cols());
  Matrix table(first.size(), 2);
  table.col(0) = Vector::Map(first.data(), first.size());
  table.col(1) = Vector::Map(second.data(), second.size());
  return mixed_extension({first.rows(), first.cols()}, std::move(table));
}

}  // namespace nashkit

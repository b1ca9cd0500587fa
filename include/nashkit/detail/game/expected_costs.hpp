#pragma once

#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// The expected costs of a finite game under independent mixed strategies.
class ExpectedCosts {
 public:
  ExpectedCosts(std::vector<Index> actions, Matrix table)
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

  [[nodiscard]] const std::vector<Index>& get_actions() const { return actions_; }
  [[nodiscard]] const Matrix& get_table() const { return table_; }

  double operator()(Index player, VectorView profile) const {
    return compute_expectation(table_.col(player), std::ssize(actions_) - 1,
                               profile.head(dimension_));
  }

 private:
  /// Averages out `player`, whose action varies slowest in `costs` and stands last in `profile`.
  [[nodiscard]] double compute_expectation(VectorView costs, Index player,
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

  std::vector<Index> actions_;
  Matrix table_;
  Index dimension_ = 0;
};

}  // namespace nashkit::detail

#pragma once

#include <nashkit/core/types.hpp>
#include <vector>

namespace nashkit::detail {

/// The expected costs of a finite game under independent mixed strategies.
class ExpectedCosts {
 public:
  ExpectedCosts(std::vector<Index> actions, Matrix table);

  [[nodiscard]] const std::vector<Index>& get_actions() const { return actions_; }
  [[nodiscard]] const Matrix& get_table() const { return table_; }

  double operator()(Index player, VectorView profile) const;

 private:
  /// Averages out `player`, whose action varies slowest in `costs` and stands last in `profile`.
  [[nodiscard]] double compute_expectation(VectorView costs, Index player,
                                           VectorView profile) const;

  std::vector<Index> actions_;
  Matrix table_;
  Index dimension_ = 0;
};

}  // namespace nashkit::detail

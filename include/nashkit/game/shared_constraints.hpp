#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <nashkit/core/format.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/call_user.hpp>
#include <nashkit/detail/sets/row_bounds.hpp>
#include <nashkit/game/convex_constraints.hpp>
#include <nashkit/sets/layout.hpp>
#include <nashkit/sets/linear_constraints.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace nashkit {

/// The constraints that couple the players of a game, as rows `lower <= value <= upper` in the
/// order in which they were added. Linear rows keep their coefficients, so that each player can be
/// charged for its own share alone.
class SharedConstraints {
 public:
  /// The number of rows.
  [[nodiscard]] Index size() const { return std::ssize(upper_); }

  /// Adds linear rows on profiles with this layout.
  void add(const LinearConstraints& constraints, const Layout& layout) {
    detail::require(constraints.matrix.cols() == layout.dimension(),
                    "the constraint matrix is {} x {}; it needs a column for each of the {} "
                    "coordinates of a profile",
                    constraints.matrix.rows(), constraints.matrix.cols(), layout.dimension());
    const detail::RowBounds bounds{constraints};
    const std::vector<Index> players = sort_players(constraints.players, layout);
    entries_.reserve(entries_.size() + constraints.matrix.get_entries().size());
    for (const auto [row, column, value] : constraints.matrix.get_entries()) {
      entries_.push_back({.row = size() + row,
                          .column = column,
                          .value = value,
                          .is_binding = players.empty() ||
                                        std::ranges::binary_search(players, layout.owner(column))});
    }
    lower_.insert(lower_.end(), bounds.lower.begin(), bounds.lower.end());
    upper_.insert(upper_.end(), bounds.upper.begin(), bounds.upper.end());
  }

  /// Adds convex rows on profiles with this layout.
  void add(ConvexConstraints constraints, const Layout& layout) {
    detail::require(constraints.count >= 1,
                    "the number of shared constraints is {}; it must be at least 1",
                    constraints.count);
    detail::require(static_cast<bool>(constraints.function),
                    "function is empty; convex constraints need one");
    constraints.players = sort_players(std::move(constraints.players), layout);
    convex_blocks_.push_back({std::move(constraints), size()});
    lower_.resize(lower_.size() + convex_blocks_.back().count, -infinity);
    upper_.resize(lower_.size(), 0);
  }

  /// The largest distance of a row's value from its bounds, or 0.
  [[nodiscard]] double compute_violation(VectorView profile) const {
    Vector values(size());
    evaluate(0, profile, values);
    double violation = 0;
    for (Index row = 0; row < size(); ++row) {
      const double excess = std::max(values[row] - upper_[row], lower_[row] - values[row]);
      violation = std::isnan(excess) ? infinity : std::max(violation, excess);
    }
    return violation;
  }

  /// \cond
  struct Entry {
    Index row;
    Index column;
    double value;
    bool is_binding;  // whether the row binds the owner of the column
  };

  struct ConvexBlock : ConvexConstraints {
    [[nodiscard]] bool binds(Index player) const {
      return players.empty() || std::ranges::binary_search(players, player);
    }

    Index first_row;
  };

  [[nodiscard]] Eigen::Map<const Vector> lower() const { return {lower_.data(), size()}; }
  [[nodiscard]] Eigen::Map<const Vector> upper() const { return {upper_.data(), size()}; }
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] const std::vector<ConvexBlock>& convex_blocks() const { return convex_blocks_; }

  [[nodiscard]] bool binds_all_players() const {
    return std::ranges::all_of(entries_, &Entry::is_binding) &&
           std::ranges::all_of(convex_blocks_,
                               [](const ConvexBlock& block) { return block.players.empty(); });
  }

  // A hash of everything but the convex rows' functions. It does not depend on the order of the
  // entries.
  [[nodiscard]] std::uint64_t compute_digest() const {
    const auto get_bits = [](double value) { return std::bit_cast<std::uint64_t>(value + 0.0); };
    std::uint64_t digest = 0;
    for (const auto [row, column, value, is_binding] : entries_) {
      digest += value == 0 ? 0 : Random{'e', row, column, get_bits(value), is_binding}.bits();
    }
    for (Index row = 0; row < size(); ++row) {
      digest += Random{'b', row, get_bits(lower_[row]), get_bits(upper_[row])}.bits();
    }
    for (const ConvexBlock& block : convex_blocks_) {
      for (const Index player : block.players) {
        digest += Random{'p', block.first_row, block.count, player}.bits();
      }
    }
    return digest;
  }

  // The linear rows with these entries and bounds.
  static SharedConstraints from_entries(std::vector<Entry> entries, const Vector& lower,
                                        const Vector& upper) {
    SharedConstraints constraints;
    constraints.entries_ = std::move(entries);
    constraints.lower_.assign(lower.begin(), lower.end());
    constraints.upper_.assign(upper.begin(), upper.end());
    return constraints;
  }

  // Writes every row's value. `round` only labels errors.
  void evaluate(Index round, const VectorView& profile, VectorRef values) const {
    values.setZero();
    for (auto entry = entries_.begin(); entry != entries_.end();) {
      const Index row = entry->row;
      double sum = values[row];
      for (; entry != entries_.end() && entry->row == row; ++entry) {
        sum += entry->value * profile[entry->column];
      }
      values[row] = sum;
    }
    evaluate_convex(round, profile, values);
  }

  // Writes the convex rows' values, and leaves the others. An unwritten value is NaN.
  // If `player` is set, only the rows that bind it are written.
  void evaluate_convex(Index round, const VectorView& profile, VectorRef values,
                       std::optional<Index> player = {}) const {
    for (const ConvexBlock& block : convex_blocks_) {
      if (player && !block.binds(*player)) {
        continue;
      }
      VectorRef block_values = values.segment(block.first_row, block.count);
      block_values.setConstant(detail::not_a_number);
      detail::call_user(round, {}, profile, [&] { block.function(profile, block_values); });
    }
  }

  // Writes A' y over the binding entries, or over the others: the price of each coordinate.
  void compute_unit_prices(const VectorView& multipliers, VectorRef prices,
                           bool is_binding = true) const {
    prices.setZero();
    for (const Entry& entry : entries_) {
      prices[entry.column] +=
          entry.is_binding == is_binding ? entry.value * multipliers[entry.row] : 0;
    }
  }

  // y' g(a) over the convex rows that bind a player. They cannot be split into shares.
  [[nodiscard]] double compute_convex_charge(Index player, const VectorView& multipliers,
                                             const VectorView& values) const {
    double charge = 0;
    for (const ConvexBlock& block : convex_blocks_) {
      for (Index row = block.first_row; row < block.first_row + block.count && block.binds(player);
           ++row) {
        charge += multipliers[row] == 0 ? 0 : multipliers[row] * values[row];
      }
    }
    return charge;
  }

  // Zeros if `multipliers` is empty. A sign that a row's bounds forbid becomes 0.
  [[nodiscard]] Vector resolve_initial_multipliers(const Vector& multipliers) const {
    detail::require(
        multipliers.size() == 0 ||
            (multipliers.size() == size() && detail::all_finite(multipliers)),
        "initial_multipliers is {}; it needs a finite number for each of the {} constraints",
        to_string(multipliers), size());
    Vector result = Vector::Zero(size());
    for (Index row = 0; row < multipliers.size(); ++row) {
      result[row] =
          std::isfinite(multipliers[row] > 0 ? upper_[row] : lower_[row]) ? multipliers[row] : 0;
    }
    return result;
  }
  /// \endcond

 private:
  static std::vector<Index> sort_players(std::vector<Index> players, const Layout& layout) {
    for (const Index player : players) {
      detail::check_range("an entry of players", player, 0, layout.parts() - 1);
    }
    std::ranges::sort(players);
    return players;
  }

  std::vector<Entry> entries_;
  std::vector<double> lower_;
  std::vector<double> upper_;
  std::vector<ConvexBlock> convex_blocks_;
};

}  // namespace nashkit

#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/game/convex_constraints.hpp>
#include <nashkit/sets/layout.hpp>
#include <nashkit/sets/linear_constraints.hpp>
#include <optional>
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
  void add(const LinearConstraints& constraints, const Layout& layout);

  /// Adds convex rows on profiles with this layout.
  void add(ConvexConstraints constraints, const Layout& layout);

  /// The largest distance of a row's value from its bounds, or 0.
  [[nodiscard]] double compute_violation(VectorView profile) const;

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

  [[nodiscard]] bool binds_all_players() const;

  // A hash of everything but the convex rows' functions. It does not depend on the order of the
  // entries.
  [[nodiscard]] std::uint64_t compute_digest() const;

  // The linear rows with these entries and bounds.
  static SharedConstraints from_entries(std::vector<Entry> entries, const Vector& lower,
                                        const Vector& upper);

  // Writes every row's value. `round` only labels errors.
  void evaluate(Index round, const VectorView& profile, VectorRef values) const;

  // Writes the convex rows' values, and leaves the others. An unwritten value is NaN.
  // If `player` is set, only the rows that bind it are written.
  void evaluate_convex(Index round, const VectorView& profile, VectorRef values,
                       std::optional<Index> player = {}) const;

  // Writes A' y over the binding entries, or over the others: the price of each coordinate.
  void compute_unit_prices(const VectorView& multipliers, VectorRef prices,
                           bool is_binding = true) const;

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
  [[nodiscard]] Vector resolve_initial_multipliers(const Vector& multipliers) const;
  /// \endcond

 private:
  static std::vector<Index> sort_players(std::vector<Index> players, const Layout& layout);

  std::vector<Entry> entries_;
  std::vector<double> lower_;
  std::vector<double> upper_;
  std::vector<ConvexBlock> convex_blocks_;
};

}  // namespace nashkit

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/game/shared_constraints_impl.hpp>
#endif

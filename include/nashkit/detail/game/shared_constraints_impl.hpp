#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <nashkit/core/format.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/call_user.hpp>
#include <nashkit/detail/sets/row_bounds.hpp>
#include <nashkit/game/shared_constraints.hpp>
#include <utility>
#include <vector>

namespace nashkit {

NASHKIT_INLINE void SharedConstraints::add(const LinearConstraints& constraints,
                                           const Layout& layout) {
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

NASHKIT_INLINE void SharedConstraints::add(ConvexConstraints constraints, const Layout& layout) {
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

NASHKIT_INLINE double SharedConstraints::compute_violation(VectorView profile) const {
  Vector values(size());
  evaluate(0, profile, values);
  double violation = 0;
  for (Index row = 0; row < size(); ++row) {
    const double excess = std::max(values[row] - upper_[row], lower_[row] - values[row]);
    violation = std::isnan(excess) ? infinity : std::max(violation, excess);
  }
  return violation;
}

NASHKIT_INLINE bool SharedConstraints::binds_all_players() const {
  return std::ranges::all_of(entries_, &Entry::is_binding) &&
         std::ranges::all_of(convex_blocks_,
                             [](const ConvexBlock& block) { return block.players.empty(); });
}

NASHKIT_INLINE std::uint64_t SharedConstraints::compute_digest() const {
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

NASHKIT_INLINE SharedConstraints SharedConstraints::from_entries(std::vector<Entry> entries,
                                                                 const Vector& lower,
                                                                 const Vector& upper) {
  SharedConstraints constraints;
  constraints.entries_ = std::move(entries);
  constraints.lower_.assign(lower.begin(), lower.end());
  constraints.upper_.assign(upper.begin(), upper.end());
  return constraints;
}

NASHKIT_INLINE void SharedConstraints::evaluate(Index round, const VectorView& profile,
                                                VectorRef values) const {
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

NASHKIT_INLINE void SharedConstraints::evaluate_convex(Index round, const VectorView& profile,
                                                       VectorRef values,
                                                       std::optional<Index> player) const {
  for (const ConvexBlock& block : convex_blocks_) {
    if (player && !block.binds(*player)) {
      continue;
    }
    VectorRef block_values = values.segment(block.first_row, block.count);
    block_values.setConstant(detail::not_a_number);
    detail::call_user(round, {}, profile, [&] { block.function(profile, block_values); });
  }
}

NASHKIT_INLINE void SharedConstraints::compute_unit_prices(const VectorView& multipliers,
                                                           VectorRef prices,
                                                           bool is_binding) const {
  prices.setZero();
  for (const Entry& entry : entries_) {
    prices[entry.column] +=
        entry.is_binding == is_binding ? entry.value * multipliers[entry.row] : 0;
  }
}

NASHKIT_INLINE Vector
SharedConstraints::resolve_initial_multipliers(const Vector& multipliers) const {
  detail::require(
      multipliers.size() == 0 || (multipliers.size() == size() && detail::all_finite(multipliers)),
      "initial_multipliers is {}; it needs a finite number for each of the {} constraints",
      to_string(multipliers), size());
  Vector result = Vector::Zero(size());
  for (Index row = 0; row < multipliers.size(); ++row) {
    result[row] =
        std::isfinite(multipliers[row] > 0 ? upper_[row] : lower_[row]) ? multipliers[row] : 0;
  }
  return result;
}

NASHKIT_INLINE std::vector<Index> SharedConstraints::sort_players(std::vector<Index> players,
                                                                  const Layout& layout) {
  for (const Index player : players) {
    detail::check_range("an entry of players", player, 0, layout.parts() - 1);
  }
  std::ranges::sort(players);
  return players;
}

}  // namespace nashkit

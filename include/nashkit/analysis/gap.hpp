#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/entry_points.hpp>
#include <nashkit/detail/core/text_formatter.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/game/game.hpp>
#include <optional>
#include <string>

namespace nashkit {

/// How far a profile is from being an equilibrium. Every field but `multipliers` is 0 at one.
struct Gap {
  /// What each player saves by its best deviation that keeps the shared constraints.
  Vector gains = {};
  /// The largest distance of a shared constraint from its bounds, or of a coordinate from its set.
  double violation = 0;
  /// |a - Proj[a - M(a)]|, projected onto the sets and the shared constraints together. Every
  /// generalized equilibrium has no gains, but only a variational one has no residual.
  double kkt_residual = 0;
  /// The common prices that come nearest to supporting the profile.
  Vector multipliers = {};
  /// False if a search for a best response reached its iteration limit; that gain is a lower bound.
  bool is_complete = true;
  /// The standard error of each gain; zeros for exact costs.
  Vector standard_errors = {};

  /// The largest of `gains`.
  [[nodiscard]] double largest_gain() const { return gains.maxCoeff(); }
};

/// The options of `gap`. They apply only to a random cost.
struct GapOptions {
  /// The most joint plays for each player. If unset, the default of `solve` for it alone.
  std::optional<Index> rounds = {};
  std::uint64_t seed = 0;  ///< Keys the cost's stream.
  Index threads = 1;       ///< As `SolveOptions::threads`.
};

/// The text that fmt prints for a gap.
[[nodiscard]] inline std::string to_string(const Gap& gap) {
  Index player = 0;
  const double gain = gap.gains.maxCoeff(&player);
  const double error = gap.standard_errors.size() > 0 ? gap.standard_errors[player] : 0;
  return fmt::format("largest gain {}{:.2g}{}, violation {:.2g}, KKT residual {:.2g}",
                     gap.is_complete ? "" : "at least ", gain,
                     error > 0 ? fmt::format(" +- {:.1g}", error) : "", gap.violation,
                     gap.kkt_residual);
}

/// Checks a profile from the costs alone, wherever it came from.
template <ConvexGame Model>
[[nodiscard]] Gap gap(const Model& game, VectorView profile, const GapOptions& options = {}) {
  return detail::measure_gap(detail::erase_game(game, options.seed), profile, options);
}

}  // namespace nashkit

template <>
struct fmt::formatter<nashkit::Gap> : nashkit::detail::TextFormatter<nashkit::Gap> {};

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/analysis/gap_impl.hpp>
#include <nashkit/detail/analysis/stochastic/gap_impl.hpp>
#endif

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

/// Whether (M(a) - M(b))' (a - b) is positive, only never negative, or somewhere negative.
enum class Monotonicity : std::uint8_t { strong, mere, none };

/// Two profiles with (M(first) - M(second))' (first - second) = product < 0.
struct Witness {
  Vector first;    ///< One profile.
  Vector second;   ///< The other.
  double product;  ///< It is negative by more than its rounding error.
};

/// What `monotonicity` found.
struct MonotonicityReport {
  /// The weakest that was found at any sample. Only `none` is proved.
  Monotonicity monotonicity = Monotonicity::strong;
  /// The Jacobian was symmetric at every sample, so the game minimises one function.
  bool potential = true;
  /// The least eigenvalue of the symmetric part, as a fraction of the Jacobian's size.
  double least_eigenvalue = infinity;
  /// The size of the skew part, which makes play rotate, as a fraction of the same.
  double skew = 0;
  /// The proof of `none`.
  std::optional<Witness> witness = {};
};

/// The options of `monotonicity`.
struct MonotonicityOptions {
  Index samples = 10;      ///< The number of random profiles at which the Jacobian is taken.
  std::uint64_t seed = 0;  ///< Keys those profiles.
};

/// The text that fmt prints for a report.
[[nodiscard]] inline std::string to_string(const MonotonicityReport& report) {
  const char* kind = report.monotonicity == Monotonicity::strong ? "strongly" : "merely";
  std::string text = fmt::format(
      "{} monotone{} (least eigenvalue {:.2g}, skew part {:.2g})", report.witness ? "not" : kind,
      report.potential ? ", potential" : "", report.least_eigenvalue, report.skew);
  if (report.witness) {
    text += fmt::format("\n  witness: {} and {}", to_string(report.witness->first),
                        to_string(report.witness->second));
  }
  return text;
}

/// Samples the Jacobian of the game map and splits it into its symmetric and skew parts. Each
/// sample takes about 4 n^2 joint plays for a profile of n coordinates.
template <ConvexGame Model>
[[nodiscard]] MonotonicityReport monotonicity(const Model& game,
                                              const MonotonicityOptions& options = {}) {
  return detail::classify_monotonicity(detail::erase_game(game, options.seed), options);
}

}  // namespace nashkit

template <>
struct fmt::formatter<nashkit::MonotonicityReport>
    : nashkit::detail::TextFormatter<nashkit::MonotonicityReport> {};

#ifndef NASHKIT_COMPILED
#include <nashkit/detail/analysis/monotonicity_impl.hpp>
#endif

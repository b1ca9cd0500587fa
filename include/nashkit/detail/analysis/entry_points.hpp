#pragma once

#include <nashkit/analysis/solve_options.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/game/outcome.hpp>

namespace nashkit {
struct Gap;
struct GapOptions;
struct MonotonicityOptions;
struct MonotonicityReport;
}  // namespace nashkit

namespace nashkit::detail {

Outcome solve_erased(const ErasedGame& game, const SolveOptions& options,
                     ErasedObserver<Progress> observer);

/// `solve` for a game that was found to be random in its first `round_count` plays.
Outcome solve_random_game(const ErasedGame& game, const SolveOptions& options, Candidate start,
                          Index round_count, ErasedObserver<Progress> observer);

Gap measure_gap(ErasedGame game, const VectorView& given, const GapOptions& options);

/// Writes the gains of a random game to `gap`, and returns its expected map at `profile`.
Vector measure_random_gains(const ErasedGame& game, const Vector& profile,
                            const GapOptions& options, Gap& gap);

Vector measure_regret(ErasedGame game, const MatrixView& plays);

MonotonicityReport classify_monotonicity(const ErasedGame& game,
                                         const MonotonicityOptions& options);

}  // namespace nashkit::detail

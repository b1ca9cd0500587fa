#pragma once

#include <nashkit/analysis/solve_options.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/game/outcome.hpp>

namespace nashkit {
struct Gap;
struct MonotonicityOptions;
struct MonotonicityReport;
}  // namespace nashkit

namespace nashkit::detail {

Outcome solve_erased(const ErasedGame& game, const SolveOptions& options,
                     ErasedObserver<Progress> observer);

Gap measure_gap(ErasedGame game, const VectorView& given);

Vector measure_regret(ErasedGame game, const MatrixView& plays);

MonotonicityReport classify_monotonicity(const ErasedGame& game,
                                         const MonotonicityOptions& options);

}  // namespace nashkit::detail

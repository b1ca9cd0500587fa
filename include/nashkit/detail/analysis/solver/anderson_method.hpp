#pragma once

#include <algorithm>
#include <functional>
#include <nashkit/core/random.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/solver/diagonal_preconditioner.hpp>
#include <nashkit/detail/analysis/solver/extragradient.hpp>
#include <nashkit/detail/analysis/solver/solver_context.hpp>
#include <nashkit/detail/analysis/solver/termination.hpp>
#include <nashkit/detail/game/problem/candidate.hpp>
#include <nashkit/detail/game/problem/game_map.hpp>
#include <nashkit/detail/game/problem/secant_model.hpp>
#include <nashkit/detail/numerics/secant_history.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

struct AndersonParameters {
  /// An iterate makes progress if its residual is below this fraction of the best.
  double progress_ratio = 0.9;
  /// The acceleration ends after this many steps without progress, plus the dimension, and after at
  /// most `max_stalled_steps`.
  Index base_stalled_steps = 10;
  Index max_stalled_steps = 40;
  /// It also ends after so many changes of the metric, each of which can fake progress.
  Index max_revisions = 60;
  /// A shorter relative step shows that the metric fits the iterate.
  double local_step = 0.1;
  /// After so many corrections, Richardson's extrapolation is repeated at every evaluation.
  Index max_corrections = 3;
  /// A step that changes the residual by a smaller fraction is doubled.
  double plateau_change = 1e-6;
  /// The most secants in the multipliers alone, if some rows bind only some players.
  Index max_multiplier_secants = 20;
  /// The number of extragradient steps in the first phase. It doubles with each phase.
  Index first_phase_length = 4;
  ExtragradientParameters extragradient = {};
};

/// Anderson acceleration [Anderson1965, Walker2011] of z <- Prox[z - W F(z)] while the residual
/// falls, alternating with ever longer phases of extragradient steps. Either the residual keeps
/// falling or those phases grow without bound, and on a smooth monotone game both drive it to 0. On
/// an affine game without bounds the acceleration is GMRES.
class AndersonMethod {
 public:
  /// The context's map must hold the evaluation of `start`.
  AndersonMethod(SolverContext& context, const Iterate& start, double tolerance,
                 const AndersonParameters& parameters = {})
      : context_{context},
        parameters_{parameters},
        metric_{context.map(), start},
        termination_{tolerance},
        best_{start},
        anchor_{start},
        phase_length_{parameters.first_phase_length} {}

  /// Whether further phases would change nothing.
  [[nodiscard]] bool has_stopped() const { return has_stopped_; }
  [[nodiscard]] bool has_diverged() const { return has_diverged_; }
  [[nodiscard]] Candidate get_best() const { return context_.make_candidate(best_.z); }
  [[nodiscard]] Vector compute_curvature() const { return metric_.compute_curvature(); }

  /// Runs up to `phase_count` more phases, and returns the best iterate.
  [[nodiscard]] MethodResult run(Index phase_count) {
    for (Index phase = 0; phase < phase_count && !has_stopped_; ++phase, phase_length_ *= 2) {
      if (accelerate(anchor_)) {
        anchor_ = best_;
      }
      if (has_stopped_) {
        break;
      }
      if (phase_length_ > parameters_.first_phase_length &&
          correction_count_ < parameters_.max_corrections) {
        // A bias that changes from one point to the next may be what stopped the progress.
        correction_count_ = parameters_.max_corrections;
        best_ = move_toward(best_, best_.z);
      }
      if (Candidate best = get_best(); context_.is_infeasibility_certificate(best)) {
        return {.candidate = std::move(best), .status = Status::infeasible};
      }
      take_extragradient_steps();
    }
    return {.candidate = get_best()};
  }

 private:
  [[nodiscard]] double measure_residual(const Iterate& at) const {
    return metric_.compute_norm(metric_.compute(at));
  }

  void set_best(const Iterate& at, double error) {
    best_ = at;
    context_.set_incumbent(context_.make_candidate(at.z), error);
  }

  /// Evaluates as far toward `target` as is safe. On failure it stops the method, and returns
  /// `from`.
  Iterate move_toward(const Iterate& from, const Vector& target) {
    std::optional<Iterate> next = context_.evaluate_toward(
        from.z, metric_.limit_step(from.z, target), metric_.compute_curvature(),
        correction_count_ >= parameters_.max_corrections);
    has_diverged_ = has_diverged_ || (next && context_.has_diverged(next->z));
    has_stopped_ = has_stopped_ || !next || has_diverged_;
    return std::move(next).value_or(from);
  }

  [[nodiscard]] Vector propose_step(const Iterate& at) const {
    // On a plateau, such as a price falling back to 0, the last step changed nothing. Double it.
    if (const Secant* last = model_.get_newest()) {
      const Vector residual = metric_.scale(metric_.compute(at));
      const Vector previous = metric_.scale(
          metric_.compute({.z = at.z - last->argument, .field = at.field - last->value}));
      if ((previous - residual).norm() < parameters_.plateau_change * residual.norm() &&
          metric_.scale(last->argument).dot(residual) < 0) {
        return metric_.take_step(at.z + last->argument, at.field);
      }
    }
    const Iterate mixed = model_.minimize_residual(at, metric_);
    return metric_.take_step(mixed.z, mixed.field);
  }

  /// Equal rows that bind different players get equal steps, but a solution may need unequal
  /// multipliers. The field is linear in those, so their secants cost no plays.
  void add_multiplier_secants(const Iterate& at) {
    const Index row_count = at.z.size() - context_.dimension();
    if (context_.game().constraints.binds_all_players()) {
      return;
    }
    const Iterate origin = context_.map().make_iterate(Vector::Zero(at.z.size()));
    for (Index count = 0; count < std::min(row_count, parameters_.max_multiplier_secants);
         ++count) {
      Vector z = origin.z;
      random_.fill_normal(z.tail(row_count));
      model_.add(origin, context_.map().make_iterate(z.cwiseProduct(metric_.sizes())));
    }
  }

  /// Returns whether it made progress.
  bool accelerate(Iterate at) {
    bool has_progress = false;
    bool is_metric_local = false;
    add_multiplier_secants(at);
    const Index last_revision = metric_.revision_count() + parameters_.max_revisions;
    const Index max_stalled_steps =
        std::min(parameters_.base_stalled_steps + at.z.size(), parameters_.max_stalled_steps);
    for (Index stalled_count = 0; stalled_count < max_stalled_steps &&
                                  metric_.revision_count() < last_revision && !has_stopped_;) {
      const Vector proposal = propose_step(at);
      if (is_metric_local && apply_termination(at, proposal)) {
        has_progress = true;
        continue;
      }
      Iterate next = move_toward(at, proposal);
      model_.add(at, next);
      is_metric_local =
          !metric_.adapt(at, next) && metric_.measure(next.z - at.z) < parameters_.local_step;
      at = std::move(next);
      const double residual = measure_residual(at);
      if (residual <= parameters_.progress_ratio * measure_residual(best_) &&
          (residual > 0 || at.z != best_.z)) {
        set_best(at, (best_.z - at.z).head(context_.dimension()).norm());
        has_progress = true;
        stalled_count = 0;
      } else {
        ++stalled_count;
      }
    }
    model_.clear();
    return has_progress;
  }

  /// Returns whether it corrected the differences at `at`, or stopped there.
  bool apply_termination(Iterate& at, const Vector& proposal) {
    GameMap& map = context_.map();
    const Vector step = proposal - at.z;
    const Decision decision = termination_.decide(
        {.residual = metric_.measure(metric_.compute(at)),
         .step = metric_.measure(step),
         .residual_error = metric_.measure(metric_.compute_error(at, map.compute_uncertainty()))},
        map.is_corrected(), map.is_noisy());
    if (decision == Decision::proceed) {
      return false;
    }
    has_stopped_ = decision == Decision::stop || !map.correct();
    if (decision == Decision::correct) {
      at = map.make_iterate(at.z);
      if (++correction_count_ == parameters_.max_corrections) {
        model_.clear();
      }
    }
    set_best(at, step.head(context_.dimension()).norm());
    return true;
  }

  void take_extragradient_steps() {
    Extragradient extragradient{metric_, parameters_.extragradient};
    const Extragradient::Move move = std::bind_front(&AndersonMethod::move_toward, this);
    for (Index step = 0; step < phase_length_ && !has_stopped_; ++step) {
      Iterate next = extragradient.take_step(anchor_, move);
      model_.add(anchor_, extragradient.predicted());
      anchor_ = std::move(next);
      if (measure_residual(anchor_) < measure_residual(best_)) {
        set_best(anchor_, infinity);
      }
    }
  }

  SolverContext& context_;
  AndersonParameters parameters_;
  DiagonalPreconditioner metric_;
  SecantModel model_;
  Termination termination_;
  Iterate best_;
  Iterate anchor_;  // the iterate of the extragradient steps
  Random random_{8};
  Index phase_length_;
  Index correction_count_ = 0;
  bool has_stopped_ = false;
  bool has_diverged_ = false;
};

}  // namespace nashkit::detail

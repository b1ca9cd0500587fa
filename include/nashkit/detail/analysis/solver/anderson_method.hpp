#pragma once

#include <algorithm>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/analysis/solver/diagonal_preconditioner.hpp>
#include <nashkit/detail/analysis/solver/solver_context.hpp>
#include <nashkit/detail/analysis/solver/termination.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/differences/game_map.hpp>
#include <nashkit/detail/game/failure_status.hpp>
#include <nashkit/detail/game/residual/natural_residual.hpp>
#include <nashkit/detail/game/residual/secant_model.hpp>
#include <optional>
#include <utility>

namespace nashkit::detail {

struct AndersonParameters {
  double record_ratio = 0.9;  ///< A residual must fall by this factor to set a record.
  Index base_misses =
      10;  ///< With the dimension, up to `max_misses`: the steps allowed without a record.
  Index max_misses = 40;
  Index max_revisions = 60;   ///< Of the metric in one phase. A new metric can fake a record.
  double trusted_step = 0.1;  ///< A step this short shows that the metric fits here.
  Index max_corrections =
      3;  ///< After these, Richardson's extrapolation is repeated at every evaluation.
  Index first_phase_length = 4;  ///< In extragradient steps. It doubles with each phase.
  double max_contraction = 0.9;  ///< Khobotov's limit on the rate times the Lipschitz constant.
  double trusted_amplification = 1e3;
};

/// Anderson acceleration [Anderson1965, Walker2011] while it keeps setting records for the
/// residual, and between those phases ever longer ones of extragradient steps [Korpelevich1976,
/// Khobotov1987]. Either the records never end or the extragradient phases grow without bound, and
/// on a smooth monotone game both drive the residual to 0. On an affine game without bounds the
/// acceleration is GMRES.
class AndersonMethod {
 public:
  /// The context's map must hold the evaluation of `start`.
  AndersonMethod(SolverContext& context, const Iterate& start,
                 const AndersonParameters& parameters = {})
      : context_{context},
        parameters_{parameters},
        metric_{context.map(), start},
        termination_{context.tolerance()},
        best_{start},
        anchor_{start},
        phase_length_{parameters.first_phase_length} {}

  /// Whether further phases would change nothing.
  [[nodiscard]] bool has_stopped() const { return has_stopped_; }
  [[nodiscard]] bool has_diverged() const { return has_diverged_; }

  /// Runs up to `phase_count` more phases, and returns the best iterate.
  [[nodiscard]] Candidate run(Index phase_count) {
    for (Index phase = 0; phase < phase_count && !has_stopped_; ++phase, phase_length_ *= 2) {
      if (accelerate(anchor_)) {
        anchor_ = best_;
      }
      if (!has_stopped_) {
        if (phase_length_ > parameters_.first_phase_length &&
            correction_count_ < parameters_.max_corrections) {
          // A bias that changes from one point to the next may be what stopped the records.
          correction_count_ = parameters_.max_corrections;
          best_ = move_toward(best_, best_.z);
        }
        context_.check_feasibility(best_.z.head(context_.dimension()),
                                   best_.z.tail(best_.z.size() - context_.dimension()));
        take_extragradient_steps();
      }
    }
    return context_.make_candidate(best_.z, is_error_trusted_ ? error_ : infinity,
                                   is_error_trusted_ ? metric_.compute_curvature() : Vector{});
  }

 private:
  [[nodiscard]] double measure_residual(const Iterate& at) const {
    return metric_.scale(metric_.compute(at)).norm();
  }

  void set_best(const Iterate& at, double error) {
    best_ = at;
    error_ = error;
    context_.set_incumbent(context_.make_candidate(at.z, error));
  }

  /// Evaluates as far toward `target` as is safe. On failure it stops the method, and returns
  /// `from`.
  Iterate move_toward(const Iterate& from, const Vector& target) {
    std::optional<Iterate> next = context_.evaluate_toward(
        from.z, metric_.limit_step(from.z, target), metric_.compute_curvature(),
        correction_count_ >= parameters_.max_corrections);
    if (next && detail::has_diverged(next->z.head(context_.dimension()).norm(),
                                     next->z.tail(next->z.size() - context_.dimension()).norm())) {
      has_diverged_ = true;
    }
    has_stopped_ = has_stopped_ || !next || has_diverged_;
    return std::move(next).value_or(from);
  }

  [[nodiscard]] Vector propose(const Iterate& at) const {
    // On a plateau, such as a price falling back to 0, the last step changed nothing. Double it.
    if (const Iterate* last = model_.get_newest()) {
      const Vector residual = metric_.scale(metric_.compute(at));
      const Vector previous =
          metric_.scale(metric_.compute({.z = at.z - last->z, .field = at.field - last->field}));
      if ((previous - residual).norm() < 1e-6 * residual.norm() &&
          metric_.scale(last->z).dot(residual) < 0) {
        return metric_.take_step(at.z + last->z, at.field);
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
    Iterate origin{.z = Vector::Zero(at.z.size()),
                   .field = context_.map().compute_field(Vector::Zero(row_count))};
    for (Index count = 0; count < std::min(row_count, SecantModel::max_secants / 2); ++count) {
      Iterate secant = origin;
      random_.fill_normal(secant.z.tail(row_count));
      secant.z = secant.z.cwiseProduct(metric_.sizes());
      secant.field = context_.map().compute_field(secant.z.tail(row_count));
      model_.add(origin, secant);
    }
  }

  /// Returns whether it set a record.
  bool accelerate(Iterate at) {
    bool has_record = false;
    bool is_metric_trusted = false;
    double previous_residual = infinity;
    add_multiplier_secants(at);
    const Index last_revision = metric_.revision_count() + parameters_.max_revisions;
    const Index max_misses =
        std::min(parameters_.base_misses + at.z.size(), parameters_.max_misses);
    for (Index misses = 0;
         misses < max_misses && metric_.revision_count() < last_revision && !has_stopped_;) {
      const Vector proposal = propose(at);
      if (is_metric_trusted && apply_termination(at, proposal, previous_residual)) {
        has_record = true;
        continue;
      }
      Iterate next = move_toward(at, proposal);
      model_.add(at, next);
      is_metric_trusted =
          !metric_.adapt(at, next) && metric_.measure(next.z - at.z) < parameters_.trusted_step;
      previous_residual = measure_residual(at);
      at = std::move(next);
      const double residual = measure_residual(at);
      if (residual <= parameters_.record_ratio * measure_residual(best_) &&
          (residual > 0 || at.z != best_.z)) {
        set_best(at, (best_.z - at.z).head(context_.dimension()).norm());
        has_record = true;
        misses = 0;
      } else {
        ++misses;
      }
    }
    model_.clear();
    return has_record;
  }

  /// Returns whether it corrected the differences at `at`, or stopped there.
  bool apply_termination(Iterate& at, const Vector& proposal, double previous_residual) {
    GameMap& map = context_.map();
    const Vector residual = metric_.compute(at);
    const Vector floor = metric_.compute_error(at, map.compute_uncertainty());
    const StepSizes sizes{.residual = metric_.measure(residual),
                          .step = metric_.measure(proposal - at.z),
                          .floor = metric_.measure(floor)};
    const Decision decision = termination_.decide(sizes, map.is_corrected(), context_.is_noisy());
    if (decision == Decision::proceed) {
      return false;
    }
    if (decision == Decision::stop) {
      has_stopped_ = true;
      is_error_trusted_ = termination_.amplification() < parameters_.trusted_amplification &&
                          (sizes.residual <= sizes.floor + 8 * epsilon ||
                           measure_residual(at) < parameters_.record_ratio * previous_residual);
    } else {
      has_stopped_ = !map.correct();
      at.field = map.compute_field(at.z.tail(at.z.size() - context_.dimension()));
      if (++correction_count_ == parameters_.max_corrections) {
        model_.clear();
      }
    }
    const Index dimension = context_.dimension();
    set_best(
        at, std::max({termination_.amplification() * residual.head(dimension).norm(),
                      (proposal - at.z).head(dimension).norm(), floor.head(dimension).norm() / 8}));
    return true;
  }

  void take_extragradient_steps() {
    double rate = 0.5;
    for (Index step = 0; step < phase_length_ && !has_stopped_; ++step) {
      const Iterate ahead =
          move_toward(anchor_, metric_.take_step(anchor_.z, rate * anchor_.field));
      model_.add(anchor_, ahead);
      const Vector change = metric_.weights().cwiseProduct(ahead.field - anchor_.field);
      if (rate * metric_.scale(change).norm() >
          parameters_.max_contraction * metric_.scale(ahead.z - anchor_.z).norm()) {
        rate /= 2;
      } else {
        anchor_ = move_toward(anchor_, metric_.take_step(anchor_.z, rate * ahead.field));
        rate = std::min(1.2 * rate, 1e3);
      }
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
  Iterate anchor_;  // where the extragradient steps are
  Random random_{8};
  Index phase_length_;
  Index correction_count_ = 0;
  double error_ = infinity;
  bool is_error_trusted_ = false;
  bool has_stopped_ = false;
  bool has_diverged_ = false;
};

}  // namespace nashkit::detail

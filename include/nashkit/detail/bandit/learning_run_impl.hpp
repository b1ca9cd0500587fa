#pragma once

#include <algorithm>
#include <memory>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/learning_run.hpp>
#include <nashkit/detail/bandit/phases/estimation.hpp>
#include <nashkit/detail/bandit/phases/play.hpp>
#include <nashkit/detail/bandit/phases/run_state.hpp>
#include <nashkit/detail/bandit/phases/verification.hpp>
#include <nashkit/detail/bandit/round_loop.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/game/explain_status.hpp>
#include <nashkit/detail/game/failure_status.hpp>
#include <nashkit/game/outcome.hpp>
#include <optional>
#include <string>
#include <utility>

namespace nashkit::detail {

/// The loop over the phases:
///
///     estimate units -> estimate noise -> play -> estimate noise -> verify -> improve -> play
class LearningRun::Phases {
 public:
  Phases(const SharedGame& game, const SharedMethod& method, const LearnOptions& options,
         const LearnerParameters& parameters)
      : state_{game, method, options, parameters} {
    if (state_.measures_noise()) {
      noise_ = NoiseEstimationPhase{NoiseEstimator{game->layout}};
    }
    if (UnitEstimationPhase::is_needed(state_)) {
      enter(Phase::estimate_units);
    } else if (noise_) {
      enter(Phase::estimate_noise);
    }
  }

  void advance(Index rounds, ErasedObserver<Progress> observer) {
    if (loaded_status_ != Status::running) {
      verify_loaded_status();
    }
    RoundLoop loop{state_.progress,
                   rounds,
                   {.callback = std::move(observer),
                    .action = state_.action,
                    .costs = state_.costs,
                    .get_result = [this] { return compute_result(); }}};
    for (Phase next = run_phase(loop); next != phase_; next = run_phase(loop)) {
      enter(next);
    }
  }

  [[nodiscard]] Status get_status() const {
    return loaded_status_ != Status::running ? Status::running : state_.progress.get_status();
  }

  [[nodiscard]] Outcome compute_result() const {
    Candidate answer = state_.get_answer();
    Status status = get_status();
    if (status == Status::out_of_budget && state_.is_infeasible(answer)) {
      status = Status::infeasible;
    }
    const double violation = state_.game->constraints.compute_violation(answer.profile);
    const double error = estimate_error(status, answer.profile);
    return {.profile = std::move(answer.profile),
            .multipliers = std::move(answer.multipliers),
            .violation = violation,
            .rounds = state_.progress.round_count,
            .status = status,
            .error = error,
            .noise = state_.findings.noise,
            .method = state_.clock.get_schedule().schedule->get_name(state_.clock.get_round()),
            .message = explain_status(status, state_.progress.round_count, explain_finding()),
            .clipped_readings = state_.population.count_clipped_readings()};
  }

  /// The costs that a procedure has read are not saved, so it starts again after a load.
  void serialize(Archive& archive) {
    archive.expect("seed", state_.seed);
    archive.field("population", state_.population);
    archive.field("pricing", state_.pricing);
    archive.field("clock", state_.clock);
    Phase phase = phase_ == Phase::improve ? Phase::verify : phase_;
    const bool is_restarted = phase == Phase::verify || phase == Phase::estimate_units;
    Index round_count = is_restarted ? procedure_start_round_ : state_.progress.round_count;
    Status status =
        loaded_status_ != Status::running ? loaded_status_ : state_.progress.final_status;
    archive.record("Run", [&](Archive& record) {
      record.field("phase", phase);
      record.field("round_count", round_count);
      record.field("final_status", status);
      serialize_fields(record);
    });
    if (archive.is_loading()) {
      check_range("the saved phase", std::to_underlying(phase), 0,
                  std::to_underlying(noise_ ? Phase::estimate_noise : Phase::verify));
      state_.progress.round_count = procedure_start_round_ = round_count;
      state_.progress.final_status = status == Status::diverged ? status : Status::running;
      loaded_status_ = status == Status::diverged ? Status::running : status;
      phase_ = phase;
      clear_procedures();
    }
  }

 private:
  Phase run_phase(RoundLoop& loop) {
    switch (phase_) {
      case Phase::estimate_units: return units_.run(state_, loop);
      case Phase::estimate_noise: return get_noise_phase().run(state_, loop);
      case Phase::verify: return verification_.run(state_, loop, find_noisiest_player());
      case Phase::improve: return improvement_.run(state_, loop, verification_.check);
      default: return play_.run(state_, loop);
    }
  }

  void enter(Phase phase) {
    phase_ = phase;
    clear_procedures();
    if (phase != Phase::improve) {
      procedure_start_round_ = state_.progress.round_count;
    }
    if (phase == Phase::estimate_noise) {
      get_noise_phase().start(state_);
    }
  }

  void clear_procedures() {
    units_.procedure = verification_.procedure = improvement_.procedure = {};
  }

  NoiseEstimationPhase& get_noise_phase() {
    return *noise_;  // NOLINT(bugprone-unchecked-optional-access): that phase implies it
  }

  [[nodiscard]] std::optional<Index> find_noisiest_player() const {
    return noise_ && state_.clock.get_round().noise > 0
               ? std::optional{noise_->estimator.find_noisiest_player()}
               : std::nullopt;
  }

  /// The costs may have changed since the save. If the status has too, the learners go on.
  void verify_loaded_status() {
    if (!state_.game->is_probeable || VerificationPhase::repeat_check(state_) == loaded_status_) {
      state_.progress.final_status = loaded_status_;
    } else {
      state_.restart_at(state_.get_answer());
    }
    loaded_status_ = Status::running;
  }

  /// Only the check bounds the error of exact gradients, whose iterates may stop far from the
  /// solution.
  [[nodiscard]] double estimate_error(Status status, const Vector& profile) const {
    const Findings& findings = state_.findings;
    if (status == Status::converged || status == Status::stalled) {
      return findings.verified_error;
    }
    const bool is_unverified =
        status == Status::out_of_budget &&
        (state_.clock.get_round().has_exact_gradients() || state_.backtracking.level > 0 ||
         (findings.last_check_round > 0 && !findings.has_jumps && !findings.is_random));
    if (is_failure_status(status) || is_unverified || state_.traits.has_unknown_bias) {
      return infinity;
    }
    const double bias = findings.has_jumps && phase_ == Phase::play
                            ? state_.parameters.rounding_bias * (state_.action - profile).norm()
                            : 0;
    return std::max(state_.error_estimator.estimate(profile), bias);
  }

  [[nodiscard]] std::string explain_finding() const {
    if (state_.traits.has_unknown_bias) {
      return "A fixed gain leaves an unknown bias; compare with a smaller .gain or .decay.";
    }
    if (state_.progress.final_status != Status::running) {
      return state_.findings.message;
    }
    if (!state_.clock.get_round().has_exact_gradients()) {
      return "With noise or uncoordinated probes the error falls only as a root of the rounds; "
             ".error estimates it.";
    }
    if (phase_ == Phase::verify || phase_ == Phase::improve) {
      return "The equilibrium check had not finished.";
    }
    return state_.findings.message + (state_.population.has_shared_slots()
                                          ? " Check that neighbors lists every interaction."
                                          : "");
  }

  void serialize_fields(Archive& archive) {
    archive.field("action", state_.action);
    archive.field("has_acted", play_.has_acted);
    archive.field("error_estimator", state_.error_estimator);
    archive.field("backtracking", state_.backtracking);
    archive.field("last_check_round", state_.findings.last_check_round);
    archive.field("next_noise_round", state_.findings.next_noise_round);
    archive.field("is_random", state_.findings.is_random);
    archive.field("has_jumps", state_.findings.has_jumps);
    archive.field("noise", state_.findings.noise);
    archive.field("verified_error", state_.findings.verified_error);
    if (noise_) {
      archive.field("noise_estimator", noise_->estimator);
    }
  }

  RunState state_;
  Phase phase_ = Phase::play;
  Index procedure_start_round_ = 0;
  Status loaded_status_ = Status::running;  // a final status that has not been verified again
  UnitEstimationPhase units_;
  std::optional<NoiseEstimationPhase> noise_;  // empty if the noise is not measured
  PlayPhase play_;
  VerificationPhase verification_;
  ImprovementPhase improvement_;
};

NASHKIT_INLINE LearningRun::LearningRun(const SharedGame& game, const SharedMethod& method,
                                        const LearnOptions& options,
                                        const LearnerParameters& parameters)
    : phases_{std::make_unique<Phases>(game, method, options, parameters)} {}

NASHKIT_INLINE LearningRun::LearningRun(const LearningRun& other)
    : phases_{std::make_unique<Phases>(*other.phases_)} {}

NASHKIT_INLINE LearningRun::LearningRun(LearningRun&& other) noexcept = default;

NASHKIT_INLINE LearningRun& LearningRun::operator=(LearningRun other) noexcept {
  std::swap(phases_, other.phases_);
  return *this;
}

NASHKIT_INLINE LearningRun::~LearningRun() = default;

NASHKIT_INLINE void LearningRun::advance(Index rounds, ErasedObserver<Progress> observer) {
  phases_->advance(rounds, std::move(observer));
}

NASHKIT_INLINE Status LearningRun::get_status() const { return phases_->get_status(); }

NASHKIT_INLINE Outcome LearningRun::compute_result() const { return phases_->compute_result(); }

NASHKIT_INLINE void LearningRun::serialize(Archive& archive) { phases_->serialize(archive); }

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <istream>
#include <nashkit/bandit/learn_options.hpp>
#include <nashkit/bandit/methods/assembly.hpp>
#include <nashkit/bandit/policies/state.hpp>
#include <nashkit/core/archive.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/bandit/convergence_check.hpp>
#include <nashkit/detail/bandit/error_estimator.hpp>
#include <nashkit/detail/bandit/local_review.hpp>
#include <nashkit/detail/bandit/round_runner.hpp>
#include <nashkit/detail/bandit/supervisor.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/serialization.hpp>
#include <nashkit/detail/game/check/entry_points.hpp>
#include <nashkit/detail/game/check/verdict.hpp>
#include <nashkit/detail/game/erased_game.hpp>
#include <nashkit/detail/game/explain_status.hpp>
#include <nashkit/detail/game/failure_status.hpp>
#include <nashkit/detail/game/game_oracle.hpp>
#include <nashkit/detail/game/noise_estimator.hpp>
#include <nashkit/game/game.hpp>
#include <nashkit/game/outcome.hpp>
#include <nashkit/sets/concepts.hpp>
#include <optional>
#include <ostream>
#include <string>
#include <string_view>
#include <utility>

namespace nashkit {

/// A run of `learn` that can be paused, saved, and continued after a cost has failed.
/// It refers to the game, which must outlive it.
template <ConvexGame Model, Method Options>
class Learning {
 public:
  /// Checks the options, and plays nothing.
  Learning(const Model& game, const Options& method, const LearnOptions& options = {})
      : runner_{game, method, options},
        name_{runner_.population.assemble().name},
        budget_{options.rounds},
        seed_{options.seed},
        error_estimator_{runner_.layout().dimension()} {
    detail::require(budget_ >= 1, "rounds is {}; it must be at least 1", budget_);
    if constexpr (requires { method.max_probe; }) {
      max_probe_ = method.max_probe;
    }
    runner_.population.write_profile(supervisor_.safe_profile = runner_.action);
    if constexpr (requires {
                    method.tolerance;
                    method.max_move;
                    method.memory;
                  }) {
      tolerance_ = method.memory ? 0 : method.tolerance;
      may_jump_ = method.max_move == infinity && max_probe_ == infinity;
      constexpr Index min_rounds_per_coordinate = 200;
      if (budget_ >= min_rounds_per_coordinate * runner_.layout().dimension()) {
        supervisor_.schedule(detail::Task::estimate_units, 0);
      }
    }
    if (runner_.clock.asks_for_noise()) {
      start_noise_estimation(noise_estimator_.emplace(runner_.layout()));
    }
  }
  /// A temporary game would not outlive the run.
  Learning(const Model&& game, const Options& method, const LearnOptions& options = {}) = delete;

  /// Plays until the run ends, or `rounds` more have been played. After a `CostError` nothing is
  /// lost: the next call plays that round again.
  template <Observer Callback = detail::NoObserver>
  void advance(Index rounds, Callback&& observer = {}) {
    const std::function<Outcome()> answer = [this] { return result(); };
    stopped_ = false;
    if (is_status_loaded_) {
      verify_loaded_status();
    }
    const auto can_play = [&] { return rounds > 0 && status() == Status::running; };
    const auto notify = [&] {
      --rounds;
      stopped_ = !detail::notify_observer<Progress>(observer, {.round = runner_.round_count,
                                                               .rounds = budget_,
                                                               .status = status(),
                                                               .action = runner_.action,
                                                               .costs = runner_.costs,
                                                               .result = answer});
    };
    while (can_play()) {
      if (supervisor_.task == detail::Task::none) [[likely]] {
        play();
        notify();
      } else if (supervisor_.task == detail::Task::review && is_reviewed_locally()) {
        review_locally();
        if (final_status_ != Status::running) {
          notify();
        }
      } else {
        continue_task(can_play, notify);
      }
    }
  }

  /// `running` until the run has ended.
  [[nodiscard]] Status status() const {
    if (final_status_ != Status::running) {
      return is_status_loaded_ ? Status::running : final_status_;
    }
    if (runner_.round_count >= budget_) {
      return Status::out_of_budget;
    }
    return stopped_ ? Status::stopped : Status::running;
  }

  /// The answer so far.
  [[nodiscard]] Outcome result() const {
    Outcome outcome{.profile = runner_.action, .multipliers = runner_.population.multipliers()};
    runner_.population.write_profile(outcome.profile);
    outcome.violation = runner_.evaluator.constraints().compute_violation(outcome.profile);
    outcome.rounds = runner_.round_count;
    outcome.status = status();
    outcome.noise = noise_;
    outcome.method = name_;
    if constexpr (requires { runner_.clock.schedule().name(runner_.clock.round()); }) {
      outcome.method = runner_.clock.schedule().name(runner_.clock.round());
    }
    if (outcome.status == Status::out_of_budget &&
        runner_.is_infeasible(outcome.profile, outcome.multipliers)) {
      outcome.status = Status::infeasible;
    }
    outcome.error = estimate_error(outcome);
    outcome.message =
        detail::explain_status(outcome.status, runner_.round_count, explain_finding());
    return outcome;
  }

  /// Writes the whole state, to a stream opened in binary mode.
  void save(std::ostream& stream) const { detail::save_state(*this, stream); }

  /// Takes the state of a run with the same game, method and seed, or throws and keeps its own.
  /// The costs may have changed, so a run that had ended is `running` until `advance` has checked
  /// it.
  void load(std::istream& stream) { detail::load_state(*this, stream); }

  /// Saves or loads the state as part of a larger archive. An unfinished check starts again after a
  /// load.
  void serialize(Archive& archive) {
    archive.expect("seed", seed_);
    runner_.round_count =
        supervisor_.task == detail::Task::none ? runner_.round_count : supervisor_.task_round;
    archive(runner_.population, runner_.clock, error_estimator_, runner_.action,
            runner_.round_count, runner_.has_acted, final_status_);
    if (noise_estimator_) {
      archive(*noise_estimator_, next_noise_round_, noise_);
    }
    archive.since(2, supervisor_);
    archive.migrate(2, [this] {
      supervisor_ = {.safe_profile = runner_.action, .has_finite_play = runner_.round_count > 0};
      supervisor_.error = error_estimator_.estimate(result().profile);
    });
    is_status_loaded_ = archive.is_loading()
                            ? final_status_ != Status::running && final_status_ != Status::diverged
                            : is_status_loaded_;
  }

 private:
  void retreat() {
    runner_.restart_players(supervisor_.safe_profile, runner_.population.collect_units(),
                            supervisor_.count_retreat());
    if (is_review_due()) {
      supervisor_.schedule(detail::Task::review, runner_.round_count);
    }
  }

  void play() {
    if (noise_estimator_ && noise_estimator_->active()) [[unlikely]] {
      play_noise_round(*noise_estimator_);
      return;
    }
    if (!runner_.play_round(supervisor_.has_finite_play ||
                            supervisor_.retreat_count < detail::Supervisor::max_blind_retreats))
        [[unlikely]] {
      retreat();
      return;
    }
    const Round& round = runner_.clock.round();
    if (round.closes_block() && (round.length > 1 || runner_.round_count % 16 == 0 ||
                                 error_estimator_.is_due(runner_.round_count))) {
      check_convergence();
    }
  }

  void check_convergence() {
    supervisor_.set_safe_profile(runner_.action);
    if (error_estimator_.is_due(runner_.round_count)) {
      runner_.population.write_profile(
          error_estimator_.record_answer(runner_.round_count, runner_.clock.round().clean()));
    }
    if (detail::has_diverged(runner_.population.largest_action(),
                             runner_.population.largest_price())) {
      final_status_ = Status::diverged;
    }
    // Noise that was nothing beside the costs at a distant start can matter near the solution, so
    // it is measured again as the run ages, and before each review.
    const bool needs_review = is_review_due();
    if (noise_estimator_ && (needs_review || runner_.round_count >= next_noise_round_)) {
      start_noise_estimation(*noise_estimator_);
    } else if (needs_review) {
      supervisor_.schedule(detail::Task::review, runner_.round_count);
    }
  }

  [[nodiscard]] bool is_review_due() const {
    const bool is_settled = runner_.population.settled();
    // A review of the whole game takes rounds for each coordinate, however few the slots.
    const Index block_length =
        has_shared_slots() ? runner_.layout().dimension() : runner_.clock.round().length;
    const bool may_be_exact =
        runner_.clock.round().hadamard > 0 &&
        (runner_.clock.round().noise == 0 || (noise_estimator_ && !supervisor_.has_jumps));
    return (is_settled || (may_be_exact && tolerance_ > 0 && may_jump_)) &&
           supervisor_.is_review_due(runner_.round_count, block_length, is_settled);
  }

  /// Runs the pending task until it ends or must pause. The observer hears of a play only when the
  /// next is requested or the task has ended, so that the last call has the final status.
  void continue_task(const std::function<bool()>& can_play, const std::function<void()>& notify) {
    bool has_unreported_play = false;
    const auto play_profile = [&](const VectorView& profile) -> const Vector* {
      if (std::exchange(has_unreported_play, false)) {
        notify();
      }
      if (!can_play()) {
        return nullptr;
      }
      runner_.action = profile;
      runner_.read_costs();
      ++runner_.round_count;
      has_unreported_play = true;
      return &runner_.costs;
    };
    if constexpr (ProbeableSet<SetOf<Model>>) {
      const detail::Candidate answer = runner_.get_answer();
      const detail::ErasedGame game = erase_game(play_profile, answer);
      try {
        run_task(game, answer);
      } catch (const detail::RunEnded&) {
        return;
      }
    } else {
      final_status_ = Status::stalled;
      supervisor_.finding =
          "The players have settled, but a set with only a projection allows no check.";
    }
    supervisor_.schedule(detail::Task::none, runner_.round_count);
    if (has_unreported_play) {
      notify();
    }
  }

  detail::ErasedGame erase_game(detail::PlayReplay::Play play_profile,
                                const detail::Candidate& answer) {
    return {detail::erase_sets(runner_.population.sets()),
            runner_.evaluator.constraints(),
            supervisor_.replay.make_costs(std::move(play_profile), answer.profile, max_probe_),
            {}};
  }

  [[nodiscard]] bool has_shared_slots() const {
    return !runner_.population.get_slots().first_slots.empty();
  }

  /// The whole check takes several rounds for each coordinate.
  [[nodiscard]] bool is_reviewed_locally() const {
    constexpr Index least_dimension = 1000;
    return has_shared_slots() && runner_.layout().dimension() > least_dimension;
  }

  void review_locally() {
    const bool is_possible = detail::Evaluator<Model>::separate && runner_.values.size() == 0;
    if (runner_.population.settled() && is_possible) {
      const detail::LocalReview review = runner_.review_players(get_check_tolerance());
      const bool is_affordable =
          is_status_loaded_ || runner_.round_count + review.rounds <= budget_;
      runner_.round_count = is_status_loaded_
                                ? runner_.round_count
                                : std::min(runner_.round_count + review.rounds, budget_);
      final_status_ = review.is_equilibrium && is_affordable ? Status::converged : Status::running;
      supervisor_.finding =
          review.is_equilibrium
              ? ""
              : "A player can gain by deviating; check that neighbors lists every interaction.";
    } else if (runner_.population.settled()) {
      final_status_ = Status::stalled;
      supervisor_.finding =
          "The players have settled, but a game of this size is checked only if it has a cost of "
          "the form (player, profile) and no shared constraints.";
    }
    supervisor_.error = infinity;
    supervisor_.last_review_round = runner_.round_count;
    supervisor_.schedule(detail::Task::none, runner_.round_count);
  }

  /// Plays the check again, outside the budget. If its verdict differs, the players go on from the
  /// answer.
  void verify_loaded_status() {
    if constexpr (ProbeableSet<SetOf<Model>>) {
      const detail::Candidate answer = runner_.get_answer();
      if (const Status loaded = final_status_; find_status(answer) != loaded) {
        final_status_ = Status::running;
        runner_.restart_players(answer.profile, runner_.population.collect_units());
        runner_.population.restart_prices(answer.multipliers);
      }
    }
    is_status_loaded_ = false;
  }

  Status find_status(const detail::Candidate& answer) {
    if (runner_.is_infeasible(answer.profile, answer.multipliers)) {
      return Status::infeasible;
    }
    if (is_reviewed_locally()) {
      review_locally();
      return final_status_;
    }
    const auto play_profile = [this](const VectorView& profile) {
      runner_.action = profile;
      runner_.read_costs();
      return &runner_.costs;
    };
    supervisor_.replay.clear();
    const detail::ErasedGame game = erase_game(play_profile, answer);
    detail::GameOracle oracle{game};
    return detail::check_convergence(oracle, answer,
                                     {.units = runner_.population.collect_units(),
                                      .tolerance = get_check_tolerance(),
                                      .is_settled = true})
        .status;
  }

  [[nodiscard]] double get_check_tolerance() const {
    return tolerance_ > 0 ? tolerance_ : default_tolerance;
  }

  void run_task(const detail::ErasedGame& game, const detail::Candidate& answer) {
    detail::GameOracle oracle{game};
    if (supervisor_.task == detail::Task::estimate_units) {
      runner_.restart_players(answer.profile,
                              detail::estimate_units(oracle, answer.profile, false));
      if (noise_estimator_) {
        start_noise_estimation(*noise_estimator_);
      }
      return;
    }
    // A kink or a plateau also looks like noise. Only true noise and rounding put the answer beyond
    // review.
    const Vector units = runner_.population.collect_units();
    if (runner_.clock.round().noise > 0 && noise_estimator_ &&
        detail::has_jumps(oracle, answer, units, noise_estimator_->find_noisiest_player())) {
      supervisor_.has_jumps = true;
      return;
    }
    const detail::ConvergenceCriterion criterion{.units = units,
                                                 .tolerance = get_check_tolerance(),
                                                 .is_settled = runner_.population.settled()};
    const detail::ConvergenceCheck check = detail::check_convergence(oracle, answer, criterion);
    const std::optional<detail::ImprovedAnswer> improved =
        may_jump_ ? detail::improve_answer(oracle, answer, check, criterion) : std::nullopt;
    if (improved) {
      runner_.restart_players(improved->answer.profile, units);
      runner_.population.restart_prices(improved->answer.multipliers);
    }
    apply_review(improved ? improved->check : check);
    if (runner_.is_infeasible(answer.profile, answer.multipliers)) {
      final_status_ = Status::infeasible;
    }
  }

  void apply_review(const detail::ConvergenceCheck& review) {
    final_status_ = review.status;
    supervisor_.last_review_round = runner_.round_count;
    supervisor_.error = review.verdict.error;
    supervisor_.finding = review.verdict.message;
    noise_ = review.verdict.noise.maxCoeff();
    supervisor_.has_jumps = noise_ > 0;
    if (noise_ > 0 || noise_estimator_) {
      constexpr double rounded_noise_level =
          1e-3;  // wide probes, to average over the rounding steps
      runner_.clock.set_noise(
          noise_ > 0 ? std::max(runner_.clock.round().noise, rounded_noise_level) : 0);
    }
  }

  /// Only the check bounds the error of exact gradients: their iterates may stand still far from
  /// the solution.
  [[nodiscard]] double estimate_error(const Outcome& outcome) const {
    if (outcome.status == Status::converged || outcome.status == Status::stalled) {
      return supervisor_.error;
    }
    const bool is_unverified = outcome.status == Status::out_of_budget &&
                               (runner_.clock.round().clean() || supervisor_.retreat_count > 0 ||
                                (supervisor_.last_review_round > 0 && !supervisor_.has_jumps));
    if (detail::is_failure_status(outcome.status) || is_unverified || has_fixed_gain) {
      return infinity;
    }
    constexpr double rounding_bias = 0.15;  // of the probe; averaging does not remove it
    const double bias = supervisor_.has_jumps && supervisor_.task == detail::Task::none &&
                                !(noise_estimator_ && noise_estimator_->active())
                            ? rounding_bias * (runner_.action - outcome.profile).norm()
                            : 0;
    return std::max(error_estimator_.estimate(outcome.profile), bias);
  }

  [[nodiscard]] std::string_view explain_finding() const {
    if (has_fixed_gain) {
      return "A fixed gain leaves an unknown bias; compare with a smaller .gain or .decay.";
    }
    if (final_status_ == Status::running && !runner_.clock.round().clean()) {
      return "With noise or uncoordinated probes the error falls only as a root of the rounds; "
             ".error estimates it.";
    }
    if (supervisor_.task == detail::Task::review) {
      return "The equilibrium check had not finished.";
    }
    return final_status_ == Status::running && has_shared_slots()
               ? "Check that neighbors lists every interaction."
               : std::string_view{supervisor_.finding};
  }

  void start_noise_estimation(detail::NoiseEstimator& estimator) {
    runner_.aim_probes(estimator, seed_, max_probe_);
    estimator.start_measurement();
    next_noise_round_ = 4 * runner_.round_count + 500;
  }

  void play_noise_round(detail::NoiseEstimator& estimator) {
    estimator.play(runner_.action);
    runner_.read_costs();
    const bool is_infinite = runner_.has_infinite_cost(supervisor_.has_finite_play);
    ++runner_.round_count;
    if (is_infinite) {
      if (!estimator.shorten()) {
        retreat();
      }
      return;
    }
    supervisor_.has_finite_play = true;
    estimator.record(runner_.costs);
    if (estimator.active()) {
      return;
    }
    const double level = estimator.level();
    const Round& round = runner_.clock.round();
    runner_.clock.set_noise(round.number == 0 ? level : std::max(level, round.noise));
    noise_ = level > 0 ? estimator.deviations().maxCoeff() : noise_;
    if (round.number == 0) {
      runner_.population.estimate_price_scales(estimator.mean_change(), estimator.first(),
                                               estimator.last());
    }
    if (is_review_due()) {
      supervisor_.schedule(detail::Task::review, runner_.round_count);
    }
  }

  static constexpr bool has_fixed_gain = requires(const Options& method) { method.gain; };
  static constexpr double default_tolerance = 1e-6;  // of the check, for a method that states none

  detail::RoundRunner<Model, Options> runner_;
  std::string name_;
  Index budget_;
  std::uint64_t seed_;
  detail::ErrorEstimator error_estimator_;

  bool stopped_ = false;
  Status final_status_ = Status::running;
  bool is_status_loaded_ = false;  // and not yet verified

  std::optional<detail::NoiseEstimator> noise_estimator_;
  Index next_noise_round_ = 0;
  double noise_ = 0;
  double max_probe_ = infinity;
  double tolerance_ = 0;
  bool may_jump_ = false;  // whether players may move straight to a best response
  detail::Supervisor supervisor_;
};

}  // namespace nashkit

#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <exception>
#include <functional>
#include <iterator>
#include <nashkit/core/format.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/core/progress_line.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/search/execution/command_runner.hpp>
#include <nashkit/detail/search/execution/error_collector.hpp>
#include <nashkit/detail/search/execution/executor.hpp>
#include <nashkit/detail/search/execution/failure_streak.hpp>
#include <nashkit/detail/search/execution/trial_runner.hpp>
#include <nashkit/detail/search/journal/recovery_file.hpp>
#include <nashkit/detail/search/trial_store.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <nashkit/search/result.hpp>
#include <nashkit/search/search.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Dispatches a search's trials to the workers until it is done. On every exit path it first waits
/// for the running trials and records their results.
class SearchLoop {
 public:
  /// `is_distributed` says that the workers are other processes.
  SearchLoop(Search& search, Index worker_count, ErasedObserver<Search> observer,
             bool is_distributed)
      : search_{&search},
        store_{&search.get_store()},
        observer_{std::move(observer)},
        has_named_outputs_{std::ranges::any_of(
            store_->get_history().get_trials(),
            [](const auto& trial) { return has_named_outputs(trial.second.note); })} {
    if (const std::string path = store_->get_recovery_path(); !path.empty()) {
      store_->recover_results();
      // A launcher also sends SIGTERM when another rank has crashed.
      recovery_.emplace(path, worker_count, std::ssize(store_->get_layout().variables),
                        /*records_sigterm=*/!is_distributed);
    }
  }

  /// Writes a result to the recovery file. It is thread-safe.
  void save_to_recovery(const Trial& trial, const TrialOutcome& outcome) {
    if (recovery_ && outcome.event == TrialEvent::done && !may_be_echo(outcome)) {
      recovery_->save(trial, outcome.measurement);
    }
  }

  SearchResult run(Executor& executor) {
    executor_ = &executor;
    run_and_collect_error([this] { resume(); });
    while (true) {
      run_and_collect_error([this] { start_trials(); });
      if (running_.empty()) {
        break;
      }
      run_and_collect_error([this] { finish_trials(); });
    }
    progress_.finish();
    errors_.throw_if_any();
    SearchResult result = search_->result();
    if (is_stopped_ && (result.status == Status::running || needs_repair_)) {
      const bool has_no_answer = !stop_message_.empty() && result.point.size() == 0;
      result.status = has_no_answer ? Status::infeasible : Status::stopped;
      result.message =
          stop_message_.empty() ? result.message : stop_message_ + store_->get_notice();
    }
    return result;
  }

 private:
  static constexpr Index max_attempts = 3;  // after transient failures, and after crashes

  [[nodiscard]] Index count_interruptions(Index id) const {
    return store_->get_history().get_interruption_count(id);
  }

  /// Retests a simulator that failed repeatedly, and queues the pending trials. A trial that was
  /// interrupted `max_attempts` times becomes a failure.
  void resume() {
    if (const FailureStreak streak{store_->get_history()};
        streak.needs_retest() && !CommandRunner::is_ambiguity(streak.get_reason())) {
      retest_simulator(streak);
    }
    for (Trial& trial : search_->pending()) {
      if (count_interruptions(trial.id) >= max_attempts) {
        search_->fail(
            trial.id,
            fmt::format("the process died during each of {} starts of this trial", max_attempts));
      } else {
        trial.point = store_->round_pending_point(trial.id);
        queued_.push_back(std::move(trial));
      }
    }
  }

  /// Runs the last failure again. Unless it fails as before, the whole streak is run again.
  void retest_simulator(const FailureStreak& streak) {
    Rows ids = streak.get_ids();
    const JournalEntry last = store_->get_entry(ids.front());
    ids.erase(ids.begin());
    store_->reopen({last.id}, "run again to test the simulator");
    const Trial trial{
        .id = last.id, .point = store_->round_pending_point(last.id), .seed = last.seed};
    store_->record_event(last.id, TrialEvent::asked);
    executor_->start(trial);
    const TrialOutcome outcome = reject_echo(executor_->collect());
    if (outcome.event == TrialEvent::done) {
      tell_result(trial, outcome);
    } else if (outcome.cause == FailureCause::environment ||
               outcome.cause == FailureCause::scheduler) {
      store_->reopen(streak.get_ids(), outcome.note);
      return;
    } else {
      search_->fail(trial.id, outcome.note);
    }
    const JournalEntry& retested = store_->get_entry(trial.id);
    if (retested.event == TrialEvent::done ||
        !FailureStreak::are_reasons_equivalent(retested.note, last.note)) {
      store_->reopen(ids, "the simulator has been repaired");
    }
  }

  /// A solver that names its outputs may, when it stops early, have echoed its inputs.
  [[nodiscard]] bool may_be_echo(const TrialOutcome& outcome) const {
    return has_named_outputs_ && outcome.note == read_by_position_note;
  }

  [[nodiscard]] TrialOutcome reject_echo(TrialOutcome outcome) const {
    if (!may_be_echo(outcome)) {
      return outcome;
    }
    return {.id = outcome.id,
            .event = TrialEvent::failed,
            .note = fmt::format("it stopped without giving its outputs: it printed the numbers {} "
                                "without the names that earlier trials gave",
                                to_string(outcome.measurement.outputs))};
  }

  void run_and_collect_error(const std::function<void()>& step) {
    try {
      step();
    } catch (...) {
      errors_.add(std::current_exception());
      is_stopped_ = true;
    }
  }

  /// Choosing a point takes time, so any result that has arrived is recorded first. A trial's last
  /// start runs alone, so that a crash is attributed only to it.
  void start_trials() {
    while (!is_stopped_ && !is_exclusive_ && std::ssize(running_) < executor_->get_worker_count() &&
           !executor_->has_outcome()) {
      if (queued_.empty()) {
        if (search_->done()) {
          return;
        }
        queued_.push_back(search_->ask());
      } else {
        const bool is_last_start = count_interruptions(queued_.front().id) + 1 >= max_attempts;
        if (is_last_start && !running_.empty()) {
          return;
        }
        store_->record_event(queued_.front().id, TrialEvent::asked);
        is_exclusive_ = is_last_start;
      }
      executor_->start(queued_.front());
      running_.push_back(std::move(queued_.front()));
      queued_.erase(queued_.begin());
    }
  }

  void finish_trials() {
    do {
      record(reject_echo(executor_->collect()));
    } while (executor_->has_outcome());
    if (search_->options().progress) {
      show_progress(search_->progress());
    }
    is_stopped_ = is_stopped_ || !observer_(*search_);
  }

  void show_progress(const SearchProgress& progress) {
    std::string line = fmt::format("{}/{} evaluations", progress.evaluations, progress.budget);
    if (progress.failures > 0) {
      line += fmt::format(", {} failed", progress.failures);
    }
    line += std::isnan(progress.uncertainty)
                ? ", initial design"
                : fmt::format(", uncertainty {:.3g}", progress.uncertainty);
    progress_.show(line);
  }

  void record(const TrialOutcome& outcome) {
    const auto position = std::ranges::find_if(
        running_, [&](const Trial& running) { return running.id == outcome.id; });
    Trial trial = std::move(*position);
    running_.erase(position);
    is_exclusive_ = false;
    ++run_count_;
    if (outcome.event == TrialEvent::done) {
      tell_result(trial, outcome);
    } else if (outcome.event == TrialEvent::retry && outcome.cause != FailureCause::environment &&
               std::ranges::count(retried_ids_, trial.id) + 1 < max_attempts) {
      retried_ids_.push_back(trial.id);
      search_->retry(trial.id, outcome.note);
      queued_.push_back(std::move(trial));
    } else if (outcome.cause == FailureCause::environment ||
               outcome.cause == FailureCause::scheduler) {
      search_->retry(trial.id, outcome.note);
      stop(fmt::format(
          "The search stopped at trial {}, which stays pending and has cost no budget: {}.",
          trial.id, outcome.note));
    } else {
      search_->fail(trial.id, outcome.note);
      check_failure(outcome);
    }
  }

  /// If `TrialStore::tell` throws, the result stays in the recovery file.
  void tell_result(const Trial& trial, const TrialOutcome& outcome) {
    save_to_recovery(trial, outcome);
    has_named_outputs_ = has_named_outputs_ || has_named_outputs(outcome.note);
    store_->tell(trial.id, outcome.measurement.outputs, outcome.measurement.variances,
                 outcome.note);
    if (recovery_) {
      recovery_->erase(trial.id);
    }
  }

  void check_failure(const TrialOutcome& outcome) {
    if (outcome.cause == FailureCause::ambiguous_output) {
      stop(fmt::format(
          "The search stopped at trial {}: {}. The next call with this journal reads that output "
          "again, so the trial is not run twice and costs no budget.",
          outcome.id, outcome.note));
    } else if (const FailureStreak streak{store_->get_history()};
               streak.should_stop(run_count_, search_->options().evaluations,
                                  outcome.cause == FailureCause::setup)) {
      stop(fmt::format("The search stopped after {} trials in a row failed alike: {}. Call it "
                       "again once the "
                       "simulator is repaired, and they are run again at no cost to the budget. If "
                       "only those "
                       "points fail, the same call goes on to others.",
                       streak.get_ids().size(), streak.get_reason()),
           /*needs_repair=*/false);
    }
  }

  /// With `needs_repair`, the message also replaces that of a search whose budget is spent.
  void stop(std::string message, bool needs_repair = true) {
    is_stopped_ = true;
    needs_repair_ = needs_repair_ || needs_repair;
    stop_message_ = std::move(message);
  }

  Search* search_;
  TrialStore* store_;
  Executor* executor_ = nullptr;
  std::optional<RecoveryFile> recovery_;
  ErasedObserver<Search> observer_;
  std::vector<Trial> queued_;  // pending but not running: resumed, or to be retried
  std::vector<Trial> running_;
  std::vector<Index> retried_ids_;  // an id occurs once for each retry
  ProgressLine progress_{stderr};
  ErrorCollector errors_;
  std::atomic<bool> has_named_outputs_;  // whether a `Command`'s result was read by name
  Index run_count_ = 0;
  std::string stop_message_;
  bool is_exclusive_ = false;  // whether the running trial must run alone
  bool is_stopped_ = false;
  bool needs_repair_ = false;
};

}  // namespace nashkit::detail

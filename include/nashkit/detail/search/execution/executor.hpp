#pragma once

#include <condition_variable>
#include <mutex>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/execution/trial_runner.hpp>
#include <nashkit/search/result.hpp>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// Runs trials on the calling thread, on a thread pool, or on MPI ranks.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  [[nodiscard]] virtual Index get_worker_count() const = 0;

  /// Starts `trial` on an idle worker, which must exist.
  virtual void start(const Trial& trial) = 0;

  /// Whether `collect` would return without blocking.
  [[nodiscard]] virtual bool has_outcome() = 0;

  /// Waits for whichever trial ends first; one must have been started.
  [[nodiscard]] virtual TrialOutcome collect() = 0;
};

/// Runs each trial on the calling thread.
class SerialExecutor final : public Executor {
 public:
  explicit SerialExecutor(TrialRunner run_trial) : run_trial_{std::move(run_trial)} {}

  [[nodiscard]] Index get_worker_count() const override { return 1; }
  void start(const Trial& trial) override { trial_ = trial; }
  [[nodiscard]] bool has_outcome() override { return false; }
  [[nodiscard]] TrialOutcome collect() override { return run_trial_(trial_); }

 private:
  TrialRunner run_trial_;
  Trial trial_{};
};

/// Runs trials on the threads of a pool.
class ThreadExecutor final : public Executor {
 public:
  ThreadExecutor(TrialRunner run_trial, Index count)
      : run_trial_{std::move(run_trial)}, threads_{count} {}

  [[nodiscard]] Index get_worker_count() const override { return threads_.size(); }

  void start(const Trial& trial) override {
    threads_.submit([this, trial] {
      TrialOutcome outcome = run_trial_(trial);
      const std::scoped_lock lock{mutex_};
      finished_.push_back(std::move(outcome));
      has_finished_.notify_one();
    });
  }

  [[nodiscard]] bool has_outcome() override {
    const std::scoped_lock lock{mutex_};
    return !finished_.empty();
  }

  [[nodiscard]] TrialOutcome collect() override {
    std::unique_lock lock{mutex_};
    has_finished_.wait(lock, [this] { return !finished_.empty(); });
    TrialOutcome outcome = std::move(finished_.front());
    finished_.erase(finished_.begin());
    return outcome;
  }

 private:
  TrialRunner run_trial_;
  std::mutex mutex_;
  std::condition_variable has_finished_;
  std::vector<TrialOutcome> finished_;
  ThreadPool threads_;  // last, so that its threads are joined while the other members exist
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <atomic>
#include <concepts>
#include <condition_variable>
#include <exception>
#include <functional>
#include <iterator>
#include <memory>
#include <mutex>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/require.hpp>
#include <thread>
#include <utility>
#include <vector>

namespace nashkit::detail {

inline constexpr Index max_threads = 1024;

/// Threads that run tasks and parallel loops. They start on first use and are reused until the pool
/// is destroyed. A copy has the same size and its own threads. One thread may call it at a time.
class ThreadPool {
 public:
  explicit ThreadPool(Index size) : size_{size} { check_range("threads", size, 1, max_threads); }

  ThreadPool(const ThreadPool& other) : size_{other.size_} {}
  ThreadPool(ThreadPool&&) noexcept = default;
  ThreadPool& operator=(ThreadPool other) noexcept {
    size_ = other.size_;
    std::swap(state_, other.state_);
    return *this;
  }
  ~ThreadPool() = default;

  [[nodiscard]] Index size() const { return size_; }

  /// Runs `task`, which must not throw, on a thread of the pool. The destructor waits for it.
  void submit(std::function<void()> task) {
    start_threads(size_);
    state_->push(std::move(task));
  }

  /// Calls `body(index, worker)` for each index below `count`, with `worker` below `size()`. The
  /// caller is worker 0, so a pool of size 1 starts no thread. If calls throw, the caller gets the
  /// exception of the lowest index, as from a serial loop.
  template <std::invocable<Index, Index> Body>
  void for_each(Index count, Body body) {
    run_loop(count, std::ref(body));
  }

 private:
  struct State {
    State() = default;
    State(const State&) = delete;
    State& operator=(const State&) = delete;

    ~State() {
      {
        const std::scoped_lock lock{mutex};
        is_closing = true;
      }
      task_available.notify_all();
      for (std::thread& thread : threads) {
        thread.join();
      }
    }

    void push(std::function<void()> task) {
      {
        const std::scoped_lock lock{mutex};
        tasks.push_back(std::move(task));
      }
      task_available.notify_one();
    }

    void run_tasks() {
      std::unique_lock lock{mutex};
      while (true) {
        task_available.wait(lock, [this] { return is_closing || !tasks.empty(); });
        if (tasks.empty()) {
          return;
        }
        const std::function<void()> task = std::move(tasks.back());
        tasks.pop_back();
        lock.unlock();
        task();
        lock.lock();
      }
    }

    std::mutex mutex;
    std::condition_variable task_available;
    std::vector<std::function<void()>> tasks;
    std::vector<std::thread> threads;
    bool is_closing = false;
  };

  struct Loop {
    void run(Index worker) {
      for (Index index = next_index++; index < count; index = next_index++) {
        try {
          body(index, worker);
        } catch (...) {
          const std::scoped_lock lock{mutex};
          next_index = count;
          if (index < failed_index) {
            failed_index = index;
            error = std::current_exception();
          }
        }
      }
      const std::scoped_lock lock{mutex};
      if (--active_workers == 0) {
        finished.notify_one();
      }
    }

    std::function<void(Index, Index)> body;
    Index count;
    Index active_workers;
    Index failed_index = count;
    std::atomic<Index> next_index = 0;
    std::exception_ptr error{};
    std::mutex mutex{};
    std::condition_variable finished{};
  };

  void start_threads(Index count) {
    if (!state_) {
      state_ = std::make_unique<State>();
      state_->tasks.reserve(size_);
    }
    while (std::ssize(state_->threads) < count) {
      state_->threads.emplace_back([state = state_.get()] { state->run_tasks(); });
    }
  }

  void run_loop(Index count, std::function<void(Index, Index)> body) {
    const Index workers = std::clamp<Index>(count, 1, size_);
    Loop loop{.body = std::move(body), .count = count, .active_workers = workers};
    for (Index worker = 1; worker < workers; ++worker) {
      start_threads(workers - 1);
      state_->push([&loop, worker] { loop.run(worker); });
    }
    loop.run(0);
    std::unique_lock lock{loop.mutex};
    loop.finished.wait(lock, [&] { return loop.active_workers == 0; });
    if (loop.error) {
      std::rethrow_exception(loop.error);
    }
  }

  Index size_;
  std::unique_ptr<State> state_;
};

}  // namespace nashkit::detail

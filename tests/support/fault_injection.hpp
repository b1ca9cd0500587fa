#pragma once

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <mutex>
#include <nashkit/search.hpp>
#include <thread>
#include <vector>

#include "tests/support/temporary_journal.hpp"

/// Searches in child processes that are killed, crash or cannot write.
namespace faults {

namespace nk = nashkit;

/// Runs `work` in a child process, and sends it `signal` after `seconds` if that is finite. Returns
/// whether it ended by itself with no exception.
inline bool run_in_child(const std::function<void()>& work, double seconds = nk::infinity,
                         int signal = SIGKILL) {
  const pid_t child = ::fork();
  if (child == 0) {
    for (const int reset : {SIGINT, SIGTERM}) {
      std::signal(reset, SIG_DFL);
    }
    try {
      work();
    } catch (...) {
      ::_exit(1);
    }
    ::_exit(0);
  }
  if (seconds < nk::infinity) {
    std::this_thread::sleep_for(std::chrono::duration<double>{seconds});
    ::kill(child, signal);
  }
  int status = 0;
  ::waitpid(child, &status, 0);
  return status == 0;
}

/// Makes writes beyond `size` bytes fail, as on a full disk.
inline void limit_file_size(rlim_t size) {
  std::signal(SIGXFSZ, SIG_IGN);
  const rlimit limit{.rlim_cur = size, .rlim_max = size};
  ::setrlimit(RLIMIT_FSIZE, &limit);
}

enum class Fault : std::uint8_t { kill, write_error, crash };

struct Counts {
  nk::Index fault_count = 0;
  nk::Index finished_count = 0;  ///< Trials for which the simulator returned.
  nk::Index lost_count = 0;      ///< Of those, the ones that the final journal lacks.
  nk::Index repeated_count = 0;  ///< Of those, the ones for which it returned twice.
};

/// One search that is resumed after each fault until its budget is spent.
class FaultySearch {
 public:
  static constexpr nk::Index budget = 14;

  FaultySearch(Fault fault, nk::Index worker_count, std::uint64_t seed)
      : fault_{fault},
        options_{
            .evaluations = budget, .seed = seed, .journal = file_.path(), .workers = worker_count},
        random_{seed},
        returns_{static_cast<Returns*>(::mmap(nullptr, sizeof(Returns), PROT_READ | PROT_WRITE,
                                              MAP_SHARED | MAP_ANONYMOUS, -1, 0))} {}
  FaultySearch(const FaultySearch&) = delete;
  FaultySearch& operator=(const FaultySearch&) = delete;
  ~FaultySearch() { ::munmap(returns_, sizeof(Returns)); }

  void run(Counts& counts) {
    constexpr nk::Index max_lives = 40;
    for (nk::Index life = 0; life < max_lives && !run_once(); ++life) {
      ++counts.fault_count;
    }
    nk::search([this](nk::VectorView x, std::uint64_t seed) { return simulate(x, seed); },
               get_space(), nk::KalaiSmorodinsky{}, options_);
    const std::vector<nk::JournalEntry> entries = nk::read_journal(file_.path());
    for (int k = 0; k < returns_->count; ++k) {
      const std::uint64_t seed = returns_->seeds.at(k);
      const bool is_repeat =
          std::ranges::contains(returns_->seeds.begin(), returns_->seeds.begin() + k, seed);
      ++(is_repeat ? counts.repeated_count : counts.finished_count);
      counts.lost_count +=
          static_cast<nk::Index>(std::ranges::none_of(entries, [&](const nk::JournalEntry& entry) {
            return entry.seed == seed && entry.event == nk::TrialEvent::done;
          }));
    }
  }

 private:
  /// Shared by all processes.
  struct Returns {
    std::atomic<int> count;
    std::array<std::uint64_t, 1024> seeds;
  };

  static nk::Box get_space() { return {{0.0, 0.0}, {1.0, 1.0}}; }

  nk::Vector simulate(const nk::VectorView& x, std::uint64_t seed) {
    std::this_thread::sleep_for(std::chrono::microseconds{1000 + seed % 4000});
    nk::Vector outputs{{x[0] + x[1], 1 - x[0] * x[0] + x[1]}};
    returns_->seeds.at(returns_->count++) = seed;
    return outputs;
  }

  bool run_once() {
    const double seconds = fault_ == Fault::kill ? random_.uniform(0.002, 0.04) : nk::infinity;
    const auto spare_bytes = static_cast<rlim_t>(random_.below(600));
    return run_in_child(
        [&] {
          std::once_flag has_started;
          const auto simulator = [&](nk::VectorView x, std::uint64_t seed) {
            // The disk fills during the first trial, since a search does not start on a full one.
            if (fault_ == Fault::write_error) {
              std::call_once(has_started, [&] {
                limit_file_size(std::filesystem::file_size(file_.path()) + spare_bytes);
              });
            }
            if (fault_ == Fault::crash && seed % 5 == 0) {
              std::this_thread::sleep_for(std::chrono::microseconds{seed % 4000});
              ::kill(::getpid(), SIGKILL);
            }
            return simulate(x, seed);
          };
          nk::search(simulator, get_space(), nk::KalaiSmorodinsky{}, options_);
        },
        seconds);
  }

  TemporaryJournal file_;
  Fault fault_;
  nk::SearchOptions options_;
  nk::Random random_;
  Returns* returns_;
};

}  // namespace faults

#pragma once

#include <nashkit/core/types.hpp>
#include <nashkit/detail/search/execution/trial_runner.hpp>
#include <nashkit/search/result.hpp>

namespace nashkit::detail {

/// Where trials run: on the caller's thread, on threads of their own, or on MPI ranks.
class Executor {
 public:
  Executor() = default;
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;
  virtual ~Executor() = default;

  [[nodiscard]] virtual Index size() const = 0;

  /// Hands the trial to an idle worker; there must be one.
  virtual void start(const Trial& trial) = 0;

  /// Whether `collect` would return at once.
  [[nodiscard]] virtual bool ready() = 0;

  /// Waits for whichever trial ends first; one must have been started.
  [[nodiscard]] virtual TrialOutcome collect() = 0;
};

}  // namespace nashkit::detail

#pragma once

#include <concepts>
#include <functional>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/observer.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/game/outcome.hpp>
#include <type_traits>
#include <utility>

namespace nashkit::detail {

/// The rounds that a run has played, and whether it has ended.
struct RunProgress {
  explicit RunProgress(Index rounds) : budget{rounds} {
    require(budget >= 1, "rounds is {}; it must be at least 1", budget);
  }

  [[nodiscard]] Status get_status() const {
    if (final_status != Status::running) {
      return final_status;
    }
    if (round_count >= budget) {
      return Status::out_of_budget;
    }
    return is_stopped ? Status::stopped : Status::running;
  }

  Index budget;
  Index round_count = 0;
  Status final_status = Status::running;
  bool is_stopped = false;  ///< Whether the observer has asked to stop.
};

/// An observer, and the values that it is shown.
struct RoundObserver {
  ErasedObserver<Progress> callback;  ///< It may be empty.
  const Vector& action;
  const Vector& costs;
  std::function<Outcome()> get_result;
};

/// The result is empty for `NoObserver`, and else refers to `observer`.
template <Observer Callback>
ErasedObserver<Progress> erase_optional_observer([[maybe_unused]] Callback& observer) {
  if constexpr (std::same_as<std::remove_const_t<Callback>, NoObserver>) {
    return {};
  } else {
    return erase_observer<Progress>(observer);
  }
}

/// Counts rounds and reports them: `while (loop.request_round()) { ...; loop.finish_round(); }`. A
/// round is reported only when the next is requested, so that the last report has the final status.
class RoundLoop {
 public:
  /// Allows at most `round_limit` more rounds.
  RoundLoop(RunProgress& progress, Index round_limit, RoundObserver observer)
      : progress_{progress}, remaining_count_{round_limit}, observer_{std::move(observer)} {
    progress_.is_stopped = false;
  }

  /// The number of the round that is about to be played.
  [[nodiscard]] Index get_next_round() const { return progress_.round_count + 1; }

  /// Reports the last round, and returns whether another may be played.
  [[nodiscard]] bool request_round() {
    if (std::exchange(has_unreported_round_, false) && observer_.callback) {
      progress_.is_stopped = !observer_.callback({.round = progress_.round_count,
                                                  .rounds = progress_.budget,
                                                  .status = progress_.get_status(),
                                                  .action = observer_.action,
                                                  .costs = observer_.costs,
                                                  .result = observer_.get_result});
    }
    return remaining_count_ > 0 && progress_.get_status() == Status::running;
  }

  /// Several rounds that finish at once get one report.
  void finish_round(Index count = 1) {
    progress_.round_count += count;
    remaining_count_ -= count;
    has_unreported_round_ = true;
  }

 private:
  RunProgress& progress_;
  Index remaining_count_;
  RoundObserver observer_;
  bool has_unreported_round_ = false;
};

}  // namespace nashkit::detail

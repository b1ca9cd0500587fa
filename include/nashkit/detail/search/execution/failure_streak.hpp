#pragma once

#include <algorithm>
#include <iterator>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <ranges>
#include <string>
#include <string_view>

namespace nashkit::detail {

/// The most recent finished trials, if they all failed for the same reason. A long streak is
/// attributed to the simulator rather than to its points.
class FailureStreak {
 public:
  static constexpr Index min_length = 3;          ///< Suffices if no trial has succeeded.
  static constexpr Index conclusive_length = 10;  ///< Always suffices.

  explicit FailureStreak(const TrialHistory& history)
      : has_no_success_{history.get_output_count() == 0} {
    for (const Index id : history.get_finished_ids() | std::views::reverse) {
      const JournalEntry& entry = history.get_entry(id);
      if (entry.event != TrialEvent::failed ||
          (!ids_.empty() && !are_reasons_equivalent(entry.note, reason_))) {
        break;
      }
      reason_ = ids_.empty() ? entry.note : reason_;
      ids_.push_back(id);
    }
  }

  /// Compares only the letters, because coordinates and directory numbers differ between trials.
  static bool are_reasons_equivalent(std::string_view first, std::string_view second) {
    return std::ranges::equal(first | std::views::filter(is_letter),
                              second | std::views::filter(is_letter));
  }

  /// The trial ids, most recent first.
  [[nodiscard]] const Rows& get_ids() const { return ids_; }
  [[nodiscard]] const std::string& get_reason() const { return reason_; }

  /// Whether a resumed search should test if the simulator has been repaired.
  [[nodiscard]] bool needs_retest() const {
    return std::ssize(ids_) >= (has_no_success_ ? min_length : conclusive_length);
  }

  /// Whether to stop a run in which `run_count` trials have ended. Non-finite outputs never stop
  /// it, because the simulator did run.
  [[nodiscard]] bool should_stop(Index run_count, Index budget, bool is_setup_error) const {
    const Index early_length =
        is_setup_error ? min_length : std::clamp(budget / 2, min_length, conclusive_length);
    return std::min(std::ssize(ids_), run_count) >=
               (has_no_success_ ? early_length : conclusive_length) &&
           !reason_.starts_with("outputs not finite");
  }

 private:
  Rows ids_;
  std::string reason_;
  bool has_no_success_;
};

}  // namespace nashkit::detail

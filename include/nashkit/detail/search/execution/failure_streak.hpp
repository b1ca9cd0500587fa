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

/// The last trials to end, if they all failed for one reason. A long streak is blamed on the
/// simulator rather than on its points.
class FailureStreak {
 public:
  static constexpr Index least_length = 3;  ///< To blame a simulator that has never worked.
  static constexpr Index sure_length = 10;  ///< To blame any.

  explicit FailureStreak(const TrialHistory& history)
      : has_no_success_{history.get_output_count() == 0} {
    for (const Index id : history.get_finished_ids() | std::views::reverse) {
      const JournalEntry& entry = history.get_entry(id);
      if (entry.event != TrialEvent::failed || (!ids_.empty() && !are_alike(entry.note, reason_))) {
        break;
      }
      reason_ = ids_.empty() ? entry.note : reason_;
      ids_.push_back(id);
    }
  }

  /// Numbers, such as those of the point and the directory, may differ.
  static bool are_alike(std::string_view first, std::string_view second) {
    return std::ranges::equal(first | std::views::filter(is_letter),
                              second | std::views::filter(is_letter));
  }

  /// The latest first.
  [[nodiscard]] const Rows& get_ids() const { return ids_; }
  [[nodiscard]] const std::string& get_reason() const { return reason_; }

  /// Whether a resumed search should test if the simulator has been repaired.
  [[nodiscard]] bool is_suspect() const {
    return std::ssize(ids_) >= (has_no_success_ ? least_length : sure_length);
  }

  /// Whether to stop a run in which `run_count` trials have ended. A simulator that returns NaN has
  /// run, and has judged the point.
  [[nodiscard]] bool should_stop(Index run_count, Index budget, bool is_setup_error) const {
    const Index early_length =
        is_setup_error ? least_length : std::clamp(budget / 2, least_length, sure_length);
    return std::min(std::ssize(ids_), run_count) >=
               (has_no_success_ ? early_length : sure_length) &&
           !reason_.starts_with("outputs not finite");
  }

 private:
  Rows ids_;
  std::string reason_;
  bool has_no_success_;
};

}  // namespace nashkit::detail

#pragma once

#include <algorithm>
#include <iterator>
#include <map>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <vector>

namespace nashkit::detail {

/// The state of every trial: a fold over the journal's entries, whether or not a file keeps them.
/// It is all that a search remembers, so replaying a journal restores a search exactly.
class TrialHistory {
 public:
  /// The lines may have been sorted in a spreadsheet, so their order decides only between a failure
  /// and a `retry` that reopens it.
  void apply(const JournalEntry& entry) {
    Starts& starts = starts_[entry.id];
    starts.count = std::max({starts.count, entry.start, Index{1}});
    starts.retry_count += entry.event == TrialEvent::retry ? 1 : 0;
    if (const auto found = latest_.find(entry.id); found != latest_.end()) {
      const TrialEvent state = found->second.event;
      if (entry.event == TrialEvent::asked || state == TrialEvent::done ||
          (state == TrialEvent::failed && entry.event == TrialEvent::retry && entry.start > 0)) {
        return;
      }
    }
    erase_rows_if(finished_, [&](Index id) { return id == entry.id; });
    latest_[entry.id] = entry;
    if (!is_pending(entry)) {
      finished_.push_back(entry.id);
    }
    if (entry.event == TrialEvent::done) {
      output_count_ = entry.outputs.size();
    }
  }

  [[nodiscard]] static bool is_pending(const JournalEntry& entry) {
    return entry.event == TrialEvent::asked || entry.event == TrialEvent::retry;
  }

  [[nodiscard]] Index get_start_count(Index id) const { return starts_.at(id).count; }

  /// How many starts of a pending trial have ended with no entry.
  [[nodiscard]] Index get_interruption_count(Index id) const {
    return starts_.at(id).count - starts_.at(id).retry_count;
  }

  /// The last entry of each trial, by id.
  [[nodiscard]] const std::map<Index, JournalEntry>& get_trials() const { return latest_; }

  /// The last entry of a trial that exists.
  [[nodiscard, gnu::noinline]] const JournalEntry& get_entry(Index id) const {
    return latest_.find(id)->second;
  }

  [[nodiscard]] std::vector<Vector> list_pending_points() const {
    std::vector<Vector> pending;
    for (const auto& [id, entry] : latest_) {
      if (is_pending(entry)) {
        pending.push_back(entry.point);
      }
    }
    return pending;
  }

  /// The ids of the done and failed trials, in the order they ended.
  [[nodiscard]] const std::vector<Index>& get_finished_ids() const { return finished_; }

  [[nodiscard]] Index size() const { return std::ssize(latest_); }
  [[nodiscard]] Index get_next_id() const {
    return latest_.empty() ? 0 : std::prev(latest_.end())->first + 1;
  }

  /// Zero until the first result.
  [[nodiscard]] Index get_output_count() const { return output_count_; }

 private:
  struct Starts {
    Index count = 0;
    Index retry_count = 0;
  };

  std::map<Index, JournalEntry> latest_;
  std::map<Index, Starts> starts_;
  std::vector<Index> finished_;
  Index output_count_ = 0;
};

}  // namespace nashkit::detail

#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <iterator>
#include <memory>
#include <nashkit/core/error.hpp>
#include <nashkit/core/format.hpp>
#include <nashkit/core/random.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/numeric.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/text.hpp>
#include <nashkit/detail/search/journal/csv.hpp>
#include <nashkit/detail/search/journal/format.hpp>
#include <nashkit/detail/search/journal/import.hpp>
#include <nashkit/detail/search/journal/layout.hpp>
#include <nashkit/detail/search/journal/recovery_file.hpp>
#include <nashkit/detail/search/journal/rounding_check.hpp>
#include <nashkit/detail/search/journal/writer.hpp>
#include <nashkit/detail/search/limits.hpp>
#include <nashkit/detail/search/partial_results.hpp>
#include <nashkit/detail/search/posterior_cache.hpp>
#include <nashkit/detail/search/search_problem.hpp>
#include <nashkit/detail/search/space/nearly_equal.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <nashkit/search/options.hpp>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace nashkit::detail {

/// All changes to a search's trials pass through here: they are validated, written to the journal
/// if there is one, and then applied to the history.
class TrialStore {
 public:
  using PointMap = std::function<Vector(Vector)>;

  /// Loads the journal and the imports. A journal that is refused is not changed.
  TrialStore(SearchProblem& problem, TrialHistory& history, PosteriorCache& cache)
      : problem_{&problem},
        history_{&history},
        cache_{&cache},
        layout_{JournalLayout::describe(problem.space.get_product(), problem.options.objectives)} {
    if (!problem.options.journal.empty()) {
      journal_ = std::make_unique<JournalWriter>(problem.options.journal, layout_,
                                                 problem.options.journal_patience);
      replay_journal(*journal_);
      rounding_notice_ = journal::describe_rounding(journal_->get_contents(), get_space());
      recover_results();
      adopt_version(problem.options.simulator_version);
      notice_ += journal_->set_aside_incomplete_line();
    }
    count_loaded(std::ssize(history.get_finished_ids()));
    for (const std::filesystem::path& path : problem.options.imports) {
      import_results(path);
    }
  }

  [[nodiscard]] const TrialHistory& get_history() const { return *history_; }
  [[nodiscard]] const JournalLayout& get_layout() const { return layout_; }
  [[nodiscard]] Index get_loaded_count() const { return loaded_count_; }

  /// What the user should know about the journal, as sentences that each follow a space.
  [[nodiscard]] std::string get_notice() const {
    return notice_ + (point_rounding_ ? "" : rounding_notice_);
  }

  [[nodiscard]] const Factors& get_space() const { return problem_->space.get_product(); }

  /// Sets how new points are rounded for a simulator that receives fewer digits, or null.
  void set_point_rounding(PointMap rounding) { point_rounding_ = std::move(rounding); }

  [[nodiscard]] Vector round_point(Vector point) const {
    return point_rounding_ ? point_rounding_(std::move(point)) : point;
  }

  /// Empty if there is no journal.
  [[nodiscard]] std::string get_recovery_path() const {
    return journal_ ? RecoveryFile::get_path(journal_->get_path()) : "";
  }

  /// The journal is written first: if that throws, the search is unchanged.
  void record(std::span<const JournalEntry> entries) {
    if (journal_ && !entries.empty()) {
      journal_->append(entries);
    }
    for (const JournalEntry& entry : entries) {
      apply(entry);
    }
  }

  /// Records a start, a failure or a retry of a trial that exists.
  void record_event(Index id, TrialEvent event, std::string note = {}) {
    const JournalEntry entry = make_event(id, event, std::move(note));
    record({&entry, 1});
  }

  /// Rounds the point of a pending trial that was asked before `set_point_rounding`, and returns
  /// it.
  Vector round_pending_point(Index id) {
    JournalEntry entry = make_event(id, TrialEvent::retry, "rounded to the formats of the fields");
    if (const Vector rounded = round_point(entry.point); rounded != entry.point) {
      if (journal_) {
        journal_->set_point(id, rounded);
      }
      entry.point = rounded;
      record({&entry, 1});
    }
    return entry.point;
  }

  /// Makes these trials pending again, all or none.
  void reopen(const Rows& ids, const std::string& note) {
    std::vector<JournalEntry> entries;
    for (const Index id : ids) {
      entries.push_back(make_event(id, TrialEvent::retry, note));
    }
    record(entries);
  }

  [[nodiscard]] const JournalEntry& get_entry(Index id) const {
    require(history_->get_trials().contains(id), "id is {}; no such trial was asked", id);
    return history_->get_entry(id);
  }

  [[nodiscard]] const JournalEntry& get_pending_entry(Index id) const {
    const JournalEntry& entry = get_entry(id);
    require(TrialHistory::is_pending(entry), "trial {} is not pending; it has already {}", id,
            entry.event == TrialEvent::done ? "been told" : "failed, so retry it first");
    return entry;
  }

  [[nodiscard]] JournalEntry make_entry(Index id, Vector point) const {
    return {.id = id,
            .seed = Random{problem_->options.seed, 's', id}.bits() >> 33U,
            .point = std::move(point)};
  }

  /// The result of a trial, which is a failure if an output is not finite. A failure keeps its
  /// other outputs for the models. A result from elsewhere may lack outputs without being a
  /// failure.
  [[nodiscard]] JournalEntry complete_entry(const JournalEntry& trial, Vector outputs, Vector noise,
                                            std::string note = {}) const {
    JournalEntry entry{.event = TrialEvent::done,
                       .id = trial.id,
                       .seed = trial.seed,
                       .point = trial.point,
                       .outputs = std::move(outputs),
                       .noise = std::move(noise),
                       .note = std::move(note)};
    clear_unused_variances(entry);
    if (!all_finite(entry.outputs) &&
        (history_->get_trials().contains(trial.id) || !is_partial_result(entry.outputs))) {
      entry.event = TrialEvent::failed;
      entry.note = fmt::format("outputs not finite: {}", to_string(entry.outputs));
      if (!has_usable_outputs(entry, history_->get_output_count())) {
        entry.outputs = entry.noise = {};
      }
    }
    problem_->check_entry(entry, history_->get_output_count());
    return entry;
  }

  /// As `Search::tell`. `note` names the result's source.
  void tell(Index id, const VectorView& outputs, const VectorView& noise_variances,
            std::string note = {}) {
    const JournalEntry& asked = get_pending_entry(id);
    bool is_recorded = false;
    try {
      const JournalEntry entry = complete_entry(
          asked, to_vector(outputs.data(), outputs.size()),
          to_vector(noise_variances.data(), noise_variances.size()), std::move(note));
      record({&entry, 1});
      is_recorded = true;
      problem_->check_name_count(history_->get_output_count());
    } catch (const InvalidArgument& error) {
      throw InvalidArgument{fmt::format("{}. Trial {} at {} gave {}, which is {}", error.what(), id,
                                        format_exactly(get_entry(id).point),
                                        format_exactly(outputs),
                                        is_recorded ? "recorded" : "not recorded")};
    }
  }

  /// From now on, the simulator is known to take a seed.
  void declare_stochastic() {
    problem_->takes_seed = true;
    cache_->invalidate();
  }

  void check_capacity(Index new_trial_count) const {
    require(history_->size() + new_trial_count <= max_evaluations,
            "trial count {} exceeds max_evaluations ({})", history_->size() + new_trial_count,
            max_evaluations);
  }

  /// Throws `JournalError` if the journal holds results of another version of the simulator. An
  /// empty version matches any. The failures of another version say nothing, and are run again.
  void adopt_version(const std::string& given) {
    const std::string version{trim(csv::clean_text(given))};
    if (!journal_ || version.empty() || version == journal_->get_contents().version) {
      return;
    }
    if (const std::string& recorded = journal_->get_contents().version; !recorded.empty()) {
      if (history_->get_output_count() > 0) {
        throw JournalError{
            fmt::format("journal {}: its results are from the simulator version \"{}\", and this "
                        "one is \"{}\". Name a new "
                        "journal. If the old results still hold, pass the old journal in imports, "
                        "or give its version as simulator_version",
                        journal_->get_path(), recorded, version)};
      }
      reopen(history_->get_finished_ids(), "the simulator has changed");
    }
    journal_->set_version(version);
  }

  /// Takes what an earlier run left in its `RecoveryFile`.
  void recover_results() {
    const std::string path = get_recovery_path();
    if (std::error_code error; !std::filesystem::exists(path, error)) {
      return;
    }
    const RecoveryFile::Contents contents = RecoveryFile::read(path);
    for (const JournalEntry& result : contents.results) {
      const auto trial = history_->get_trials().find(result.id);
      if (trial != history_->get_trials().end() && TrialHistory::is_pending(trial->second) &&
          trial->second.seed == result.seed &&
          are_nearly_equal(trial->second.point, result.point)) {
        recover_result(trial->second, result);
      }
    }
    Rows interrupted;
    for (const auto& [id, entry] : history_->get_trials()) {
      if (contents.was_interrupted && TrialHistory::is_pending(entry) &&
          history_->get_interruption_count(id) > 0) {
        interrupted.push_back(id);
      }
    }
    reopen(interrupted, "interrupted by Ctrl-C or SIGTERM");
    std::filesystem::remove(path);
  }

  /// As `Search::import_results`.
  Index import_results(const std::filesystem::path& path) {
    Rows unmatched = history_->get_finished_ids();
    std::vector<JournalEntry> entries;
    for (journal::Line& line : journal::read_import(path, layout_)) {
      JournalEntry& entry = line.entry;
      clear_unused_variances(entry);
      try {
        problem_->check_entry(entry, history_->get_output_count());
        problem_->check_name_count(entry.outputs.size());
      } catch (const InvalidArgument& error) {
        throw JournalError{
            fmt::format("import {}, line {}: {}", path.string(), line.number, error.what())};
      }
      entry.point = problem_->space.undo_rounding(entry.point);
      const auto match = std::ranges::find_if(unmatched, [&](Index id) {
        const JournalEntry& held = history_->get_entry(id);
        return are_nearly_equal(held.point, entry.point) &&
               (entry.event == TrialEvent::failed || are_nearly_equal(held.outputs, entry.outputs));
      });
      if (match != unmatched.end()) {
        unmatched.erase(match);
        continue;
      }
      entry.id = history_->get_next_id() + std::ssize(entries);
      entry.seed = entry.seed == 0 ? make_entry(entry.id, {}).seed : entry.seed;
      entry.note = entry.event == TrialEvent::done ? "imported from " + path.filename().string()
                                                   : entry.note;
      if (entry.event == TrialEvent::failed) {
        entry.outputs = entry.noise = {};
      }
      entry.start = 0;
      entries.push_back(std::move(entry));
    }
    check_capacity(std::ssize(entries));
    record(entries);
    count_loaded(std::ssize(entries));
    return std::ssize(entries);
  }

 private:
  /// With every digit.
  static std::string format_exactly(const VectorView& values) {
    std::string text;
    for (Index k = 0; k < values.size(); ++k) {
      text += k == 0 ? "" : ", ";
      text += fmt::format("{}", values[k]);
    }
    return '(' + text + ')';
  }

  [[nodiscard]] JournalEntry make_event(Index id, TrialEvent event, std::string note) const {
    JournalEntry entry = get_entry(id);
    const bool is_numbered = event != TrialEvent::failed && TrialHistory::is_pending(entry);
    entry.start =
        is_numbered ? history_->get_start_count(id) + (event == TrialEvent::asked ? 1 : 0) : 0;
    entry.event = event;
    entry.outputs = entry.noise = {};
    entry.note = std::move(note);
    return entry;
  }

  void recover_result(const JournalEntry& trial, const JournalEntry& result) {
    try {
      const JournalEntry entry = complete_entry(trial, result.outputs, result.noise);
      record({&entry, 1});
    } catch (const InvalidArgument& error) {
      notice_ += fmt::format(" Trial {} had given {}, which was refused: {}.", trial.id,
                             to_string(result.outputs), error.what());
    }
  }

  void apply(const JournalEntry& entry) {
    history_->apply(entry);
    if (problem_->space.extend_fixed_axes(entry.point)) {
      cache_->clear();
    } else if (entry.event != TrialEvent::asked) {
      cache_->invalidate();
    }
  }

  void replay_journal(const JournalWriter& journal) {
    for (std::size_t index = 0; JournalEntry& entry : journal.get_contents().list_entries()) {
      const std::size_t line = journal.get_contents().lines[index++].number;
      try {
        problem_->check_entry(entry, history_->get_output_count());
      } catch (const InvalidArgument& error) {
        throw JournalError{fmt::format("journal {}, line {}: it does not fit this search: {}",
                                       journal.get_path(), line, error.what())};
      }
      entry.point = problem_->space.undo_rounding(entry.point);
      apply(entry);
      if (notice_.empty() && entry.event == TrialEvent::done &&
          !entry.note.starts_with("imported") && !problem_->space.contains(entry.point) &&
          !problem_->space.is_restricted()) {
        notice_ = fmt::format(
            " The result on line {} of the journal lies outside the space, so it cannot be the "
            "answer; has it been rounded?",
            line);
      }
    }
    problem_->check_name_count(history_->get_output_count());
  }

  void count_loaded(Index count) {
    loaded_count_ += count;
    if (SearchOptions& options = problem_->options; options.new_evaluations) {
      options.evaluations = loaded_count_ + *options.new_evaluations;
      check_range("new_evaluations plus the loaded ones", options.evaluations, 0, max_evaluations);
    }
  }

  SearchProblem* problem_;
  TrialHistory* history_;
  PosteriorCache* cache_;
  JournalLayout layout_;
  std::unique_ptr<JournalWriter> journal_;
  Index loaded_count_ = 0;
  std::string notice_;
  std::string rounding_notice_;
  PointMap point_rounding_;
};

}  // namespace nashkit::detail

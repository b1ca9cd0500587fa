#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <memory>
#include <nashkit/core/error.hpp>
#include <nashkit/core/status.hpp>
#include <nashkit/core/types.hpp>
#include <nashkit/detail/core/config.hpp>
#include <nashkit/detail/core/require.hpp>
#include <nashkit/detail/core/rows.hpp>
#include <nashkit/detail/core/thread_pool.hpp>
#include <nashkit/detail/search/limits.hpp>
#include <nashkit/detail/search/models/output_prediction.hpp>
#include <nashkit/detail/search/models/training_data.hpp>
#include <nashkit/detail/search/output_map.hpp>
#include <nashkit/detail/search/parameters.hpp>
#include <nashkit/detail/search/planner.hpp>
#include <nashkit/detail/search/posterior/recommendation.hpp>
#include <nashkit/detail/search/posterior_cache.hpp>
#include <nashkit/detail/search/search_problem.hpp>
#include <nashkit/detail/search/space/point_key.hpp>
#include <nashkit/detail/search/status_message.hpp>
#include <nashkit/detail/search/stopping_criterion.hpp>
#include <nashkit/detail/search/trial_history.hpp>
#include <nashkit/detail/search/trial_store.hpp>
#include <nashkit/detail/search/user_form.hpp>
#include <nashkit/search/journal/entry.hpp>
#include <nashkit/search/model_checks.hpp>
#include <nashkit/search/options.hpp>
#include <nashkit/search/result.hpp>
#include <nashkit/search/search.hpp>  // IWYU pragma: keep
#include <nashkit/search/solution.hpp>
#include <nashkit/search/space/spaces.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace nashkit {

/// It is on the heap, because its members point at each other and a `Search` can move.
struct Search::State {
  State(const Space& space, const Solution& solution, SearchOptions options,
        const detail::SearchParameters& parameters)
      : problem{space, solution, std::move(options), parameters} {}

  detail::SearchProblem problem;
  detail::TrialHistory history;
  detail::ThreadPool threads{problem.options.threads};
  detail::PosteriorCache cache{problem, history, threads};
  detail::Planner planner{problem, history, cache, threads};
  detail::StoppingCriterion stopping{problem, history, cache};
  detail::TrialStore store{problem, history, cache};
};

NASHKIT_INLINE Search::Search(const Space& space, Solution solution, SearchOptions options)
    : Search{space, solution, std::move(options), detail::SearchParameters{}} {}

NASHKIT_INLINE Search::Search(const Space& space, const Solution& solution, SearchOptions options,
                              const detail::SearchParameters& parameters)
    : state_{std::make_unique<State>(space, solution, std::move(options), parameters)} {}

NASHKIT_INLINE Search::Search(Search&& other) noexcept = default;
NASHKIT_INLINE Search& Search::operator=(Search&& other) noexcept = default;
NASHKIT_INLINE Search::~Search() = default;

NASHKIT_INLINE const SearchOptions& Search::options() const { return state_->problem.options; }

NASHKIT_INLINE bool Search::done() const {
  return state_->history.size() >= options().evaluations || state_->stopping.is_exhausted() ||
         state_->stopping.is_converged();
}

NASHKIT_INLINE Trial Search::ask() {
  detail::require(!state_->stopping.is_exhausted(),
                  "every point of the space has been asked; call done() before ask()");
  state_->problem.check_name_count(state_->history.get_output_count());
  state_->store.check_capacity(1);
  const JournalEntry entry = state_->store.make_entry(
      state_->history.get_next_id(), state_->store.round_point(state_->planner.choose_point()));
  state_->store.record({&entry, 1});
  return {.id = entry.id, .point = entry.point, .seed = entry.seed};
}

NASHKIT_INLINE std::vector<Trial> Search::ask(Index count) {
  detail::check_range("count", count, 0, detail::max_evaluations - state_->history.size());
  std::vector<Trial> trials;
  while (std::ssize(trials) < count && !state_->stopping.is_exhausted()) {
    trials.push_back(ask());
  }
  return trials;
}

NASHKIT_INLINE void Search::tell(Index id, VectorView outputs, VectorView noise_variances) {
  state_->store.tell(id, outputs, noise_variances);
}

NASHKIT_INLINE void Search::tell(VectorView point, VectorView outputs, VectorView noise_variances) {
  tell_all(detail::view_as_row(point), detail::view_as_row(outputs),
           detail::view_as_row(noise_variances));
}

NASHKIT_INLINE void Search::tell_all(MatrixView points, MatrixView outputs,
                                     MatrixView noise_variances) {
  const bool has_noise = noise_variances.size() > 0;
  detail::require(
      outputs.rows() == points.rows() && (!has_noise || noise_variances.rows() == points.rows()),
      "points has {} rows, outputs {} and noise_variances {}; each needs one for each result",
      points.rows(), outputs.rows(), noise_variances.rows());
  detail::check_range("the number of results", points.rows(), 0, detail::max_evaluations);
  std::vector<JournalEntry> entries;
  entries.reserve(points.rows());
  std::vector<Trial> waiting = pending();
  Index next_id = state_->history.get_next_id();
  for (Index row = 0; row < points.rows(); ++row) {
    const Vector point = detail::get_row(points, row);
    const auto trial = std::ranges::find_if(waiting, [&](const Trial& asked) {
      return asked.point.size() == point.size() &&
             detail::compute_point_key(asked.point) == detail::compute_point_key(point);
    });
    const bool is_pending = trial != waiting.end();
    entries.push_back(
        state_->store.complete_entry(is_pending ? state_->store.get_entry(trial->id)
                                                : state_->store.make_entry(next_id++, point),
                                     detail::get_row(outputs, row),
                                     has_noise ? detail::get_row(noise_variances, row) : Vector{}));
    state_->problem.check_name_count(entries.back().outputs.size());
    if (is_pending) {
      waiting.erase(trial);
    }
  }
  state_->store.check_capacity(next_id - state_->history.get_next_id());
  state_->store.record(entries);
}

NASHKIT_INLINE Index Search::import_results(const std::filesystem::path& path) {
  return state_->store.import_results(path);
}

NASHKIT_INLINE detail::TrialStore& Search::get_store() { return state_->store; }

NASHKIT_INLINE void Search::fail(Index id, std::string reason) {
  state_->store.record_event(state_->store.get_pending_entry(id).id, TrialEvent::failed,
                             std::move(reason));
}

NASHKIT_INLINE void Search::retry(Index id, std::string reason) {
  const JournalEntry& entry = state_->store.get_entry(id);
  detail::require(entry.event != TrialEvent::done, "trial {} has a result; it cannot be retried",
                  id);
  state_->store.record_event(id, TrialEvent::retry, std::move(reason));
}

NASHKIT_INLINE std::vector<Trial> Search::pending() const {
  std::vector<Trial> trials;
  for (const auto& [id, entry] : state_->history.get_trials()) {
    if (detail::TrialHistory::is_pending(entry)) {
      trials.push_back({.id = id, .point = entry.point, .seed = entry.seed});
    }
  }
  return trials;
}

NASHKIT_INLINE SearchProgress Search::progress() const {
  return {.evaluations = std::ssize(state_->history.get_finished_ids()),
          .failures = state_->cache.get_training_data().failed.rows(),
          .budget = options().evaluations,
          .uncertainty = state_->cache.estimate_uncertainty()};
}

NASHKIT_INLINE SearchResult Search::result() const {
  const detail::TrainingData& data = state_->cache.get_training_data();
  const detail::OutputMap map = state_->cache.get_output_map();
  SearchResult result{
      .evaluations = std::ssize(state_->history.get_finished_ids()),
      .status = state_->stopping.get_status(),
      .evaluated_points = data.points,
      .evaluated_outputs = data.user_outputs,
      .failures = data.failed.rows(),
      .last_failure = data.last_failure,
      .variable_names = state_->store.get_layout().variables,
      .output_names = detail::list_names(map.get_outputs()),
      .output_goals = map.get_outputs(),
      .variable_labels = state_->store.get_layout().labels,
      .loaded_evaluations = std::min(state_->store.get_loaded_count(),
                                     std::ssize(state_->history.get_finished_ids())),
      .excluded_results = data.excluded,
      .targets = options().targets,
      .history = state_->planner.get_progress_log()};
  Status final_status = Status::infeasible;
  if (const detail::DirectEstimate* direct = state_->cache.get_direct_estimate()) {
    direct->write_answer(result);
    final_status = result.status;
  } else if (const std::optional<detail::Recommendation> recommendation =
                 state_->cache.get_recommendation()) {
    recommendation->write_answer(result);
    final_status = recommendation->find_failure_status(result.objectives).value_or(result.status);
  }
  if (result.status != Status::running) {
    result.status = final_status;
  }
  std::erase_if(result.history,
                [&](const SearchProgress& step) { return step.evaluations >= result.evaluations; });
  result.history.push_back({.evaluations = result.evaluations,
                            .failures = result.failures,
                            .budget = options().evaluations,
                            .uncertainty = result.uncertainty});
  result.message = detail::describe_status(result, options(), map) +
                   detail::describe_empty_range(result, map) +
                   detail::describe_incomplete_results(data.incomplete_count) + data.noise_notice +
                   state_->store.get_notice();
  detail::convert_to_user(map, data, result);
  return result;
}

NASHKIT_INLINE SearchPrediction Search::predict(MatrixView points) const {
  detail::require(state_->cache.get_training_data().size() > 0,
                  "no evaluation has succeeded, so there is no model to predict with");
  for (Index row = 0; row < points.rows(); ++row) {
    state_->problem.check_point(detail::get_row(points, row));
  }
  detail::require(points.cols() == state_->problem.space.get_dimension(),
                  "points has {} columns; the space has {} variables", points.cols(),
                  state_->problem.space.get_dimension());
  SearchPrediction prediction =
      detail::predict_outputs(state_->cache.get_surrogate(),
                              detail::take_rows(points, detail::make_row_range(points.rows())));
  detail::convert_to_user(state_->cache.get_output_map(), prediction);
  return prediction;
}

NASHKIT_INLINE CrossValidation Search::cross_validate() const {
  const detail::TrainingData& data = state_->cache.get_training_data();
  detail::require(data.size() >= 3,
                  "{} evaluations have succeeded; cross-validation needs at least 3", data.size());
  CrossValidation validation = detail::cross_validate(state_->cache.get_surrogate());
  detail::convert_to_user(state_->cache.get_output_map(), validation);
  return validation;
}

}  // namespace nashkit
